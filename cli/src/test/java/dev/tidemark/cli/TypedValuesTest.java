package dev.tidemark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.cli.terminal.Terminal;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What people type is understood, or refused with its cause. */
@Timeout(120)
class TypedValuesTest {
  @TempDir static Path dir;
  private static OneNode node;

  @BeforeAll
  static void start() {
    node = new OneNode(dir.resolve("data"));
  }

  @AfterAll
  static void stop() {
    node.close();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2026-03-01 09:00:00+00:00",
        "2026-03-01 10:00:00+01",
        "2026-03-01 14:30:00 +0530",
        "2026-03-01 09:00:00.000 UTC",
        "2026-03-01t09:00z",
        "2026-03-01T04:00-05:00"
      })
  void aTimeIsReadAsDatabasesPrintIt(String text) {
    assertThat(Formats.parseTime(text)).isEqualTo("2026-03-01T09:00:00Z");
  }

  @ParameterizedTest
  @CsvSource({
    "2026-03-01 09:00:00, has no zone",
    "2026-03-01T09:00, has no zone",
    "2026-03-01, is not a time",
    "2026-02-30 09:00Z, is not a time",
    "2026-03-01 09:00 CST, is not a time",
    "01/03/2026 09:00Z, is not a time"
  })
  void anAmbiguousTimeIsRefused(String text, String cause) {
    assertThatThrownBy(() -> Formats.parseTime(text)).hasMessageContaining(cause);
  }

  @Test
  void anEventTimeWithASpaceIsTakenFromAFlagAndFromAFile() {
    String time = "2026-03-01 09:00:00+00:00";
    var nowhere = OutputStream.nullOutputStream();
    var terminal = new Terminal(InputStream.nullInputStream(), nowhere, nowhere, node.environment);
    InProcess.run(terminal, "append", "timed", "T", "{}", "--event-time", time);
    node.feed(
        "{\"stream\": \"timed\", \"type\": \"T\", \"event_time\": \"%s\"}"
            .formatted(time)
            .getBytes(UTF_8),
        "import -");

    assertThat(node.ok("read timed --json").lines())
        .hasSize(2)
        .allMatch(line -> line.contains("\"event_time\":\"2026-03-01T09:00:00"));
  }

  @Test
  void aVeryLongAgeIsKept() {
    node.ok("stream metadata old --max-age 365000d --deadline 999999d");

    assertThat(node.ok("stream info old --json")).contains("\"max_age_s\":31536000000");
  }

  @Test
  void aListOrAPatternInOneNameIsPointedOut() {
    assertThat(node.run("read --all --type A,B").err()).contains("repeat --type");
    assertThat(node.run("read --all --stream-prefix order-*").err()).contains("no wildcard");
    assertThat(node.fails(2, "append s T {} --fail-if type=A;tag=x")).contains("is not a list");
    assertThat(node.fails(2, "policy put p --replicas 1 --streams a-,,b-"))
        .contains("every stream");
    node.ok("append s T {} --fail-if type=A\\;tag=x");
  }

  @Test
  void malformedJsonIsDescribedInPlainWords() {
    assertThat(node.fails(1, "schedule put t s T { --in 1d"))
        .contains("it ends too early")
        .doesNotContain("Source");
    assertThat(node.fails(1, "schedule put t s T {a:1} --in 1d"))
        .contains("near column 2", "double quotes");
    assertThat(node.fails(1, "append s T NaN"))
        .contains("near column")
        .doesNotContain("JsonReadFeature");
  }

  @Test
  void aFilteredExportWarnsOfTheSchedulesThatItLeavesOut() {
    node.ok("schedule put reminder cart-1 Reminded {} --in 30d");

    assertThat(node.run("export --quiet --stream-prefix cart-").err())
        .contains("leaves out pending schedules");
    assertThat(node.run("export --quiet --type Placed").err())
        .contains("leaves out pending schedules");
    assertThat(node.run("export --quiet --stream-prefix order-").err()).isEmpty();
    OneNode.Result both =
        node.run("export --quiet --stream-prefix cart- --stream-prefix $schedules-cart-");
    assertThat(both.out()).contains("$scheduled");
    assertThat(both.err()).isEmpty();
    node.ok("schedule cancel reminder");
    assertThat(node.run("export --quiet --stream-prefix cart-").err()).isEmpty();
  }

  @Test
  void aPasswordFileIsNotMisreadInSilence() {
    String command = "user put ada --password-file -";

    assertThat(
            node.feed("correct horse battery".getBytes(StandardCharsets.UTF_16LE), command).err())
        .contains("not UTF-8");
    assertThat(node.feed("# Ada's\ncorrect horse battery\n".getBytes(UTF_8), command).err())
        .contains("several lines");
  }
}

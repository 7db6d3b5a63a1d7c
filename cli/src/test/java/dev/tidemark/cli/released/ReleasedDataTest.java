package dev.tidemark.cli.released;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tidemark.cli.OneNode;
import dev.tidemark.cli.archive.SecondReleaseData;
import dev.tidemark.cli.terminal.ExitCode;
import dev.tidemark.client.Read;
import dev.tidemark.node.retention.SweepSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every release's data directory, as {@link DataFixtureWriter} left it, must keep its meaning. */
@Timeout(120)
class ReleasedDataTest {
  static final Path RELEASED = Path.of("src/test/released");
  static final String PASSWORD = "only for the fixture";
  private static final ObjectMapper JSON = new ObjectMapper();

  @TempDir Path dir;

  static Stream<Path> archives() throws IOException {
    try (Stream<Path> files = Files.list(RELEASED)) {
      return files.filter(file -> file.toString().endsWith(".tar.gz")).sorted().toList().stream();
    }
  }

  @ParameterizedTest
  @MethodSource("archives")
  void opensWithAllThatItHeld(Path archive) throws Exception {
    tar("-xzf", archive.toString(), "-C", dir.toString());
    Path data = dir.resolve("data");
    List<String> events = Files.readAllLines(dir.resolve("events.jsonl"));
    OneNode.Result verified = OneNode.run(Map.of(), new byte[0], "verify --json " + data);
    assertThat(verified.exit()).as(verified::toString).isZero();
    assertThat(JSON.readTree(verified.out()).get("head").asLong())
        .as("some events are sealed, and some are only in the Raft log")
        .isBetween(1L, JSON.readTree(events.get(events.size() - 1)).get("position").asLong() - 1);

    try (OneNode node = secureNode(data, dir.resolve("certs"))) {
      Awaitility.await("the spool's merge")
          .until(() -> node.client.read(Read.stream("cpu-7")).size() == 1);
      checkEvents(node, events);
      checkPropagators(node);
      checkRemovals(node);
      checkUser(node);
    }
    if (!archive.endsWith("0.1.0.tar.gz")) {
      SecondReleaseData.check(dir.resolve("second"));
    }
  }

  /** Later versions may add fields. */
  private static void checkEvents(OneNode node, List<String> written) throws IOException {
    List<String> found = node.ok("read --all --json").lines().toList();
    assertThat(found).hasSize(written.size() + 1).last().asString().contains("cpu-7", "0.9");
    for (int i = 0; i < written.size(); i++) {
      JsonNode event = JSON.readTree(found.get(i));
      assertThat(event.properties()).containsAll(JSON.readTree(written.get(i)).properties());
    }
    assertThat(node.ok("read --all --match tag=customer:ada"))
        .hasLineCount(1)
        .contains("order-1@0");
    assertThat(
            node.ok(
                "append order-1 Placed {\"total\":30} --expect none --id 00000000-0000-7000-8000-000000000001"))
        .contains("already committed at position 2,");
  }

  private static void checkPropagators(OneNode node) {
    // One of the three is reclaimed, so a rebuild would not give this state.
    assertThat(node.client.state("counts", "sensor-1")).contains("{\"n\":3}");
    assertThat(node.client.state("counts", "order-2")).contains("{\"n\":1}");
    assertThat(node.ok("subscribe --name billing --until-caught-up"))
        .hasLineCount(1)
        .contains("order-2@0");
    assertThat(node.client.admin().listGroups())
        .singleElement()
        .asString()
        .contains("packers", "PINNED");
    assertThat(node.ok("policy list")).contains("checkout", "counts", "40s", "order-", "sensor-");
    assertThat(node.ok("append order-1 Paid {} --expect 1 --json"))
        .contains("\"satisfied\"", "checkout");
    assertThat(node.client.state("counts", "order-1")).contains("{\"n\":3}");
  }

  private static void checkRemovals(OneNode node) {
    assertThat(node.ok("stream info sensor-1 --json")).contains("\"max_count\":2", "unit");
    node.ok("append sensor-1 Sampled 4 --expect 2");
    assertThat(node.ok("read sensor-1")).hasLineCount(2).contains("@2", "@3");
    node.ok("append price-eu Set 505 --key sku-2");
    assertThat(node.ok("read price-eu")).hasLineCount(2).contains("995", "505");
    assertThat(node.fails(1, "append closed-1 Opened {}")).contains("deleted for good");
    for (String gone : List.of("customer-7", "draft-1")) {
      assertThat(node.ok("read " + gone)).isEmpty();
      assertThat(node.ok("append " + gone + " Again {} --expect none")).contains("revision 1");
    }
  }

  private void checkUser(OneNode node) throws IOException {
    var byPassword = new HashMap<>(node.environment);
    byPassword.putAll(Map.of("TIDEMARK_USER", "shop", "TIDEMARK_PASSWORD", PASSWORD));
    var byToken = new HashMap<>(node.environment);
    byToken.keySet().removeAll(List.of("TIDEMARK_USER", "TIDEMARK_PASSWORD"));
    byToken.put("TIDEMARK_TOKEN", Files.readString(dir.resolve("token")));
    for (Map<String, String> shop : List.of(byPassword, byToken)) {
      assertThat(OneNode.run(shop, new byte[0], "read order-2").out()).contains("order-2@0");
      assertThat(OneNode.run(shop, new byte[0], "read price-eu").exit())
          .isEqualTo(ExitCode.REJECTED);
    }
  }

  static OneNode secureNode(Path data, Path certificates) {
    assertThat(OneNode.run(Map.of(), new byte[0], "certs " + certificates + " n1").exit()).isZero();
    return new OneNode(data, SweepSettings.DEFAULT, certificates);
  }

  static void tar(String... arguments) throws IOException, InterruptedException {
    List<String> command = Stream.concat(Stream.of("tar"), Stream.of(arguments)).toList();
    assertThat(new ProcessBuilder(command).start().waitFor()).as("%s", command).isZero();
  }
}

package dev.tidemark.cli.serve;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.cli.OneNode;
import dev.tidemark.cli.terminal.ExitCode;
import dev.tidemark.cli.terminal.Terminal;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** No case lets {@code serve} start. Where it refuses, its message shows which value was taken. */
@Timeout(60)
class ServeSettingsTest {
  @TempDir Path dir;

  @Test
  void anOptionWinsOverTheEnvironmentAndThatOverTheFile() throws IOException {
    Path file =
        Files.writeString(
            dir.resolve("settings"), "\ufeff# A comment\r\n\r\n  spool-full = file \r\n");

    assertThat(refusal(Map.of(), "--config " + file)).contains("not 'file'");
    var environment =
        Map.of("TIDEMARK_SERVE_CONFIG", file.toString(), "TIDEMARK_SERVE_SPOOL_FULL", "variable");
    assertThat(refusal(environment, "--node n1")).contains("not 'variable'");
    assertThat(refusal(environment, "--spool-full option")).contains("not 'option'");
  }

  @Test
  void aMisspeltSettingIsAnError() throws IOException {
    Path file = Files.writeString(dir.resolve("settings"), "node = n1\nlisen = 127.0.0.1:1\n");

    assertThat(refusal(Map.of(), "--config=" + file))
        .contains("line 2: there is no setting \"lisen\"");
    assertThat(refusal(Map.of("TIDEMARK_SERVE_LISEN", ""), "--node n1"))
        .contains("TIDEMARK_SERVE_LISEN: there is no setting");
  }

  @Test
  void beyondLoopbackANodeNeedsTlsAndAuthentication() throws IOException {
    Path password = Files.writeString(dir.resolve("password"), "long enough to pass\n");
    OneNode.run(Map.of(), new byte[0], "certs " + dir + " n1");

    for (String open :
        List.of(
            "--listen 0.0.0.0:0 --tls " + dir,
            "--http 0.0.0.0:0 --admin-password-file " + password,
            "--raft 0.0.0.0:0")) {
      assertThat(refusal(Map.of(), open)).contains("is beyond loopback", "--insecure");
    }
    assertThat(refusal(Map.of(), "--admin-password-file " + Files.writeString(password, "short")))
        .contains("from 12 to");
    assertThat(refusal(Map.of(), "--node n2 --tls " + dir)).contains("n2.pem");
  }

  private String refusal(Map<String, String> environment, String options) {
    OneNode.Result result =
        OneNode.run(
            environment, new byte[0], "serve --data " + dir.resolve("data") + " " + options);
    assertThat(result.exit()).as(result::toString).isEqualTo(ExitCode.USAGE);
    return result.err();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
      store  # the big disk | comment
      store ; the big disk  | comment
      store// x // y        | comment
      "store"               | quotes
      “store”               | quotes
      ~/store               | not expanded
      $HOME/store           | not expanded
      store;                | stray mark
      ^^                    | is empty
      """)
  void aDoubtfulDataDirectoryIsRefused(String value, String cause) throws IOException {
    Path file = Files.writeString(dir.resolve("settings"), "spool-full = x\ndata = " + value);

    assertThat(OneNode.run(Map.of(), new byte[0], "serve --config " + file).err())
        .contains("line 2: the data directory", cause);
    assertThat(
            OneNode.run(Map.of("TIDEMARK_SERVE_DATA", value), new byte[0], "serve --spool-full x")
                .err())
        .contains("TIDEMARK_SERVE_DATA: the data directory", cause);
    assertThat(refusal(Map.of(), "--config " + file)).as("--data wins").contains("not 'x'");
  }

  @ParameterizedTest
  @ValueSource(strings = {"${TIDEMARK_NOT_SET}", "${TIDEMARK_NOT_SET}/store"})
  void aVariableThatIsNotSetNamesNoDataDirectory(String value) {
    assertThatThrownBy(() -> parsed("data = " + value))
        .hasMessageContaining("line 1: ${TIDEMARK_NOT_SET} names a variable that is not set");
  }

  @Test
  void aPathThatIsInUseKeepsItsWholeName() throws IOException {
    Path data = dir.resolve("store  # the big disk");
    new OneNode(data).close();
    Path password = Files.writeString(dir.resolve("password # 2"), "");

    CommandSpec serve = parsed("data = " + data + "\nadmin-password-file = " + password);

    assertThat(serve.findOption("--data").<Path>getValue()).isEqualTo(data);
    assertThat(serve.findOption("--admin-password-file").<String>getValue())
        .isEqualTo(password.toString());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
      data = /mnt/disk#2/ada's store    | data          | /mnt/disk#2/ada's store
      data = a\\tb=c:d                  | data          | a\\tb=c:d
      data = ${java.io.absent:-/srv}/a$$b | data        | /srv/a$b
          node = n${file.separator}         | node          | n/
          node = n2  # the second           | node          | n2
      node: 'n2' # the second           | node          | n2
      tls = "my # certs"                | tls           | my # certs
      node = "n2" "n3"                  | node          | "n2" "n3"
      node = n2 ; n3                    | node          | n2 ; n3
      disk-reserve = 1.5 GiB            | disk-reserve  | 1610612736
      disk-reserve = 10737418240        | disk-reserve  | 10737418240
      webhook-allow = http://a http://b | webhook-allow | [http://a, http://b]
      """)
  void aLineGivesItsValue(String line, String option, String value) throws IOException {
    assertThat(parsed("; A comment\n" + line).findOption("--" + option).<Object>getValue())
        .hasToString(value);
  }

  @Test
  void aFlagStaysOnWhenTheFileHasItToo() throws IOException {
    assertThat(parsed("join = true", "--join").findOption("--join").<Boolean>getValue()).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      [n1]                                | no sections
      join                                | not NAME = VALUE
      join = perhaps                      | not a boolean
      disk-reserve = 1.024MiB             | not a size
      disk-reserve = 999999999TiB         | too large
      slow-append = 5                     | not a duration
      tls = ${TIDEMARK_NOT_SET}           | is not set
          tls = ~/certs                       | not expanded
      webhook-allow = http://a/,http://b/ | put spaces between
      webhook-allow = http://a/*          | needs no *
      """)
  void aBadValueIsNamedWithItsLine(String line, String cause) throws IOException {
    Path file = Files.writeString(dir.resolve("settings"), "spool-full = x\n" + line);

    assertThat(refusal(Map.of(), "--config " + file)).contains("line 2: ", cause);
  }

  /** The options of {@code serve}, which does not run. */
  private CommandSpec parsed(String settings, String... options) throws IOException {
    var nowhere = OutputStream.nullOutputStream();
    var terminal = new Terminal(InputStream.nullInputStream(), nowhere, nowhere, Map.of());
    Terminal.Owner owner = () -> terminal;
    var arguments =
        new ArrayList<>(
            List.of(
                "serve",
                "--config",
                Files.writeString(dir.resolve("settings"), settings).toString()));
    arguments.addAll(List.of(options));
    return new CommandLine(CommandSpec.wrapWithoutInspection(owner))
        .addSubcommand(new ServeCommand())
        .setDefaultValueProvider(new ServeSettings(Map.of(), arguments))
        .parseArgs(arguments.toArray(String[]::new))
        .subcommand()
        .commandSpec();
  }
}

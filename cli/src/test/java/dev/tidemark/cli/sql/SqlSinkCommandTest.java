package dev.tidemark.cli.sql;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.cli.InProcess;
import dev.tidemark.cli.terminal.ExitCode;
import dev.tidemark.cli.terminal.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code sink sql} refuses before it calls a server or a database. */
class SqlSinkCommandTest {
  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          n f                                                          | name the database
          n f --url postgres://u:hunter2@localhost/db                  | the URL must be
          n f --url jdbc:postgresql://u:hunter2@localhost/db           | the URL must be
          n f --url jdbc:postgresql://u:hunter2@localhost:1/db         | the URL must be
          n f --url jdbc:postgresql://localhost/db&password=hunter2    | the URL must be
          n f --url jdbc:postgresql:db?user=u;password=hunter2         | the URL must be
          n f --url jdbc:postgresql://localhost:x/db?password=hunter2  | the URL must be
          n f --url jdbc:postgresql:db?password=a&hunter2              | setting number 2
          n f jdbc:postgresql:db?password=hunter2                      | after --url
          n jdbc:postgresql:db?password=hunter2 --url jdbc:sqlite:db   | after --url
          n f --url jdbc:sqlite:db --url hunter2                       | only once
          n f --password hunter2                                       | Unknown option
          n f --password=hunter2                                       | Unknown option
          n f --url jdbc:sqlite::memory:                               | must name a file
          n f --url jdbc:sqlite:                                       | must name a file
          n f --url jdbc:sqlite:db                                     | cannot read f
          n f --url jdbc:postgresql:db?dbname=a&port=1&ssl&user=u      | cannot read f
          """)
  void aUsageErrorShowsNoPassword(String arguments, String message) throws IOException {
    assertThat(refusal(arguments.split(" "))).contains(message).doesNotContain("hunter2");
  }

  @Test
  void aFileThatIsNoMappingIsRefused() throws IOException {
    assertThat(refusalOf("[A]\nSELECT 1;".getBytes(UTF_16))).contains("is not UTF-8");
    assertThat(refusalOf("[A]\nSELECT 1".getBytes(UTF_8))).contains("m.sql:2: ");
  }

  private String refusalOf(byte[] content) throws IOException {
    Path file = Files.write(directory.resolve("m.sql"), content);
    return refusal("n", file.toString(), "--url", "jdbc:sqlite:" + directory.resolve("db"));
  }

  private static String refusal(String... arguments) throws IOException {
    try (var notListening = new Socket()) {
      notListening.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      var environment = Map.of("TIDEMARK_SERVER", "127.0.0.1:" + notListening.getLocalPort());
      var output = new ByteArrayOutputStream();
      int exit =
          InProcess.run(
              new Terminal(InputStream.nullInputStream(), output, output, environment),
              Stream.concat(Stream.of("sink", "sql"), Stream.of(arguments)).toArray(String[]::new));
      assertThat(exit).as(output.toString(UTF_8)).isEqualTo(ExitCode.USAGE);
      return output.toString(UTF_8);
    }
  }
}

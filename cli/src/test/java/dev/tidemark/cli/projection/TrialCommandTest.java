package dev.tidemark.cli.projection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.cli.InProcess;
import dev.tidemark.cli.terminal.ExitCode;
import dev.tidemark.cli.terminal.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** With a file of events, the command needs no server. */
class TrialCommandTest {
  private static final String SOURCE =
      "fromCategory('order').foreachStream().when({ Placed(s, e) { s.total = e.data.total.toFixed(1); emit('audit', 'Seen', e.position) } })";

  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();

  @TempDir Path dir;

  private int run(String source, String events) throws IOException {
    return InProcess.run(
        new Terminal(InputStream.nullInputStream(), out, err, Map.of()),
        "projection",
        "test",
        Files.writeString(dir.resolve("p.js"), source).toString(),
        "--events",
        Files.writeString(dir.resolve("events.jsonl"), events).toString());
  }

  @Test
  void printsWhatIsEmittedWhatFailsAndTheRows() throws IOException {
    String events =
        """
        \ufeff{"stream": "order-1", "type": "Placed", "data": {"total": 3}}\r
        \r
        {"stream": "order-2", "type": "Placed", "content_type": "text/plain", "data_base64": "aGk="}\r
        {"stream": "cart-1", "type": "Placed"}
        """;

    assertThat(run(SOURCE, events)).isEqualTo(ExitCode.REJECTED);

    assertThat(out.toString(UTF_8).lines())
        .satisfiesExactly(
            line -> assertThat(line).isEqualTo("event 1 emits to audit  Seen  1"),
            line -> assertThat(line).startsWith("failed on event 2 (Placed in order-2): TypeError"),
            line -> assertThat(line).isEqualTo("order-1  {\"total\":\"3.0\"}"));
    assertThat(err.toString(UTF_8)).contains("events: 3, rows: 1, emitted: 1, late: 0, failed: 1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"stream": "a"}                                    | line 2: the event needs a string "type"
          {"stream": "a", "type": "A"} {}                    | line 2: something follows the event
          {"stream": "a", "type": "A", "time": 1}            | line 2: an event has no field "time"
          {"stream": "a", "type": "A", "event_time": "noon"} | line 2: "event_time": 'noon' is not a time
          {"stream": "", "type": "A"}                        | line 2: the stream name is empty
          """)
  void aBadLineIsNamed(String line, String problem) throws IOException {
    assertThat(run(SOURCE, "\n" + line)).isEqualTo(ExitCode.USAGE);

    assertThat(err.toString(UTF_8)).contains(problem);
  }
}

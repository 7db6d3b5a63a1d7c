package dev.tidemark.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Read;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.v1.Event;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class EmbeddedNodeTest {
  @TempDir Path data;

  @Test
  void keepsItsEventsAcrossARestart() {
    try (var node = EmbeddedNode.start(data)) {
      node.client().append(Append.to("order-1", Expect.none(), NewEvent.json("Placed", "{}")));
      assertThatThrownBy(() -> EmbeddedNode.start(data))
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContaining(data.toString());
    }

    try (var node = EmbeddedNode.start(data);
        var own = TidemarkClient.connect(node.address())) {
      assertThat(own.read(Read.stream("order-1")))
          .extracting(Event::getType)
          .containsExactly("Placed");
    }
  }

  @Test
  void namesTheLaunchersFlagsInAJvmThatLacksThem() throws Exception {
    List<String> flags =
        Files.readAllLines(Path.of("../bin/jvm.options")).stream()
            .filter(line -> line.contains("=java.base/"))
            .toList();

    Process bare =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-cp",
                System.getProperty("java.class.path"),
                Starter.class.getName(),
                data.toString())
            .redirectErrorStream(true)
            .start();

    assertThat(new String(bare.getInputStream().readAllBytes(), UTF_8))
        .contains("needs JVM flags")
        .contains(flags);
    assertThat(data).isEmptyDirectory();
  }

  static final class Starter {
    private Starter() {}

    public static void main(String[] arguments) {
      EmbeddedNode.start(Path.of(arguments[0])).close();
    }
  }
}

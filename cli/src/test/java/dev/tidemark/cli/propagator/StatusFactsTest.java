package dev.tidemark.cli.propagator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tidemark.cli.OneNode;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.StatusResponse;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class StatusFactsTest {
  private static OneNode node;

  @BeforeAll
  static void start(@TempDir Path dir) {
    node = new OneNode(dir);
  }

  @AfterAll
  static void stop() {
    node.close();
  }

  @Test
  void refusedAppendsAreCountedAndRepeatsAreNot() throws Exception {
    node.client
        .admin()
        .putProjection("counts", "fromStream('a').when({$any: () => 1})", OnError.STOP);
    node.ok("policy put strict --all counts --when-down reject --timeout 50s");
    node.ok("append a T 1 --id 00000000-0000-7000-8000-000000000001");
    node.ok("projection pause counts");
    node.fails(1, "append a T 2 --policy strict");
    node.fails(1, "append a T 3 --policy strict");
    assertThat(
            node.run(
                    "append a T 1 --id 00000000-0000-7000-8000-000000000001 --policy strict --json")
                .out())
        .containsPattern("\"replayed\": ?true");

    StatusResponse status = node.client.admin().status();
    assertThat(status.getPolicies(0).getTotals().getRefused()).isEqualTo(2);
    String console = status.getNodes(0).getConsoleUrl();
    assertThat(console).isEqualTo("http://127.0.0.1:" + node.node.httpAddress().getPort() + "/");
    try (var metrics = URI.create(console + "metrics").toURL().openStream()) {
      assertThat(new String(metrics.readAllBytes(), UTF_8))
          .contains("tidemark_policy_refused_total{policy=\"strict\"} 2");
    }
  }

  @Test
  void aPauseShowsBesideAFault() {
    node.client
        .admin()
        .putProjection(
            "fragile", "fromStream('b').when({$any() { throw new Error('no'); }})", OnError.STOP);
    node.ok("append b T 1");
    await().atMost(Duration.ofMinutes(1)).until(() -> node.ok("status").contains("faulted"));
    assertThat(node.ok("status")).doesNotContain("faulted,paused");
    node.ok("projection pause fragile");
    assertThat(node.ok("status")).contains("faulted,paused");
  }
}

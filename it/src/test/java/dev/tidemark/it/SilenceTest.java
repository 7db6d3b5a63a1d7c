package dev.tidemark.it;

import static dev.tidemark.it.Fixtures.note;
import static dev.tidemark.it.Fixtures.subscription;
import static dev.tidemark.it.Fixtures.unique;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tidemark.client.Subscribe;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.rig.Child;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** How long a node waits for a frozen consumer, and the command line for a frozen node. */
@Tag("long")
class SilenceTest {
  @RegisterExtension final Rigs rigs = new Rigs();

  @Test
  void aStandbyTakesOverFromAFrozenConsumer() throws Exception {
    Rig rig = rigs.single();
    TidemarkClient client = rig.client();
    String stream = unique("frozen");
    String name = subscription(client, stream);
    client.append(note(stream));
    var waiting = new CompletableFuture<String>();
    var attachedNanos = new CompletableFuture<Long>();
    Subscribe standby =
        Subscribe.named(name)
            .onStandby(waiting::complete)
            .onAttached(attachment -> attachedNanos.complete(System.nanoTime()));

    try (Child active = rig.cli("subscribe", "--name", name)) {
      await().until(() -> active.out().contains(stream));
      try (var unused = client.subscribe(standby, (event, attachment) -> {})) {
        waiting.get(1, TimeUnit.MINUTES);
        active.signal("STOP");
        long frozenNanos = System.nanoTime();

        // It takes 9 s. With gRPC's own least keepalive it cannot take less than 14.
        var took = Duration.ofNanos(attachedNanos.get(1, TimeUnit.MINUTES) - frozenNanos);
        System.out.println("The standby took over after " + took.toMillis() + " ms");
        assertThat(took).isLessThan(Duration.ofSeconds(14));
      }
    }
  }

  @Test
  void theCommandLineTriesToConnectUntilItsDeadline() {
    Rig rig = rigs.start(Rig.of(1));
    NodeProcess node = rig.node("n1");
    node.pause();
    List<Child> patient =
        List.of(
            rig.cli("status", "--deadline", "2m"),
            rig.cli("append", "s", "T", "{}", "--deadline", "2m"));

    // These outlast the client's own limits on a silent connection.
    for (Child brief :
        List.of(
            rig.cli("status", "--deadline", "12s"), rig.cli("subscribe", "--deadline", "12s"))) {
      assertThat(brief.awaitExit()).isEqualTo(4);
    }
    node.resume();
    patient.forEach(command -> assertThat(command.awaitExit()).as(command.err()).isZero());

    node.kill();
    Child untilStarted = rig.cli("status", "--deadline", "2m");
    Child refused = rig.cli("status");
    assertThat(refused.awaitExit()).isEqualTo(4);
    assertThat(refused.err()).contains("Connection refused");
    node.start();
    assertThat(untilStarted.awaitExit()).as(untilStarted.err()).isZero();
  }
}

package dev.tidemark.it;

import static dev.tidemark.it.Fixtures.allOf;
import static dev.tidemark.it.Fixtures.awaitHeld;
import static dev.tidemark.it.Fixtures.note;
import static dev.tidemark.it.Fixtures.put;
import static dev.tidemark.it.Fixtures.subscription;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.Durations;
import dev.tidemark.client.Subscribe;
import dev.tidemark.client.Subscription;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Receipt;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class HeldTest {
  private static final int HELD = 100_000;

  @RegisterExtension final Rigs rigs = new Rigs();

  @Test
  void aHundredThousandAcknowledgementsWaitInTheDefaultHeap() {
    Rig rig = rigs.start(Rig.of(1).javaOptions(Rig.QUICK_START + " -Xmx512m"));
    var client =
        rig.own(TidemarkClient.builder(rig.servers()).deadline(Duration.ofMinutes(5)).build());
    String name = subscription(client, "held");
    String policy = put(client, allOf(name).setTimeout(Durations.fromMinutes(4)));
    var gate = new CompletableFuture<Boolean>();
    try (Subscription stuck =
        client.subscribe(Subscribe.named(name), (event, attachment) -> gate.join())) {
      List<CompletableFuture<Receipt>> answers =
          IntStream.range(0, HELD)
              .mapToObj(i -> client.appendAsync(note("held-" + i % 1000).withPolicy(policy)))
              .toList();
      awaitHeld(client, policy, HELD);
      assertThat(client.append(note("free")).getPosition()).isEqualTo(HELD + 1);
      assertThat(answers).noneMatch(CompletableFuture::isDone);
      gate.complete(true);
      assertThat(answers)
          .allMatch(answer -> answer.join().getOutcome() == Receipt.Outcome.SATISFIED);
    }
  }
}

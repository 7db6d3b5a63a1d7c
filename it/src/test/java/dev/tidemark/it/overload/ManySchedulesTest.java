package dev.tidemark.it.overload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tidemark.client.Append;
import dev.tidemark.client.Read;
import dev.tidemark.client.Schedule;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.fixture.Fixtures;
import dev.tidemark.it.fixture.Rigs;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Receipt;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code -Dschedules=1000000} tries the number that the manual gives. */
@Tag("long")
class ManySchedulesTest {
  private static final int PENDING = Integer.getInteger("schedules", 200_000);
  private static final int IN_ONE_APPEND = 100;

  @RegisterExtension final Rigs rigs = new Rigs();

  /** A quarter of the default heap shows that they are not kept there. */
  @Test
  void manyArePendingThroughARestartAndANearOneStillComes() {
    Rig rig = rigs.start(Rig.of(1).javaOptions(Rig.QUICK_START + " -Xmx128m"));
    TidemarkClient client = rig.client();
    var sent = new ArrayDeque<CompletableFuture<Receipt>>();
    for (int first = 0; first < PENDING; first += IN_ONE_APPEND) {
      Append append = Append.of(far(first));
      for (int i = first + 1; i < first + IN_ONE_APPEND; i++) {
        append = append.scheduling(far(i));
      }
      sent.add(client.appendAsync(append));
      if (sent.size() == 16) {
        sent.remove().join();
      }
    }
    sent.forEach(CompletableFuture::join);
    client.schedules().put(Schedule.of("near", "near", Fixtures.event(), Duration.ofSeconds(1)));

    rig.leader().kill().start();

    await().until(() -> client.read(Read.stream("near")).size() == 1);
    assertThat(client.schedules().cancel("t" + (PENDING - 1))).isTrue();
    assertThat(client.schedules().list("").limit(2000)).hasSize(2000);
    assertThat(client.admin().status().getHead()).isEqualTo(PENDING + 4);
  }

  private static Schedule far(int number) {
    return Schedule.of("t" + number, "order-" + number / 10, Fixtures.event(), Duration.ofDays(30));
  }
}

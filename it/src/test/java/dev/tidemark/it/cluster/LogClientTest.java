package dev.tidemark.it.cluster;

import static dev.tidemark.it.fixture.Fixtures.note;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tidemark.client.Read;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.fixture.Rigs;
import dev.tidemark.it.rig.Rig;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The Java client of a log whose nodes it was not given. */
class LogClientTest {
  @RegisterExtension final Rigs rigs = new Rigs();

  @Test
  void itGoesToTheLogsLeaderAlsoAfterAMove() {
    Rig rig = rigs.start(Rig.of(3));
    rig.client().admin().createLog("acme", "n1");
    TidemarkClient acme = rig.own(TidemarkClient.connect(rig.node("n2").address())).log("acme");
    var appended = new AtomicLong();
    Callable<String> nodeInUse =
        () -> {
          assertThat(acme.append(note("order-1")).getPosition())
              .isEqualTo(appended.incrementAndGet());
          return acme.admin().findLeader().getNode();
        };
    await().until(nodeInUse, "n1"::equals);

    assertThat(rig.client().admin().moveLog("acme", "n1", "n3").getNodesList())
        .containsExactly("n3");
    await().until(nodeInUse, "n3"::equals);

    rig.client().admin().deleteLog("acme");
    rig.client().admin().createLog("acme", "n1");
    await().ignoreExceptions().until(() -> acme.read(Read.all()).isEmpty());
    appended.set(0);
    await().until(nodeInUse, "n1"::equals);
  }
}

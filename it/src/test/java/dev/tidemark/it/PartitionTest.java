package dev.tidemark.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Read;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PartitionTest {
  @RegisterExtension final Rigs rigs = new Rigs();

  @Test
  void aLeaderThatIsCutOffIsReplacedAndCatchesUpOnceHealed() {
    Rig rig = rigs.start(Rig.of(3).proxied());
    NodeProcess old = rig.leader();

    rig.network().isolate(old);
    NodeProcess next = rig.leaderAmong(rig.others(old));
    next.client().append(Append.to("a", Expect.none(), NewEvent.json("Noted", "{}")));

    assertThat(old.client().read(Read.all().allowStale())).isEmpty();
    rig.network().heal();
    assertThat(old.client().read(Read.all())).hasSize(1);
  }
}

package dev.tidemark.it.cluster;

import static dev.tidemark.it.fixture.Fixtures.note;
import static dev.tidemark.it.fixture.Fixtures.rejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tidemark.client.Admin;
import dev.tidemark.client.Read;
import dev.tidemark.client.Schedule;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.it.fixture.CheckedLoad;
import dev.tidemark.it.fixture.FailureRow;
import dev.tidemark.it.fixture.Fixtures;
import dev.tidemark.it.fixture.Releases;
import dev.tidemark.it.fixture.Rigs;
import dev.tidemark.it.rig.Child;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Dialect;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.Node;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.Projection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Nodes of the first release beside nodes of this one. */
@Tag("long")
class RollingUpgradeTest {
  private static final String PETS = "fromCategory('cat', 'dog').when({ $any() {} })";

  @RegisterExtension final Rigs rigs = new Rigs();

  @Test
  void aClusterUnderLoadIsUpgradedOneNodeAtATime() throws Exception {
    Path old = Releases.first();
    Rig rig = Rig.of(3).flags("--segment-size", "16KiB").build();
    rig.nodes().forEach(node -> node.runFrom(old));
    TidemarkClient client = rigs.start(rig).client();
    Admin admin = client.admin();
    NodeProcess n1 = rig.node("n1");
    NodeProcess n2 = rig.node("n2");
    NodeProcess n3 = rig.node("n3");

    var load = new CheckedLoad(client);
    try (load) {
      upgrade(n1, admin);
      for (NodeProcess leader : List.of(n2, n1)) {
        admin.transferLeadership(leader.id());
        load.awaitMore();
        assertThat(rejected(Reason.WRONG_STATE, n1.client().admin()::resetClock).getMessage())
            .contains("needs feature level 2", "is at level 1");
        Schedule schedule = Schedule.of("t", "s", Fixtures.event(), Duration.ZERO);
        assertThat(
                rejected(Reason.WRONG_STATE, () -> n1.client().schedules().put(schedule))
                    .getMessage())
            .contains("needs feature level 4");
        rejected(Reason.INVALID, () -> n2.client().schedules().put(schedule));
        assertThat(
                rejected(Reason.WRONG_STATE, () -> n2.client().read(Read.all().through(1)))
                    .getMessage())
            .contains("upgrade it");
      }

      n1.client().admin().putProjection("pets", PETS, OnError.STOP);
      Projection inADialect =
          Projection.newBuilder()
              .setName("other")
              .setSource(PETS)
              .setDialect(Dialect.KURRENTDB)
              .build();
      assertThat(
              rejected(Reason.WRONG_STATE, () -> n1.client().admin().putProjection(inADialect))
                  .getMessage())
          .contains("needs feature level 6");

      assertThat(
              rejected(Reason.WRONG_STATE, () -> n1.client().admin().createLog("acme"))
                  .getMessage())
          .contains("needs feature level 7");
      assertThatThrownBy(() -> n2.client().log("acme").append(note("astray")))
          .hasMessageContaining("Upgrade");

      // Each release catches up from the other's snapshot.
      restart(n3.kill().wipe(), admin);
      load.awaitMore();
      admin.transferLeadership("n3");
      restart(n2.kill().wipe().runFrom(Child.checkout()), admin);
      load.awaitMore();

      // A member that is away may come back as old as it was.
      assertThat(n3.terminate()).isZero();
      load.awaitMore();
      assertThat(admin.status().getFeatureLevel()).isEqualTo(1);
      restart(n3, admin);

      // Until the level has risen, a node can be taken back to the old release.
      assertThat(n1.terminate()).isZero();
      restart(n1.runFrom(old), admin);
      load.awaitMore();

      Path archive = Files.createDirectory(rig.directory().resolve("archive"));
      String[] archiving = {"--archive", "file:" + archive, "--keep-local", "0"};
      upgrade(n1.flags(archiving), admin);
      load.awaitMore();
      assertThat(archive).isEmptyDirectory();
      upgrade(n3.flags(archiving), admin);
      await().until(() -> admin.status().getFeatureLevel() == FeatureLevel.SUPPORTED);
      await()
          .until(
              () ->
                  client.retention().storage().getNodesList().stream()
                          .filter(node -> node.getArchive().getDroppedThrough() > 0)
                          .count()
                      == 2);
      assertThat(admin.resetClock().getChanged()).isFalse();
      admin.putProjection("pets", PETS, OnError.STOP);
      assertThat(admin.getProjection("pets").getDialect()).isEqualTo(Dialect.FIRST);
      admin.putProjection("pets", PETS + ";", OnError.STOP);
      assertThat(admin.getProjection("pets").getDialect()).isEqualTo(Dialect.TIDEMARK);
      admin.createLog("acme");
      assertThat(client.log("acme").append(note("s")).getPosition()).isEqualTo(1);
      assertThat(client.read(Read.stream("astray"))).isEmpty();
      load.awaitMore();
    }

    List<Event> events = client.read(Read.stream(CheckedLoad.STREAM));
    assertThat(events.stream().map(Event::getId)).containsExactlyElementsOf(load.written);
    for (NodeProcess node : rig.nodes()) {
      assertThat(node.client().read(Read.stream(CheckedLoad.STREAM))).isEqualTo(events);
    }
  }

  @Test
  @FailureRow("A node is too old for the cluster")
  void anOldNodeCanNeitherJoinNorComeBackUntilItIsUpgraded() throws Exception {
    Path old = Releases.first();
    Rig rig = rigs.start(Rig.of(3));
    NodeProcess leader = rig.leader();
    Admin admin = leader.client().admin();
    await().until(() -> admin.status().getFeatureLevel() == FeatureLevel.SUPPORTED);
    leader.client().append(note("s"));

    NodeProcess joiner = rig.addNode().runFrom(old).start();
    assertThat(
            rejected(Reason.WRONG_STATE, () -> admin.addReplica("n4", joiner.raftAddress()))
                .getMessage())
        .contains("node n4 is too old");
    joiner.kill();

    NodeProcess member = rig.others(leader).get(0);
    assertThat(member.kill().wipe().runFrom(old).launch().process().awaitExit()).isEqualTo(1);
    assertThat(member.process().err()).contains("upgrade this node");

    restart(member.runFrom(Child.checkout()), admin);
    assertThat(member.client().read(Read.stream("s"))).hasSize(1);

    assertThat(rig.cli("reclaim").awaitExit()).isIn(0, 3);
    assertThat(member.kill().runFrom(old).launch().process().awaitExit()).isEqualTo(1);
    assertThat(member.process().err()).contains("manifest has format " + FeatureLevel.SUPPORTED);
  }

  /** As the manual says. */
  private static void upgrade(NodeProcess node, Admin admin) {
    assertThat(node.terminate()).isZero();
    restart(node.runFrom(Child.checkout()), admin);
  }

  private static void restart(NodeProcess node, Admin admin) {
    node.start();
    Set<Node.Role> voting = Set.of(Node.Role.FOLLOWER, Node.Role.LEADER);
    await()
        .until(
            () ->
                admin.status().getNodesList().stream()
                    .allMatch(member -> voting.contains(member.getRole())));
  }
}

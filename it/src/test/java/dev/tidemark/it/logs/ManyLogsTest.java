package dev.tidemark.it.logs;

import static dev.tidemark.it.fixture.Fixtures.note;
import static dev.tidemark.it.fixture.Fixtures.rejected;
import static dev.tidemark.it.fixture.Fixtures.unique;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tidemark.client.Admin;
import dev.tidemark.client.Read;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.TidemarkException;
import dev.tidemark.it.fixture.CheckedLoad;
import dev.tidemark.it.fixture.Fixtures;
import dev.tidemark.it.fixture.NodeHttp;
import dev.tidemark.it.fixture.Rigs;
import dev.tidemark.it.fixture.StoredFiles;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.Log;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Four nodes, with logs on some of them. */
@Tag("long")
class ManyLogsTest {
  @RegisterExtension final Rigs rigs = new Rigs();

  private Rig rig;
  private TidemarkClient client;
  private Admin admin;

  @BeforeEach
  void connect() {
    rig = rigs.shared("logs", Rig.of(4).flags("--segment-size", "16KiB")).start();
    client = rig.client();
    admin = client.admin();
  }

  @Test
  void aNodeThatLacksALogTakesEveryKindOfCallForIt() {
    String name = unique("log");
    admin.createLog(name, "n1", "n2", "n3");
    TidemarkClient forwarded = rig.node("n4").client().log(name);
    long headOfDefault = admin.status().getHead();

    try (var load = new CheckedLoad(forwarded)) {
      load.awaitMore();
      assertThat(forwarded.read(Read.all().withLimit(1)).get(0).getPosition()).isEqualTo(1);
    }
    forwarded.append(StoredFiles.marked("large", "mark", 900_000));

    assertThat(forwarded.read(Read.stream("large")).get(0).getData().size()).isGreaterThan(900_000);
    assertThat(forwarded.admin().findLeader().getNode()).isEqualTo("n4");
    assertThat(forwarded.admin().status().getNodesCount()).isEqualTo(3);
    assertThat(admin.status().getHead()).isEqualTo(headOfDefault);
    assertThat(folder("n4", name)).doesNotExist();
    rejected(Reason.UNKNOWN_LOG, () -> client.log("absent").append(note("s")));
    assertThat(rejected(Reason.WRONG_STATE, () -> admin.removeNode("n1")).getMessage())
        .contains(name);
  }

  @Test
  void aNodeThatHasGotItsCopyStopsForwardingOpenPipelines() {
    String name = unique("log");
    admin.createLog(name, "n1");
    TidemarkClient atFirstForwarded = rig.node("n4").client().log(name);
    atFirstForwarded.append(note("s"));
    assertThat(atFirstForwarded.read(Read.stream("s"))).hasSize(1);
    client.log(name).admin().addVoter("n4", "");
    await()
        .until(
            () ->
                atFirstForwarded.read(Read.stream("s")).size() == 1
                    && listed(name).getWarningsCount() == 0);

    rig.node("n1").pause();
    try {
      assertThat(atFirstForwarded.read(Read.stream("s").allowStale())).hasSize(1);
    } finally {
      rig.node("n1").resume();
    }
  }

  @Test
  void aLogIsMovedOffItsLeaderAndOffADeadNodeWhileAppendsGoOn() {
    String name = unique("log");
    String leader = admin.createLog(name, "n1", "n2", "n3").getLeader();
    TidemarkClient log = client.log(name);
    var load = new CheckedLoad(log);
    try (load) {
      load.awaitMore();
      assertThat(admin.moveLog(name, leader, "n4").getNodesList())
          .contains("n4")
          .doesNotContain(leader);
      await().until(() -> !Files.exists(folder(leader, name)));
      load.awaitMore();

      rig.node("n4").kill();
      assertThat(admin.moveLog(name, "n4", leader).getNodesList())
          .containsExactly("n1", "n2", "n3");
      load.awaitMore();
    }
    rig.node("n4").start();
    await().until(() -> !Files.exists(folder("n4", name)));

    for (NodeProcess node : rig.nodes()) {
      assertThat(node.client().log(name).read(Read.stream(CheckedLoad.STREAM)))
          .extracting(Event::getId)
          .isEqualTo(load.written);
    }
  }

  @Test
  void aMoveToADeadNodeIsCalledOffAndASingleCopyCanMoveAndGrow() {
    String name = unique("log");
    admin.createLog(name, "n1");
    client.log(name).append(note("s"));
    rig.node("n4").kill();
    try (TidemarkClient hasty =
        TidemarkClient.builder(rig.node("n1").address()).deadline(Duration.ofSeconds(2)).build()) {
      await()
          .until(
              () -> {
                assertThatThrownBy(() -> hasty.admin().moveLog(name, "n1", "n4"))
                    .isInstanceOf(TidemarkException.class);
                return listed(name).getLeavingCount() == 1;
              });
    }
    assertThat(client.log(name).append(note("s")).getPosition()).isEqualTo(2);

    assertThat(admin.moveLog(name, "n4", "n1").getNodesList()).containsExactly("n1");
    assertThat(admin.moveLog(name, "n1", "n2").getNodesList()).containsExactly("n2");
    client.log(name).admin().addVoter("n3", "");

    assertThat(rig.node("n3").client().log(name).read(Read.all().allowStale())).hasSize(2);
  }

  @Test
  void aTransferThatAnotherReplacesIsRefusedWithoutWaitingOutItsDeadline() {
    String name = unique("log");
    admin.createLog(name, "n1", "n2", "n3");
    Admin log = client.log(name).admin();
    rig.node("n3").kill();
    var replaced =
        CompletableFuture.supplyAsync(
            () -> rejected(Reason.WRONG_STATE, () -> log.transferLeadership("n3")),
            task -> new Thread(task).start());
    await()
        .ignoreException(RejectedException.class)
        .until(
            () -> {
              log.transferLeadership("n2");
              return replaced.isDone();
            });
    assertThat(replaced.join().getMessage()).contains("n3 is no longer the preferred leader");
  }

  @Test
  void aNodeThatMissedADeletionOrLostItsCopyGetsTheRightOneAndLeadsAgain() {
    String name = unique("log");
    admin.createLog(name, "n1", "n2", "n3");
    client.log(name).append(note("old"));
    NodeProcess absent = rig.node("n3").kill();
    admin.deleteLog(name);
    admin.createLog(name, "n1", "n2", "n4");
    assertThat(rig.node("n1").client().log(name).append(note("new")).getPosition()).isEqualTo(1);
    absent.start();
    admin.moveLog(name, "n4", "n3");
    assertThat(absent.client().log(name).read(Read.all()))
        .extracting(Event::getStream)
        .containsExactly("new");
    absent.client().log(name).admin().transferLeadership("n3");

    Rig.deleteTree(folder(absent.kill().id(), name));
    absent.start();

    await().until(() -> listed(name).getLeader().equals("n3"));
    assertThat(client.log(name).read(Read.all()))
        .extracting(Event::getStream)
        .containsExactly("new");
  }

  @Test
  void aLogServesAfterARestartWhileDefaultHasNoQuorum() {
    String name = unique("log");
    admin.createLog(name, "n1");
    client.log(name).append(note("s"));
    rig.nodes().forEach(NodeProcess::kill);

    TidemarkClient alone = rig.node("n1").start().client();

    assertThat(alone.log(name).append(note("s")).getPosition()).isEqualTo(2);
    assertThat(alone.admin().listLogs())
        .filteredOn(log -> !log.getLeader().isEmpty())
        .extracting(Log::getName)
        .contains(name)
        .doesNotContain("default");
  }

  @Test
  void aBrokenCopyIsClosedAndItsCallsAreForwarded() throws IOException {
    String broken = unique("log");
    String sound = unique("log");
    String lost = unique("log");
    admin.createLog(broken, "n1", "n2", "n3");
    admin.createLog(sound, "n1");
    admin.createLog(lost, "n1");
    NodeProcess node = rig.node("n1").kill();
    StoredFiles.flip(folder("n1", broken).resolve("node"), 10);
    Rig.deleteTree(folder("n1", lost));
    node.start();

    assertThat(node.client().log(sound).append(note("s")).getPosition()).isEqualTo(1);
    assertThat(node.client().log(broken).append(note("s")).getPosition()).isEqualTo(1);
    await()
        .untilAsserted(
            () ->
                assertThat(admin.status().getWarningsList())
                    .anyMatch(
                        warning ->
                            warning.contains("n1 has closed log " + broken)
                                && warning.contains("is damaged"))
                    .anyMatch(
                        warning ->
                            warning.contains("n1 has closed log " + lost)
                                && warning.contains("only copy is lost")));
    assertThat(NodeHttp.metrics(node)).contains("tidemark_log_closed{log=\"" + broken + "\"} 1");
    admin.deleteLog(lost);

    Rig.deleteTree(folder(node.kill().id(), broken));
    node.start();
    await().until(() -> listed(broken).getWarningsCount() == 0);
    assertThat(node.client().log(broken).read(Read.all())).hasSize(1);
  }

  @Test
  void whatANodeAcceptedWithoutAQuorumIsMergedAfterTheLogHasLeftIt() {
    String name = unique("log");
    admin.createLog(name, "n1", "n2", "n3");
    NodeProcess first = rig.node("n1");
    first.client().log(name).read(Read.all());
    List<NodeProcess> others = List.of(rig.node("n2").kill(), rig.node("n3").kill());
    await().until(() -> first.client().log(name).admin().findLeader().getLeader().isEmpty());
    assertThat(
            rig.run(
                    "append",
                    "s",
                    "T",
                    "1",
                    "--ack",
                    "local",
                    "--log",
                    name,
                    "--server",
                    first.address())
                .awaitExit())
        .isEqualTo(5);
    first.kill();
    others.forEach(NodeProcess::launch);
    admin.moveLog(name, "n1", "n4");

    first.start();

    await().until(() -> !Files.exists(folder("n1", name)));
    assertThat(client.log(name).read(Read.stream("s"))).hasSize(1);
  }

  @Test
  void aVoteIsForcedInOneLogAndACopyIsGivenToANewOne() throws IOException {
    String forced = unique("log");
    String forgotten = unique("log");
    String adopted = unique("log");
    admin.createLog(forced, "n1", "n2", "n3");
    admin.createLog(forgotten, "n2");
    client.log(forced).append(note("s"));
    client.log(forgotten).append(note("s"));
    rig.node("n1").client().log(forced).read(Read.all());

    List<NodeProcess> lost = List.of(rig.node("n2").kill(), rig.node("n3").kill());
    Files.move(folder("n2", forgotten), folder("n2", adopted));
    Files.delete(folder("n2", adopted).resolve("seat"));
    for (NodeProcess node : lost) {
      Rig.deleteTree(folder(node.id(), forced));
      node.flags("--force-vote-in", forced).launch().flags();
    }
    admin.createLog(adopted, "n2");
    admin.deleteLog(forgotten);

    assertThat(client.log(forced).append(note("s")).getPosition()).isEqualTo(2);
    assertThat(client.log(adopted).append(note("s")).getPosition()).isEqualTo(2);
  }

  @Test
  void aBackupIsRestoredAsALogOfARunningCluster() throws IOException {
    String name = unique("log");
    String restored = unique("log");
    String logId = admin.createLog(name).getLogId();
    client.log(name).append(note("s"));
    Path backup = rig.directory().resolve(name + "-backup");
    Fixtures.succeed(rig.cli("backup", backup.toString(), "--log", name));

    Fixtures.succeed(
        rig.run("restore", backup.toString(), "--data", folder("n2", restored).toString()));
    StoredFiles.copy(folder("n2", restored), folder("n3", restored));
    assertThat(admin.createLog(restored, "n2", "n3").getLogId()).isNotEqualTo(logId);

    assertThat(client.log(restored).append(note("s")).getPosition()).isEqualTo(2);
    assertThat(client.log(name).read(Read.all())).hasSize(1);
  }

  private Log listed(String name) {
    return admin.listLogs().stream()
        .filter(log -> log.getName().equals(name))
        .findAny()
        .orElseThrow();
  }

  private Path folder(String node, String log) {
    return rig.node(node).dataDir().resolve("logs").resolve(log);
  }
}

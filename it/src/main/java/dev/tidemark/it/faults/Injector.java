package dev.tidemark.it.faults;

import dev.tidemark.client.Admin;
import dev.tidemark.client.Read;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkException;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.Propagator;
import dev.tidemark.v1.Rebuild;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;

/**
 * Causes one fault, and takes its cause away again. It leaves dead nodes for the caller to start.
 */
final class Injector {
  private static final Duration CHANCE = Duration.ofSeconds(10);

  private final Stage stage;
  private final Rig rig;
  private final History history;
  private final Consumers consumers;
  private final Sinks sinks;
  private final Random random;
  private final NodeProcess leader;
  private final NodeProcess victim;

  /** The victim is the leader half of the time. */
  Injector(Stage stage, History history, Consumers consumers, Sinks sinks, Random random) {
    this.sinks = sinks;
    this.stage = stage;
    this.history = history;
    this.consumers = consumers;
    this.random = random;
    rig = stage.rig;
    leader = rig.leader();
    victim = random.nextBoolean() ? leader : other(leader);
  }

  /** Returns whether the fault struck. One that waits for its moment may not get it. */
  boolean inject(Fault fault) throws IOException {
    history.note(fault + ": the victim is " + victim + ", and " + leader + " leads");
    return switch (fault) {
      case KILL -> killOne(false);
      case POWER_CUT -> killOne(true);
      case KILL_ALL -> killAll(false);
      case POWER_CUT_ALL -> killAll(true);
      case TERMINATE -> terminate();
      case PAUSE -> pause();
      case PARTITION -> partition();
      case ONE_WAY_PARTITION -> partitionOneWay();
      case FULL_DISK -> fillDisk();
      case FLIP_SEGMENT -> flipSegment();
      case FLIP_RAFT_LOG -> flipRaftLog();
      case WIPE -> wipe();
      case CRASH_IN_SNAPSHOT -> crashInSnapshot();
      case CRASH_IN_TRANSFER -> crashInTransfer();
      case CONSUMER_CRASH -> strike(consumers::crash);
      case CONSUMER_FREEZE -> strike(consumers::freeze);
      case SINK_KILL -> sinks.kill();
      case SINK_PAUSE -> sinks.pause();
      case DATABASE_CRASH -> strike(() -> sinks.crashDatabase(this::hold));
      case HANDOVER -> handOver(other(leader));
      case CRASH_IN_HANDOVER -> crashInHandover();
      case NEW_VERSION -> putVersion();
      case CRASH_IN_SWITCH -> crashInSwitch();
      case REJOIN -> rejoin();
    };
  }

  private static boolean strike(Runnable fault) {
    fault.run();
    return true;
  }

  private NodeProcess other(NodeProcess node) {
    return rig.others(node).get(random.nextInt(2));
  }

  /** From less than an election timeout to several. */
  private void hold() {
    Wait.millis(random.nextInt(300, 4000));
  }

  private void killVictim() {
    long time = history.now();
    boolean led = victim.id().equals(leader.id());
    victim.kill();
    if (led) {
      history.leaderDeaths.add(time);
    }
  }

  private boolean killOne(boolean cutPower) throws IOException {
    killVictim();
    if (cutPower) {
      stage.volume(victim).cutPowerTearing(random);
    }
    hold();
    return true;
  }

  /** At most one disk tears, since a majority that cut their logs need the operator. */
  private boolean killAll(boolean cutPower) throws IOException {
    rig.nodes()
        .forEach(
            node ->
                ProcessHandle.of(node.process().pid()).ifPresent(ProcessHandle::destroyForcibly));
    rig.nodes().forEach(NodeProcess::kill);
    if (cutPower) {
      for (NodeProcess node : rig.others(victim)) {
        stage.volume(node).cutPower();
      }
      crashDisk(victim);
    }
    return true;
  }

  private void crashDisk(NodeProcess node) throws IOException {
    if (!stage.hasVolumes()) {
      return;
    }
    if (random.nextBoolean()) {
      stage.volume(node).cutPower();
    } else {
      stage.volume(node).cutPowerTearing(random);
    }
  }

  /**
   * It does not wait, so the build and the switch meet the faults that follow. It leaves a build
   * that is under way alone, or on a long log none would end.
   */
  private boolean putVersion() {
    boolean idle = build().isEmpty();
    if (idle) {
      rig.client()
          .admin()
          .putProjection(Schema.TALLY, Tally.source((int) history.now()), OnError.STOP);
    }
    return idle;
  }

  private boolean crashInSwitch() throws IOException {
    boolean unused = putVersion();
    if (!Wait.atMost(
        CHANCE.multipliedBy(3),
        100,
        () ->
            build()
                .map(one -> one.hasTimeLeft() && one.getTimeLeft().getSeconds() == 0)
                .orElse(true))) {
      return false;
    }
    Wait.millis(random.nextInt(500));
    return killOne(false);
  }

  private Optional<Rebuild> build() {
    return rig.client().admin().listPropagators().stream()
        .filter(one -> one.getName().equals(Schema.TALLY) && one.hasRebuild())
        .map(Propagator::getRebuild)
        .findAny();
  }

  private boolean terminate() {
    int status = victim.terminate();
    if (status != 0) {
      throw new IllegalStateException(victim + " answered SIGTERM with status " + status);
    }
    return true;
  }

  private boolean pause() {
    victim.pause();
    hold();
    victim.resume();
    return true;
  }

  private boolean partition() {
    switch (random.nextInt(4)) {
      case 0 -> rig.network().cut(victim, other(victim));
      case 1 -> rig.nodes().forEach(rig.network()::isolate);
      default -> rig.network().isolate(victim);
    }
    return heal();
  }

  private boolean partitionOneWay() {
    boolean deaf = random.nextBoolean();
    for (NodeProcess other : rig.others(victim)) {
      rig.network().cutOneWay(deaf ? other : victim, deaf ? victim : other);
    }
    return heal();
  }

  /** What the cut held back arrives late, or never. */
  private boolean heal() {
    Wait.millis(random.nextInt(1000, 6000));
    if (random.nextBoolean()) {
      rig.network().breakConnections();
    }
    rig.network().heal();
    return true;
  }

  /** Leaves a little less than the reserve, less than half of it, or nothing. */
  private boolean fillDisk() throws IOException {
    long spare =
        List.of(Stage.RESERVE_BYTES * 3 / 4, Stage.RESERVE_BYTES / 4, 0L, 0L)
            .get(random.nextInt(4));
    history.note("leaving " + spare + " bytes");
    stage.volume(victim).fill(spare);
    Wait.millis(random.nextInt(2000, 5000));
    if (spare == 0) {
      // A storage error may stop it, and that may be under way.
      victim.kill();
    } else {
      stage.requireAlive();
    }
    stage.volume(victim).free();
    return true;
  }

  /** The read also has it repaired, so that damage never reaches a majority. */
  private boolean flipSegment() throws IOException {
    Optional<BitRot.Flip> flip = BitRot.inSealedSegment(victim.dataDir(), random);
    if (flip.isPresent()) {
      history.note(flip.get().toString());
      long position = flip.get().position();
      List<Event> served =
          victim.client().read(Read.all().from(position).withLimit(1).withMinPosition(position));
      if (served.isEmpty() || served.get(0).getPosition() != position) {
        throw new IllegalStateException(victim + " served " + served + " for " + flip.get());
      }
      history.rereads.add(Entry.of(served.get(0)));
    }
    return flip.isPresent();
  }

  private boolean flipRaftLog() throws IOException {
    killVictim();
    Optional<BitRot.Flip> flip = BitRot.inRaftLog(victim.dataDir(), random);
    history.note(flip.toString());
    return flip.isPresent();
  }

  private boolean wipe() {
    killVictim();
    victim.wipe();
    return true;
  }

  /** A new segment shows that the one before it is being sealed and synced. */
  private boolean crashInSnapshot() throws IOException {
    int before = BitRot.segments(victim.dataDir()).size();
    if (!Wait.atMost(CHANCE, 1, () -> BitRot.segments(victim.dataDir()).size() > before)) {
      return false;
    }
    Wait.millis(random.nextInt(10));
    killVictim();
    crashDisk(victim);
    return true;
  }

  /** Wipes a node, and kills it or the leader while it is importing a segment. */
  private boolean crashInTransfer() throws IOException {
    wipe();
    victim.start();
    NodeProcess target = random.nextInt(3) == 0 ? rig.leaderAmong(rig.others(victim)) : victim;
    if (!Wait.atMost(
        CHANCE, 1, () -> BitRot.segments(victim.dataDir()).stream().anyMatch(BitRot::isPartial))) {
      stage.requireAlive();
      return false;
    }
    target.kill();
    history.note("killed " + target);
    if (target.equals(victim)) {
      crashDisk(victim);
    }
    return true;
  }

  private boolean handOver(NodeProcess heir) {
    try {
      rig.client().admin().transferLeadership(heir.id());
      return true;
    } catch (RejectedException refused) {
      history.note("refused: " + refused.getMessage());
      return false;
    }
  }

  private boolean crashInHandover() {
    NodeProcess heir = other(leader);
    NodeProcess target = random.nextBoolean() ? heir : leader;
    var handover = CompletableFuture.supplyAsync(() -> handOver(heir));
    Wait.millis(random.nextInt(30));
    target.kill();
    history.note("killed " + target + " while handing over to " + heir);
    target.start();
    handover.join();
    return true;
  }

  /** Removes a voter, and adds it again with an empty disk: as a replica first, or at once. */
  private boolean rejoin() {
    Admin admin = rig.client().admin();
    insist(() -> admin.removeNode(victim.id()));
    Wait.atMost(Duration.ofSeconds(2), 20, () -> !victim.isAlive());
    victim.kill().wipe().flags("--join").start();
    if (random.nextBoolean()) {
      insist(() -> admin.addReplica(victim.id(), victim.raftAddress()));
      hold();
    }
    insist(() -> admin.addVoter(victim.id(), victim.raftAddress()));
    return true;
  }

  /** Repeats a change that is refused for now or outlasts its deadline, as an operator would. */
  private void insist(Runnable change) {
    Wait.until(
        "a change of members",
        () -> {
          try {
            change.run();
            return true;
          } catch (TidemarkException e) {
            history.note("a change of members: " + e.getMessage());
            return false;
          }
        });
  }
}

package dev.tidemark.it.faults.inject;

import dev.tidemark.client.Read;
import dev.tidemark.it.faults.history.Entry;
import dev.tidemark.it.faults.stage.BitRot;
import dev.tidemark.it.faults.stage.RaftLogReader;
import dev.tidemark.it.faults.stage.Stage;
import dev.tidemark.it.faults.stage.Waiting;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.v1.Event;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;

/** Faults that take data from a node's disk, or damage it. */
final class DiskFaults {
  private DiskFaults() {}

  static void cutPower(ActiveFault fault) throws IOException {
    fault.killVictim();
    fault.stage.volume(fault.victim).cutPowerTearing(fault.random);
    fault.hold();
    fault.startVictim();
  }

  /** At most one disk tears, since a majority that cut their logs need the operator. */
  static void cutAllPower(ActiveFault fault) throws IOException {
    Stage stage = fault.stage;
    fault.begin();
    stage.kill(fault.rig.nodes());
    for (NodeProcess node : fault.rig.others(fault.victim)) {
      stage.volume(node).cutPower();
    }
    stage.crashDisk(fault.victim, fault.random);
    stage.start(fault.rig.nodes());
  }

  /** Leaves a little less than the reserve, less than half of it, or nothing. */
  static void fill(ActiveFault fault) throws IOException {
    Stage stage = fault.stage;
    long spare =
        List.of(Stage.RESERVE_BYTES * 3 / 4, Stage.RESERVE_BYTES / 4, 0L, 0L)
            .get(fault.random.nextInt(4));
    fault.note("leaving " + spare + " bytes");
    if (spare == 0) {
      stage.excuse(fault.victim);
    }
    fault.begin();
    stage.volume(fault.victim).fill(spare);
    Waiting.millis(fault.random.nextInt(2000, 4000));
    if (spare == 0) {
      // A storage error may stop it, and that may be under way.
      stage.kill(List.of(fault.victim));
    }
    stage.volume(fault.victim).free();
    if (spare == 0) {
      fault.startVictim();
    }
  }

  /** The read also has it repaired, so that damage never reaches a majority. */
  static void flipSegment(ActiveFault fault) throws IOException {
    NodeProcess victim = fault.victim;
    Optional<BitRot.Flip> flip = BitRot.inSealedSegment(fault.victimsFiles(), fault.random);
    if (flip.isEmpty()) {
      return;
    }
    fault.begin();
    fault.note(flip.get().toString());
    long position = flip.get().position();
    Read read = Read.all().from(position).withLimit(1).withMinPosition(position);
    // It is refused as damaged while another fault keeps the node from its peers.
    Waiting.untilAccepted(
        victim + " to serve a repaired record",
        () -> {
          List<Event> served = fault.log.clientOf(victim).read(read);
          if (served.isEmpty() || served.get(0).getPosition() != position) {
            throw new IllegalStateException(victim + " served " + served + " for " + flip.get());
          }
          fault.log.history().rereads.add(Entry.of(served.get(0)));
        });
  }

  static void flipRaftLog(ActiveFault fault) throws IOException {
    fault.killVictim();
    BitRot.inRaftLog(fault.victimsFiles(), fault.random)
        .ifPresentOrElse(flip -> fault.note(flip.toString()), () -> fault.countAs(Fault.KILL));
    fault.startVictim();
  }

  static void wipe(ActiveFault fault) {
    fault.killVictim();
    fault.victim.wipe();
    fault.startVictim();
  }

  /** The blank node is alone with the clients for a while, and must not found a cluster. */
  static void wipeInOutage(ActiveFault fault) {
    fault.begin();
    fault.stage.kill(fault.rig.nodes());
    fault.victim.wipe();
    fault.startVictim();
    fault.hold();
    fault.stage.start(fault.rig.others(fault.victim));
  }

  /**
   * Wipes two nodes, and recovers as docs/operations.md says. The survivor has the longest Raft
   * log, and so every committed entry: nothing that was acknowledged may be lost.
   */
  static void loseMajority(ActiveFault fault) {
    Stage stage = fault.stage;
    List<NodeProcess> nodes = fault.rig.nodes();
    fault.begin();
    stage.kill(nodes);
    var logs = new HashMap<RaftLogReader, NodeProcess>();
    nodes.forEach(node -> logs.put(new RaftLogReader(node.dataDir()).advance(), node));
    if (logs.keySet().stream().anyMatch(log -> log.lastIndex() < 0)) {
      // A snapshot stands in for that log, so its length is not known.
      fault.countAs(Fault.KILL_ALL);
      stage.start(nodes);
      return;
    }
    var longest =
        Comparator.comparingLong(RaftLogReader::lastTerm)
            .thenComparingLong(RaftLogReader::lastIndex);
    NodeProcess survivor =
        Collections.max(logs.entrySet(), Map.Entry.comparingByKey(longest)).getValue();
    fault.note(survivor + " survives");
    fault.rig.others(survivor).forEach(NodeProcess::wipe);
    // Of the nodes that are forced, the reachable one with the longest log leads.
    stage.start(List.of(survivor));
    fault.rig.others(survivor).forEach(node -> node.flags("--force-vote"));
    stage.start(fault.rig.others(survivor));
    fault.rig.others(survivor).forEach(node -> node.flags());
  }

  /** A new segment shows that the one before it is being sealed and synced. */
  static void crashInSnapshot(ActiveFault fault, ExecutorService threads) throws IOException {
    Path data = fault.victimsFiles();
    int before = BitRot.segments(data).size();
    // If this call fails, the segment may still fill up in time.
    var unused = threads.submit(() -> fault.log.client().admin().takeSnapshot());
    if (Waiting.atMost(ActiveFault.CHANCE, 1, () -> BitRot.segments(data).size() > before)) {
      Waiting.millis(fault.random.nextInt(10));
      fault.killVictim();
      fault.stage.crashDisk(fault.victim, fault.random);
      fault.startVictim();
    }
  }

  /** Wipes a node, and kills it or the leader while it is importing a segment. */
  static void crashInTransfer(ActiveFault fault) throws IOException {
    NodeProcess victim = fault.victim;
    wipe(fault);
    NodeProcess target =
        fault.random.nextInt(3) == 0 ? fault.log.leaderAmong(fault.rig.others(victim)) : victim;
    if (!Waiting.atMost(
        ActiveFault.CHANCE,
        1,
        () -> BitRot.segments(fault.victimsFiles()).stream().anyMatch(BitRot::isPartial))) {
      fault.countAs(Fault.WIPE);
      return;
    }
    fault.stage.kill(List.of(target));
    fault.note("killed " + target);
    if (target.equals(victim)) {
      fault.stage.crashDisk(victim, fault.random);
    }
    fault.stage.start(List.of(target));
  }
}

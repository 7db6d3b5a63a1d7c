package dev.tidemark.it.faults.inject;

import dev.tidemark.it.faults.history.RunHistory;
import dev.tidemark.it.faults.load.LogClients;
import dev.tidemark.it.faults.stage.Stage;
import dev.tidemark.it.faults.stage.StagedLog;
import dev.tidemark.it.faults.stage.Waiting;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;

/** One fault as it is caused: its victim, its own random choices, and its place in the history. */
final class ActiveFault {
  /** How long a fault waits for the state of the cluster that it needs. */
  static final Duration CHANCE = Duration.ofSeconds(6);

  final Fault fault;
  final Stage stage;
  final Rig rig;
  final Random random;

  /** The log that it aims at, and that log's clients. */
  final StagedLog log;

  final LogClients clients;

  /** The nodes that held the log when the round began. */
  final List<NodeProcess> holders;

  /** The node that led it then. */
  final NodeProcess leader;

  final NodeProcess victim;
  private String kind;
  private long start = -1;
  private boolean struck;

  ActiveFault(
      Fault fault,
      Stage stage,
      Random random,
      LogClients clients,
      List<NodeProcess> holders,
      NodeProcess leader,
      NodeProcess victim) {
    this.clients = clients;
    this.holders = holders;
    log = clients.log;
    this.fault = fault;
    this.stage = stage;
    this.random = random;
    this.leader = leader;
    this.victim = victim;
    rig = stage.rig;
    kind = fault.toString();
  }

  /** The fault is in force from now on. If this is never called, the fault did not happen. */
  void begin() {
    beganAt(stage.history.now());
  }

  void beganAt(long time) {
    start = time;
  }

  /** Records it, if it has begun. It may then begin again, and counts as another fault. */
  void end() {
    if (start >= 0) {
      stage.history.faults.add(new RunHistory.Injected(kind, start, stage.history.now()));
      start = -1;
      struck = true;
    }
  }

  /** Records the fault as a simpler kind, because only that much of it happened. */
  void countAs(Fault simpler) {
    kind = simpler.toString();
  }

  boolean hasStruck() {
    return struck;
  }

  void note(String text) {
    stage.history.note(fault + ": " + text);
  }

  /** Another node that holds the log. */
  NodeProcess otherThan(NodeProcess node) {
    List<NodeProcess> others = holders.stream().filter(other -> !other.equals(node)).toList();
    return others.get(random.nextInt(others.size()));
  }

  /** Where the victim keeps the log. */
  Path victimsFiles() {
    return log.directoryOn(victim);
  }

  /** Waits for a random time, between less than one election timeout and several. */
  void hold() {
    Waiting.millis(random.nextInt(300, 3000));
  }

  /** Begins, with SIGKILL for the victim. */
  void killVictim() {
    begin();
    stage.kill(List.of(victim));
    if (victim.equals(leader)) {
      log.history().leaderDeaths.add(start);
    }
  }

  void startVictim() {
    stage.start(List.of(victim));
  }
}

package dev.tidemark.it.faults.inject;

import dev.tidemark.client.Admin;
import dev.tidemark.it.faults.history.RunHistory;
import dev.tidemark.it.faults.history.Schema;
import dev.tidemark.it.faults.load.LogClients;
import dev.tidemark.it.faults.stage.Stage;
import dev.tidemark.it.faults.stage.StagedLog;
import dev.tidemark.it.faults.stage.Waiting;
import dev.tidemark.it.rig.NodeProcess;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Predicate;

/**
 * Causes faults in rounds. The faults of a round begin within a second, each on a thread of its
 * own, and each takes its cause away again. The next round begins once the cluster is whole; faults
 * of clients and of the SQL database may run on into it.
 */
public final class Injector implements AutoCloseable {
  /** Once in this many rounds, logs fall idle before the faults. */
  private static final int IDLE_ONE_IN = 3;

  /** Time for the consumers to finish, and for a leader to turn to shared heartbeats. */
  private static final long FALL_IDLE_MILLIS = 3000;

  private final Stage stage;
  private final RunHistory history;
  private final List<LogClients> logs;
  private final Random random;
  private final PrintWriter out;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Map<Fault, CompletableFuture<Void>> running = new EnumMap<>(Fault.class);
  private final NetworkFaults network;
  private final ClockFaults clocks;
  private final MembershipFaults membership;
  private final LogFaults moves = new LogFaults();
  private final VersionFaults versions = new VersionFaults();
  private final StalledClients stalled = new StalledClients();

  public Injector(Stage stage, List<LogClients> logs, Random random, PrintWriter out) {
    this.stage = stage;
    this.logs = logs;
    this.random = random;
    this.out = out;
    history = stage.history;
    // Each has its own generator, so that what timing does to one fault changes no other.
    network = new NetworkFaults(stage.rig.network());
    clocks = new ClockFaults(new Random(random.nextLong()));
    membership = new MembershipFaults(new Random(random.nextLong()), threads);
  }

  /** Returns once the time is up and the last fault has healed, or the run has broken down. */
  public void run(List<Fault> kinds, int overlap, Duration duration) {
    var schedule = new Schedule(kinds, overlap, new Random(random.nextLong()));
    long end = history.now() + duration.toMillis();
    while (history.now() < end && history.breakdowns.isEmpty()) {
      runRound(schedule.nextRound());
    }
    await(fault -> true);
  }

  private void runRound(List<Fault> round) {
    await(
        earlier ->
            round.size() == 1 || round.stream().anyMatch(fault -> fault.home == earlier.home));
    for (LogClients clients : logs) {
      clients.subscribers.replaceLatecomer(random);
      boolean unused = clients.jobs.retryParked();
    }
    // Lets appends be satisfied and followed by reads, whatever the faults prevent.
    Waiting.millis(random.nextInt(200, 800));
    stage.requireAlive();
    logs.forEach(clients -> clients.sinks.requireAlive());
    List<LogClients> idle = letFallIdle();
    long start = history.now();
    List<ActiveFault> activeFaults = aim(round);
    for (ActiveFault active : activeFaults) {
      int delay = round.size() == 1 ? 0 : random.nextInt(1000);
      running.put(active.fault, CompletableFuture.runAsync(() -> cause(active, delay), threads));
    }
    if (!idle.isEmpty()) {
      Waiting.millis(random.nextInt(1000, 4000));
      idle.forEach(clients -> clients.workload.setIdle(false));
    }
    await(fault -> round.size() == 1 || !fault.sparesCluster());
    if (history.breakdowns.isEmpty()) {
      stage.awaitWhole();
      stage.logs.forEach(Injector::awaitProjection);
      stage.rig.network().closeDeadConnections();
      history.note("recovered");
      print(start, "whole again");
    }
  }

  /** Now and then stops the appends to all logs, or to all but one. Returns those logs. */
  private List<LogClients> letFallIdle() {
    if (logs.size() == 1 || random.nextInt(IDLE_ONE_IN) != 0) {
      return List.of();
    }
    var idle = new ArrayList<>(logs);
    if (random.nextBoolean()) {
      idle.remove(random.nextInt(idle.size()));
    }
    long start = history.now();
    idle.forEach(clients -> clients.workload.setIdle(true));
    Waiting.millis(FALL_IDLE_MILLIS);
    String text = "idle: " + idle.stream().map(clients -> clients.log).toList();
    history.note(text);
    print(start, "  " + text);
    return idle;
  }

  /** Otherwise quick rounds could keep it restarting, and no query would be checked. */
  private static void awaitProjection(StagedLog log) {
    Admin admin = log.client().admin();
    long head = admin.status().getHead();
    Waiting.until(
        "the projection of " + log + " to reach " + head,
        () ->
            admin.listPropagators().stream()
                .anyMatch(one -> one.getName().equals(Schema.TALLY) && one.getPosition() >= head));
  }

  /**
   * Each fault aims at one log, and half of the time at its leader. No node is struck in both its
   * process and its disk, and a copy whose bits flip is not moved away meanwhile.
   */
  private List<ActiveFault> aim(List<Fault> round) {
    var apart = EnumSet.of(Fault.Area.DISK, Fault.Area.PROCESS);
    if (round.contains(Fault.FLIP_SEGMENT) || round.contains(Fault.FLIP_RAFT_LOG)) {
      apart.add(Fault.Area.LOGS);
    }
    var activeFaults = new ArrayList<ActiveFault>();
    var taken = new HashSet<NodeProcess>();
    for (Fault fault : round) {
      var own = new Random(random.nextLong());
      // The first log is "default", which cannot move.
      LogClients clients =
          logs.size() == 1
              ? logs.get(0)
              : logs.get(own.nextInt(fault.home == Fault.Area.LOGS ? 1 : 0, logs.size()));
      List<NodeProcess> holders = clients.log.holders();
      NodeProcess leader = clients.log.leader();
      NodeProcess victim = own.nextBoolean() ? leader : anyBut(Set.of(leader), holders, own);
      if (apart.contains(fault.home)) {
        victim = taken.contains(victim) ? anyBut(taken, holders, own) : victim;
        taken.add(victim);
      }
      activeFaults.add(new ActiveFault(fault, stage, own, clients, holders, leader, victim));
    }
    return activeFaults;
  }

  private static NodeProcess anyBut(
      Set<NodeProcess> spared, List<NodeProcess> nodes, Random random) {
    List<NodeProcess> left = nodes.stream().filter(node -> !spared.contains(node)).toList();
    return left.get(random.nextInt(left.size()));
  }

  private void await(Predicate<Fault> which) {
    for (Fault fault : List.copyOf(running.keySet())) {
      if (which.test(fault)) {
        running.remove(fault).join();
      }
    }
  }

  private void cause(ActiveFault active, int delayMillis) {
    try {
      Waiting.millis(delayMillis);
      long start = history.now();
      active.note(
          "the victim is " + active.victim + ", and " + active.leader + " led " + active.log);
      dispatch(active);
      active.end();
      String ending = active.hasStruck() ? "ended" : "missed its moment";
      active.note(ending);
      print(
          start,
          "  " + active.fault + (logs.size() == 1 ? " " : " in " + active.log + " ") + ending);
    } catch (IOException | RuntimeException e) {
      history.breakdowns.add("at " + history.now() + " ms, in " + active.fault + ": " + e);
    }
  }

  private void print(long start, String text) {
    long now = history.now();
    out.printf(Locale.ROOT, "%7.1f s  %s after %.1f s%n", now / 1e3, text, (now - start) / 1e3);
  }

  private void dispatch(ActiveFault active) throws IOException {
    LogClients clients = active.clients;
    switch (active.fault) {
      case MOVE -> LogFaults.move(active);
      case MOVE_CALLED_OFF -> LogFaults.callOffMove(active, threads);
      case CRASH_IN_MOVE -> moves.crashInMove(active, threads);
      case SCRATCH_LOG -> LogFaults.createAndDelete(active);
      case KILL -> ProcessFaults.kill(active);
      case KILL_ALL -> ProcessFaults.killAll(active);
      case TERMINATE -> ProcessFaults.terminate(active);
      case PAUSE -> ProcessFaults.pause(active);
      case HANDOVER -> ProcessFaults.handOver(active);
      case CRASH_IN_HANDOVER -> ProcessFaults.crashInHandover(active, threads);
      case NEW_VERSION -> versions.newVersion(active);
      case CRASH_IN_SWITCH -> versions.crashInSwitch(active);
      case POWER_CUT -> DiskFaults.cutPower(active);
      case POWER_CUT_ALL -> DiskFaults.cutAllPower(active);
      case FULL_DISK -> DiskFaults.fill(active);
      case FLIP_SEGMENT -> DiskFaults.flipSegment(active);
      case FLIP_RAFT_LOG -> DiskFaults.flipRaftLog(active);
      case WIPE -> DiskFaults.wipe(active);
      case WIPE_IN_OUTAGE -> DiskFaults.wipeInOutage(active);
      case LOSE_MAJORITY -> DiskFaults.loseMajority(active);
      case CRASH_IN_SNAPSHOT -> DiskFaults.crashInSnapshot(active, threads);
      case CRASH_IN_TRANSFER -> DiskFaults.crashInTransfer(active);
      case REJOIN -> membership.rejoin(active);
      case CRASH_IN_MEMBERSHIP -> membership.crashInChanges(active);
      case PARTITION -> network.partition(active);
      case ONE_WAY_PARTITION -> network.partitionOneWay(active);
      case SLOW_LINK -> network.slow(active);
      case DEAD_LINK -> network.killInMidFrame(active);
      case CLOCK_AHEAD -> clocks.jump(active, 1);
      case CLOCK_BEHIND -> clocks.jump(active, -1);
      case STALLED_SUBSCRIBERS -> stalled.subscribe(active);
      case STALLED_GROUPS -> stalled.joinGroups(active);
      case CONSUMER_CRASH -> beginAndRun(active, clients.consumers::crash);
      case CONSUMER_FREEZE -> beginAndRun(active, clients.consumers::freeze);
      case MEMBER_CRASH -> beginAndRun(active, () -> clients.jobs.crashMember(active.random));
      case REPLACEMENT -> beginAndRun(active, () -> clients.changing.replaceTwin(active::hold));
      case FILTER_CHANGE -> beginAndRun(active, clients.changing::changeFilter);
      case SINK_KILL -> clients.sinks.kill(active::begin);
      case SINK_PAUSE -> clients.sinks.pause(active::begin);
      case DATABASE_CRASH -> beginAndRun(active, () -> clients.sinks.crashDatabase(active::hold));
    }
  }

  private static void beginAndRun(ActiveFault active, Runnable fault) {
    active.begin();
    fault.run();
  }

  /** Interrupts the faults that a breakdown has left running. */
  @Override
  public void close() {
    threads.shutdownNow();
  }
}

package dev.tidemark.server.metrics;

import dev.tidemark.node.status.NodeMonitor;
import dev.tidemark.node.status.RaftMonitor;
import dev.tidemark.policy.catalog.PolicyLookup;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Policy;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.tracker.HeldEvent;
import dev.tidemark.policy.tracker.OldestWait;
import dev.tidemark.policy.tracker.PropagatorPosition;
import dev.tidemark.policy.tracker.PropagatorState;
import dev.tidemark.policy.tracker.Tracker;
import dev.tidemark.policy.tracker.WaitTotals;
import dev.tidemark.projections.query.BuildProgress;
import dev.tidemark.runtime.Clock;
import dev.tidemark.v1.NodeStorage;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.function.BooleanSupplier;

/** One log's meters. Their labels name only policies and propagators that exist. */
public final class Metrics {
  private final NodeMonitor node;
  private final Clock clock;
  private final BooleanSupplier ready;
  private final AppendMeters appends;
  private final StateMetricValues values;

  public Metrics(
      MeterRegistry registry,
      NodeMonitor node,
      AppendMeters appends,
      BooleanSupplier ready,
      Clock clock) {
    this.node = node;
    this.appends = appends;
    this.ready = ready;
    this.clock = clock;
    values = new StateMetricValues(registry);
  }

  /** Brings the registry up to date. Call it before each scrape. */
  public synchronized void refresh() {
    appends.followCatalog();
    readNode();
    Catalog catalog = node.catalog();
    // The tracker's lock is taken anew for each policy and propagator, so appends can run between.
    for (Policy policy : catalog.getPoliciesMap().values()) {
      node.inspectTracker(tracker -> read(policy, tracker));
    }
    for (Propagator propagator : catalog.getPropagatorsMap().values()) {
      node.inspectTracker(tracker -> read(propagator, tracker));
    }
    values.publish();
  }

  private void readNode() {
    values.put(StateMetric.HEAD, (double) node.head());
    values.put(StateMetric.READY, ready.getAsBoolean() ? 1 : 0);
    readClock();
    values.put(StateMetric.SCHEDULE_OVERDUE_SECONDS, node.scheduleOverdueMicros() / 1e6);
    values.put(StateMetric.FEATURE_LEVEL, node.featureLevel());
    values.put(StateMetric.RAFT_LEADER, 0);
    node.inspectTracker(tracker -> values.put(StateMetric.RAFT_LEADER, 1));
    node.raftValues().ifPresent(this::readRaft);
    readArchive(node.archiveValues());
  }

  private void readArchive(NodeStorage.Archive archive) {
    values.put(StateMetric.ARCHIVE_FAILING, archive.getFailing() ? 1 : 0);
    values.put(StateMetric.ARCHIVE_DAMAGED_OBJECTS, (double) archive.getDamagedObjects());
    values.put(
        StateMetric.ARCHIVE_WAITING_SEGMENTS,
        (double) Math.max(0, archive.getSealedSegments() - archive.getArchivedSegments()));
    values.put(StateMetric.ARCHIVE_LOCAL_BYTES, (double) archive.getLocalBytes());
    values.put(StateMetric.ARCHIVE_DROPPED_THROUGH, (double) archive.getDroppedThrough());
  }

  private void readRaft(RaftMonitor.Values raft) {
    values.put(StateMetric.RAFT_TERM, (double) raft.term());
    values.put(StateMetric.RAFT_VOTERS, raft.voters());
    values.put(StateMetric.RAFT_COMMIT_INDEX, (double) raft.commitIndex());
    values.put(StateMetric.RAFT_APPLIED_INDEX, (double) raft.appliedIndex());
    values.put(StateMetric.RAFT_SNAPSHOT_INDEX, (double) raft.snapshotIndex());
    values.put(StateMetric.DISK_FREE_BYTES, (double) raft.freeBytes());
    values.put(StateMetric.DISK_RESERVE_BYTES, (double) raft.reserveBytes());
  }

  private void readClock() {
    NodeMonitor.ClockValues clocks = node.clockValues();
    long commitMicros = clocks.commitMicros();
    clocks.skewMicros().ifPresent(skew -> values.put(StateMetric.CLOCK_SKEW_SECONDS, skew / 1e6));
    clocks
        .clusterMicros()
        .ifPresent(
            now ->
                values.put(
                    StateMetric.CLOCK_COMMIT_AHEAD_SECONDS, Math.max(0, commitMicros - now) / 1e6));
    values.put(StateMetric.CLOCK_AGEING_PAUSED, clocks.ageingPaused() ? 1 : 0);
  }

  private void read(Policy policy, Tracker<?> tracker) {
    String name = policy.getName();
    long now = clock.nanoTime();
    OldestWait oldest = tracker.oldest(policy, now);
    WaitTotals totals = tracker.totals(name);
    values.put(StateMetric.POLICY_HELD, tracker.held(name), "policy", name);
    values.put(
        StateMetric.POLICY_OLDEST_HELD_SECONDS,
        oldest == null ? 0 : oldest.waitedNanos() / 1e9,
        "policy",
        name);
    values.put(StateMetric.POLICY_DOWN, tracker.down(policy, now).size(), "policy", name);
    values.put(StateMetric.POLICY_REFUSED, (double) totals.refused(), "policy", name);
    values.put(StateMetric.POLICY_REPLICAS_LAST, (double) totals.replicasLast(), "policy", name);
    totals
        .passedLast()
        .forEach(
            (propagator, count) ->
                values.put(
                    StateMetric.POLICY_PASSED_LAST,
                    count.doubleValue(),
                    "policy",
                    name,
                    "propagator",
                    propagator));
    totals
        .missed()
        .forEach(
            (propagator, count) ->
                values.put(
                    StateMetric.POLICY_MISSED,
                    count.doubleValue(),
                    "policy",
                    name,
                    "propagator",
                    propagator));
  }

  private void readDelays(String name, Tracker<?> tracker) {
    HeldEvent held = tracker.heldBy(name, clock.nanoTime());
    values.put(
        StateMetric.PROPAGATOR_HELD_SECONDS,
        held == null ? 0 : held.heldNanos() / 1e9,
        "propagator",
        name);
    values.put(
        StateMetric.PROPAGATOR_FAILURES, held == null ? 0 : held.failures(), "propagator", name);
    boolean replacing = PolicyLookup.replacementBy(node.catalog(), name) != null;
    values.put(StateMetric.PROPAGATOR_REPLACING, replacing ? 1 : 0, "propagator", name);
    BuildProgress rate = node.catchUpOf(name);
    if (rate != null) {
      values.put(
          StateMetric.PROPAGATOR_CATCH_UP_RATE,
          (double) rate.eventsPerSecond(),
          "propagator",
          name);
      if (rate.timeLeft() != null) {
        values.put(
            StateMetric.PROPAGATOR_CATCH_UP_SECONDS,
            rate.timeLeft().toMillis() / 1e3,
            "propagator",
            name);
      }
    }
  }

  private void read(Propagator propagator, Tracker<?> tracker) {
    String name = propagator.getName();
    PropagatorPosition progress = tracker.positionOf(name);
    readDelays(name, tracker);
    long parked =
        propagator.getUnappliedList().stream()
            .filter(poison -> poison.getState() != Poison.State.SKIPPED)
            .count();
    values.put(
        StateMetric.PROPAGATOR_LAG,
        (double) Math.max(0, node.head() - progress.position()),
        "propagator",
        name);
    values.put(StateMetric.PROPAGATOR_PARKED, (double) parked, "propagator", name);
    for (PropagatorState state : PropagatorState.values()) {
      values.put(
          StateMetric.PROPAGATOR_STATE,
          state == progress.state() ? 1 : 0,
          "propagator",
          name,
          "state",
          state.word());
    }
  }
}

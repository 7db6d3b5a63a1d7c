package dev.tidemark.node.status;

import dev.tidemark.cluster.ConsensusStatus;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.cluster.member.ClusterTime;
import dev.tidemark.log.EventLog;
import dev.tidemark.node.archive.Archiver;
import dev.tidemark.node.leader.LeaderTerm;
import dev.tidemark.node.leader.Leadership;
import dev.tidemark.node.schedule.ScheduleTimer;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.tracker.Tracker;
import dev.tidemark.projections.Projections;
import dev.tidemark.projections.query.BuildProgress;
import dev.tidemark.v1.NodeStorage;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What health checks and metrics may see of this node's log. It asks no other node. Any thread. */
public final class NodeMonitor {
  /** {@code clusterMicros} and {@code skewMicros} are empty until the cluster's time is known. */
  public record ClockValues(
      long commitMicros,
      OptionalLong clusterMicros,
      OptionalLong skewMicros,
      boolean ageingPaused) {}

  private final EventLog log;
  private final Leadership leadership;
  private final Projections projections;
  private final ConsensusStatus consensus;
  private final Ledger ledger;
  private final ClusterTime time;
  private final RaftMonitor raft;
  private final ScheduleTimer schedules;
  private final @Nullable Archiver archiver;

  public NodeMonitor(
      EventLog log,
      Leadership leadership,
      Projections projections,
      ConsensusStatus consensus,
      Ledger ledger,
      ClusterTime time,
      RaftMonitor raft,
      ScheduleTimer schedules,
      @Nullable Archiver archiver) {
    this.archiver = archiver;
    this.schedules = schedules;
    this.log = log;
    this.leadership = leadership;
    this.projections = projections;
    this.consensus = consensus;
    this.ledger = ledger;
    this.time = time;
    this.raft = raft;
  }

  /** Whether this node is in touch with a leader, or is one. */
  public boolean isServing() {
    return consensus.leader() != null && !consensus.isCutOff();
  }

  /** Only if it is not {@link #isServing serving}. */
  public String whyNotServing() {
    return consensus.hasDiverged()
        ? "this node has diverged from the cluster"
        : "this node is not in touch with a leader";
  }

  /** See {@link Projections#isScriptFillingHeap}. */
  public boolean isScriptFillingHeap() {
    return projections.isScriptFillingHeap();
  }

  public long head() {
    return log.head();
  }

  public Catalog catalog() {
    return ledger.catalog();
  }

  /** See {@link ScheduleTimer#overdueMicros}. */
  public long scheduleOverdueMicros() {
    return schedules.overdueMicros();
  }

  public int featureLevel() {
    return ledger.level();
  }

  /** Shows the tracker, under its lock. Runs nothing unless this node leads. */
  public void inspectTracker(Consumer<Tracker<?>> look) {
    leadership.inspect(look);
  }

  /** Null unless this node leads, and the propagator runs and is behind. */
  public @Nullable BuildProgress catchUpOf(String propagator) {
    LeaderTerm term = leadership.current();
    return term == null ? null : term.catchUpOf(propagator, log.head());
  }

  public ClockValues clockValues() {
    return new ClockValues(
        log.clock().commitMicros(),
        time.agreedMicros(),
        time.skewMicros(),
        log.clock().pausedAt().isPresent());
  }

  /** Empty before the node has started, and after it has stopped. */
  public Optional<RaftMonitor.Values> raftValues() {
    return raft.read();
  }

  /** On a node without an archive, it has only the size of the segments. */
  public NodeStorage.Archive archiveValues() {
    return archiver != null
        ? archiver.status()
        : NodeStorage.Archive.newBuilder().setLocalBytes(log.localBytes()).build();
  }
}

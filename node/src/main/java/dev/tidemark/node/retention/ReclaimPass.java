package dev.tidemark.node.retention;

import dev.tidemark.cluster.ConsensusStatus;
import dev.tidemark.cluster.commit.Committer;
import dev.tidemark.cluster.commit.LeaderRouter;
import dev.tidemark.cluster.disk.Manifests;
import dev.tidemark.cluster.ledger.Command;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.cluster.snapshot.Snapshots;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.retention.Reclaimer;
import dev.tidemark.log.retention.View;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.node.archive.ArchiveReclaims;
import dev.tidemark.node.archive.Archiver;
import dev.tidemark.projections.ProjectionPosition;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.v1.NodeStorage;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Goes through the sealed segments, and rewrites them without the payloads of hidden events. Only
 * the sweeper's thread runs it.
 */
final class ReclaimPass {
  private static final Logger LOG = LoggerFactory.getLogger(ReclaimPass.class);
  private static final Duration PROJECTION_PATIENCE = Duration.ofSeconds(2);
  private static final double MIN_FREED_FRACTION = 0.1;

  enum Kind {
    /** Rewrites a segment only if that frees at least a tenth of it. */
    SCHEDULED,
    /** Rewrites every segment that has anything to remove. */
    REQUESTED,
    /** The same, and also removes the payloads that propagators have yet to receive. */
    FORCED
  }

  private final EventLog log;
  private final @Nullable Archiver archiver;
  private final LocalProjections projections;
  private final SweepPace pace;
  private final ConsensusStatus consensus;
  private final Ledger ledger;
  private final Committer committer;
  private final Snapshots snapshots;
  private final Scheduler scheduler;
  private volatile NodeStorage.Reclaiming progress = NodeStorage.Reclaiming.getDefaultInstance();

  ReclaimPass(
      EventLog log,
      @Nullable Archiver archiver,
      LocalProjections projections,
      SweepPace pace,
      ConsensusStatus consensus,
      Ledger ledger,
      Committer committer,
      Snapshots snapshots,
      Scheduler scheduler) {
    this.log = log;
    this.archiver = archiver;
    this.projections = projections;
    this.pace = pace;
    this.consensus = consensus;
    this.ledger = ledger;
    this.committer = committer;
    this.snapshots = snapshots;
    this.scheduler = scheduler;
  }

  /** Any thread. */
  NodeStorage.Reclaiming progress() {
    return progress;
  }

  /** The last position that a pass can reach, which is the end of the durable snapshot. */
  long sealedThrough() {
    return Manifests.head(snapshots.durable());
  }

  /**
   * Runs one pass.
   *
   * @param shouldStop is asked before each segment
   * @param onRewritten is told of each segment that has been rewritten
   * @param afterSegment runs after each segment, whether or not it was rewritten
   */
  void run(
      Kind kind,
      BooleanSupplier shouldStop,
      Consumer<Reclaimer.Survey> onRewritten,
      Runnable afterSegment) {
    advanceCommitClock();
    View view = log.clock().committedView();
    List<ProjectionPosition> readers = projections.awaitAndFlush(view.asOf(), PROJECTION_PATIENCE);
    PayloadHolds holds =
        kind == Kind.FORCED
            ? new PayloadHolds()
            : new PayloadHolds(view.asOf(), readers, ledger.catalog());
    List<Segment> segments =
        log.reclaimer().hasWork() ? Manifests.segments(snapshots.durable()) : List.of();
    var step = NodeStorage.Reclaiming.newBuilder().setRunning(true).setSegments(segments.size());
    try {
      for (Segment segment : segments) {
        progress = step.build();
        if (shouldStop.getAsBoolean()) {
          return;
        }
        sweep(segment, view, holds, kind, onRewritten);
        offerToArchive(segment, view, holds, kind);
        step.setSegmentsDone(segment.number()).clearHeldBy().addAllHeldBy(holds.heldBy());
        afterSegment.run();
      }
    } finally {
      progress = step.setRunning(false).build();
    }
  }

  /**
   * A pass judges expiry by the commit clock, so that a node with a wrong clock of its own cannot
   * destroy events. On an idle log that clock moves only if the leader commits an empty entry.
   */
  private void advanceCommitClock() {
    if (consensus.isSelf(consensus.leader())) {
      long deadlineNanos = scheduler.clock().deadlineIn(LeaderRouter.PATIENCE);
      scheduler.await(
          committer.commit(new Command.Barrier(), deadlineNanos).handle((moved, failure) -> true));
    }
  }

  /** The nodes share the archive's copy, so only the leader sees to it. */
  private void offerToArchive(Segment segment, View view, PayloadHolds holds, Kind kind) {
    if (archiver != null && archiver.isActive() && consensus.isSelf(consensus.leader())) {
      long hidden = log.reclaimer().countHidden(segment, view, pace::spend);
      archiver
          .reclaims()
          .offer(new ArchiveReclaims.Request(segment, hidden, view, holds, kind != Kind.SCHEDULED));
    }
  }

  private void sweep(
      Segment segment,
      View view,
      PayloadHolds holds,
      Kind kind,
      Consumer<Reclaimer.Survey> onRewritten) {
    try {
      Reclaimer.Survey survey = log.reclaimer().survey(segment, view, holds, pace::spend);
      if (survey.events() > 0
          && (kind != Kind.SCHEDULED
              || survey.freedBytes() >= survey.bytes() * MIN_FREED_FRACTION)) {
        onRewritten.accept(log.reclaimer().rewrite(segment, view, holds, pace::spend));
      }
    } catch (DamagedRecordException e) {
      LOG.debug("Leaving a damaged segment to its repair", e);
    }
  }
}

package dev.tidemark.node.retention;

import dev.tidemark.cluster.Consensus;
import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.commit.Committer;
import dev.tidemark.cluster.commit.Sealing;
import dev.tidemark.cluster.disk.Manifests;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.cluster.snapshot.Snapshots;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.index.ErasureIndex;
import dev.tidemark.log.retention.ErasurePlan;
import dev.tidemark.log.retention.Reclaimer;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.node.spool.Spool;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Scheduler;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Carries out the log's erasures on this node's disk. It keeps no record of its own: after a start,
 * and after any segment has come from another node, it looks at what is there again.
 */
final class Eraser {
  /** The Raft log is purged a few seconds after a snapshot. */
  private static final Duration SEAL_PATIENCE = Duration.ofSeconds(6);

  private static final Duration PROJECTION_PATIENCE = Duration.ofSeconds(5);

  /**
   * The position through which erasures are done. It holds only while the number of segments
   * imported from other nodes is still {@code imports}.
   */
  private record Done(long through, long imports) {}

  private final Consensus raft;
  private final Ledger ledger;
  private final Sealing sealing;
  private final Snapshots snapshots;
  private final Scheduler scheduler;
  private final Clock clock;
  private final EventLog log;
  private final Reclaimer reclaimer;
  private final LocalProjections local;
  private final SweepPace pace;
  private final Spool spool;
  private volatile Done done = new Done(0, 0);

  /** Through here, nothing that was derived from erased events is left on this node either. */
  private volatile long cleanedThrough;

  Eraser(
      EventLog log,
      LocalProjections local,
      Spool spool,
      SweepPace pace,
      Consensus raft,
      Ledger ledger,
      Sealing sealing,
      Snapshots snapshots,
      Scheduler scheduler) {
    this.raft = raft;
    this.ledger = ledger;
    this.sealing = sealing;
    this.snapshots = snapshots;
    this.scheduler = scheduler;
    clock = scheduler.clock();
    this.log = log;
    this.reclaimer = log.reclaimer();
    this.local = local;
    this.pace = pace;
    this.spool = spool;
  }

  /** Any thread. */
  long erasedThrough() {
    return Math.min(destroyedThrough(), cleanedThrough);
  }

  long destroyedThrough() {
    Done now = done;
    return now.imports() == reclaimer.imports() ? now.through() : 0;
  }

  /**
   * Goes as far with the erasures as the projections' repairs allow, and tells {@code rewritten} of
   * each segment.
   */
  void catchUp(Consumer<Reclaimer.Survey> rewritten) {
    long imports = reclaimer.imports();
    long after = destroyedThrough();
    // The head is read first, since an erasure's repairs are known before it is published.
    long head = log.head();
    long through = Math.max(after, Math.min(head, local.projections().needsErasedAfter()));
    long last = reclaimer.lastErasure(after, through);
    if (last > 0) {
      purgeFromRaftLog(last);
      ErasurePlan plan = reclaimer.planErasures(after, last);
      if (!plan.segments().isEmpty()
          || plan.reached().keySet().stream().anyMatch(segment -> !log.isLocal(segment))) {
        local.awaitAndFlush(last, PROJECTION_PATIENCE);
      }
      for (Segment segment : plan.segments()) {
        rewritten.accept(reclaimer.rewrite(segment, plan.view(), plan.newChoice(), pace::spend));
      }
    }
    done = new Done(through, imports);
    clean(Math.min(through, local.projections().repairedThrough()));
  }

  /** The spool must be merged too, so that the leader can erase what it held. */
  private void clean(long through) {
    long before = cleanedThrough;
    for (ErasureIndex.Order order : log.erased().orders(before, through)) {
      if (order.body().everywhere()) {
        if (spool.after(0).isPresent() || !local.projections().purge()) {
          return;
        }
        break;
      }
    }
    cleanedThrough = Math.max(before, through);
  }

  /** Returns once the events through a position are in sealed segments, and nowhere else. */
  private void purgeFromRaftLog(long position) {
    long erasureIndex = ledger.erasureIndex();
    BooleanSupplier left =
        () ->
            Manifests.head(snapshots.durable()) >= position
                && (erasureIndex == 0 || raft.isRidOf(erasureIndex));
    if (!left.getAsBoolean()) {
      scheduler.await(sealing.seal(true, clock.deadlineIn(Committer.COMMIT_TIME)));
      if (!pace.await(SEAL_PATIENCE, left)) {
        throw new NodeUnavailableException("the Raft log still holds erased events");
      }
    }
  }
}

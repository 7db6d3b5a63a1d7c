package dev.tidemark.node.archive;

import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.disk.DiskSpace;
import dev.tidemark.cluster.replica.Replica;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.archive.ArchiveState;
import dev.tidemark.log.archive.LogArchive;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Futures;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.v1.NodeStorage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does one log's work on the archive, in steps on the node's threads. The steps never overlap, and
 * a log with nothing to do takes none. Nothing that is decided in log order depends on it.
 */
public final class Archiver implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Archiver.class);
  private static final Duration RETRY = Duration.ofSeconds(1);
  private static final Duration SLOW_STEP = Duration.ofSeconds(60);
  private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(2);

  private interface Duty {
    boolean run() throws IOException;
  }

  private final Archive node;
  private final EventLog log;
  private final LogArchive archive;
  private final Replica.Parts replica;
  private final DiskSpace disk;
  private final long bytesPerSecond;
  private final Scheduler scheduler;
  private final Clock clock;
  private final Uploads uploads;
  private final ArchiveErasures erasures;
  private final ArchiveReclaims reclaims;
  private volatile LongSupplier erasedOnDisk = () -> 0;
  private volatile LongSupplier doneLocally = () -> 0;
  private volatile CompletableFuture<?> step = CompletableFuture.completedFuture(true);
  private volatile long stepBeganNanos;
  private volatile long nextStepNanos;
  private volatile boolean closed;

  /** The store is asked once at the start, so that a wrong setting shows at once. */
  private volatile boolean reachedStore;

  // Only steps use these.
  private long nextRewriteNanos;
  private String trouble = "";

  /** {@code bytesPerSecond} limits how fast objects are rewritten. */
  public Archiver(
      Archive node,
      EventLog log,
      Replica.Parts replica,
      DiskSpace disk,
      long bytesPerSecond,
      Scheduler scheduler) {
    this.node = node;
    this.log = log;
    this.replica = replica;
    this.disk = disk;
    this.bytesPerSecond = bytesPerSecond;
    this.scheduler = scheduler;
    archive = log.archive();
    clock = scheduler.clock();
    uploads = new Uploads(log, replica, () -> erasedOnDisk.getAsLong(), scheduler);
    erasures = new ArchiveErasures(log, uploads, () -> doneLocally.getAsLong(), this::spend);
    reclaims = new ArchiveReclaims(log, this::spend);
    nextStepNanos = clock.nanoTime();
    nextRewriteNanos = nextStepNanos;
  }

  /**
   * Each supplier gives a position through which the erasures have come so far on this node.
   *
   * @param erasedOnDisk the segments on the disk hold nothing of them
   * @param doneLocally no projection needs their payloads for a repair either, so they may leave
   *     the copy that all nodes read
   */
  public void start(LongSupplier erasedOnDisk, LongSupplier doneLocally) {
    this.erasedOnDisk = erasedOnDisk;
    this.doneLocally = doneLocally;
    node.add(this);
  }

  /** A node of an earlier release would neither erase in the archive nor wait for that. */
  public boolean isActive() {
    return !logId().isEmpty()
        && (replica.ledger().level() >= FeatureLevel.SCALE || archive.count() > 0);
  }

  /** The erasures through this position have left nothing in the archive. */
  public long erasedThrough() {
    return isActive() ? archive.state().erasedThrough() : Long.MAX_VALUE;
  }

  public ArchiveReclaims reclaims() {
    return reclaims;
  }

  public NodeStorage.Archive status() {
    ArchiveState state = archive.state();
    return NodeStorage.Archive.newBuilder()
        .setLocation(archive.location())
        .setSealedSegments(replica.snapshots().durable().getSegmentsCount())
        .setArchivedSegments(Math.max(state.stored(), state.dropped()))
        .setDroppedThrough(state.droppedThrough())
        .setLocalBytes(log.localBytes())
        .setFailing(archive.isFailing())
        .setDamagedObjects(archive.damaged().size())
        .build();
  }

  String logId() {
    return replica.ledger().logId();
  }

  long localBytes() {
    return closed ? 0 : log.localBytes();
  }

  /** Completes when the step that is queued or running has ended. */
  CompletableFuture<?> step() {
    return step;
  }

  /** Queues a step if there is work. It asks neither the store nor the index. */
  synchronized void tick(long share) {
    if (!step.isDone()) {
      if (clock.nanoTime() - stepBeganNanos > SLOW_STEP.toNanos()) {
        archive.setTrouble("it has taken over " + SLOW_STEP.toSeconds() + " s for one segment");
      }
    } else if (!closed
        && isActive()
        && clock.hasReached(nextStepNanos)
        && (erasures.isBehind() || needsStore(share))) {
      stepBeganNanos = clock.nanoTime();
      CompletableFuture<Boolean> next =
          node.steps().supply(this::run).exceptionally(refused -> false);
      step = next;
      var unused =
          next.thenAccept(
              advanced -> {
                if (advanced) {
                  tick(node.share());
                }
              });
    }
  }

  private boolean needsStore(long share) {
    return !reachedStore
        || uploads.isBehind()
        || shouldDrop(share)
        || reclaims.isRunning()
        || archive.isFailing()
        || uploads.nextToMend() != null;
  }

  /** A disk that is nearly full gives up more than the share. */
  private boolean shouldDrop(long share) {
    return log.archiveWriter().oldestDroppable() != null
        && (log.localBytes() > share || disk.freeBytes() / 2 < disk.reserveBytes());
  }

  /**
   * Gives each duty a turn, so that one that fails stops no other. Returns whether any has
   * advanced.
   */
  private boolean run() {
    if (closed) {
      return false;
    }
    archive.belongsTo(logId());
    trouble = "";
    boolean erasing = attempt(erasures::plan);
    boolean advanced = false;
    if ((erasing || needsStore(node.share()))
        && attempt(
            () -> {
              log.archiveWriter().checkStore();
              reachedStore = true;
              return true;
            })) {
      advanced |=
          attempt(() -> erasing && clock.hasReached(nextRewriteNanos) && erasures.eraseNext());
      advanced |= attempt(this::dropOldest);
      advanced |= attempt(() -> uploads.isBehind() && uploads.storeNext());
      advanced |= attempt(uploads::mendNext);
      advanced |=
          attempt(
              () ->
                  !erasing
                      && reclaims.isRunning()
                      && clock.hasReached(nextRewriteNanos)
                      && reclaims.reclaimNext());
    }
    if (!closed) {
      archive.setTrouble(trouble);
    }
    if (!trouble.isEmpty() && !advanced) {
      nextStepNanos = clock.deadlineIn(RETRY);
    }
    return advanced;
  }

  private boolean dropOldest() throws IOException {
    Segment oldest = log.archiveWriter().oldestDroppable();
    return oldest != null && shouldDrop(node.share()) && log.archiveWriter().checkAndDrop(oldest);
  }

  private boolean attempt(Duty duty) {
    try {
      return !closed && duty.run();
    } catch (IOException | UncheckedIOException | DamagedRecordException e) {
      trouble = LogArchive.reasonOf(e);
    } catch (RuntimeException | LinkageError e) {
      if (!closed && !(Futures.cause(e) instanceof NodeUnavailableException)) {
        LOG.debug("A step on the archive failed", e);
        trouble = Futures.cause(e).toString();
      }
    }
    return false;
  }

  private void spend(long bytes) {
    nextRewriteNanos = clock.nanoTime() + TimeUnit.SECONDS.toNanos(bytes) / bytesPerSecond;
  }

  /** A step that outlasts this finds the log closed, and changes nothing on the disk. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    var unused = step.thenRun(() -> node.remove(this));
    scheduler.awaitDone(step, CLOSE_PATIENCE);
  }
}

package dev.tidemark.node.retention;

import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.replica.Replica;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.retention.Reclaimer;
import dev.tidemark.node.archive.ArchiveReclaims;
import dev.tidemark.node.archive.Archiver;
import dev.tidemark.node.spool.Spool;
import dev.tidemark.projections.Projections;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Futures;
import dev.tidemark.runtime.Loop;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.v1.NodeStorage;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one thread that rewrites this node's segments. It carries out an erasure at once, and removes
 * other hidden events in passes. Nothing that is decided in log order depends on it.
 */
public final class Sweeper implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Sweeper.class);
  private static final Duration POLL = Duration.ofMillis(200);
  private static final Duration RETRY = Duration.ofSeconds(1);

  /** After a scheduled pass, the next waits at least this many times as long as that one took. */
  private static final int REST_FACTOR = 10;

  /** An operator's request for a pass, which begins once the log is sealed through a position. */
  private record Request(long through, boolean force, long serial) {}

  private final EventLog log;
  private final Projections projections;
  private final SweepSettings settings;
  private final SweepPace pace;
  private final Eraser eraser;
  private final ReclaimPass pass;
  private final @Nullable Archiver archiver;
  private final Clock clock;
  private final Loop loop;
  private final AtomicReference<@Nullable Request> requested = new AtomicReference<>();
  private final AtomicLong freedBytes = new AtomicLong();
  private volatile String obstacle = "";

  // Only the sweeper's thread uses these.
  private long nextPassNanos;
  private boolean started;

  private Sweeper(
      EventLog log,
      Projections projections,
      SweepSettings settings,
      SweepPace pace,
      Eraser eraser,
      ReclaimPass pass,
      @Nullable Archiver archiver,
      Scheduler scheduler) {
    this.archiver = archiver;
    this.log = log;
    this.projections = projections;
    this.settings = settings;
    this.pace = pace;
    this.eraser = eraser;
    this.pass = pass;
    clock = scheduler.clock();
    loop = scheduler.loop(NodeThread.SWEEPER, "", this::step);
    nextPassNanos = clock.nanoTime() + settings.interval().toNanos();
  }

  /** Puts a sweeper together. It does nothing until {@link #start}. */
  public static Sweeper create(
      SweepSettings settings,
      EventLog log,
      Projections projections,
      Spool spool,
      @Nullable Archiver archiver,
      Replica.Parts replica,
      Scheduler scheduler) {
    var pace = new SweepPace(settings.bytesPerSecond(), scheduler);
    var local = new LocalProjections(replica.ledger(), projections, pace);
    var eraser =
        new Eraser(
            log,
            local,
            spool,
            pace,
            replica.consensus(),
            replica.ledger(),
            replica.sealing(),
            replica.snapshots(),
            scheduler);
    var pass =
        new ReclaimPass(
            log,
            archiver,
            local,
            pace,
            replica.consensus().status(),
            replica.ledger(),
            replica.committer(),
            replica.snapshots(),
            scheduler);
    return new Sweeper(log, projections, settings, pace, eraser, pass, archiver, scheduler);
  }

  public void start() {
    loop.start();
  }

  /**
   * The erasures through this position have left nothing in the segments on the disk. Any thread.
   */
  public long erasedOnDisk() {
    return eraser.destroyedThrough();
  }

  /** The same for all that this node has derived from them. Any thread. */
  public long erasedLocally() {
    return eraser.erasedThrough();
  }

  /** Asks for a pass, which the status shows as running from now on. Any thread. */
  void requestPass(long through, boolean force) {
    requested.updateAndGet(old -> new Request(through, force, old == null ? 0 : old.serial() + 1));
  }

  /** Any thread. */
  NodeStorage.Builder status() {
    boolean due = requested.get() != null;
    NodeStorage.Reclaiming now = pass.progress();
    var status =
        NodeStorage.newBuilder()
            .setErasedThrough(eraser.erasedThrough())
            .setReclaiming(
                now.toBuilder().setRunning(due || now.getRunning()).setFreedBytes(freedBytes.get()))
            .addAllObstacles(projections.obstacles());
    if (archiver != null) {
      ArchiveReclaims reclaims = archiver.reclaims();
      NodeStorage.Reclaiming.Builder reclaiming = status.getReclaimingBuilder();
      reclaiming
          .setRunning(reclaiming.getRunning() || reclaims.isRunning())
          .setFreedBytes(reclaiming.getFreedBytes() + reclaims.freedBytes());
      status
          .setErasedThrough(Math.min(status.getErasedThrough(), archiver.erasedThrough()))
          .setArchive(archiver.status())
          .addAllObstacles(log.archive().problems());
    }
    String own = obstacle;
    return own.isEmpty() ? status : status.addObstacles(own);
  }

  private long step() {
    try {
      if (started) {
        doDueWork();
      }
      started = true;
      obstacle = "";
      return POLL.toNanos();
    } catch (RuntimeException e) {
      String problem = "removal is held up: " + Futures.cause(e).getMessage();
      if (!pace.isStopped()
          && !problem.equals(obstacle)
          && !(Futures.cause(e) instanceof NodeUnavailableException)) {
        LOG.warn("Cannot rewrite a segment, and will try again", e);
      }
      obstacle = problem;
      return RETRY.toNanos();
    }
  }

  private void doDueWork() {
    erase();
    Request request = requested.get();
    long start = clock.nanoTime();
    if (request != null && pass.sealedThrough() >= request.through()) {
      var kind = request.force() ? ReclaimPass.Kind.FORCED : ReclaimPass.Kind.REQUESTED;
      pass.run(kind, () -> false, this::countFreed, this::erase);
      requested.compareAndSet(request, null);
    } else if (start - nextPassNanos >= 0 && log.reclaimer().hasWork()) {
      try {
        pass.run(
            ReclaimPass.Kind.SCHEDULED,
            () -> requested.get() != null,
            this::countFreed,
            this::erase);
      } finally {
        long now = clock.nanoTime();
        nextPassNanos = now + Math.max(settings.interval().toNanos(), REST_FACTOR * (now - start));
      }
    }
  }

  private void erase() {
    eraser.catchUp(this::countFreed);
  }

  private void countFreed(Reclaimer.Survey survey) {
    freedBytes.addAndGet(Math.max(0, survey.freedBytes()));
  }

  @Override
  public void close() {
    pace.stop();
    loop.close();
  }
}

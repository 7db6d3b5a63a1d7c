package dev.tidemark.subscriptions.delivery;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.segment.ArchiveWaits;
import dev.tidemark.runtime.Clock;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One subscriber, which does its work in short steps on the shared threads. Anything that may give
 * it work calls {@link #wake}, and a {@link #step} then begins after that call. Steps never overlap
 * and each sees what the one before wrote, so state that only steps touch needs no lock.
 */
public abstract class SubscriberTask implements SubscriberHandle {
  public static final long TICK_NANOS = MILLISECONDS.toNanos(100);

  /** A second less one tick, since a step that is due begins only at the next tick. */
  public static final long HEARTBEAT_NANOS = MILLISECONDS.toNanos(1000) - TICK_NANOS;

  private static final long ARCHIVE_MEMORY_NANOS = MILLISECONDS.toNanos(10_000);
  private static final Logger LOG = LoggerFactory.getLogger(SubscriberTask.class);

  private final Executor threads;
  private final Clock clock;
  private final CompletableFuture<Void> done = new CompletableFuture<>();

  /**
   * Calls of {@link #wake} that no finished step began after. Above 0, exactly one step is queued
   * or running.
   */
  private final AtomicInteger wakes = new AtomicInteger();

  private volatile long dueNanos;

  private final EventLog log;

  /** A recent step has waited for the archive, as for the target of a link, so the next may too. */
  private volatile boolean waitsForArchive;

  private long archiveWaitNanos;

  protected SubscriberTask(SubscriberContext context) {
    threads = context.pool();
    log = context.log();
    clock = context.clock();
    dueNanos = clock.nanoTime() + HEARTBEAT_NANOS;
  }

  /** Does a bounded amount of work, so that subscribers take turns. */
  protected abstract void step(long nowNanos);

  /** Ends the subscription with a cause, unless it is ending already. Any thread may call. */
  public abstract void stop(RuntimeException cause);

  @Override
  public final void ready() {
    wake();
  }

  public final void wake() {
    if (wakes.getAndIncrement() == 0) {
      queueStep();
    }
  }

  /** Asks, from within a step, for another at the first tick after this time. */
  public final void wakeAt(long nanos) {
    if (nanos - dueNanos < 0) {
      dueNanos = nanos;
    }
  }

  /** Runs on the timer's thread. */
  protected void tick(long nowNanos) {
    if (nowNanos - dueNanos >= 0) {
      wake();
    }
  }

  /** No step follows the one that calls this. */
  protected final void finish() {
    done.complete(null);
  }

  public final CompletableFuture<Void> done() {
    return done;
  }

  private void queueStep() {
    try {
      (waitsForArchive ? log.archive().waitingReaders() : threads).execute(this::run);
    } catch (RejectedExecutionException full) {
      threads.execute(this::run);
    }
  }

  private void run() {
    int covered = wakes.get();
    if (done.isDone()) {
      return;
    }
    long now = clock.nanoTime();
    dueNanos = now + HEARTBEAT_NANOS;
    long waits = ArchiveWaits.count();
    try {
      step(now);
    } catch (RuntimeException e) {
      LOG.debug("A subscriber's log or outlet failed", e);
      stop(e);
    } finally {
      if (ArchiveWaits.count() != waits) {
        archiveWaitNanos = clock.nanoTime();
        waitsForArchive = true;
      } else if (waitsForArchive && now - archiveWaitNanos > ARCHIVE_MEMORY_NANOS) {
        waitsForArchive = false;
      }
      if (wakes.addAndGet(-covered) > 0) {
        queueStep();
      }
    }
  }
}

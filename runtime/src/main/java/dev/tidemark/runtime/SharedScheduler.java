package dev.tidemark.runtime;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Runs the workers and loops of many logs on one pool, so that an idle log takes few threads and
 * wakes none by itself. The pool grows when its threads are taken, so a log that blocks holds up no
 * other. A worker's {@link Worker#abort} interrupts nothing, since its thread is not its own.
 */
public final class SharedScheduler implements Scheduler, AutoCloseable {
  private final Scheduler own;
  private final ThreadPoolExecutor threads;
  private final SharedTimer timer;

  /** {@code own} makes the threads, and runs whatever cannot share one. */
  public SharedScheduler(Scheduler own) {
    this.own = own;
    threads =
        new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            ThreadScheduler.IDLE_TIME.toNanos(),
            TimeUnit.NANOSECONDS,
            new SynchronousQueue<>(),
            task -> own.thread(NodeThread.SHARED, "", task));
    timer = new SharedTimer(own, threads);
  }

  @Override
  public Clock clock() {
    return own.clock();
  }

  @Override
  public Worker worker(NodeThread kind) {
    return new SharedWorker(kind, threads);
  }

  @Override
  public Loop loop(NodeThread kind, String subject, Loop.Body body) {
    return kind.needsOwnThread()
        ? own.loop(kind, subject, body)
        : new SharedLoop(body, timer, threads, own);
  }

  @Override
  public Thread thread(NodeThread kind, String subject, Runnable task) {
    return own.thread(kind, subject, task);
  }

  @Override
  public Scheduler.Timer after(long delayNanos, Runnable task) {
    return own.after(delayNanos, task);
  }

  @Override
  public <T> T await(CompletableFuture<T> future) {
    return own.await(future);
  }

  /** Close its loops first. The pool's threads end when they have been idle for a while. */
  @Override
  public void close() {
    timer.close();
  }
}

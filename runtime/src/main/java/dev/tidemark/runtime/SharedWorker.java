package dev.tidemark.runtime;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A queue of its own, which borrows up to its kind's number of threads from a pool. */
final class SharedWorker implements Worker {
  private final NodeThread kind;
  private final Executor threads;

  // Guarded by this.
  private final Deque<Runnable> queue = new ArrayDeque<>();
  private int borrowed;
  private boolean stopped;

  SharedWorker(NodeThread kind, Executor threads) {
    this.kind = kind;
    this.threads = threads;
  }

  @Override
  public synchronized void execute(Runnable task) {
    if (stopped || queue.size() >= kind.maxQueued()) {
      throw new RejectedExecutionException(kind.threadName("") + " is full or stopped");
    }
    if (borrowed < kind.threads()) {
      threads.execute(() -> runFrom(task));
      borrowed++;
    } else {
      queue.add(task);
    }
  }

  private void runFrom(Runnable first) {
    for (Runnable task = first; task != null; task = next()) {
      try {
        task.run();
      } catch (RuntimeException | Error e) {
        Thread thread = Thread.currentThread();
        thread.getUncaughtExceptionHandler().uncaughtException(thread, e);
      }
    }
  }

  private synchronized @Nullable Runnable next() {
    Runnable task = queue.poll();
    if (task == null && --borrowed == 0) {
      notifyAll();
    }
    return task;
  }

  @Override
  public synchronized void stop() {
    stopped = true;
  }

  @Override
  public synchronized void abort() {
    stopped = true;
    queue.clear();
  }

  @Override
  public synchronized boolean isStopped() {
    return stopped;
  }

  @Override
  public synchronized void close() {
    stopped = true;
    long deadlineNanos = Clock.SYSTEM.deadlineIn(ThreadScheduler.CLOSE_PATIENCE);
    try {
      while (borrowed > 0 && !Clock.SYSTEM.hasReached(deadlineNanos)) {
        TimeUnit.NANOSECONDS.timedWait(this, Clock.SYSTEM.nanosUntil(deadlineNanos));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}

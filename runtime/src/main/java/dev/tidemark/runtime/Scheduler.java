package dev.tidemark.runtime;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** Runs a node's work, on threads of the kinds that {@link NodeThread} lists. */
public interface Scheduler {
  /** A task that is due later. */
  interface Timer {
    /** Does nothing if the task has begun. */
    void cancel();
  }

  /** The clock by which this scheduler measures delays. */
  Clock clock();

  /** A new queue of tasks, with as many threads and as much room as its kind has. */
  Worker worker(NodeThread kind);

  /**
   * A new loop, not yet started.
   *
   * @param subject ends the thread's name, to tell it from others of its kind; may be empty
   */
  Loop loop(NodeThread kind, String subject, Loop.Body body);

  /**
   * A new thread, not yet started, for code that blocks on a socket or is a library's. A simulation
   * cannot run such code, so prefer a worker or a loop.
   */
  Thread thread(NodeThread kind, String subject, Runnable task);

  /** Runs a task on the {@link NodeThread#TIMER} thread, so the task must not block. */
  Timer after(long delayNanos, Runnable task);

  /**
   * Blocks until the future is done, as {@link CompletableFuture#join} does. A simulation runs its
   * other tasks meanwhile, so hold no lock over this call.
   */
  <T> T await(CompletableFuture<T> future);

  /**
   * A loop, not yet started, that runs a task one period after its start and one period after each
   * run. A failure is logged, and the task runs again.
   */
  default Loop every(NodeThread kind, Duration period, Runnable task) {
    return every(kind, period::toNanos, task);
  }

  /** The same, with a period that is asked for after each run. */
  default Loop every(NodeThread kind, LongSupplier periodNanos, Runnable task) {
    return loop(kind, "", new PeriodicTask(kind, periodNanos, task));
  }

  /** Completes after the delay, on the timer's thread. */
  default CompletableFuture<Void> delay(Duration delay) {
    var done = new CompletableFuture<Void>();
    after(delay.toNanos(), () -> done.complete(null));
    return done;
  }

  /** Fails this very future with {@code late} if it is not done by the deadline, and returns it. */
  default <T> CompletableFuture<T> failAt(
      CompletableFuture<T> future, long deadlineNanos, Supplier<? extends Exception> late) {
    if (!future.isDone()) {
      Timer timer =
          after(clock().nanosUntil(deadlineNanos), () -> future.completeExceptionally(late.get()));
      var unused = future.whenComplete((result, failure) -> timer.cancel());
    }
    return future;
  }

  /**
   * Blocks until the future is done in any way, or for this long. Returns whether it is done. Each
   * call leaves a callback on the future, so do not poll with it.
   */
  default boolean awaitDone(CompletableFuture<?> future, Duration patience) {
    if (future.isDone()) {
      return true;
    }
    var ended = new CompletableFuture<Boolean>();
    Timer timer = after(patience.toNanos(), () -> ended.complete(false));
    var unused = future.whenComplete((result, failure) -> ended.complete(true));
    try {
      return await(ended);
    } finally {
      timer.cancel();
    }
  }
}

package dev.tidemark.runtime;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/**
 * Ends the sleeps of shared loops. Sleeps of about the same length end together, and one thread
 * then takes their steps in turn. If it has not finished by the next tick, another joins it.
 */
final class SharedTimer {
  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
  private static final long MAX_TICKS_IN_A_ROUND = 10;

  private final Clock clock;
  private final long originNanos;
  private final Executor threads;
  private final Loop ticks;
  private final Queue<Runnable> due = new ConcurrentLinkedQueue<>();

  /** By the tick at which they are due. Guarded by this. */
  private final NavigableMap<Long, List<Runnable>> sleeping = new TreeMap<>();

  SharedTimer(Scheduler scheduler, Executor threads) {
    this.threads = threads;
    clock = scheduler.clock();
    originNanos = clock.nanoTime();
    ticks = scheduler.loop(NodeThread.SHARED_TIMER, "", this::tick);
  }

  /** The delay is rounded, by up to half its length and at most 50 ms. */
  synchronized void after(long delayNanos, Runnable task) {
    long delay = Math.max(1, delayNanos / TICK_NANOS);
    long round = Math.min(delay, MAX_TICKS_IN_A_ROUND);
    long tick = (now() + delay + round / 2) / round * round;
    if (sleeping.isEmpty()) {
      ticks.start();
      ticks.wake();
    }
    sleeping.computeIfAbsent(tick, unused -> new ArrayList<>()).add(task);
  }

  private long now() {
    return (clock.nanoTime() - originNanos) / TICK_NANOS;
  }

  private long tick() {
    try {
      boolean idle = takeDue();
      if (!due.isEmpty()) {
        threads.execute(this::runDue);
      } else if (idle) {
        return Loop.UNTIL_WOKEN;
      }
    } catch (OutOfMemoryError e) {
      // A script may have filled the heap for a moment. The node's monitor decides whether to stop.
    }
    return TICK_NANOS - (clock.nanoTime() - originNanos) % TICK_NANOS;
  }

  /** Returns whether nothing sleeps any more. */
  private synchronized boolean takeDue() {
    long now = now();
    while (!sleeping.isEmpty() && sleeping.firstKey() <= now) {
      due.addAll(sleeping.firstEntry().getValue());
      sleeping.pollFirstEntry();
    }
    return sleeping.isEmpty();
  }

  private void runDue() {
    for (Runnable task; (task = due.poll()) != null; ) {
      task.run();
    }
  }

  void close() {
    ticks.close();
  }
}

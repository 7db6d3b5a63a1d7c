package dev.tidemark.node.logs;

import dev.tidemark.node.LogNode;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.runtime.Worker;
import dev.tidemark.runtime.memory.MemoryBudget;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps the caches of all of a node's logs within what one log may take alone. A log may fill them
 * while there is room, and the largest gives way when there is none. One thread calls.
 */
final class HeapShares {
  /** Of the memory budget, which they are outside of. */
  private static final int BUDGET_PARTS = 4;

  private static final Duration IDLE_TIME = Duration.ofSeconds(30);

  private static final Duration REMEASURE_TIME = Duration.ofSeconds(1);

  private static final class Watched {
    long head;
    long idleNanos;
    boolean flushed = true;
    long bytes;
    long commitIndex = -2;
    long remeasureNanos;
    CompletableFuture<?> work = CompletableFuture.completedFuture(true);
  }

  private final long limitBytes;
  private final Clock clock;
  private final Worker worker;
  private final Map<LogNode, Watched> watched = new HashMap<>();

  HeapShares(MemoryBudget budget, Scheduler scheduler) {
    limitBytes = budget.totalBytes() / BUDGET_PARTS;
    clock = scheduler.clock();
    worker = scheduler.worker(NodeThread.LOG_CHANGE);
  }

  void review(List<LogNode> logs) {
    watched.keySet().retainAll(new HashSet<>(logs));
    if (logs.size() == 1) {
      return;
    }
    long fairBytes = limitBytes / 2 / logs.size();
    var sizes = new HashMap<LogNode, Long>();
    long totalBytes = 0;
    for (LogNode log : logs) {
      Watched known = watched.computeIfAbsent(log, added -> new Watched());
      if (known.work.isDone() && log.replica().consensus().status().isRunning()) {
        flushIfIdle(log, known);
        long bytes = measure(log, known);
        sizes.put(log, bytes);
        totalBytes += bytes;
      }
    }
    while (totalBytes > limitBytes) {
      LogNode largest = Collections.max(sizes.entrySet(), Map.Entry.comparingByValue()).getKey();
      totalBytes -= Objects.requireNonNull(sizes.remove(largest));
      run(
          Objects.requireNonNull(watched.get(largest)),
          () -> largest.footprint().shrink(fairBytes));
    }
  }

  /** Reads fill a cache too, but only a small one. */
  private long measure(LogNode log, Watched known) {
    long commitIndex = log.replica().consensus().status().commitIndex();
    if (commitIndex != known.commitIndex || clock.hasReached(known.remeasureNanos)) {
      known.commitIndex = commitIndex;
      known.remeasureNanos = clock.deadlineIn(REMEASURE_TIME);
      known.bytes = log.footprint().heapBytes();
    }
    return known.bytes;
  }

  private void flushIfIdle(LogNode log, Watched known) {
    long head = log.operations().monitor().head();
    if (head != known.head) {
      known.head = head;
      known.idleNanos = clock.deadlineIn(IDLE_TIME);
      known.flushed = false;
    } else if (!known.flushed && clock.hasReached(known.idleNanos)) {
      known.flushed = true;
      run(known, log.footprint()::flush);
    }
  }

  /** A log reports its own storage failures, and one that has just closed needs nothing. */
  private void run(Watched log, Runnable task) {
    log.remeasureNanos = clock.nanoTime();
    log.work = CompletableFuture.runAsync(task, worker);
  }

  void close() {
    worker.close();
  }
}

package dev.tidemark.projections;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Cancels what the statement limit cannot see: a backtracking regex, or runaway allocation.
 *
 * <p>It samples, so a call costs its thread two atomic writes. It counts the thread's CPU time, so
 * a busy machine or a suspended process condemns nothing.
 */
final class Watchdog implements AutoCloseable {
  private static final long SAMPLE_MILLIS = 20;
  private static final int SAMPLES_UNTIL_STUCK = 100;
  private static final long BLAME_NANOS = TimeUnit.SECONDS.toNanos(3);
  private static final long IDLE = 0;
  private static final long CANCELLED = -1;

  private final Budget budget;
  private final ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
  private final HeapGauge heap = new HeapGauge();
  private final Set<Watch> watches = ConcurrentHashMap.newKeySet();
  private final ScheduledExecutorService sampler =
      Executors.newSingleThreadScheduledExecutor(task -> Daemons.of("projection-watchdog", task));
  private @Nullable ScheduledFuture<?> sampling;
  private volatile boolean anyAllocatesMuch;
  private volatile long blamedUntilNanos = System.nanoTime();

  Watchdog(Budget budget) {
    this.budget = budget;
  }

  /**
   * Watches one thread until the watch is closed.
   *
   * @param onStuck given the verdict, repeatedly, while a cancelled call does not return: a few
   *     built-ins, such as BigInt arithmetic, cannot be stopped
   */
  synchronized Watch watch(Thread thread, Consumer<String> onStuck) {
    var watch = new Watch(thread.getId(), onStuck);
    watches.add(watch);
    if (sampling == null) {
      sampling =
          sampler.scheduleWithFixedDelay(
              this::sampleAll, SAMPLE_MILLIS, SAMPLE_MILLIS, TimeUnit.MILLISECONDS);
    }
    return watch;
  }

  /** As {@link Projections#isScriptFillingHeap}. */
  boolean isScriptFillingHeap() {
    return anyAllocatesMuch || blamedUntilNanos - System.nanoTime() > 0;
  }

  private void sampleAll() {
    try {
      heap.sample();
      watches.forEach(Watch::sample);
      anyAllocatesMuch = watches.stream().anyMatch(watch -> watch.allocatesMuch);
    } catch (OutOfMemoryError e) {
      // A script has filled the heap. Throwing would end the sampling just when it is needed.
    }
  }

  @Override
  public void close() {
    sampler.shutdownNow();
  }

  /** The calls of one thread, which brackets each with begin and end. */
  final class Watch implements AutoCloseable {
    private final long threadId;
    private final Consumer<String> onStuck;
    // IDLE, CANCELLED or the number of the running call. Writing it publishes `cancel`.
    private final AtomicLong running = new AtomicLong(IDLE);
    private long calls;
    private Runnable cancel = () -> {};
    private volatile String verdict = "";
    private volatile boolean aborted;
    private volatile boolean allocatesMuch;

    // The sampler's own.
    private long sampled = IDLE;
    private int samples;
    private long sampledNanos;
    private long sampledCpuNanos;
    private long usedCpuNanos;
    private long startAllocatedBytes;

    private Watch(long threadId, Consumer<String> onStuck) {
      this.threadId = threadId;
      this.onStuck = onStuck;
    }

    void begin(Runnable cancel) {
      this.cancel = cancel;
      running.setRelease(++calls);
    }

    /** Returns why the call was cancelled, if it was; its {@code cancel} then runs, once. */
    @Nullable String end() {
      if (allocatesMuch) {
        blameForHeap();
      }
      return running.getAndSet(IDLE) == CANCELLED ? verdict : null;
    }

    /** If the heap has just run out, this thread's script is taken to be the cause. */
    void blameForHeap() {
      blamedUntilNanos = System.nanoTime() + BLAME_NANOS;
    }

    /** All that the thread has allocated so far, garbage included. */
    long allocatedBytes() {
      return threads.getThreadAllocatedBytes(threadId);
    }

    /** Rises when the thread should let go of whatever its script may have hoarded. */
    long heapAlarms() {
      return heap.alarms();
    }

    /** From any thread: cancels whatever call is found running, now or later. */
    void abort() {
      aborted = true;
    }

    private void sample() {
      long call = running.get();
      if (call != sampled) {
        sampled = call;
        samples = 0;
        allocatesMuch = false;
        countCpuTime();
        usedCpuNanos = 0;
        startAllocatedBytes = allocatedBytes();
      } else if (call == CANCELLED) {
        if (++samples % SAMPLES_UNTIL_STUCK == 0 && !aborted) {
          onStuck.accept(verdict);
        }
      } else if (call != IDLE) {
        String reason = judge();
        if (reason != null) {
          // Made first, so that nothing can run out of memory between the verdict and the cancel.
          Thread canceller = Daemons.of("projection-cancel", cancel);
          verdict = reason;
          if (running.compareAndSet(call, CANCELLED)) {
            canceller.start();
          }
        }
      }
    }

    /**
     * A tool that shifts a process's clock shifts this one too, so it counts only time that passed.
     */
    private void countCpuTime() {
      long now = System.nanoTime();
      long cpu = threads.getThreadCpuTime(threadId);
      usedCpuNanos += Math.max(0, Math.min(cpu - sampledCpuNanos, now - sampledNanos));
      sampledNanos = now;
      sampledCpuNanos = cpu;
    }

    private @Nullable String judge() {
      if (aborted) {
        return "the projection was stopped";
      }
      long allocated = allocatedBytes() - startAllocatedBytes;
      allocatesMuch = allocated > budget.allocatedBytes() / 4;
      if (allocated > budget.allocatedBytes()) {
        return "the script allocated more than " + (budget.allocatedBytes() >> 20) + " MiB";
      }
      if (allocatesMuch && heap.isTight()) {
        return "the script allocated " + (allocated >> 20) + " MiB with the heap nearly full";
      }
      countCpuTime();
      if (usedCpuNanos > budget.cpuTime().toNanos()) {
        return "the script used more than " + budget.cpuTime().toMillis() + " ms of CPU time";
      }
      return null;
    }

    @Override
    public void close() {
      watches.remove(this);
    }
  }
}

package dev.tidemark.server.removal;

import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * The waits of the sweeper's thread. Each throws {@link CancellationException} once it is stopped.
 */
final class Pace {
  private static final long POLL_MILLIS = 50;

  private final long bytesPerSecond;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private long dueNanos = System.nanoTime();

  Pace(long bytesPerSecond) {
    this.bytesPerSecond = bytesPerSecond;
  }

  /** Waits for as long as that many bytes are to take. */
  void spend(long bytes) {
    long now = System.nanoTime();
    dueNanos += TimeUnit.SECONDS.toNanos(bytes) / bytesPerSecond;
    // Work counts towards the time, but idleness earns no burst.
    dueNanos = now + Math.max(0, dueNanos - now);
    rest(Duration.ofNanos(dueNanos - now));
  }

  /** Returns whether the condition came to hold in time. */
  boolean await(Duration limit, BooleanSupplier condition) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - start > limit.toNanos()) {
        return false;
      }
      rest(Duration.ofMillis(POLL_MILLIS));
    }
    return true;
  }

  void rest(Duration time) {
    try {
      if (stopped.await(time.toNanos(), TimeUnit.NANOSECONDS)) {
        throw new CancellationException();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    }
  }

  /** Any thread. */
  void stop() {
    stopped.countDown();
  }

  boolean isStopped() {
    return stopped.getCount() == 0;
  }
}

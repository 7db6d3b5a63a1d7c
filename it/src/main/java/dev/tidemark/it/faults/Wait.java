package dev.tidemark.it.faults;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** The passing of time, in a run. */
final class Wait {
  /** Only a broken cluster takes this long, even on a loaded machine. */
  static final Duration LIMIT = Duration.ofMinutes(2);

  private Wait() {}

  static void millis(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted", e);
    }
  }

  /** Says whether the condition came true in time. */
  static boolean atMost(Duration limit, long pollMillis, BooleanSupplier condition) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - start > limit.toNanos()) {
        return false;
      }
      millis(pollMillis);
    }
    return true;
  }

  static void until(String what, BooleanSupplier condition) {
    if (!atMost(LIMIT, 100, condition)) {
      throw new IllegalStateException("waited " + LIMIT.toSeconds() + " s in vain for " + what);
    }
  }
}

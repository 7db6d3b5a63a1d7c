package dev.tidemark.server.ops;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Deadlines are {@link System#nanoTime} values. */
public final class Deadlines {
  private static final long MAX_MARGIN_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
  private static final long LONGEST_NANOS = TimeUnit.DAYS.toNanos(1);

  private Deadlines() {}

  /** When to answer a caller who waits this long: early enough for the answer to reach it. */
  public static long shortlyBefore(long callerNanos) {
    long wait = Math.max(0, Math.min(callerNanos, LONGEST_NANOS));
    return System.nanoTime() + wait - Math.min(wait / 5, MAX_MARGIN_NANOS);
  }

  /** For a caller who set no deadline. */
  public static long distant() {
    return System.nanoTime() + LONGEST_NANOS;
  }

  public static long earlier(long a, long b) {
    return a - b < 0 ? a : b;
  }

  /** The deadline, or the end of a wait that begins now if that comes first. */
  static long atMost(long deadlineNanos, Duration wait) {
    return earlier(deadlineNanos, System.nanoTime() + wait.toNanos());
  }
}

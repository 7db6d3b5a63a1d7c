package dev.tidemark.kurrent;

import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Bounds the memory of appends whose events are still arriving. */
final class Room {
  static final long FOR_ALL_CALLS_BYTES = Math.max(16 << 20, Runtime.getRuntime().maxMemory() / 16);
  static final long FOR_ONE_CALL_BYTES = 12 << 20;

  private final long limitBytes;
  private final @Nullable Room outer;
  private final AtomicLong takenBytes = new AtomicLong();

  Room(long limitBytes, @Nullable Room outer) {
    this.limitBytes = limitBytes;
    this.outer = outer;
  }

  boolean take(long bytes) {
    if (takenBytes.addAndGet(bytes) <= limitBytes && (outer == null || outer.take(bytes))) {
      return true;
    }
    takenBytes.addAndGet(-bytes);
    return false;
  }

  void give(long bytes) {
    takenBytes.addAndGet(-bytes);
    if (outer != null) {
      outer.give(bytes);
    }
  }
}

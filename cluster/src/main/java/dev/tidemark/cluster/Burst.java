package dev.tidemark.cluster;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Lets whatever many futures trigger on one thread be flushed once, when the last has completed.
 * That is how the outcomes of a batch share a network message without a timer or another thread.
 */
public final class Burst {
  private static final ThreadLocal<@Nullable List<Runnable>> DEFERRED = new ThreadLocal<>();

  private Burst() {}

  public static void run(Runnable completions) {
    if (DEFERRED.get() != null) {
      completions.run();
      return;
    }
    var deferred = new ArrayList<Runnable>();
    DEFERRED.set(deferred);
    try {
      completions.run();
    } finally {
      DEFERRED.set(null);
      deferred.forEach(Runnable::run);
    }
  }

  /** Runs the action when this thread's burst ends, or now if it is in none. */
  public static void atEnd(Runnable flush) {
    List<Runnable> deferred = DEFERRED.get();
    if (deferred == null) {
      flush.run();
    } else {
      deferred.add(flush);
    }
  }
}

package dev.tidemark.runtime;

import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The body of the loop that {@link Scheduler#every} makes. */
final class PeriodicTask implements Loop.Body {
  private static final Logger LOG = LoggerFactory.getLogger(PeriodicTask.class);

  private final NodeThread kind;
  private final LongSupplier periodNanos;
  private final Runnable task;
  private boolean started;

  PeriodicTask(NodeThread kind, LongSupplier periodNanos, Runnable task) {
    this.kind = kind;
    this.periodNanos = periodNanos;
    this.task = task;
  }

  @Override
  public long step() {
    try {
      if (started) {
        task.run();
      }
    } catch (RuntimeException e) {
      LOG.warn("A task on {} failed, and will run again", kind.threadName(""), e);
    } catch (OutOfMemoryError e) {
      // A script may have filled the heap for a moment. The node's monitor decides whether to stop.
    }
    started = true;
    return periodNanos.getAsLong();
  }
}

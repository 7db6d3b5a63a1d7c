package dev.tidemark.projections;

import dev.tidemark.log.Cursor;
import dev.tidemark.log.DamagedRecordException;
import dev.tidemark.log.Event;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.Page;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One build of a query model: carries events from a cursor, through the handlers, to the store. */
final class Fold implements AutoCloseable {
  private static final int PAGE_EVENTS = 1024;
  private static final int PAGE_BYTES = 512 << 10;
  // Either ends a batch within its page, so that memory is bounded and slow handlers show progress.
  private static final int MAX_BATCH_CHARS = 1 << 20;
  private static final long MAX_PAGE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  /** Far from the head a batch takes many pages, so that a key is stored once for many events. */
  private static final int MAX_BATCH_PAGES = 64;

  /** The event that a batch stopped before. */
  record Failed(Event event, ScriptFailure failure) {}

  private final EventLog log;
  private final QueryModel model;
  private final Handlers handlers;
  private final int build;
  private final Cursor cursor;
  private final StateCache cache = new StateCache();
  private final Map<String, Update> batch = new HashMap<>();
  private final Function<String, @Nullable String> states = this::state;
  // What is left of the last page. It outlives a pause or a fault, as a cursor cannot go back.
  private final Queue<Event> unread = new ArrayDeque<>();
  private long readThrough;
  private boolean readToEnd;
  private Checkpoint progress;

  Fold(Services services, QueryModel model, Handlers handlers, Orders orders, Runnable wake) {
    this.log = services.log();
    this.model = model;
    this.handlers = handlers;
    build = model.build();
    progress = model.progress();
    readThrough = progress.position();
    cursor = services.log().follow(handlers.filter(orders), readThrough, wake);
  }

  boolean isCurrent() {
    return build == model.build();
  }

  boolean isAtEnd() {
    return readToEnd && progress.position() >= readThrough;
  }

  void wakeOnEveryAppend(boolean wanted) {
    cursor.wakeOnEveryAppend(wanted);
  }

  /** Takes the next page, unless the last one is unfinished. */
  void read() {
    if (unread.isEmpty()) {
      Page page = cursor.next(PAGE_EVENTS, PAGE_BYTES);
      unread.addAll(page.events());
      readThrough = Math.max(readThrough, page.through());
      readToEnd = page.atEnd();
    }
  }

  /**
   * Applies a batch of the events read, and stores it in one write, even if it ends on a failure.
   */
  @Nullable Failed apply(Orders orders, BooleanSupplier ordersStand) {
    Failed failed = null;
    long limit = orders.limit();
    long startNanos = System.nanoTime();
    long chars = 0;
    int pages = 1;
    for (Event event = unread.peek(); event != null; event = unread.peek()) {
      if (event.position() > limit || !ordersStand.getAsBoolean()) {
        break;
      }
      try {
        Update update =
            orders.isUnapplied(event.position()) ? null : handlers.apply(event, orders, states);
        if (update != null) {
          Update replaced = batch.put(update.key(), update);
          chars += update.sizeChars() - (replaced == null ? 0 : replaced.sizeChars());
        }
      } catch (ScriptFailure failure) {
        failed = new Failed(event, failure);
        break;
      }
      unread.remove();
      if (chars > MAX_BATCH_CHARS || System.nanoTime() - startNanos > pages * MAX_PAGE_NANOS) {
        break;
      }
      if (unread.isEmpty() && !readToEnd && pages < MAX_BATCH_PAGES && isFarBehind()) {
        pages++;
        try {
          read();
        } catch (DamagedRecordException e) {
          break; // What came before is stored, and the next read meets it again.
        }
      }
    }
    Event next = unread.peek();
    // By the time the rest is applied, the log may have grown.
    readToEnd &= next == null;
    store(Math.min(limit, next == null ? readThrough : next.position() - 1), orders);
    return failed;
  }

  private boolean isFarBehind() {
    return log.head() - readThrough > MAX_BATCH_PAGES * PAGE_EVENTS;
  }

  private void store(long through, Orders orders) {
    if (through <= progress.position()) {
      return;
    }
    int passedOver =
        orders.unappliedThrough(through) - orders.unappliedThrough(progress.position());
    progress =
        new Checkpoint(
            through,
            progress.unapplied() + passedOver,
            Math.max(progress.catalogVersion(), passedOver == 0 ? 0 : orders.catalogVersion()),
            progress.transformed() || handlers.transformed());
    model.advance(build, batch.values(), progress);
    batch.values().forEach(update -> cache.put(update.key(), update.state()));
    batch.clear();
  }

  private @Nullable String state(String key) {
    Update unstored = batch.get(key);
    if (unstored != null) {
      return unstored.state();
    }
    String cached = cache.get(key);
    return cached != null ? cached : model.state(key);
  }

  void trimCache(long maxBytes) {
    cache.trimTo(maxBytes);
  }

  @Override
  public void close() {
    cursor.close();
  }
}

package dev.tidemark.projections.repair;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.read.Cursor;
import dev.tidemark.log.read.Page;
import dev.tidemark.log.retention.RemovedException;
import dev.tidemark.log.retention.View;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/**
 * Reads the events that a filter selects, a page at a time, and never past a position that the
 * caller names.
 */
final class LogWalk implements AutoCloseable {
  static final int PAGE_EVENTS = 128;
  private static final int PAGE_BYTES = 256 << 10;

  private final Cursor cursor;
  private final Queue<Event> unread = new ArrayDeque<>();
  private long readThrough;

  LogWalk(EventLog log, Filter filter, long after, View view) {
    cursor = log.follow(filter, after, head -> view, () -> {});
    readThrough = after;
  }

  /** It has given every selected event through this position. */
  long through() {
    return unread.isEmpty() ? readThrough : unread.element().position() - 1;
  }

  /** The next events through a position. There may be none, though it has not got there yet. */
  List<Event> next(long last) {
    if (through() < last && unread.isEmpty()) {
      try {
        Page page = cursor.next(PAGE_EVENTS, PAGE_BYTES);
        unread.addAll(page.events());
        readThrough = Math.max(readThrough, page.through());
      } catch (RemovedException removed) {
        if (removed.position() <= last) {
          throw removed;
        }
        readThrough = removed.position() - 1;
      }
    }
    var events = new ArrayList<Event>();
    while (!unread.isEmpty() && unread.element().position() <= last) {
      events.add(unread.remove());
    }
    return events;
  }

  @Override
  public void close() {
    cursor.close();
  }
}

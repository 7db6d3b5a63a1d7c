package dev.tidemark.log;

import java.util.ArrayList;
import java.util.List;

/** Collects one page from the positions that it is offered, within bounds of size and of work. */
final class PageBuilder {
  private static final int MAX_POSITIONS = 32_768;
  private static final int MAX_READ_BYTES = 16 << 20;

  private final Segments segments;
  private final Tail tail;
  private final Selector selector;
  private final RecordReader reader;
  private final int maxEvents;
  private final int maxBytes;
  private final List<Event> events = new ArrayList<>();
  private long bytes;
  private long readBytes;
  private int taken;

  PageBuilder(Segments segments, Tail tail, Selector selector, int maxEvents, int maxBytes) {
    this.segments = segments;
    this.tail = tail;
    this.selector = selector;
    this.reader = new RecordReader(segments);
    this.maxEvents = Math.max(1, maxEvents);
    this.maxBytes = maxBytes;
  }

  /**
   * Adds or leaves out the event at a position, or returns false if the page ends before it. The
   * first offer is always taken. Damage ends a page, and is thrown when it would begin one.
   */
  boolean offer(long position) {
    if (events.size() == maxEvents || taken == MAX_POSITIONS || readBytes >= MAX_READ_BYTES) {
      return false;
    }
    Event event = tail.get(position);
    if (event == null) {
      StoredRecord record;
      try {
        record = reader.read(position);
      } catch (DamagedRecordException e) {
        if (taken > 0) {
          return false;
        }
        throw segments.report(e);
      }
      readBytes += record.length();
      event = selector.selects(record) ? record.event() : null;
    } else if (!selector.selects(event)) {
      event = null;
    }
    if (event != null) {
      bytes += event.sizeBytes();
      if (bytes > maxBytes && !events.isEmpty()) {
        return false;
      }
      events.add(event);
    }
    taken++;
    return true;
  }

  List<Event> events() {
    return events;
  }
}

package dev.tidemark.log.read;

import dev.tidemark.log.event.Event;
import dev.tidemark.log.record.StoredRecord;
import dev.tidemark.log.retention.RemovedException;
import dev.tidemark.log.retention.Visibility;
import dev.tidemark.log.segment.ArchiveUnavailableException;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.RecordReader;
import dev.tidemark.log.segment.Segments;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Collects one page from the positions that it is offered, and limits both the page's size and the
 * work of reading.
 */
final class PageBuilder {
  private static final int MAX_POSITIONS = 32_768;
  private static final int MAX_READ_BYTES = 16 << 20;

  private final Segments segments;
  private final TailCache tail;
  private final RecordFilter recordFilter;
  private final Visibility visibility;
  private final RecordReader reader;
  private final int maxEvents;
  private final int maxBytes;
  private final List<Event> events = new ArrayList<>();
  private long bytes;
  private long readBytes;
  private int taken;

  PageBuilder(
      Segments segments,
      TailCache tail,
      RecordFilter recordFilter,
      Visibility visibility,
      int maxEvents,
      int maxBytes) {
    this.visibility = visibility;
    this.segments = segments;
    this.tail = tail;
    this.recordFilter = recordFilter;
    this.reader = new RecordReader(segments);
    this.maxEvents = Math.max(1, maxEvents);
    this.maxBytes = maxBytes;
  }

  /**
   * Considers the event at a position, and adds it if it is selected and visible. Returns false if
   * the page must end before this position, which is never so for the first one.
   *
   * <p>A record that cannot be read now, or a removed payload that the reader needs, ends the page.
   * If it is at the page's first position, its exception is thrown instead.
   */
  boolean offer(long position) {
    if (events.size() == maxEvents || taken == MAX_POSITIONS || readBytes >= MAX_READ_BYTES) {
      return false;
    }
    Event event;
    try {
      event = shownAt(position);
    } catch (DamagedRecordException e) {
      if (taken > 0) {
        return false;
      }
      throw segments.reportDamage(e);
    } catch (RemovedException | ArchiveUnavailableException e) {
      if (taken > 0) {
        return false;
      }
      throw e;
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

  /** Null unless the event is selected and visible. */
  private @Nullable Event shownAt(long position) {
    Event cached = tail.get(position);
    if (cached != null) {
      return recordFilter.selects(cached) ? ifStillSelected(cached, visibility.show(cached)) : null;
    }
    StoredRecord record = reader.read(position);
    readBytes += record.length();
    if (!recordFilter.selects(record)) {
      return null;
    } else if (record.isPayloadRemoved()) {
      visibility.checkCanSkipRemoved(record.header());
      return null;
    }
    Event stored = record.event();
    return ifStillSelected(
        stored, record.isRedacted() ? visibility.showRedacted(record) : visibility.show(stored));
  }

  /** Redaction may have taken the tag or the correlation id that it was selected by. */
  @SuppressWarnings("ReferenceEquality") // An event that is not redacted is shown as it is.
  private @Nullable Event ifStillSelected(Event stored, @Nullable Event shown) {
    return shown == null || shown == stored || recordFilter.selects(shown) ? shown : null;
  }

  List<Event> events() {
    return events;
  }
}

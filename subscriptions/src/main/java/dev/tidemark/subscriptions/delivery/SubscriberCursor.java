package dev.tidemark.subscriptions.delivery;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.read.Cursor;
import dev.tidemark.log.read.Page;
import dev.tidemark.log.retention.View;
import dev.tidemark.log.segment.ArchiveUnavailableException;
import dev.tidemark.log.segment.ArchiveWaits;
import dev.tidemark.log.segment.UnreadableRecordException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads pages for one subscriber, and decides which are worth sending. Only the subscriber's steps
 * call it.
 */
public final class SubscriberCursor implements AutoCloseable {
  public static final int MAX_PAGE_EVENTS = 2048;
  public static final int MAX_PAGE_BYTES = 1 << 20;

  private final EventLog log;
  private final SubscriberTask subscriber;

  /** By the last position that each holds for. */
  private final NavigableMap<Long, Filter> filters;

  private final LongFunction<View> viewAt;
  private final Duration repairPatience;

  private Cursor cursor;

  /** The last position of the filter that {@link #cursor} has. */
  private long filterEnd;

  private boolean wakesOnEveryAppend;
  private long through;
  private boolean toldAtEnd;
  private long heartbeatNanos;
  private @Nullable Long damagedSinceNanos;

  SubscriberCursor(
      EventLog log,
      NavigableMap<Long, Filter> filters,
      long after,
      LongFunction<View> viewAt,
      SubscriberTask subscriber,
      Duration repairPatience,
      long nowNanos) {
    this.log = log;
    this.subscriber = subscriber;
    this.filters = filters;
    this.viewAt = viewAt;
    followAfter(after);
    this.repairPatience = repairPatience;
    this.through = after;
    this.heartbeatNanos = nowNanos + SubscriberTask.HEARTBEAT_NANOS;
  }

  private void followAfter(long position) {
    Map.Entry<Long, Filter> filter =
        Objects.requireNonNullElse(filters.higherEntry(position), filters.lastEntry());
    filterEnd = filter.getKey();
    cursor = log.follow(filter.getValue(), position, viewAt, subscriber::wake);
  }

  /** The position that reading has reached. */
  public long through() {
    return through;
  }

  /**
   * The next page, with no event past {@code lastPosition}. It is empty while a damaged record
   * awaits its repair.
   */
  public Page read(int maxEvents, int maxBytes, long lastPosition, long nowNanos) {
    int wanted = Math.min(maxEvents, MAX_PAGE_EVENTS);
    Page page =
        readUnlessDamaged(() -> cursor.next(wanted, Math.min(maxBytes, MAX_PAGE_BYTES)), nowNanos);
    if (page == null) {
      return emptyPage();
    }
    if (page.through() > lastPosition || page.through() >= filterEnd) {
      page = endAt(Math.min(lastPosition, filterEnd), page);
    }
    through = Math.max(through, page.through());
    if (!page.atEnd()) {
      subscriber.wake();
    }
    return getsNotices()
        ? new Page(
            page.events().stream().map(ErasureEvents::asDelivered).toList(),
            page.through(),
            page.atEnd())
        : page;
  }

  private boolean getsNotices() {
    return filters.lastEntry().getValue().options().erasures();
  }

  /** Ends the page at a position, and makes the next read begin after that position. */
  private Page endAt(long position, Page page) {
    cursor.close();
    followAfter(position);
    cursor.wakeOnEveryAppend(wakesOnEveryAppend);
    List<Event> kept =
        page.events().stream().filter(event -> event.position() <= position).toList();
    return new Page(kept, position, false);
  }

  /** An empty page at the position reached. */
  public Page emptyPage() {
    return new Page(List.of(), through, through >= log.head());
  }

  /**
   * Null if the event is hidden from this subscriber. Unlike the other methods, any thread may call
   * it.
   */
  public @Nullable Event eventAt(long position) {
    Event event = log.eventAt(position, viewAt.apply(log.head()));
    return event != null && getsNotices() ? ErasureEvents.asDelivered(event) : event;
  }

  /** One event, or none if it is hidden. Null while a damaged record awaits its repair. */
  public @Nullable Page readOne(long position, long nowNanos) {
    return readUnlessDamaged(
        () -> {
          Event event = eventAt(position);
          return new Page(event == null ? List.of() : List.of(event), position, false);
        },
        nowNanos);
  }

  /**
   * Whether to send a page: it has events, it tells the client that it has caught up, or a
   * heartbeat is due. After true, the page counts as sent, so the caller must send it.
   */
  public boolean claimSending(Page page, long nowNanos) {
    boolean send =
        !page.events().isEmpty() || (page.atEnd() && !toldAtEnd) || nowNanos - heartbeatNanos >= 0;
    if (send) {
      toldAtEnd = page.atEnd();
      heartbeatNanos = nowNanos + SubscriberTask.HEARTBEAT_NANOS;
    }
    subscriber.wakeAt(heartbeatNanos);
    return send;
  }

  public void wakeOnEveryAppend(boolean wake) {
    wakesOnEveryAppend = wake;
    cursor.wakeOnEveryAppend(wake);
  }

  @Override
  public void close() {
    cursor.close();
  }

  /**
   * Null if the read meets a record that is damaged, or has yet to come from the archive. Throws
   * once a repair or an outage has taken too long.
   */
  private @Nullable Page readUnlessDamaged(Supplier<Page> read, long nowNanos) {
    try {
      Page value = ArchiveWaits.refusing(read);
      damagedSinceNanos = null;
      return value;
    } catch (UnreadableRecordException e) {
      if (e instanceof ArchiveUnavailableException absent && absent.pending() != null) {
        var unused = absent.pending().whenComplete((fetched, failure) -> subscriber.wake());
        return null;
      } else if (damagedSinceNanos == null) {
        damagedSinceNanos = nowNanos;
      } else if (nowNanos - damagedSinceNanos >= repairPatience.toNanos()) {
        throw e;
      }
      subscriber.wakeAt(nowNanos + SubscriberTask.TICK_NANOS);
      return null;
    }
  }
}

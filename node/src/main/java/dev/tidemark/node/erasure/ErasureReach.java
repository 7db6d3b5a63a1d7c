package dev.tidemark.node.erasure;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.ErasureOrder;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.QueryItem;
import dev.tidemark.log.index.ErasureIndex.Notice;
import dev.tidemark.log.read.Page;
import dev.tidemark.log.read.Scan;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What one user's erasure and its follow-ups cover, as the log has it.
 *
 * @param orders the positions of the order and of its follow-ups
 * @param notices the stream of each notice, by its position
 * @param streams how many streams the order itself has notices for
 * @param end the event that ends its record, if there is one yet
 */
record ErasureReach(
    NavigableSet<Long> orders,
    NavigableMap<Long, String> notices,
    long events,
    int streams,
    long furtherEvents,
    @Nullable Event end) {

  static ErasureReach of(EventLog log, long order) {
    var notices = new TreeMap<Long, String>();
    long events = addNotices(log, order, notices);
    int streams = Set.copyOf(notices.values()).size();
    var orders = new TreeSet<>(Set.of(order));
    long further = 0;
    Event end = null;
    var tagged = new QueryItem(List.of(), List.of(ErasureOrder.tagOf(order)));
    for (Event event : read(log, order, false, tagged, Integer.MAX_VALUE)) {
      if (event.body().type().equals(ErasureEvents.FINISHED)) {
        end = event;
      } else {
        orders.add(event.position());
        further += addNotices(log, event.position(), notices);
      }
    }
    return new ErasureReach(orders, notices, events, streams, further, end);
  }

  /** Up to so many of the events in the stream of orders that match, from a position on. */
  static List<Event> read(EventLog log, long from, boolean backwards, QueryItem item, int most) {
    Scan scan =
        log.readAll(
            from,
            backwards,
            new Filter(List.of(ErasureEvents.ORDERS_STREAM), List.of(), List.of(), List.of(item)));
    var events = new ArrayList<Event>();
    for (boolean atEnd = false; !atEnd && events.size() < most; ) {
      Page page = scan.next(most - events.size(), 1 << 20);
      events.addAll(page.events());
      atEnd = page.atEnd();
    }
    return events;
  }

  /** Returns how many events they cover. */
  private static long addNotices(EventLog log, long order, Map<Long, String> notices) {
    long events = 0;
    for (Notice notice : log.erased().notices(log.appendAt(order).first() - 1, order)) {
      notices.put(notice.position(), notice.stream());
      events +=
          notice.body().coversStream()
              ? log.source(notice.stream()).revisionAt(order) + 1
              : notice.body().listed().size();
    }
    return events;
  }

  /** Whether one of its orders lies between two positions. */
  boolean hasOrderWithin(long after, long through) {
    Long first = orders.higher(after);
    return first != null && first <= through;
  }
}

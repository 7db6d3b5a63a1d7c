package dev.tidemark.log.append;

import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.QueryItem;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Remembers the last position of each tag and type among recent events. An append's condition is
 * nearly always about the recent past and is nearly always met, and this can show so without the
 * index. Only the log's writer uses it.
 */
final class RecentTagsAndTypes {
  private static final class Generation {
    final long after;
    final Map<String, Long> tags = new HashMap<>();
    final Map<String, Long> types = new HashMap<>();

    Generation(long after) {
      this.after = after;
    }
  }

  private final int maxNames;
  private Generation older;
  private Generation newer;

  /** The caller must {@link #add} every event after the position {@code after}. */
  RecentTagsAndTypes(long after, int maxNames) {
    this.maxNames = maxNames;
    older = new Generation(after);
    newer = new Generation(after);
  }

  void add(Event event) {
    Long position = event.position();
    newer.types.put(event.body().type(), position);
    for (String tag : event.body().tags()) {
      newer.tags.put(tag, position);
    }
    if (newer.tags.size() + newer.types.size() >= maxNames) {
      older = newer;
      newer = new Generation(position);
    }
  }

  int size() {
    return older.tags.size() + older.types.size() + newer.tags.size() + newer.types.size();
  }

  /** Returns a position such that no later event matches the query. */
  long lastPossibleMatch(List<QueryItem> query, long head) {
    long last = query.isEmpty() ? head : 0;
    for (QueryItem item : query) {
      long ofItem = item.types().isEmpty() ? head : 0;
      for (String type : item.types()) {
        ofItem = Math.max(ofItem, lastOf(type, newer.types, older.types));
      }
      for (String tag : item.tags()) {
        ofItem = Math.min(ofItem, lastOf(tag, newer.tags, older.tags));
      }
      last = Math.max(last, ofItem);
    }
    return last;
  }

  private long lastOf(String name, Map<String, Long> newest, Map<String, Long> earlier) {
    Long position = newest.get(name);
    return position != null ? position : earlier.getOrDefault(name, older.after);
  }
}

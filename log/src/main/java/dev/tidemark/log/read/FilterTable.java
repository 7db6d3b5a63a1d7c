package dev.tidemark.log.read;

import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Filter;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Holds entries under their filters, and finds by hashing the entries whose filters might select an
 * event. Their order depends only on the order of the calls. Not thread-safe.
 */
final class FilterTable<T> {
  private final Map<String, Set<T>> byStream = new HashMap<>();
  private final Map<String, Set<T>> byPrefix = new HashMap<>();
  private final Map<String, Set<T>> byType = new HashMap<>();
  private final Map<String, Set<T>> byTag = new HashMap<>();
  private final Set<T> unfiltered = new LinkedHashSet<>();

  /** How many prefixes there are of each length, so only those lengths are looked up. */
  private final Map<Integer, Integer> prefixLengths = new TreeMap<>();

  boolean isEmpty() {
    return byStream.isEmpty()
        && byPrefix.isEmpty()
        && byType.isEmpty()
        && byTag.isEmpty()
        && unfiltered.isEmpty();
  }

  void add(Filter filter, T entry) {
    addTo(byType, noticeTypes(filter), entry);
    if (!filter.selectsEveryStream()) {
      addTo(byStream, filter.streams(), entry);
      addTo(byPrefix, filter.streamPrefixes(), entry);
      countLengths(filter, 1);
    } else if (!tagsOf(filter).isEmpty()) {
      addTo(byTag, tagsOf(filter), entry);
    } else if (!filter.types().isEmpty()) {
      addTo(byType, filter.types(), entry);
    } else {
      unfiltered.add(entry);
    }
  }

  /** The entry must be present, under this filter. */
  void remove(Filter filter, T entry) {
    removeFrom(byStream, filter.streams(), entry);
    removeFrom(byPrefix, filter.streamPrefixes(), entry);
    removeFrom(byType, filter.types(), entry);
    removeFrom(byType, noticeTypes(filter), entry);
    removeFrom(byTag, tagsOf(filter), entry);
    countLengths(filter, -1);
    unfiltered.remove(entry);
  }

  /**
   * Adds every entry whose filter selects the event. It may add other entries too, and may add one
   * twice.
   */
  void collectCandidates(Event event, Collection<T> into) {
    String stream = event.stream();
    collect(unfiltered, into);
    collect(byStream.get(stream), into);
    collect(byType.get(event.body().type()), into);
    for (String tag : event.body().tags()) {
      collect(byTag.get(tag), into);
    }
    for (int length : prefixLengths.keySet()) {
      if (length > stream.length()) {
        break;
      }
      collect(byPrefix.get(stream.substring(0, length)), into);
    }
  }

  private void collect(@Nullable Set<T> entries, Collection<T> into) {
    if (entries != null && !entries.isEmpty()) {
      into.addAll(entries);
    }
  }

  /**
   * Tags such that every event that the filter selects has at least one of them. Empty if there are
   * no such tags.
   */
  private static List<String> tagsOf(Filter filter) {
    return filter.query().stream().anyMatch(item -> item.tags().isEmpty())
        ? List.of()
        : filter.query().stream().map(item -> item.tags().get(0)).toList();
  }

  private static List<String> noticeTypes(Filter filter) {
    return filter.options().erasures() ? List.of(ErasureEvents.NOTICE) : List.of();
  }

  private void countLengths(Filter filter, int change) {
    for (String prefix : filter.streamPrefixes()) {
      prefixLengths.merge(prefix.length(), change, Integer::sum);
      prefixLengths.remove(prefix.length(), 0);
    }
  }

  private void addTo(Map<String, Set<T>> table, List<String> keys, T entry) {
    for (String key : keys) {
      table.computeIfAbsent(key, unused -> new LinkedHashSet<>()).add(entry);
    }
  }

  private void removeFrom(Map<String, Set<T>> table, List<String> keys, T entry) {
    for (String key : keys) {
      Set<T> entries = table.get(key);
      if (entries != null && entries.remove(entry) && entries.isEmpty()) {
        table.remove(key);
      }
    }
  }
}

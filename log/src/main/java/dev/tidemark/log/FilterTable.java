package dev.tidemark.log;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Finds, by hashing, the entries whose filter might select an event. Not thread-safe. */
final class FilterTable<T> {
  private final Map<String, Set<T>> byStream = new HashMap<>();
  private final Map<String, Set<T>> byPrefix = new HashMap<>();
  private final Map<String, Set<T>> byType = new HashMap<>();
  private final Set<T> unfiltered = new HashSet<>();

  /** How many prefixes there are of each length, so only those lengths are looked up. */
  private final Map<Integer, Integer> prefixLengths = new TreeMap<>();

  boolean isEmpty() {
    return byStream.isEmpty() && byPrefix.isEmpty() && byType.isEmpty() && unfiltered.isEmpty();
  }

  void add(Filter filter, T entry) {
    if (!filter.selectsEveryStream()) {
      addTo(byStream, filter.streams(), entry);
      addTo(byPrefix, filter.streamPrefixes(), entry);
      countLengths(filter, 1);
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
    countLengths(filter, -1);
    unfiltered.remove(entry);
  }

  /** Adds every entry whose filter selects the event, and perhaps others, perhaps twice. */
  void collectCandidates(String stream, String type, Collection<T> into) {
    collect(unfiltered, into);
    collect(byStream.get(stream), into);
    collect(byType.get(type), into);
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

  private void countLengths(Filter filter, int change) {
    for (String prefix : filter.streamPrefixes()) {
      prefixLengths.merge(prefix.length(), change, Integer::sum);
      prefixLengths.remove(prefix.length(), 0);
    }
  }

  private void addTo(Map<String, Set<T>> table, List<String> keys, T entry) {
    for (String key : keys) {
      table.computeIfAbsent(key, unused -> new HashSet<>()).add(entry);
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

package dev.tidemark.projections;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The most recently stored states of one query model. Its runner owns it. */
final class StateCache {
  private static final int ENTRY_OVERHEAD_BYTES = 128;

  private final Map<String, Update> states = new LinkedHashMap<>(16, 0.75f, true);
  private long bytes;

  @Nullable Update get(String key) {
    return states.get(key);
  }

  void put(Update update) {
    Update old = states.put(update.key(), update);
    bytes += weigh(update) - (old == null ? 0 : weigh(old));
  }

  long bytes() {
    return bytes;
  }

  void trimTo(long maxBytes) {
    Iterator<Update> oldestFirst = states.values().iterator();
    while (bytes > maxBytes) {
      bytes -= weigh(oldestFirst.next());
      oldestFirst.remove();
    }
  }

  private static long weigh(Update update) {
    return ENTRY_OVERHEAD_BYTES + 2L * update.sizeChars();
  }
}

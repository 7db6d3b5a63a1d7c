package dev.tidemark.projections;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The most recently stored states of one query model. Its runner owns it. */
final class StateCache {
  private static final int ENTRY_OVERHEAD_BYTES = 128;

  private final Map<String, String> states = new LinkedHashMap<>(16, 0.75f, true);
  private long bytes;

  @Nullable String get(String key) {
    return states.get(key);
  }

  void put(String key, String state) {
    String old = states.put(key, state);
    bytes += weigh(key, state) - (old == null ? 0 : weigh(key, old));
  }

  void trimTo(long maxBytes) {
    Iterator<Map.Entry<String, String>> oldestFirst = states.entrySet().iterator();
    while (bytes > maxBytes) {
      Map.Entry<String, String> entry = oldestFirst.next();
      bytes -= weigh(entry.getKey(), entry.getValue());
      oldestFirst.remove();
    }
  }

  private static long weigh(String key, String state) {
    return ENTRY_OVERHEAD_BYTES + 2L * (key.length() + state.length());
  }
}

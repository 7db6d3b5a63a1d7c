package dev.tidemark.projections.repair;

import dev.tidemark.projections.js.KeyState;
import dev.tidemark.projections.store.PendingChanges;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The states and window entries of some keys, on the heap. */
final class ScratchModel implements PendingChanges.Base {
  private static final int ENTRY_OVERHEAD_CHARS = 48;

  final Map<String, KeyState> states = new HashMap<>();
  final NavigableMap<byte[], byte[]> windowEntries = new TreeMap<>(Arrays::compareUnsigned);
  private long chars;

  @Override
  public KeyState get(String key) {
    return states.getOrDefault(key, KeyState.plain(key, null));
  }

  @Override
  public byte @Nullable [] windowEntry(byte[] key) {
    return windowEntries.get(key);
  }

  @Override
  public byte @Nullable [] firstWindowEntry(byte[] from, byte[] to) {
    byte[] first = windowEntries.ceilingKey(from);
    return first != null && Arrays.compareUnsigned(first, to) < 0 ? first : null;
  }

  /** Takes over the changes of one event. */
  void take(PendingChanges changes) {
    for (PendingChanges.Edit edit : changes.staged()) {
      KeyState update = edit.update();
      KeyState old =
          update.state() == null ? states.remove(update.key()) : states.put(update.key(), update);
      chars += weigh(update) - weigh(old);
    }
    changes
        .windowEntries()
        .forEach(
            (key, value) -> {
              byte[] old =
                  value.isPresent()
                      ? windowEntries.put(key, value.get())
                      : windowEntries.remove(key);
              chars += weigh(key, value.orElse(null)) - weigh(key, old);
            });
  }

  /** About how much it holds. */
  long chars() {
    return chars;
  }

  private static long weigh(@Nullable KeyState state) {
    return state == null || state.state() == null ? 0 : ENTRY_OVERHEAD_CHARS + state.sizeChars();
  }

  private static long weigh(byte[] key, byte @Nullable [] value) {
    return value == null ? 0 : ENTRY_OVERHEAD_CHARS + key.length + value.length;
  }
}

package dev.tidemark.log.archive;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The tables and blocks that were fetched last, for all logs of a node, and those on their way. It
 * is on the heap, so an erasure leaves no file to clean and a full disk stops no read. Any thread.
 */
public final class BlockCache {
  private static final int ENTRY_BYTES = 1024;

  /** What is cached. */
  interface Part {
    int heapBytes();
  }

  /** The block with an index in one version of a segment's object. Its table has no version. */
  record Key(Object log, long segment, @Nullable String version, int index) {}

  private static final class Entry {
    final CompletableFuture<Part> part;
    int bytes = ENTRY_BYTES;

    Entry(CompletableFuture<Part> part) {
      this.part = part;
    }
  }

  private final long maxBytes;

  /** In order of last use. */
  private final Map<Key, Entry> entries = new LinkedHashMap<>(16, 0.75f, true);

  private long bytes;

  public BlockCache(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  public synchronized long bytes() {
    return bytes;
  }

  synchronized boolean contains(Key key) {
    return entries.containsKey(key);
  }

  /**
   * Returns the one that is there already, or null if this one has been taken and must be
   * completed.
   */
  synchronized @Nullable CompletableFuture<Part> putIfAbsent(
      Key key, CompletableFuture<Part> part) {
    Entry present = entries.get(key);
    if (present != null) {
      return present.part;
    }
    var entry = new Entry(part);
    entries.put(key, entry);
    grow(ENTRY_BYTES);
    var unused = part.thenAccept(arrived -> weigh(key, entry, arrived.heapBytes()));
    return null;
  }

  private synchronized void weigh(Key key, Entry entry, int more) {
    if (entry.equals(entries.get(key))) {
      entry.bytes += more;
      grow(more);
    }
  }

  /** The newest always stays, so that a reader who did not wait for it finds it. */
  private void grow(int more) {
    bytes += more;
    while (bytes > maxBytes && entries.size() > 1) {
      forget(entries.keySet().iterator().next());
    }
  }

  synchronized void forget(Key key) {
    Entry entry = entries.remove(key);
    bytes -= entry == null ? 0 : entry.bytes;
  }

  synchronized void forgetAll(Predicate<Key> which) {
    entries.keySet().stream().filter(which).toList().forEach(this::forget);
  }
}

package dev.tidemark.log.index;

import dev.tidemark.log.disk.StorageException;
import dev.tidemark.log.record.AppendPlacement;
import dev.tidemark.log.record.IndexedFields;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The two parts of the index that are on the heap: the open one, which takes new events, and the
 * frozen one before it. A part is stored in the background once it is frozen, and stays readable
 * until the next is frozen. The store therefore always holds everything before the two.
 */
final class MemoryParts {
  private final int partBytes;
  private final Executor background;
  private final Consumer<MemoryPart> store;

  /** Held while a part is stored. Whoever needs both locks takes this object's first. */
  private final Object storing = new Object();

  private volatile List<MemoryPart> parts;
  private volatile @Nullable MemoryPart unstored;

  /**
   * An error, such as a full heap, left half of an event in the open part. It must not be stored.
   */
  private boolean torn;

  MemoryParts(long after, int partBytes, Executor background, Consumer<MemoryPart> store) {
    this.partBytes = partBytes;
    this.background = background;
    this.store = store;
    parts = List.of(new MemoryPart(after));
  }

  /** One reader must use one such list throughout. */
  List<MemoryPart> newestFirst() {
    return parts;
  }

  /** The position through which a reader of these parts must ask the store. It may hold more. */
  static long before(List<MemoryPart> newestFirst) {
    return newestFirst.get(newestFirst.size() - 1).after;
  }

  synchronized void add(UUID id, AppendPlacement at, IndexedFields fields, StreamHead before) {
    torn = true;
    long heapBytes = parts.get(0).add(id, at, fields, before);
    torn = false;
    if (heapBytes >= partBytes) {
      freeze();
      background.execute(this::storeInBackground);
    }
  }

  /** On return, the store has all events that were added before the call. */
  void storeAll() {
    storeFrozen(); // Here, so that freezing does not make the log's writer wait for it.
    freeze();
    storeFrozen();
  }

  long heapBytes() {
    return parts.stream().mapToLong(MemoryPart::heapBytes).sum();
  }

  /** Stores both parts, and lets go of them. */
  synchronized void release() {
    storeAll();
    parts = torn ? parts : List.of(parts.get(0));
  }

  /** Forgets the parts, which must be stored. The next event follows this position. */
  synchronized void restartAfter(long position) {
    parts = List.of(new MemoryPart(position));
  }

  private synchronized void freeze() {
    MemoryPart open = parts.get(0);
    if (!torn && open.through() > open.after) {
      storeFrozen();
      unstored = open;
      parts = List.of(new MemoryPart(open.through()), open);
    }
  }

  private void storeFrozen() {
    synchronized (storing) {
      MemoryPart frozen = unstored;
      if (frozen != null) {
        store.accept(frozen);
        unstored = null;
      }
    }
  }

  private void storeInBackground() {
    try {
      storeFrozen();
    } catch (StorageException reported) {
      // The store has told its listener, and the log's writer will meet the failure too.
    }
  }
}

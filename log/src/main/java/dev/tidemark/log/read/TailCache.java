package dev.tidemark.log.read;

import dev.tidemark.log.event.Event;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the latest events in decoded form, so that live readers share them. One thread adds events,
 * and any thread may read.
 */
public final class TailCache {
  private static final int SLOTS = 1 << 15;

  /** The heap that an event, and each of its tags, takes beyond its size on the wire. */
  private static final int EVENT_HEAP_BYTES = 160;

  private static final int TAG_HEAP_BYTES = 48;

  private final AtomicReferenceArray<@Nullable Event> ring = new AtomicReferenceArray<>(SLOTS);
  private final int[] sizes = new int[SLOTS];
  private final int maxBytes;
  private volatile long oldest;
  private volatile long forgottenThrough;
  private long next;
  private long bytes;

  public TailCache(int maxBytes) {
    this.maxBytes = maxBytes;
  }

  public void add(Event event) {
    if (event.position() != next) {
      clear();
      oldest = event.position();
      next = oldest;
    }
    if (next - oldest == SLOTS) {
      evict();
    }
    int slot = slot(next++);
    sizes[slot] =
        event.sizeBytes() + EVENT_HEAP_BYTES + TAG_HEAP_BYTES * event.body().tags().size();
    bytes += sizes[slot];
    ring.setRelease(slot, event);
    while (bytes > maxBytes) {
      evict();
    }
  }

  @Nullable Event get(long position) {
    // Looking at a slot for an older event would cost a cache miss.
    Event event =
        position < oldest || position <= forgottenThrough ? null : ring.getAcquire(slot(position));
    return event != null && event.position() == position ? event : null;
  }

  /**
   * Makes readers get the events through this position from their segments from now on. Any thread
   * may call it.
   */
  public void forgetThrough(long position) {
    forgottenThrough = Math.max(forgottenThrough, position);
  }

  /** Any thread may ask, and gets a recent figure. */
  public long heapBytes() {
    return bytes;
  }

  /** For the thread that adds. */
  public void clear() {
    while (oldest < next) {
      evict();
    }
  }

  private void evict() {
    long evicted = oldest;
    oldest = evicted + 1;
    int slot = slot(evicted);
    bytes -= sizes[slot];
    ring.setRelease(slot, null);
  }

  private static int slot(long position) {
    return (int) position & (SLOTS - 1);
  }
}

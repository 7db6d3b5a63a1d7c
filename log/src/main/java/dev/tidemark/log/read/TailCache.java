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

  /** Both are made for the first event, so that an idle log has neither. */
  private volatile @Nullable AtomicReferenceArray<@Nullable Event> ring;

  private int[] sizes = {};
  private final int maxBytes;
  private volatile long oldest;
  private volatile long forgottenThrough;
  private long next;
  private long bytes;

  public TailCache(int maxBytes) {
    this.maxBytes = maxBytes;
  }

  public void add(Event event) {
    AtomicReferenceArray<@Nullable Event> ring = this.ring;
    if (ring == null) {
      ring = new AtomicReferenceArray<>(SLOTS);
      this.ring = ring;
      sizes = new int[SLOTS];
    }
    if (event.position() != next) {
      while (oldest < next) {
        evict(ring);
      }
      oldest = event.position();
      next = oldest;
    }
    if (next - oldest == SLOTS) {
      evict(ring);
    }
    int slot = slot(next++);
    sizes[slot] =
        event.sizeBytes() + EVENT_HEAP_BYTES + TAG_HEAP_BYTES * event.body().tags().size();
    bytes += sizes[slot];
    ring.setRelease(slot, event);
    while (bytes > maxBytes) {
      evict(ring);
    }
  }

  @Nullable Event get(long position) {
    AtomicReferenceArray<@Nullable Event> ring = this.ring;
    // Looking at a slot for an older event would cost a cache miss.
    Event event =
        ring == null || position < oldest || position <= forgottenThrough
            ? null
            : ring.getAcquire(slot(position));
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
    return bytes + 2L * Integer.BYTES * sizes.length;
  }

  /** For the thread that adds. */
  public void clear() {
    oldest = next;
    bytes = 0;
    ring = null;
    sizes = new int[0];
  }

  private void evict(AtomicReferenceArray<@Nullable Event> ring) {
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

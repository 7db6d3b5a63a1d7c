package dev.tidemark.log.index;

import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The stored positions of the streams that were read last. A stream that grew slowly has an entry
 * in the store for each event, and an application reads it again for each command. A revision never
 * moves, so appends leave the cache true. Any thread may call.
 */
final class PositionCache {
  /** The most that are kept for one stream. */
  private static final int MAX_POSITIONS = 1024;

  private static final int STREAM_BYTES = 160;

  /** The positions of consecutive revisions. */
  @SuppressWarnings("ArrayRecordComponent") // Spans are never compared.
  private record Span(long firstRevision, long[] positions) {}

  private final Map<String, Span> spans = new LinkedHashMap<>(16, 0.75f, true);
  private final long maxBytes;
  private long bytes;

  PositionCache(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  /**
   * Copies positions from a revision on to the start of the array, until it lacks one or has copied
   * {@code count}. Returns how many it copied.
   */
  synchronized int copy(String stream, long revision, int count, long[] into) {
    Span span = spans.get(stream);
    if (span == null || revision < span.firstRevision()) {
      return 0;
    }
    long skipped = revision - span.firstRevision();
    int copied = (int) Math.max(0, Math.min(count, span.positions().length - skipped));
    if (copied > 0) {
      System.arraycopy(span.positions(), (int) skipped, into, 0, copied);
    }
    return copied;
  }

  /** Keeps the first {@code count} positions, in place of what it had for the stream. */
  synchronized void put(String stream, long revision, int count, long[] positions) {
    var span = new Span(revision, Arrays.copyOf(positions, Math.min(count, MAX_POSITIONS)));
    bytes += weigh(stream, span) - weigh(stream, spans.put(stream, span));
    Iterator<Map.Entry<String, Span>> oldestFirst = spans.entrySet().iterator();
    while (bytes > maxBytes) {
      Map.Entry<String, Span> oldest = oldestFirst.next();
      bytes -= weigh(oldest.getKey(), oldest.getValue());
      oldestFirst.remove();
    }
  }

  synchronized long heapBytes() {
    return bytes;
  }

  synchronized void clear() {
    spans.clear();
    bytes = 0;
  }

  private static long weigh(String stream, @Nullable Span span) {
    return span == null
        ? 0
        : STREAM_BYTES + 2L * stream.length() + (long) Long.BYTES * span.positions().length;
  }
}

package dev.tidemark.log.index;

import dev.tidemark.log.record.IndexKey;
import dev.tidemark.log.rocks.RocksBatch;
import dev.tidemark.log.rocks.RocksCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;

/**
 * The part of the {@link Index} that lists the positions of each {@link IndexKey}. One entry holds
 * a run of a key's positions and is stored under the last of them, so a part of the index costs one
 * write for each key in it.
 *
 * <p>The keys that derived streams use (types, categories and first events) are also counted. Each
 * of their runs begins with the number of earlier positions, stored as its bitwise complement so
 * that it cannot be mistaken for a position.
 */
public final class InvertedIndex {
  static final byte KIND = 't';
  static final int PREFIX_BYTES = 1 + IndexKey.BYTES;

  private static final int MAX_RUN = 512;

  private static final long UNCOUNTED = -1;

  private final IndexStore store;

  private final MemoryParts memory;

  InvertedIndex(IndexStore store, MemoryParts memory) {
    this.store = store;
    this.memory = memory;
  }

  /** The store must have all earlier positions, and no later one. */
  void addTo(RocksBatch batch, Map<IndexKey, PositionList> lists) {
    var sorted = new ArrayList<>(lists.entrySet());
    sorted.sort((one, other) -> Long.compareUnsigned(one.getKey().high(), other.getKey().high()));
    for (Map.Entry<IndexKey, PositionList> list : sorted) {
      long earlier =
          list.getValue().counted ? countStored(list.getKey(), Long.MAX_VALUE) : UNCOUNTED;
      put(batch, list.getKey(), earlier, list.getValue().toArray());
    }
  }

  private static void put(RocksBatch batch, IndexKey indexKey, long earlier, long[] positions) {
    for (int from = 0; from < positions.length; from += MAX_RUN) {
      int length = Math.min(MAX_RUN, positions.length - from);
      ByteBuffer value =
          ByteBuffer.allocate((length + (earlier == UNCOUNTED ? 0 : 1)) * Long.BYTES);
      if (earlier != UNCOUNTED) {
        value.putLong(~(earlier + from));
      }
      value.asLongBuffer().put(positions, from, length);
      batch.put(key(indexKey, positions[from + length - 1]), value.array());
    }
  }

  /** For an entry that is being deleted, writes its positions through this one as a new entry. */
  void keepThrough(RocksBatch batch, byte[] key, byte[] value, long position) {
    long[] kept = Arrays.stream(decode(value)).filter(each -> each <= position).toArray();
    put(batch, IndexKey.decode(ByteBuffer.wrap(key, 1, IndexKey.BYTES)), earlierIn(value), kept);
  }

  /** How many positions a counted key has at or before this one. */
  public long count(IndexKey indexKey, long through) {
    List<MemoryPart> parts = memory.newestFirst();
    long count = countStored(indexKey, Math.min(through, MemoryParts.before(parts)));
    for (MemoryPart part : parts) {
      count += part.count(indexKey, through);
    }
    return count;
  }

  /** How many positions any key has after one position and through another. It visits them all. */
  public long countBetween(IndexKey indexKey, long after, long through) {
    long count = 0;
    for (long last = after; last < through; ) {
      long[] found = positionsFrom(indexKey, last + 1, 1, (int) Math.min(MAX_RUN, through - last));
      count += Arrays.stream(found).filter(position -> position <= through).count();
      last = found.length == 0 ? through : found[found.length - 1];
    }
    return count;
  }

  private long countStored(IndexKey indexKey, long through) {
    byte[] start = key(indexKey, through);
    return store.read(
        reader -> {
          try (RocksCursor runs = reader.iterate()) {
            if (through != Long.MAX_VALUE) {
              runs.seek(start);
            }
            if (!runs.hasPrefix(start, PREFIX_BYTES)) {
              runs.seekForPrev(start);
            }
            if (!runs.hasPrefix(start, PREFIX_BYTES)) {
              return 0L;
            }
            byte[] run = runs.value();
            int found = Arrays.binarySearch(decode(run), through);
            return earlierIn(run) + (found >= 0 ? found + 1 : -found - 1);
          }
        });
  }

  private static long earlierIn(byte[] value) {
    long first = ByteBuffer.wrap(value).getLong();
    return first < 0 ? ~first : UNCOUNTED;
  }

  /** The key's first position from this one on, or {@link Long#MAX_VALUE}. */
  public long firstFrom(IndexKey indexKey, long from) {
    long[] found = positionsFrom(indexKey, from, 1, 1);
    return found.length == 0 ? Long.MAX_VALUE : found[0];
  }

  /** The key's last position at or before this one, or 0. */
  long lastThrough(IndexKey indexKey, long through) {
    long[] found = positionsFrom(indexKey, through, -1, 1);
    return found.length == 0 ? 0 : found[0];
  }

  /**
   * The key's positions from {@code from} on, in the direction of the step. There are fewer than
   * {@code atLeast} only if no more exist.
   */
  long[] positionsFrom(IndexKey indexKey, long from, int step, int atLeast) {
    List<MemoryPart> parts = memory.newestFirst();
    long stored = MemoryParts.before(parts);
    LongStream.Builder found = LongStream.builder();
    int count =
        step > 0 && from <= stored ? giveStored(indexKey, from, step, stored, atLeast, found) : 0;
    for (int i = 0; i < parts.size(); i++) {
      MemoryPart part = parts.get(step > 0 ? parts.size() - 1 - i : i);
      count += part.giveFrom(indexKey, from, step, atLeast - count, found);
    }
    if (step < 0 && count < atLeast) {
      giveStored(indexKey, from, step, stored, atLeast - count, found);
    }
    return found.build().toArray();
  }

  /** Gives whole runs, without the positions after {@code through}. Returns how many positions. */
  private int giveStored(
      IndexKey indexKey, long from, int step, long through, int atLeast, LongConsumer receiver) {
    byte[] start = key(indexKey, from);
    return store.read(
        reader -> {
          int count = 0;
          try (RocksCursor runs = step > 0 ? reader.iterateWithinPrefix() : reader.iterate()) {
            runs.seek(start);
            if (step < 0 && !runs.hasPrefix(start, PREFIX_BYTES)) {
              runs.seekForPrev(start);
            }
            while (count < atLeast && runs.hasPrefix(start, PREFIX_BYTES)) {
              long[] run = decode(runs.value());
              for (int i = 0; i < run.length; i++) {
                long position = run[step > 0 ? i : run.length - 1 - i];
                if (position * step >= from * step && position <= through) {
                  receiver.accept(position);
                  count++;
                }
              }
              if (step > 0) {
                runs.next();
              } else {
                runs.prev();
              }
            }
          }
          return count;
        });
  }

  private static long[] decode(byte[] value) {
    int skipped = earlierIn(value) == UNCOUNTED ? 0 : 1;
    var positions = new long[value.length / Long.BYTES - skipped];
    ByteBuffer.wrap(value).asLongBuffer().get(skipped, positions);
    return positions;
  }

  private static byte[] key(IndexKey indexKey, long position) {
    return indexKey
        .encode(ByteBuffer.allocate(PREFIX_BYTES + Long.BYTES).put(KIND))
        .putLong(position)
        .array();
  }
}

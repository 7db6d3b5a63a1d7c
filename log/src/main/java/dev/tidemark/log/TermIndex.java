package dev.tidemark.log;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.WriteBatch;

/**
 * The part of the {@link Index} that finds events by {@link Term}. One entry holds a run of a
 * term's positions and is keyed by the last, so a batch costs one write for each term that it has.
 */
final class TermIndex {
  static final byte KIND = 't';

  private static final int MAX_RUN = 512;
  private static final int PREFIX_BYTES = 1 + Term.BYTES;

  private final IndexStore store;

  TermIndex(IndexStore store) {
    this.store = store;
  }

  /** Gathers the positions of one batch, which come in order. */
  static final class Runs {
    private final Map<Term, LongStream.Builder> byTerm = new HashMap<>();

    // These repeat, so each is hashed once.
    private final Map<String, LongStream.Builder> byType = new HashMap<>();
    private final Map<String, LongStream.Builder> byCategory = new HashMap<>();

    void add(Outline event) {
      Place place = event.place();
      if (place.role() == Place.Role.FILLER) {
        return;
      }
      add(byType, event.type(), place);
      add(byCategory, Term.categoryOf(place.stream()), place);
      add(byTerm, place.key(), place);
      for (Term tag : event.tags().size() < 2 ? event.tags() : Set.copyOf(event.tags())) {
        add(byTerm, tag, place);
      }
    }

    private static <K> void add(Map<K, LongStream.Builder> runs, @Nullable K term, Place place) {
      if (term != null) {
        runs.computeIfAbsent(term, first -> LongStream.builder()).add(place.position());
      }
    }

    void fill(WriteBatch batch) throws RocksDBException {
      byType.forEach((type, run) -> byTerm.put(Term.type(type), run));
      byCategory.forEach((category, run) -> byTerm.put(Term.category(category), run));
      for (Map.Entry<Term, LongStream.Builder> run : byTerm.entrySet()) {
        long[] positions = run.getValue().build().toArray();
        for (int from = 0; from < positions.length; from += MAX_RUN) {
          put(batch, run.getKey(), positions, from, Math.min(positions.length, from + MAX_RUN));
        }
      }
    }
  }

  private static void put(WriteBatch batch, Term term, long[] positions, int from, int to)
      throws RocksDBException {
    ByteBuffer value = ByteBuffer.allocate((to - from) * Long.BYTES);
    value.asLongBuffer().put(positions, from, to - from);
    batch.put(key(term, positions[to - 1]), value.array());
  }

  /** Puts back what an entry that is being dropped has at or before a position. */
  static void keepThrough(WriteBatch batch, byte[] key, byte[] value, long position)
      throws RocksDBException {
    long[] kept = Arrays.stream(decode(value)).filter(each -> each <= position).toArray();
    if (kept.length > 0) {
      put(batch, Term.get(ByteBuffer.wrap(key, 1, Term.BYTES)), kept, 0, kept.length);
    }
  }

  /** The term's first position from this one on, or {@link Long#MAX_VALUE}. */
  long firstFrom(Term term, long from) {
    long[] found = nearest(term, from, 1, 1);
    return found.length == 0 ? Long.MAX_VALUE : found[0];
  }

  /** The term's positions from one on, in the direction of the step: all, or at least a few. */
  long[] nearest(Term term, long from, int step, int few) {
    byte[] start = key(term, from);
    return store.use(
        db -> {
          LongStream.Builder found = LongStream.builder();
          try (RocksIterator runs = db.newIterator()) {
            runs.seek(start);
            if (step < 0 && !IndexStore.isAt(runs, start, PREFIX_BYTES)) {
              runs.seekForPrev(start);
            }
            for (int count = 0; count < few && IndexStore.isAt(runs, start, PREFIX_BYTES); ) {
              long[] run = decode(runs.value());
              for (int i = 0; i < run.length; i++) {
                long position = run[step > 0 ? i : run.length - 1 - i];
                if (position * step >= from * step) {
                  found.add(position);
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
          return found.build().toArray();
        });
  }

  private static long[] decode(byte[] value) {
    var positions = new long[value.length / Long.BYTES];
    ByteBuffer.wrap(value).asLongBuffer().get(positions);
    return positions;
  }

  private static byte[] key(Term term, long position) {
    return term.putInto(ByteBuffer.allocate(PREFIX_BYTES + Long.BYTES).put(KIND))
        .putLong(position)
        .array();
  }
}

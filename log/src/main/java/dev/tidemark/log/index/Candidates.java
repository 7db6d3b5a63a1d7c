package dev.tidemark.log.index;

import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.QueryItem;
import dev.tidemark.log.record.IndexKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The positions at which, according to the index, a filter or a query may match. They are visited
 * in one direction. All positions in this interface are multiplied by the step, which is 1 forwards
 * and -1 backwards, so that the numbers rise in both directions.
 */
public interface Candidates {
  long END = Long.MAX_VALUE;

  /** Every position. It is used when the index cannot narrow the search. */
  Candidates ALL = from -> from;

  /**
   * Returns {@code from} if that is a candidate. Otherwise it returns a later position such that
   * there is no candidate in between; that position need not be a candidate itself, since each call
   * does a bounded amount of work. No call may pass a lower {@code from} than the call before it.
   */
  long skip(long from);

  /**
   * Finds candidates in an index, for a read in one direction that goes no further forwards than
   * {@code head}.
   */
  record Finder(Index index, int step, long head) {
    /**
     * Each stream costs an index search for every page, so with more than this it is cheaper to
     * scan the log.
     */
    private static final int MAX_STREAMS = 16;

    private static final int FIRST_FETCH = 16;
    private static final int LARGEST_FETCH = 1024;

    /** The candidates include every event that the filter selects, and perhaps others. */
    public Candidates filter(Filter filter) {
      return filter.options().erasures()
          ? combine(List.of(ofEvents(filter), types(List.of(ErasureEvents.NOTICE))), false)
          : ofEvents(filter);
    }

    private Candidates ofEvents(Filter filter) {
      return combine(
          List.of(
              streams(filter),
              types(filter.types()),
              query(filter.query()),
              correlation(filter.options().correlationId()),
              filter.options().firstOnly() ? indexKey(IndexKey.firstOfStream()) : ALL),
          true);
    }

    /** The candidates are exactly the events that the query matches. */
    public Candidates query(List<QueryItem> query) {
      var items = new ArrayList<Candidates>();
      for (QueryItem item : query) {
        var parts = new ArrayList<Candidates>();
        item.tags().forEach(tag -> parts.add(indexKey(IndexKey.tag(tag))));
        parts.add(types(item.types()));
        items.add(combine(parts, true));
      }
      return combine(items, false);
    }

    private Candidates correlation(@Nullable String id) {
      if (id == null) {
        return ALL;
      }
      Candidates indexed = indexKey(IndexKey.correlation(id));
      long unindexed = index.correlatedAfter();
      return from ->
          from * step <= unindexed
              ? from
              : Math.min(indexed.skip(from), step > 0 ? END : -unindexed);
    }

    private Candidates types(List<String> types) {
      return combine(types.stream().map(type -> indexKey(IndexKey.type(type))).toList(), false);
    }

    private Candidates streams(Filter filter) {
      if (filter.streams().size() > MAX_STREAMS) {
        return ALL;
      }
      var parts = new ArrayList<Candidates>();
      filter.streams().forEach(stream -> parts.add(stream(stream)));
      for (String prefix : filter.streamPrefixes()) {
        String category = IndexKey.categoryOf(prefix);
        parts.add(category == null ? ALL : indexKey(IndexKey.category(category)));
      }
      return combine(parts, false);
    }

    /** The candidates are exactly the positions that the index has under the key. */
    public Candidates indexKey(IndexKey indexKey) {
      return new Fetched(
          step, (from, atLeast) -> index.inverted().positionsFrom(indexKey, from, step, atLeast));
    }

    private Candidates stream(String stream) {
      return new Fetched(
          step,
          (from, atLeast) -> {
            long first = step > 0 ? index.revisionAt(stream, from - 1) + 1 : 0;
            long last = index.revisionAt(stream, step > 0 ? head : from);
            int count = (int) Math.max(0, Math.min(atLeast, last - first + 1));
            return index.positions(stream, step > 0 ? first : last - count + 1, count);
          });
    }

    /**
     * The intersection of the parts if {@code all} is true, and otherwise their union. With no
     * parts, every position is a candidate.
     */
    private static Candidates combine(List<Candidates> parts, boolean all) {
      List<Candidates> narrow = parts.stream().filter(part -> !part.equals(ALL)).toList();
      if (narrow.isEmpty() || (!all && narrow.size() < parts.size())) {
        return ALL;
      } else if (narrow.size() == 1) {
        return narrow.get(0);
      }
      return all ? from -> skipToAll(narrow, from) : from -> skipToAny(narrow, from);
    }

    private static long skipToAll(List<Candidates> parts, long from) {
      long next = from;
      for (int i = 0; i < parts.size() && next == from; i++) {
        next = parts.get(i).skip(from);
      }
      return next;
    }

    private static long skipToAny(List<Candidates> parts, long from) {
      long next = END;
      for (int i = 0; i < parts.size() && next != from; i++) {
        next = Math.min(next, parts.get(i).skip(from));
      }
      return next;
    }

    private interface Fetch {
      /**
       * The positions nearest to {@code from} in the direction of the read, in any order. There are
       * fewer than {@code atLeast} only if no more exist.
       */
      long[] nearest(long from, int atLeast);
    }

    private static final class Fetched implements Candidates {
      private final int step;
      private final Fetch fetch;
      private long[] fetched = {};
      private int next;
      private int atLeast = FIRST_FETCH / 2;
      private boolean exhausted;

      Fetched(int step, Fetch fetch) {
        this.step = step;
        this.fetch = fetch;
      }

      @Override
      public long skip(long from) {
        int before = next;
        while (next < fetched.length && fetched[next] < from) {
          next++;
        }
        if (next == fetched.length && !exhausted) {
          // Fetch more at a time while every position is used, and fewer when most are skipped.
          atLeast = next - before > 1 ? FIRST_FETCH : Math.min(LARGEST_FETCH, 2 * atLeast);
          fetched =
              Arrays.stream(fetch.nearest(from * step, atLeast))
                  .map(at -> at * step)
                  .sorted()
                  .toArray();
          exhausted = fetched.length < atLeast;
          next = 0;
        }
        return next < fetched.length ? fetched[next] : END;
      }
    }
  }
}

package dev.tidemark.log.retention;

import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.QueryItem;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.index.Candidates;
import dev.tidemark.log.index.Index;
import java.util.List;

/**
 * Says whether state that was made from the log at position {@code since} still rests on the same
 * events at {@code asOf}. It does unless one of their streams has had a deletion, an erasure or new
 * limits. The answer depends only on the log, so it may decide an append.
 */
public record IntactCheck(Index index, long since, long asOf) {
  /**
   * Appends wait for the search, and "no" is always safe: the caller then loads its state again.
   */
  private static final int MAX_STEPS = 2_000;

  private static final List<QueryItem> REMOVALS =
      List.of(
          new QueryItem(
              List.of(
                  SystemEvents.METADATA,
                  SystemEvents.TOMBSTONE,
                  SystemEvents.ERASED,
                  ErasureEvents.NOTICE),
              List.of()));

  /** For state that was made from one stream. */
  public boolean holdsFor(String stream) {
    if (since > asOf) {
      return false;
    } else if (!index.removals().mayAffect(stream)) {
      return true;
    }
    return isUnchanged(SystemEvents.METADATA_PREFIX + stream)
        && isUnchanged(ErasureEvents.NOTICES_PREFIX + stream);
  }

  private boolean isUnchanged(String control) {
    return index.revisionAt(control, since) == index.revisionAt(control, asOf);
  }

  /** For state that was made from the events which a query matches. */
  public boolean holdsFor(List<QueryItem> query) {
    Candidates removals = new Candidates.Finder(index, 1, asOf).query(REMOVALS);
    int steps = 0;
    for (long at = Math.min(since, asOf); (at = removals.skip(at + 1)) <= asOf; ) {
      String stream = SystemEvents.subjectOf(index.headers().at(at).stream());
      Candidates behind =
          new Candidates.Finder(index, 1, since)
              .filter(new Filter(List.of(stream), List.of(), List.of(), query));
      long next = 1;
      do {
        long from = next;
        next = behind.skip(from);
        if ((next == from && from <= since) || ++steps > MAX_STEPS) {
          return false;
        }
      } while (next <= since);
    }
    return since <= asOf;
  }
}

package dev.tidemark.log.retention;

import dev.tidemark.log.event.Filter;
import dev.tidemark.log.index.ErasureIndex.Mark;
import dev.tidemark.log.index.ErasureIndex.Notice;
import dev.tidemark.log.index.ErasureMarks;
import dev.tidemark.log.index.Index;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Counts the events that limits, deletions and erasures have taken out of some streams. Any thread
 * may call.
 */
public record HiddenEvents(Index index) {
  /** The count stops after so many streams or notices, so that it is quick. */
  private static final int MAX_STEPS = 20_000;

  /**
   * What has gone.
   *
   * @param byStream the number of events, for each stream that has lost any
   * @param compacted the prefixes under which compaction may have replaced events
   * @param complete false if the count has stopped early
   */
  public record Tally(SortedMap<String, Long> byStream, List<String> compacted, boolean complete) {}

  /**
   * Counts what one view shows of the selected streams, and a later one hides or redacts.
   *
   * @param countsEverywhere whether to count the events that have been erased everywhere
   */
  public Tally between(View earlier, View later, Filter selection, boolean countsEverywhere) {
    var count = new Count(earlier, later, selection, countsEverywhere);
    var prefixes = new ArrayList<>(selection.streamPrefixes());
    if (selection.selectsEveryStream()) {
      prefixes.add("");
    }
    selection.streams().forEach(count::addLimited);
    prefixes.forEach(prefix -> index.removals().visitLimited(prefix, count::addLimited));
    index
        .removals()
        .erasures()
        .notices(earlier.asOf(), later.asOf(), MAX_STEPS)
        .forEach(count::addErased);
    List<String> compacted =
        index.removals().everCompacted().stream()
            .filter(
                prefix ->
                    selection.matchesStream(prefix)
                        || Stream.concat(selection.streams().stream(), prefixes.stream())
                            .anyMatch(selected -> selected.startsWith(prefix)))
            .toList();
    return new Tally(count.byStream, compacted, count.steps < MAX_STEPS);
  }

  private final class Count {
    final SortedMap<String, Long> byStream = new TreeMap<>();
    private final View earlier;
    private final View later;
    private final Filter selection;
    private final boolean countsEverywhere;
    int steps;

    Count(View earlier, View later, Filter selection, boolean countsEverywhere) {
      this.earlier = earlier;
      this.later = later;
      this.selection = selection;
      this.countsEverywhere = countsEverywhere;
    }

    boolean addLimited(String stream) {
      long end = firstRevision(stream, later);
      long first = firstRevision(stream, earlier);
      if (end > first && !countsEverywhere) {
        long oldest = index.positions(stream, first, 1)[0];
        for (Mark mark : new ErasureMarks(index, later.asOf()).of(stream, oldest)) {
          if (mark.everywhere() && mark.wholeStream()) {
            first = Math.max(first, index.revisionAt(stream, mark.notice()) + 1);
          }
        }
      }
      if (end > first && selects(stream)) {
        byStream.put(stream, end - first);
      }
      return ++steps < MAX_STEPS;
    }

    /** The events below the stream's first revision have been counted already. */
    void addErased(Notice notice) {
      steps++;
      String stream = notice.stream();
      if (selects(stream) && (countsEverywhere || !notice.body().everywhere())) {
        long first = firstRevision(stream, later);
        long events =
            notice.body().coversStream()
                ? index.revisionAt(stream, notice.position()) + 1 - first
                : notice.body().revisions().stream().filter(revision -> revision >= first).count();
        if (events > 0) {
          long all = index.revisionAt(stream, later.asOf()) + 1;
          byStream.merge(stream, events, (before, more) -> Math.min(all, before + more));
        }
      }
    }

    private boolean selects(String stream) {
      return selection.selectsEveryStream()
          ? !stream.startsWith("$")
          : selection.matchesStream(stream);
    }

    private long firstRevision(String stream, View view) {
      return new Visibility(index, view)
          .firstRevision(stream, index.revisionAt(stream, view.asOf()));
    }
  }
}

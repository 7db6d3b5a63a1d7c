package dev.tidemark.log.retention;

import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.SideStreams;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.index.Candidates;
import dev.tidemark.log.index.ErasureIndex.Notice;
import dev.tidemark.log.index.ErasureMarks;
import dev.tidemark.log.index.Index;
import dev.tidemark.log.index.RemovalIndex.Erasure;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.RecordReader;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.log.segment.Segments;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The segments that still hold something which a range of erasures covers, and what must go from
 * them.
 */
public final class ErasurePlan {
  private static final int NOTICES_AT_ONCE = 256;
  private static final List<String> ALL_PREFIXES =
      List.of(
          "",
          SystemEvents.METADATA_PREFIX,
          SideStreams.SCHEDULES_PREFIX,
          SideStreams.SNAPSHOTS_PREFIX);

  private final Segments segments;
  private final Index index;
  private final View view;
  private final RecordReader reader;
  private final Map<String, Long> erasedBefore = new HashMap<>();
  private final Set<Segment> holding = new LinkedHashSet<>();

  private final Map<Segment, Long> reached = new LinkedHashMap<>();
  private final boolean readsRecords;

  ErasurePlan(Segments segments, Index index, long after, long through, boolean readsRecords) {
    this.readsRecords = readsRecords;
    this.segments = segments;
    this.index = index;
    view = View.folding(through, 0);
    reader = new RecordReader(segments);
    for (Erasure erasure : index.removals().erasedStreams(after, through)) {
      erasedBefore.put(erasure.stream(), erasure.position());
      search(ALL_PREFIXES, erasure.stream(), erasure.position());
    }
    for (long at = after; at < through; ) {
      List<Notice> notices = index.removals().erasures().notices(at, through, NOTICES_AT_ONCE);
      notices.forEach(this::search);
      at = notices.isEmpty() ? through : notices.get(notices.size() - 1).position();
    }
  }

  /** Those on this node's disk. */
  public Set<Segment> segments() {
    return holding;
  }

  /**
   * The segments of which some copy may hold an erased payload, each with the position of the last
   * erasure that reaches it.
   */
  public Map<Segment, Long> reached() {
    return reached;
  }

  /** The view to rewrite them in. */
  public View view() {
    return view;
  }

  /** Chooses the erased events, and none that is hidden for another reason alone. */
  public Reclaimer.Choice newChoice() {
    var marks = new ErasureMarks(index, view.asOf());
    return (event, superseded) ->
        event.position() < erasedBefore.getOrDefault(SystemEvents.subjectOf(event.stream()), 0L)
            || !marks.of(event.stream(), event.position()).isEmpty();
  }

  private void search(Notice notice) {
    var visibility = new Visibility(index, View.folding(notice.body().erasure(), 0));
    notice.body().listed().forEach(position -> check(position, notice.position(), visibility));
    if (!notice.body().coversStream()) {
      search(List.of(SideStreams.SNAPSHOTS_PREFIX), notice.stream(), notice.position());
    } else if (notice.body().keepFacts()) {
      search(ALL_PREFIXES, notice.stream(), notice.position());
    }
  }

  private void search(List<String> prefixes, String stream, long before) {
    var visibility = new Visibility(index, View.folding(before, 0));
    for (String prefix : prefixes) {
      var only = new Filter(List.of(prefix + stream), List.of(), List.of());
      Candidates events = new Candidates.Finder(index, 1, before).filter(only);
      for (long at = events.skip(1); at < before; at = events.skip(at + 1)) {
        at = check(at, before, visibility) ? segments.sealedHolding(at).lastPosition() : at;
      }
    }
  }

  /** Returns whether the rest of the position's segment needs no look. */
  private boolean check(long position, long erasure, Visibility visibility) {
    Segment segment = segments.sealedHolding(position);
    reached.merge(segment, erasure, Math::max);
    if (!readsRecords || !segments.isLocal(segment)) {
      return true;
    }
    try {
      if (!holding.contains(segment)
          && Reclaimer.holdsMoreThanShown(reader.read(position), visibility)) {
        holding.add(segment);
      }
    } catch (DamagedRecordException e) {
      throw segments.reportDamage(e);
    }
    return holding.contains(segment);
  }
}

package dev.tidemark.log.index;

import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.SideStreams;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.index.ErasureIndex.Mark;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Finds the notices that cover events, as of one position. It caches what it has looked up, so use
 * it on one thread and only briefly.
 */
public final class ErasureMarks {
  private final Index index;
  private final long asOf;
  private final Map<String, List<Mark>> byStream = new HashMap<>();

  // No notice lists a position from this one up to that of the next.
  private long searchedFrom = Long.MAX_VALUE;
  private ErasureIndex.Listed next = new ErasureIndex.Listed(0, List.of());

  public ErasureMarks(Index index, long asOf) {
    this.index = index;
    this.asOf = asOf;
  }

  /** The marks of the event at a position, which is in that stream. */
  public List<Mark> of(String stream, long position) {
    ErasureIndex erasures = index.removals().erasures();
    if (erasures.isEmpty()
        || !index.removals().mayHaveCutoff(stream)
        || ErasureEvents.isOwn(stream)) {
      return List.of();
    }
    if (position < searchedFrom || position > next.position()) {
      searchedFrom = position;
      next = erasures.firstListedFrom(position);
    }
    List<Mark> ofStream = byStream.computeIfAbsent(stream, this::lookUp);
    if (ofStream.isEmpty() && next.position() != position) {
      return List.of();
    }
    return Stream.concat(
            ofStream.stream(), next.position() == position ? next.marks().stream() : Stream.empty())
        .filter(mark -> mark.notice() > position && mark.notice() <= asOf)
        .toList();
  }

  /** A snapshot may rest on any event of its stream, so every notice covers the earlier ones. */
  private List<Mark> lookUp(String stream) {
    String subject = SystemEvents.subjectOf(stream);
    if (!stream.startsWith(SideStreams.SNAPSHOTS_PREFIX)) {
      return index.removals().erasures().ofStream(subject);
    }
    String notices = ErasureEvents.NOTICES_PREFIX + subject;
    long last = index.revisionAt(notices, asOf);
    return last < 0
        ? List.of()
        : List.of(new Mark(index.positions(notices, last, 1)[0], false, false, false, null));
  }

  /**
   * Whether a notice hides the event. A stream that is erased as a whole is hidden by its deletion
   * instead, and side streams keep no facts.
   */
  public boolean hide(String stream, long position) {
    for (Mark mark : of(stream, position)) {
      if (SideStreams.isSide(stream) || !(mark.keepsFacts() || mark.wholeStream())) {
        return true;
      }
    }
    return false;
  }
}

package dev.tidemark.log.retention;

import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Redaction;
import dev.tidemark.log.event.SideStreams;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.index.Cutoffs;
import dev.tidemark.log.index.ErasureIndex.Mark;
import dev.tidemark.log.index.ErasureMarks;
import dev.tidemark.log.index.Index;
import dev.tidemark.log.record.EventHeader;
import dev.tidemark.log.record.IndexKey;
import dev.tidemark.log.record.StoredRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Says which events one view hides or redacts. It caches something for each stream that it meets,
 * so make a new one for each page.
 */
public final class Visibility {
  private final Index index;
  private final View view;
  private final Cutoffs cutoffs;
  private final ErasureMarks marks;

  public Visibility(Index index, View view) {
    this.index = index;
    this.view = view;
    cutoffs = new Cutoffs(index, view.asOf(), view.nowMicros());
    marks = new ErasureMarks(index, view.asOf());
  }

  /** The event as this view shows it, which may be redacted. Null if it is hidden. */
  public @Nullable Event show(Event event) {
    return hides(event) ? null : redact(event);
  }

  /** The same for a redacted record. It throws if the view needs the event as it was before. */
  public @Nullable Event showRedacted(StoredRecord record) {
    EventHeader header = record.header();
    if (hides(header)) {
      return null;
    } else if (view.purpose() == View.Purpose.FOLD && view.asOf() < record.removedAsOf()) {
      throw new RemovedException(header.position());
    }
    return redact(record.event());
  }

  /** The position of the last notice that redacts the event, or 0. */
  long redactedAt(EventHeader header) {
    return marks.of(header.stream(), header.position()).stream()
        .filter(Mark::keepsFacts)
        .mapToLong(Mark::notice)
        .max()
        .orElse(0);
  }

  Event redact(Event event) {
    List<Mark> all = marks.of(event.stream(), event.position());
    return all.isEmpty() || all.stream().noneMatch(Mark::keepsFacts)
        ? event
        : Redaction.of(
            event, tag -> all.stream().anyMatch(mark -> IndexKey.tag(tag).equals(mark.tag())));
  }

  private boolean hides(Event event) {
    return event.body().type().equals(SystemEvents.FILLER)
        || (index.removals().mayAffect(event.stream()) && hides(EventHeader.of(event)));
  }

  public boolean hides(EventHeader header) {
    return header.role() == EventHeader.Role.FILLER
        || isHiddenByCutoff(header)
        || isCompacted(header);
  }

  /**
   * Whether a deletion, an erasure or a stream limit hides the event. Compaction is not considered.
   */
  boolean isHiddenByCutoff(EventHeader header) {
    return cutoffs.hides(header) || marks.hide(header.stream(), header.position());
  }

  private boolean isCompacted(EventHeader header) {
    IndexKey key = header.key();
    long through =
        key == null ? 0 : index.removals().compactedThrough(header.stream(), view.compactedAsOf());
    if (key == null || header.position() > through) {
      return false;
    }
    return (header.role() == EventHeader.Role.KEY_DELETED && view.purpose() == View.Purpose.READ)
        || index.inverted().firstFrom(key, header.position() + 1) <= through;
  }

  /**
   * For an event whose payload has been removed, throws {@link RemovedException} if the reader may
   * not simply skip it.
   */
  public void checkCanSkipRemoved(EventHeader header) {
    if (view.purpose() == View.Purpose.READ && SideStreams.isSide(header.stream())) {
      return; // A schedule that has ended, or an old snapshot, is no reason to fail a long read.
    }
    boolean needed =
        switch (view.purpose()) {
          case FOLD -> true;
          case FOLLOW -> false;
          case READ, COPY ->
              header.key() != null
                  && index.removals().compactedThrough(header.stream(), Long.MAX_VALUE) > 0;
        };
    if (needed && !hides(header)) {
      throw new RemovedException(header.position());
    }
  }

  /** All of the stream's lower revisions are hidden, except a metadata stream's tombstone. */
  public long firstRevision(String stream, long lastRevision) {
    return cutoffs.firstRevision(stream, lastRevision);
  }
}

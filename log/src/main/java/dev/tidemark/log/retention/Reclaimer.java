package dev.tidemark.log.retention;

import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.SideStreams;
import dev.tidemark.log.index.ErasureIndex;
import dev.tidemark.log.index.Index;
import dev.tidemark.log.index.RemovalIndex.Erasure;
import dev.tidemark.log.record.EventHeader;
import dev.tidemark.log.record.IndexKey;
import dev.tidemark.log.record.StoredRecord;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.RecordChunk;
import dev.tidemark.log.segment.RecordReader;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.log.segment.SegmentCopier;
import dev.tidemark.log.segment.Segments;
import java.io.ByteArrayOutputStream;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.function.Predicate;

/**
 * Removes the payloads of hidden events from sealed segments. A segment keeps its checksum and is
 * replaced by one rename, so each node can do this at a time of its own choosing. One thread at a
 * time may survey and rewrite, and those leave alone a segment that is not on the disk.
 */
public final class Reclaimer {
  private static final int CHUNK_BYTES = 256 << 10;
  private static final int HEADERS_AT_ONCE = 1024;

  /** Looking a header up counts as reading so much. */
  private static final int HEADER_COST_BYTES = 128;

  /** Decides which of the hidden and redacted events lose their payloads. */
  public interface Choice {
    /** {@code superseded} says that only compaction hides it. */
    boolean removes(Event event, boolean superseded);
  }

  /**
   * The size of a segment's records, how many payloads would go, and by how much it would shrink.
   */
  public record Survey(long bytes, long events, long freedBytes) {
    public static final Survey NOTHING = new Survey(0, 0, 0);
  }

  private final Segments segments;
  private final Index index;
  private final SegmentCopier copier;
  private final LongConsumer uncacheThrough;
  private final AtomicLong imports = new AtomicLong();
  private final AtomicInteger importing = new AtomicInteger();

  /** {@code uncacheThrough} makes readers stop using cached events through a position. */
  public Reclaimer(
      Segments segments, Index index, SegmentCopier copier, LongConsumer uncacheThrough) {
    this.uncacheThrough = uncacheThrough;
    this.segments = segments;
    this.index = index;
    this.copier = copier;
  }

  /**
   * False if the log has never had an event that hides others, so that there is nothing to reclaim.
   */
  public boolean hasWork() {
    return !index.removals().isEmpty()
        || SideStreams.PREFIXES.stream()
            .map(prefix -> IndexKey.category(prefix.substring(0, prefix.length() - 1)))
            .anyMatch(category -> index.inverted().firstFrom(category, 1) != Long.MAX_VALUE);
  }

  /** The position of the last erasure between two positions, or 0 if there is none. */
  public long lastErasure(long after, long through) {
    long last = 0;
    for (Erasure erasure : index.removals().erasedStreams(after, through)) {
      last = erasure.position();
    }
    for (ErasureIndex.Order order :
        new ErasedEvents(segments, index).orders(Math.max(after, last), through)) {
      last = order.position();
    }
    return last;
  }

  /**
   * Counts the imports of segments. An imported copy may hold payloads that this node had already
   * removed.
   */
  public long imports() {
    return imports.get();
  }

  /** Whether an import may have replaced a segment without being counted yet. */
  public boolean isImporting() {
    return importing.get() > 0;
  }

  public void countImport(Runnable work) {
    importing.incrementAndGet();
    try {
      work.run();
    } finally {
      imports.incrementAndGet();
      importing.decrementAndGet();
    }
  }

  /** What is left to do for the erasures between two positions, which must be sealed. */
  public ErasurePlan planErasures(long after, long through) {
    return new ErasurePlan(segments, index, after, through, true);
  }

  /** The same without reading a record, so that only {@link ErasurePlan#reached} is filled. */
  public ErasurePlan planArchiveErasures(long after, long through) {
    return new ErasurePlan(segments, index, after, through, false);
  }

  /** How many of a segment's events a view hides. It reads only the index. */
  public long countHidden(Segment segment, View view, LongConsumer pace) {
    long hidden = 0;
    for (long from = segment.firstPosition();
        from <= segment.lastPosition();
        from += HEADERS_AT_ONCE) {
      var visibility = new Visibility(index, view);
      long end = Math.min(from + HEADERS_AT_ONCE, segment.lastPosition() + 1);
      for (long position = from; position < end; position++) {
        EventHeader header = index.headers().at(position);
        hidden += header.role() != EventHeader.Role.FILLER && visibility.hides(header) ? 1 : 0;
      }
      pace.accept((end - from) * HEADER_COST_BYTES);
    }
    return hidden;
  }

  /** Removes or redacts each record's payload if that is chosen, and says whether it did. */
  public Predicate<StoredRecord> remover(View view, Choice choice) {
    return new Remover(view, choice);
  }

  /**
   * Reports what {@link #rewrite} would remove, and changes nothing. {@code pace} is called with
   * the size of each piece that has been read, and may wait or throw.
   */
  public Survey survey(Segment segment, View view, Choice choice, LongConsumer pace) {
    return segments
        .whileLocal(
            segment,
            () -> {
              var pass = new Pass(segment, view, choice, pace);
              for (long position = segment.firstPosition(); position <= segment.lastPosition(); ) {
                position = pass.chunk(position).nextPosition();
              }
              return pass.result();
            })
        .orElse(Survey.NOTHING);
  }

  /**
   * Removes the payloads that {@link #survey} counts. On return the segment's old files are
   * deleted.
   */
  public Survey rewrite(Segment segment, View view, Choice choice, LongConsumer pace) {
    return segments
        .whileLocal(
            segment,
            () -> {
              var pass = new Pass(segment, view, choice, pace);
              copier.importSegment(segment, pass::chunk);
              uncacheThrough.accept(segment.lastPosition());

              return pass.result();
            })
        .orElse(Survey.NOTHING);
  }

  /** Whether the record holds something that the view hides or redacts. */
  static boolean holdsMoreThanShown(StoredRecord record, Visibility visibility) {
    if (record.isPayloadRemoved()) {
      return false;
    }
    EventHeader header = record.header();
    return header.role() != EventHeader.Role.FILLER
        && (visibility.hides(header) || visibility.redactedAt(header) > record.removedAsOf());
  }

  private StoredRecord read(RecordReader reader, long position) {
    try {
      return reader.read(position);
    } catch (DamagedRecordException e) {
      throw segments.reportDamage(e);
    }
  }

  private final class Pass {
    private final RecordReader reader = new RecordReader(segments);
    private final Segment segment;
    private final Remover remover;
    private final LongConsumer pace;
    private long bytes;
    private long events;
    private long freedBytes;

    Pass(Segment segment, View view, Choice choice, LongConsumer pace) {
      this.segment = segment;
      this.remover = new Remover(view, choice);
      this.pace = pace;
    }

    RecordChunk chunk(long from) {
      var out = new ByteArrayOutputStream();
      long start = bytes;
      long position = from;
      for (; position <= segment.lastPosition() && bytes - start < CHUNK_BYTES; position++) {
        StoredRecord record = read(reader, position);
        int length = record.length();
        if (remover.test(record)) {
          events++;
        }
        bytes += length;
        freedBytes += length - record.length();
        out.write(record.bytes(), 0, record.length());
      }
      pace.accept(bytes - start);
      return new RecordChunk(out.toByteArray(), position);
    }

    Survey result() {
      return new Survey(bytes, events, freedBytes);
    }
  }

  private final class Remover implements Predicate<StoredRecord> {
    private final View view;
    private final Choice choice;
    private Visibility visibility;
    private long seen;

    Remover(View view, Choice choice) {
      this.view = view;
      this.choice = choice;
      visibility = new Visibility(index, view);
    }

    @Override
    public boolean test(StoredRecord record) {
      if (++seen % HEADERS_AT_ONCE == 0) {
        visibility = new Visibility(index, view); // It caches something for each stream.
      }
      return holdsMoreThanShown(record, visibility) && remove(record);
    }

    private boolean remove(StoredRecord record) {
      Event event = record.event();
      EventHeader header = record.header();
      boolean hidden = visibility.hides(header);
      if (!choice.removes(event, hidden && !visibility.isHiddenByCutoff(header))) {
        return false;
      } else if (hidden) {
        record.removePayload(view.asOf());
      } else {
        record.redact(visibility.redactedAt(header), visibility.redact(event).body());
      }
      return true;
    }
  }
}

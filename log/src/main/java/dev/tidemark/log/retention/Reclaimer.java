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
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

/**
 * Removes the payloads of hidden events from sealed segments. A segment keeps its checksum and is
 * replaced by one rename, so each node can do this at a time of its own choosing. One thread at a
 * time may use it.
 */
public final class Reclaimer {
  private static final int CHUNK_BYTES = 256 << 10;

  /** Decides which of the hidden and redacted events lose their payloads. */
  public interface Choice {
    /** {@code superseded} says that only compaction hides it. */
    boolean removes(Event event, boolean superseded);
  }

  /**
   * The size of a segment's records, how many payloads would go, and by how much it would shrink.
   */
  public record Survey(long bytes, long events, long freedBytes) {}

  private final Segments segments;
  private final Index index;
  private final SegmentCopier copier;
  private final LongConsumer uncacheThrough;
  private final AtomicLong imports = new AtomicLong();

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

  public void countImport() {
    imports.incrementAndGet();
  }

  /** What is left to do for the erasures between two positions, which must be sealed. */
  public ErasurePlan planErasures(long after, long through) {
    return new ErasurePlan(segments, index, after, through);
  }

  /**
   * Reports what {@link #rewrite} would remove, and changes nothing. {@code pace} is called with
   * the size of each piece that has been read, and may wait or throw.
   */
  public Survey survey(Segment segment, View view, Choice choice, LongConsumer pace) {
    var pass = new Pass(segment, view, choice, pace);
    for (long position = segment.firstPosition(); position <= segment.lastPosition(); ) {
      position = pass.chunk(position).nextPosition();
    }
    return pass.result();
  }

  /**
   * Removes the payloads that {@link #survey} counts. On return the segment's old files are
   * deleted.
   */
  public Survey rewrite(Segment segment, View view, Choice choice, LongConsumer pace) {
    var pass = new Pass(segment, view, choice, pace);

    copier.importSegment(segment, pass::chunk);
    uncacheThrough.accept(segment.lastPosition());

    return pass.result();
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
    private final View view;
    private final Choice choice;
    private final LongConsumer pace;
    private long bytes;
    private long events;
    private long freedBytes;

    Pass(Segment segment, View view, Choice choice, LongConsumer pace) {
      this.segment = segment;
      this.view = view;
      this.choice = choice;
      this.pace = pace;
    }

    RecordChunk chunk(long from) {
      var visibility = new Visibility(index, view);
      var out = new ByteArrayOutputStream();
      long start = bytes;
      long position = from;
      for (; position <= segment.lastPosition() && bytes - start < CHUNK_BYTES; position++) {
        StoredRecord record = read(reader, position);
        int length = record.length();
        if (holdsMoreThanShown(record, visibility) && remove(record, visibility)) {
          events++;
        }
        bytes += length;
        freedBytes += length - record.length();
        out.write(record.bytes(), 0, record.length());
      }
      pace.accept(bytes - start);
      return new RecordChunk(out.toByteArray(), position);
    }

    /** Removes or redacts the record's payload, if that is chosen. */
    private boolean remove(StoredRecord record, Visibility visibility) {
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

    Survey result() {
      return new Survey(bytes, events, freedBytes);
    }
  }
}

package dev.tidemark.log.record;

import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.ErasureOrder;
import java.util.List;
import java.util.stream.Stream;

/**
 * What an erasure does to one stream. Subscribers read this as JSON, so its fields are part of the
 * API. Every notice also hides the stream's earlier snapshots.
 *
 * @param erasure the position of its {@link ErasureOrder}
 * @param tagHash empty unless a tag is erased
 * @param allEvents every earlier event of the stream is erased
 * @param revisions those of the erased events. It is empty if the stream itself is erased
 * @param positions those of the same events
 * @param sidePositions those of erased events in its side streams
 */
public record ErasureNotice(
    long erasure,
    boolean keepFacts,
    boolean everywhere,
    String tagHash,
    boolean allEvents,
    List<Long> revisions,
    List<Long> positions,
    List<Long> sidePositions) {
  /** A stream with more erased events than this gets several notices. */
  public static final int MAX_EVENTS = 1_000;

  /** Whether the stream itself is erased, with its metadata and its side streams. */
  public boolean coversStream() {
    return allEvents && positions.isEmpty();
  }

  /** The positions that it lists, of both kinds. */
  public List<Long> listed() {
    return Stream.concat(positions.stream(), sidePositions.stream()).toList();
  }

  public static ErasureNotice parse(byte[] data) {
    return ErasureEvents.parse(data, ErasureNotice.class);
  }
}

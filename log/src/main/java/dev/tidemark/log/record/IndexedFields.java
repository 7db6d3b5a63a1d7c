package dev.tidemark.log.record;

import dev.tidemark.log.event.ClockChange;
import dev.tidemark.log.event.Correlation;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Limits;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.SideStreams;
import dev.tidemark.log.event.SystemEvents;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The fields of an event from which the index is made. When its payload is removed, its record
 * keeps these and its placement and id, so that the index can still be rebuilt.
 *
 * @param tags the keys of its tags, and then those by which an erasure finds it
 * @param controlData an encoded {@link ClockChange}, or else what {@link
 *     SystemEvents#controlDataOf} gives
 * @param correlation not kept when the payload is removed, since only reads look for it
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record IndexedFields(
    EventHeader header,
    String type,
    List<IndexKey> tags,
    byte[] controlData,
    @Nullable IndexKey correlation) {
  public static IndexedFields of(Event event) {
    NewEvent body = event.body();
    ClockChange change = ClockChange.of(event);
    String correlationId = Correlation.idIn(body.metadata(), Correlation.ID);
    return new IndexedFields(
        EventHeader.of(event),
        body.type(),
        keysOf(event.stream(), body),
        change != null ? change.encode() : SystemEvents.controlDataOf(event.stream(), body),
        correlationId == null ? null : IndexKey.correlation(correlationId));
  }

  private static List<IndexKey> keysOf(String stream, NewEvent body) {
    String source = Correlation.sourceIdIn(body.metadata());
    if (body.tags().isEmpty() && source == null) {
      return List.of();
    }
    var keys = new ArrayList<IndexKey>();
    body.tags().forEach(tag -> keys.add(IndexKey.tag(tag)));
    if (SideStreams.putsSchedule(stream, body.type())) {
      SideStreams.scheduledTags(body)
          .forEach(tag -> keys.add(IndexKey.scheduledWith(IndexKey.tag(tag))));
    }
    if (source != null) {
      keys.add(IndexKey.derivedFrom(source));
    }
    return keys;
  }

  /** Null unless the event changes the clock. */
  public @Nullable ClockChange clockChange() {
    return header.stream().equals(Limits.CLOCK_STREAM) && controlData.length > 0
        ? ClockChange.decode(header.position(), controlData)
        : null;
  }
}

package dev.tidemark.it.faults;

import dev.tidemark.v1.Event;
import java.util.UUID;

/**
 * An event as a node served it. It is intact if its type and data are those that its id implies.
 */
record Entry(long position, String stream, long revision, UUID id, boolean intact) {
  static Entry of(Event event) {
    UUID id = UUID.fromString(event.getId());
    boolean intact =
        event.getType().equals(Schema.TYPE)
            && event.getData().toStringUtf8().equals(Schema.data(id));
    return new Entry(
        event.getPosition(), event.getStream().intern(), event.getRevision(), id, intact);
  }
}

package dev.tidemark.app.event;

import java.util.List;

/**
 * Tells a handler or a read model that events of one stream have been erased, so that it can remove
 * what it has stored of them. It comes after those events, in the same stream, to those that have
 * code for this class.
 *
 * @param keepFacts the events are still in the log, as {@link Redacted}
 * @param allEvents every earlier event of the stream is erased
 * @param revisions those of the erased events. It is empty if the stream itself is erased
 * @param positions those of the same events
 * @param tagHash empty unless a tag is erased. It is the first 16 bytes, in hex, of the SHA-256 of
 *     "g" and the tag
 */
public record Erased(
    boolean keepFacts,
    boolean allEvents,
    List<Long> revisions,
    List<Long> positions,
    String tagHash) {}

package dev.tidemark.log;

import java.util.UUID;

/**
 * What deciding an append needs of a stream.
 *
 * @param revision of its last event, or -1
 * @param highestId no id in the stream has a higher first half. Time-ordered ids rise, so most are
 *     known to be new without a look-up.
 */
record StreamHead(long revision, long highestId) {
  static final StreamHead NONE = new StreamHead(-1, Long.MIN_VALUE);

  boolean mayHold(UUID id) {
    return revision >= 0 && id.getMostSignificantBits() <= highestId;
  }

  StreamHead after(UUID id) {
    return new StreamHead(revision + 1, Math.max(highestId, id.getMostSignificantBits()));
  }
}

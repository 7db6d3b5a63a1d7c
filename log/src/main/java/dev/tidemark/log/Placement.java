package dev.tidemark.log;

import java.util.UUID;

/**
 * Where an event went and as part of which append: all that recognising a repeat needs.
 *
 * @param expectation the code of its write's expectation
 * @param ordinal its place in the append, from 0
 * @param appendSize the number of events in the append
 */
record Placement(long position, long revision, long expectation, int ordinal, int appendSize) {
  /** An id names an event within one stream only. */
  record Key(String stream, UUID id) {}

  long appendFirst() {
    return position - ordinal;
  }

  long appendLast() {
    return appendFirst() + appendSize - 1;
  }
}

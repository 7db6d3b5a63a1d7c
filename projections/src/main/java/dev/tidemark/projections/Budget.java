package dev.tidemark.projections;

import java.time.Duration;

/**
 * What projections may use on this node. The constants decide outcomes, so they must be the same on
 * every node; the components never change a projection's state.
 *
 * @param cpuTime for one event
 * @param allocatedBytes for one event, garbage included
 * @param cacheBytes for the recently used states of all projections together
 */
record Budget(Duration cpuTime, long allocatedBytes, long cacheBytes) {
  static final int MAX_STATEMENTS = 1_000_000;
  static final int MAX_STATE_BYTES = 1 << 20;
  static final int MAX_KEY_BYTES = 1024;

  /** A closed window's result must fit in an event. */
  static final int MAX_WINDOW_STATE_BYTES = 512 << 10;

  static final int MAX_KEYS_PER_EVENT = 1000;

  /** The states, rows, index entries and windows that one event reads and writes. */
  static final int MAX_EFFECT_CHARS = 16 << 20;

  static final int MAX_EMITS_PER_EVENT = 1000;
  static final int MAX_EMITTED_BYTES_PER_EVENT = 2 << 20;

  /** Characters in a string, and bytes in a typed array. One step could exhaust the heap. */
  static final int MAX_LENGTH = 1 << 24;

  /** What a top level may allocate when it is put. It may keep all of that for good. */
  static final long MAX_TOP_LEVEL_BYTES = 16 << 20;

  static Budget standard() {
    long heapBytes = Runtime.getRuntime().maxMemory();
    return new Budget(Duration.ofSeconds(5), Math.min(256L << 20, heapBytes / 2), heapBytes / 16);
  }
}

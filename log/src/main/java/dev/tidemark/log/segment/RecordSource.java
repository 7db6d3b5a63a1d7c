package dev.tidemark.log.segment;

import dev.tidemark.log.record.StoredRecord;

/** A segment to read from. Any number of threads may share one that is on the disk. */
public interface RecordSource {
  /** Whether this source can give a position that has been published. */
  boolean holds(long position);

  /**
   * Returns false if this source has been unmapped. {@link Segments#sourceOf} then gives a usable
   * one.
   */
  boolean read(long position, StoredRecord into);
}

package dev.tidemark.log;

/** One segment, open or sealed, as any number of threads read it. */
interface RecordSource {
  /** Whether this source can give a position that has been published. */
  boolean holds(long position);

  void read(long position, StoredRecord into);
}

package dev.tidemark.log;

import org.jspecify.annotations.Nullable;

/** Reads published records for one thread, keeping to a segment for as long as it can. */
final class RecordReader {
  private final Segments segments;
  private @Nullable StoredRecord record;
  private @Nullable RecordSource source;

  RecordReader(Segments segments) {
    this.segments = segments;
  }

  /** The result is valid until the next call. */
  StoredRecord read(long position) {
    if (record == null) {
      record = new StoredRecord();
    }
    while (source == null || !source.holds(position) || !source.read(position, record)) {
      source = segments.sourceOf(position);
    }
    return record;
  }
}

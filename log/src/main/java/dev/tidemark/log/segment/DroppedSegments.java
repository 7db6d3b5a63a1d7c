package dev.tidemark.log.segment;

/** The first segments of a log, which a node need not keep because the archive has them. */
public interface DroppedSegments {
  /** The segments up to this number may be missing from the disk. */
  long count();

  /** Reads one of them, for one thread. It fetches nothing until then. */
  RecordSource open(Segment segment);
}

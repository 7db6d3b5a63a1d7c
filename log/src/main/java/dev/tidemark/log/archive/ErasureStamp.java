package dev.tidemark.log.archive;

/**
 * Says that an object holds nothing which the erasures through a position cover. The commit time of
 * that position is part of it, because a forced vote can give the position out again.
 */
public record ErasureStamp(long position, long commitMicros) {
  public static final ErasureStamp NONE = new ErasureStamp(0, 0);

  public boolean covers(ErasureStamp erasure) {
    return position >= erasure.position && commitMicros >= erasure.commitMicros;
  }

  public ErasureStamp and(ErasureStamp other) {
    return new ErasureStamp(
        Math.max(position, other.position), Math.max(commitMicros, other.commitMicros));
  }
}

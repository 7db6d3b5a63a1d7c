package dev.tidemark.log.archive;

import dev.tidemark.log.record.StoredRecord;
import java.nio.ByteBuffer;

/** The records of one block, decompressed. */
final class Block implements BlockCache.Part {
  private final long firstPosition;
  private final ByteBuffer records;
  private final int[] offsets;

  /** A wrong length leads to offsets at which no record loads. */
  Block(long firstPosition, int count, byte[] bytes) {
    this.firstPosition = firstPosition;
    records = ByteBuffer.wrap(bytes);
    offsets = new int[count];
    for (int i = 0, at = 0; i < count && at >= 0 && at <= bytes.length - Long.BYTES; i++) {
      offsets[i] = at;
      at += records.getInt(at + Integer.BYTES);
    }
  }

  boolean holds(long position) {
    return position >= firstPosition && position < firstPosition + offsets.length;
  }

  void read(long position, StoredRecord into) throws StoredRecord.Unreadable {
    into.load(records, offsets[(int) (position - firstPosition)], position);
  }

  @Override
  public int heapBytes() {
    return records.capacity() + Integer.BYTES * offsets.length;
  }
}

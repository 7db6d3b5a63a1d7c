package dev.tidemark.log.archive;

import dev.tidemark.log.segment.Segment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * The end of a segment's object, laid out as in docs/storage.md: where its blocks are, and what has
 * been removed from them.
 *
 * @param removed how many of its records have lost their payloads
 */
record BlockTable(List<Entry> blocks, ErasureStamp stamp, long removed) {
  /** One block. The CRC is of its stored bytes. */
  record Entry(long firstPosition, long offset, int storedBytes, int rawBytes, int crc) {}

  /** The bytes are not the table that was asked for. */
  static final class Unreadable extends Exception {
    private static final long serialVersionUID = 1;

    Unreadable(String reason) {
      super(reason);
    }
  }

  private static final int MAGIC = 0x544d5341;
  private static final int VERSION = 1;
  private static final int ENTRY_BYTES = Long.BYTES + 3 * Integer.BYTES;
  private static final int FOOTER_BYTES = 7 * Long.BYTES + 4 * Integer.BYTES;
  private static final int MAX_BLOCKS = 1 << 16;

  byte[] encode(Segment segment) {
    ByteBuffer out = ByteBuffer.allocate(blocks.size() * ENTRY_BYTES + FOOTER_BYTES);
    for (Entry block : blocks) {
      out.putLong(block.firstPosition)
          .putInt(block.storedBytes)
          .putInt(block.rawBytes)
          .putInt(block.crc);
    }
    out.putLong(segment.number())
        .putLong(segment.firstPosition())
        .putLong(segment.lastPosition())
        .putLong(segment.checksum());
    out.putLong(stamp.position()).putLong(stamp.commitMicros()).putLong(removed);
    out.putInt(blocks.size()).putInt(VERSION).putInt(MAGIC);
    return out.putInt(crc(out.array(), 0, out.position())).array();
  }

  /** The size of the table that ends these bytes. It may be more than their number. */
  static int sizeAtEndOf(byte[] tail) throws Unreadable {
    ByteBuffer in = ByteBuffer.wrap(tail);
    if (tail.length < FOOTER_BYTES || in.getInt(tail.length - 8) != MAGIC) {
      throw new Unreadable("the object does not end with a table");
    }
    int count = in.getInt(tail.length - 16);
    if (count < 1 || count > MAX_BLOCKS) {
      throw new Unreadable("the object's table has an impossible size");
    }
    return count * ENTRY_BYTES + FOOTER_BYTES;
  }

  /**
   * Throws {@link IOException} for a sound table of a later release, which must not be replaced.
   */
  static BlockTable decode(Segment segment, byte[] tail) throws Unreadable, IOException {
    int size = sizeAtEndOf(tail);
    int start = tail.length - size;
    ByteBuffer in = ByteBuffer.wrap(tail);
    if (start < 0 || crc(tail, start, size - Integer.BYTES) != in.getInt(tail.length - 4)) {
      throw new Unreadable("the CRC of the object's table does not match");
    }
    int version = in.getInt(tail.length - 12);
    if (version != VERSION) {
      throw new IOException(
          "segment "
              + segment.number()
              + " has format "
              + version
              + ", and this release reads "
              + VERSION);
    }
    in.position(start);
    var blocks = new ArrayList<Entry>();
    for (long offset = 0; in.remaining() > FOOTER_BYTES; ) {
      var block = new Entry(in.getLong(), offset, in.getInt(), in.getInt(), in.getInt());
      blocks.add(block);
      offset += block.storedBytes;
    }
    if (!new Segment(in.getLong(), in.getLong(), in.getLong(), in.getLong()).equals(segment)) {
      throw new Unreadable("another segment is in its place");
    }
    return new BlockTable(blocks, new ErasureStamp(in.getLong(), in.getLong()), in.getLong());
  }

  /** The index of the block that holds a position. */
  int blockOf(long position) {
    int found =
        Collections.binarySearch(
            blocks,
            new Entry(position, 0, 0, 0, 0),
            Comparator.comparingLong(Entry::firstPosition));
    return found >= 0 ? found : -found - 2;
  }

  long rawBytes() {
    return blocks.stream().mapToLong(Entry::rawBytes).sum();
  }

  static int crc(byte[] bytes, int offset, int length) {
    var crc = new CRC32C();
    crc.update(bytes, offset, length);
    return (int) crc.getValue();
  }
}

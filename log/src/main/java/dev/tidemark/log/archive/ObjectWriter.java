package dev.tidemark.log.archive;

import com.github.luben.zstd.Zstd;
import dev.tidemark.log.record.StoredRecord;
import dev.tidemark.log.segment.Segment;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Writes a segment's object to a file, from its records in order. */
final class ObjectWriter implements Consumer<StoredRecord>, Closeable {
  /** A block ends with the record that takes it to this size. */
  static final int BLOCK_BYTES = 256 << 10;

  private static final int LEVEL = 3;

  private final Segment segment;
  private final OutputStream out;
  private final ByteArrayOutputStream block = new ByteArrayOutputStream();
  private final List<BlockTable.Entry> blocks = new ArrayList<>();
  private long blockStart;
  private long next;
  private long offset;
  private long removed;

  ObjectWriter(Segment segment, Path file) throws IOException {
    this.segment = segment;
    out = new FileOutputStream(file.toFile());
    blockStart = segment.firstPosition();
    next = blockStart;
  }

  @Override
  public void accept(StoredRecord record) {
    block.write(record.bytes(), 0, record.length());
    removed += record.isPayloadRemoved() ? 1 : 0;
    if (++next > segment.lastPosition() || block.size() >= BLOCK_BYTES) {
      endBlock();
    }
  }

  private void endBlock() {
    byte[] stored = Zstd.compress(block.toByteArray(), LEVEL);
    try {
      out.write(stored);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    blocks.add(
        new BlockTable.Entry(
            blockStart,
            offset,
            stored.length,
            block.size(),
            BlockTable.crc(stored, 0, stored.length)));
    offset += stored.length;
    blockStart = next;
    block.reset();
  }

  /** Call it after the last record. */
  void finish(ErasureStamp stamp) throws IOException {
    out.write(new BlockTable(blocks, stamp, removed).encode(segment));
  }

  @Override
  public void close() throws IOException {
    out.close();
  }
}

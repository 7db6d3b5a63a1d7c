package dev.tidemark.log.archive;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import dev.tidemark.log.record.StoredRecord;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.Segment;
import java.io.IOException;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/** Reads one segment's object from the store, with no cache. Any thread may call, and blocks. */
record SegmentObject(ObjectStore store, String key, Segment segment) {
  /** The most blocks that one request fetches, if they are of the usual size. */
  static final int RUN_BLOCKS = 8;

  /** Enough for the table of any segment of the usual size. */
  private static final int TAIL_BYTES = 16 << 10;

  static SegmentObject of(ObjectStore store, String logId, Segment segment) {
    return new SegmentObject(
        store,
        String.format(Locale.ROOT, "%s/%012d-%016x", logId, segment.number(), segment.checksum()),
        segment);
  }

  ArchivedCopy look() throws IOException {
    ObjectStore.Tail tail = store.tail(key, TAIL_BYTES);
    try {
      if (tail != null && BlockTable.sizeAtEndOf(tail.bytes()) > TAIL_BYTES) {
        tail = store.tail(key, BlockTable.sizeAtEndOf(tail.bytes()));
      }
      return tail == null
          ? new ArchivedCopy(null, null, damaged(segment.firstPosition(), "the object is missing"))
          : new ArchivedCopy(tail.version(), BlockTable.decode(segment, tail.bytes()), null);
    } catch (BlockTable.Unreadable e) {
      return new ArchivedCopy(
          Objects.requireNonNull(tail).version(),
          null,
          damaged(segment.firstPosition(), String.valueOf(e.getMessage())));
    }
  }

  /** Whether what looked like damage in a copy came from another node's replacing it. */
  boolean hasChangedSince(ArchivedCopy copy) throws IOException {
    return !Objects.equals(look().version, copy.version);
  }

  /** The index after the last block that one request from a block on should fetch. */
  static int endOfRun(BlockTable table, int from) {
    int end = from;
    for (long bytes = 0;
        end < table.blocks().size() && bytes < (long) RUN_BLOCKS * ObjectWriter.BLOCK_BYTES;
        end++) {
      bytes += table.blocks().get(end).rawBytes();
    }
    return end;
  }

  /** Fetches blocks in one request. The result decodes each by its index, or throws its damage. */
  IntFunction<Block> fetch(BlockTable table, int from, int end) throws IOException {
    long start = table.blocks().get(from).offset();
    BlockTable.Entry last = table.blocks().get(end - 1);
    byte[] run = store.read(key, start, (int) (last.offset() + last.storedBytes() - start));
    return index -> decode(table, index, run, (int) (table.blocks().get(index).offset() - start));
  }

  private Block decode(BlockTable table, int index, byte[] run, int at) {
    BlockTable.Entry entry = table.blocks().get(index);
    if (entry.storedBytes() > run.length - at
        || BlockTable.crc(run, at, entry.storedBytes()) != entry.crc()) {
      throw damaged(entry.firstPosition(), "its block's CRC does not match");
    }
    var raw = new byte[entry.rawBytes()];
    try {
      Zstd.decompressByteArray(raw, 0, raw.length, run, at, entry.storedBytes());
    } catch (ZstdException e) {
      throw damaged(entry.firstPosition(), "its block does not decompress");
    }
    long end =
        index + 1 < table.blocks().size()
            ? table.blocks().get(index + 1).firstPosition()
            : segment.lastPosition() + 1;
    return new Block(entry.firstPosition(), (int) (end - entry.firstPosition()), raw);
  }

  void read(Block block, long position, StoredRecord into) {
    try {
      block.read(position, into);
    } catch (StoredRecord.Unreadable e) {
      throw damaged(position, String.valueOf(e.getMessage()));
    }
  }

  /** Checks every record and the segment's checksum, and shows each record to an action. */
  void verify(ArchivedCopy copy, Consumer<StoredRecord> action) throws IOException {
    BlockTable table = copy.table();
    var record = new StoredRecord();
    long position = segment.firstPosition();
    long checksum = 0;
    for (int index = 0; index < table.blocks().size(); ) {
      int end = endOfRun(table, index);
      for (IntFunction<Block> run = fetch(table, index, end); index < end; index++) {
        for (Block block = run.apply(index); block.holds(position); position++) {
          read(block, position, record);
          checksum = record.addToChecksum(checksum);
          action.accept(record);
        }
      }
    }
    if (position != segment.lastPosition() + 1 || checksum != segment.checksum()) {
      throw damaged(segment.firstPosition(), "the segment's checksum differs");
    }
  }

  /** Checks whichever copy is there now. */
  void verify() throws IOException {
    while (true) {
      ArchivedCopy copy = look();
      try {
        verify(copy, record -> {});
        return;
      } catch (DamagedRecordException damage) {
        if (!hasChangedSince(copy)) {
          throw damage;
        }
      }
    }
  }

  private DamagedRecordException damaged(long position, String reason) {
    return new DamagedRecordException(segment, store.location(), key, position, reason);
  }
}

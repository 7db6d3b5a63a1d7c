package dev.tidemark.log;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import net.openhft.chronicle.bytes.Bytes;
import net.openhft.chronicle.queue.ChronicleQueue;
import net.openhft.chronicle.queue.ExcerptAppender;
import net.openhft.chronicle.wire.DocumentContext;
import net.openhft.chronicle.wire.Wires;

/**
 * A segment being written: a Chronicle queue of its own. One thread at a time writes. Readers ask
 * only for published positions, and publishing the head orders their reads after the writes.
 */
final class OpenSegment implements RecordSource, AutoCloseable {
  /** Left after the last record, so that Chronicle's own tools find the end inside the file. */
  private static final int SLACK_BYTES = 4096;

  private final Path directory;
  private final Path file;
  private final long number;
  private final long firstPosition;
  private final ChronicleQueue queue;
  private final ExcerptAppender appender;
  private volatile ByteBuffer records = ByteBuffer.allocate(0);
  private volatile int[] offsets = new int[1024];
  private volatile long lastPosition = Long.MAX_VALUE;
  private int count;
  private long checksum;
  private long endOffset;

  OpenSegment(Path directory, long number, long firstPosition, long blockBytes) {
    this.directory = directory;
    this.file = directory.resolve(SealedSegment.RECORDS_FILE);
    this.number = number;
    this.firstPosition = firstPosition;
    boolean interrupted = Thread.interrupted();
    try {
      queue = Chronicle.open(directory, blockBytes);
      appender = queue.createAppender();
      appender.singleThreadedCheckDisabled(true);
    } catch (RuntimeException | InternalError e) {
      throw new StorageException("cannot create a segment in " + directory, e);
    } finally {
      restore(interrupted);
    }
  }

  boolean isEmpty() {
    return count == 0;
  }

  long nextPosition() {
    return firstPosition + count;
  }

  void append(StoredRecord record) {
    // Chronicle's locks and channels give up on an interrupted thread.
    boolean interrupted = Thread.interrupted();
    try {
      long offset = write(record);
      Disk.raisePendingFault();
      endOffset = offset + record.length();
      if (endOffset > records.limit()) {
        records = Disk.map(file);
      }
      if (endOffset > records.limit()) {
        throw new IOException("a segment cannot grow past 2 GiB");
      }
      if (count == offsets.length) {
        offsets = Arrays.copyOf(offsets, 2 * count);
      }
      offsets[count++] = (int) offset;
      checksum = record.foldInto(checksum);
    } catch (IOException | RuntimeException | InternalError e) {
      // A full disk strikes a mapped write as an InternalError.
      throw new StorageException("cannot write to " + file, e);
    } finally {
      restore(interrupted);
    }
  }

  private long write(StoredRecord record) {
    try (DocumentContext document = appender.writingDocument()) {
      Bytes<?> out = requireNonNull(document.wire()).bytes();
      long offset = out.writePosition();
      out.write(record.bytes(), 0, record.length());
      return offset;
    }
  }

  /** Ends the segment and leaves its files complete, but not synced. */
  Segment seal() throws IOException {
    close();
    SealedSegment.writeOffsets(directory, offsets, count);
    Files.deleteIfExists(directory.resolve("metadata.cq4t"));
    // The rest of the block is a hole, which copies would fill.
    try (var sparse = new RandomAccessFile(file.toFile(), "rw")) {
      sparse.setLength(Math.min(sparse.length(), usedBytes() + SLACK_BYTES));
    }
    return new Segment(number, firstPosition, lastPosition, checksum);
  }

  /** Chronicle may have put an index page after the last record. */
  private long usedBytes() {
    long end = endOffset;
    while (true) {
      end = (end + 3) & ~3L;
      int word = end + 4 > records.limit() ? 0 : Integer.reverseBytes(records.getInt((int) end));
      int length = Wires.lengthOf(word);
      if (length == 0) {
        return end;
      }
      end += Integer.BYTES + length;
    }
  }

  @Override
  public boolean holds(long position) {
    return position >= firstPosition && position <= lastPosition;
  }

  @Override
  public void read(long position, StoredRecord into) {
    try {
      try {
        into.load(records, offsets[(int) (position - firstPosition)], position);
      } catch (StoredRecord.Unreadable e) {
        Disk.raisePendingFault();
        throw e;
      }
    } catch (StoredRecord.Unreadable | InternalError e) {
      throw new StorageException(
          "position " + position + " in " + file + " is damaged; a restart writes it again", e);
    }
  }

  /** Stops writing. Readers that hold this segment can still read it, even once it is deleted. */
  @Override
  public void close() {
    lastPosition = nextPosition() - 1;
    boolean interrupted = Thread.interrupted();
    try {
      appender.close();
      queue.close();
    } finally {
      restore(interrupted);
    }
  }

  private static void restore(boolean interrupted) {
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}

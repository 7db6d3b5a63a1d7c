package dev.tidemark.log.segment;

import dev.tidemark.log.disk.Disk;
import dev.tidemark.log.disk.MappedFile;
import dev.tidemark.log.record.StoredRecord;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.function.Consumer;

/**
 * Reads a sealed segment through a bounds-checked mapping and a table of record offsets.
 *
 * <p>Chronicle's tailers follow the lengths and addresses in a file unchecked, so one flipped bit
 * can send them outside it. Here a bad offset or length can only fail a record's checks.
 */
final class SealedSegment implements RecordSource, AutoCloseable {
  /** Chronicle's name for cycle 0, the only one that a segment has. */
  static final String RECORDS_FILE = "19700101F.cq4";

  static final String OFFSETS_FILE = "offsets";
  private static final int OFFSETS_VERSION = 1;

  private final Segment segment;
  private final Path directory;
  private final MappedFile records;
  private final MappedFile offsets;

  /** Maps the files. If that finds damage, the exception names the position {@code wanted}. */
  SealedSegment(Segment segment, Path directory, long wanted) {
    this.segment = segment;
    this.directory = directory;
    this.records = map(segment, directory.resolve(RECORDS_FILE), wanted);
    try {
      this.offsets = map(segment, directory.resolve(OFFSETS_FILE), wanted);
    } catch (RuntimeException e) {
      records.close();
      throw e;
    }
    try {
      checkVersion(wanted);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** The log's own format was checked on open, so another version here can only be damage. */
  private void checkVersion(long wanted) {
    ByteBuffer table = offsets.bytes();
    try {
      if (table.limit() < Integer.BYTES || table.getInt(0) != OFFSETS_VERSION) {
        Disk.raisePendingFault();
        throw damaged(OFFSETS_FILE, wanted, "the offset table has no valid version");
      }
    } catch (InternalError e) {
      throw damaged(OFFSETS_FILE, wanted, "the disk cannot read it");
    }
  }

  static void writeOffsets(Path directory, int[] offsets, int count) throws IOException {
    ByteBuffer table = ByteBuffer.allocate(Integer.BYTES * (count + 1));
    table.asIntBuffer().put(OFFSETS_VERSION).put(offsets, 0, count);
    try (var out = new FileOutputStream(directory.resolve(OFFSETS_FILE).toFile())) {
      out.write(table.array());
    }
  }

  @Override
  public boolean holds(long position) {
    return position >= segment.firstPosition() && position <= segment.lastPosition();
  }

  @Override
  public boolean read(long position, StoredRecord into) {
    if (!records.acquire()) {
      return false;
    }
    try {
      if (!offsets.acquire()) {
        return false;
      }
      try {
        load(position, into);
        return true;
      } finally {
        offsets.release();
      }
    } finally {
      records.release();
    }
  }

  /** Like {@link #read}, for the thread that mapped the segment and has not shared it. */
  void readUnshared(long position, StoredRecord into) {
    if (!read(position, into)) {
      throw new IllegalStateException(segment + " is closed");
    }
  }

  private void load(long position, StoredRecord into) {
    long entry = Integer.BYTES * (position - segment.firstPosition() + 1);
    if (entry > offsets.bytes().limit() - Integer.BYTES) {
      throw damaged(OFFSETS_FILE, position, "the offset table is cut short");
    }
    try {
      try {
        into.load(records.bytes(), offsets.bytes().getInt((int) entry), position);
      } catch (StoredRecord.Unreadable e) {
        Disk.raisePendingFault();
        throw damaged(RECORDS_FILE, position, String.valueOf(e.getMessage()));
      }
    } catch (InternalError e) {
      throw damaged(RECORDS_FILE, position, "a file was cut or the disk cannot read it");
    }
  }

  /** Checks every record and the segment's checksum. */
  void verify() {
    verify(record -> {});
  }

  /** The same, and shows each record to an action, which must not keep it. */
  void verify(Consumer<StoredRecord> action) {
    var record = new StoredRecord();
    long checksum = 0;
    for (long position = segment.firstPosition(); position <= segment.lastPosition(); position++) {
      readUnshared(position, record);
      checksum = record.addToChecksum(checksum);
      action.accept(record);
    }
    if (checksum != segment.checksum()) {
      throw damaged(RECORDS_FILE, segment.firstPosition(), "the segment's checksum differs");
    }
  }

  /** Unmaps the files, once the reads that are under way have ended. */
  @Override
  public void close() {
    records.close();
    offsets.close();
  }

  private DamagedRecordException damaged(String file, long position, String reason) {
    return new DamagedRecordException(segment, directory.resolve(file), position, reason, null);
  }

  private static MappedFile map(Segment segment, Path file, long wanted) {
    try {
      return new MappedFile(file);
    } catch (NoSuchFileException e) {
      throw new DamagedRecordException(segment, file, wanted, "the file is missing", e);
    } catch (IOException e) {
      throw new DamagedRecordException(segment, file, wanted, "it cannot be opened: " + e, e);
    }
  }
}

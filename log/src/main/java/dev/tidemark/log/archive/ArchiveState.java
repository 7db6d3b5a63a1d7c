package dev.tidemark.log.archive;

import dev.tidemark.log.disk.Disk;
import dev.tidemark.log.disk.StorageException;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.Segment;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a node remembers of a log's archive, in the file {@code archive}.
 *
 * @param dropped the segments up to this number may be missing from the disk
 * @param droppedThrough the last position in them
 * @param stored this node has seen the segments up to this number in the archive
 * @param erasedThrough it has seen the erasures through this position carried out there
 */
public record ArchiveState(
    String logId,
    String location,
    long dropped,
    long droppedThrough,
    long stored,
    long erasedThrough) {
  private static final Logger LOG = LoggerFactory.getLogger(ArchiveState.class);
  private static final ArchiveState NONE = new ArchiveState("", "", 0, 0, 0, 0);
  private static final String FILE = "archive";
  private static final int VERSION = 1;

  /**
   * It counts only as far as these segments go, since a crash may have cut their transfer short.
   */
  public static ArchiveState read(Path logDirectory, List<Segment> sealed) throws IOException {
    Path file = logDirectory.resolve(FILE);
    if (!Files.exists(file)) {
      return NONE;
    }
    byte[] bytes = Files.readAllBytes(file);
    int length = bytes.length - Integer.BYTES;
    if (length < Integer.BYTES
        || BlockTable.crc(bytes, 0, length) != ByteBuffer.wrap(bytes).getInt(length)) {
      LOG.warn("{} is damaged, so the archive is checked again", file);
      return NONE;
    }
    var in = new DataInputStream(new ByteArrayInputStream(bytes));
    int version = in.readInt();
    if (version != VERSION) {
      throw StorageException.wrongVersion(file.toString(), version, VERSION);
    }
    String logId = in.readUTF();
    String location = in.readUTF();
    long dropped = Math.min(in.readLong(), sealed.size());
    return new ArchiveState(
        logId,
        location,
        dropped,
        lastPosition(sealed, dropped),
        Math.min(in.readLong(), sealed.size()),
        Math.min(in.readLong(), lastPosition(sealed, sealed.size())));
  }

  private static long lastPosition(List<Segment> sealed, long number) {
    return number == 0 ? 0 : sealed.get((int) number - 1).lastPosition();
  }

  void write(Path logDirectory) throws IOException {
    var bytes = new ByteArrayOutputStream();
    var out = new DataOutputStream(bytes);
    out.writeInt(VERSION);
    out.writeUTF(logId);
    out.writeUTF(location);
    out.writeLong(dropped);
    out.writeLong(stored);
    out.writeLong(erasedThrough);
    out.writeInt(BlockTable.crc(bytes.toByteArray(), 0, bytes.size()));
    Path partial = Files.write(logDirectory.resolve(FILE + ".partial"), bytes.toByteArray());
    Disk.force(partial);
    Files.move(partial, logDirectory.resolve(FILE), StandardCopyOption.ATOMIC_MOVE);
    Disk.force(logDirectory);
  }

  /** What has been seen in one place says nothing of another. */
  ArchiveState at(String newLogId, String newLocation) {
    return newLogId.equals(logId) && newLocation.equals(location)
        ? this
        : new ArchiveState(newLogId, newLocation, dropped, droppedThrough, 0, 0);
  }

  ArchiveState droppingThrough(Segment segment) {
    return segment.number() <= dropped
        ? this
        : new ArchiveState(
            logId, location, segment.number(), segment.lastPosition(), stored, erasedThrough);
  }

  ArchiveState withStored(long number) {
    return new ArchiveState(logId, location, dropped, droppedThrough, number, erasedThrough);
  }

  ArchiveState withErasedThrough(long position) {
    return new ArchiveState(logId, location, dropped, droppedThrough, stored, position);
  }

  /**
   * Checks every record of a segment's object in this log's folder, and throws the first damage.
   */
  public void verify(ObjectStore store, Segment segment) throws IOException {
    var folder = new LogFolder(store, logId);
    try {
      folder.objectOf(segment).verify();
    } catch (DamagedRecordException damage) {
      folder.require();
      throw damage;
    }
  }
}

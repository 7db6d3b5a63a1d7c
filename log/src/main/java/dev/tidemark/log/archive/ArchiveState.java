package dev.tidemark.log.archive;

import dev.tidemark.log.disk.Disk;
import dev.tidemark.log.disk.StorageException;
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
 * @param archiveId the id that this node has seen in the log's folder, or empty
 * @param dropped the segments up to this number may be missing from the disk
 * @param droppedThrough the last position in them
 * @param stored this node has seen the segments up to this number in the archive
 */
public record ArchiveState(
    String logId,
    String location,
    String archiveId,
    long dropped,
    long droppedThrough,
    long stored,
    ErasedObjects erased) {
  private static final Logger LOG = LoggerFactory.getLogger(ArchiveState.class);
  private static final ArchiveState NONE =
      new ArchiveState("", "", "", 0, 0, 0, ErasedObjects.NONE);
  private static final String FILE = "archive";
  private static final int VERSION = 1;

  public static Path fileIn(Path logDirectory) {
    return logDirectory.resolve(FILE);
  }

  public static boolean isDamaged(Path logDirectory) throws IOException {
    Path file = fileIn(logDirectory);
    return Files.exists(file) && !isSound(Files.readAllBytes(file));
  }

  private static boolean isSound(byte[] bytes) {
    int length = bytes.length - Integer.BYTES;
    return length >= Integer.BYTES
        && BlockTable.crc(bytes, 0, length) == ByteBuffer.wrap(bytes).getInt(length);
  }

  /**
   * It counts only as far as these segments go, since a crash may have cut their transfer short.
   */
  public static ArchiveState read(Path logDirectory, List<Segment> sealed) throws IOException {
    Path file = fileIn(logDirectory);
    if (!Files.exists(file)) {
      return NONE;
    }
    byte[] bytes = Files.readAllBytes(file);
    if (!isSound(bytes)) {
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
    String archiveId = in.readUTF();
    long dropped = Math.min(in.readLong(), sealed.size());
    return new ArchiveState(
        logId,
        location,
        archiveId,
        dropped,
        lastPosition(sealed, dropped),
        Math.min(in.readLong(), sealed.size()),
        ErasedObjects.read(in, lastPosition(sealed, sealed.size())));
  }

  /** This node has seen the erasures through this position carried out in the archive. */
  public long erasedThrough() {
    return erased.through();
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
    out.writeUTF(archiveId);
    out.writeLong(dropped);
    out.writeLong(stored);
    erased.write(out);
    out.writeInt(BlockTable.crc(bytes.toByteArray(), 0, bytes.size()));
    Path partial = Files.write(logDirectory.resolve(FILE + ".partial"), bytes.toByteArray());
    Disk.force(partial);
    Files.move(partial, logDirectory.resolve(FILE), StandardCopyOption.ATOMIC_MOVE);
    Disk.force(logDirectory);
  }

  /**
   * What has been seen in one place says nothing of another. But a node that has dropped segments
   * can only follow its archive there, and not begin a new one.
   */
  public ArchiveState at(String newLogId, String newLocation) {
    return newLogId.equals(logId) && newLocation.equals(location)
        ? this
        : new ArchiveState(
            newLogId,
            newLocation,
            dropped > 0 ? archiveId : "",
            dropped,
            droppedThrough,
            0,
            ErasedObjects.NONE);
  }

  ArchiveState withArchiveId(String id) {
    return new ArchiveState(logId, location, id, dropped, droppedThrough, stored, erased);
  }

  ArchiveState droppingThrough(Segment segment) {
    return segment.number() <= dropped
        ? this
        : new ArchiveState(
            logId, location, archiveId, segment.number(), segment.lastPosition(), stored, erased);
  }

  ArchiveState withStored(long number) {
    return new ArchiveState(logId, location, archiveId, dropped, droppedThrough, number, erased);
  }

  ArchiveState with(ErasedObjects now) {
    return new ArchiveState(logId, location, archiveId, dropped, droppedThrough, stored, now);
  }

  /**
   * Checks every record of a segment's object in this log's folder, and its stamp. Throws the first
   * damage.
   */
  public void verify(ObjectStore store, Segment segment) throws IOException {
    var folder = new ArchiveFolder(store, logId, archiveId);
    SegmentObject object = folder.objectOf(segment);
    folder.require();
    if (erased.isStale(segment, object.verify())) {
      throw object.damaged(
          segment.firstPosition(),
          "the object is from before the erasure at position %d: start the node and run `tidemark reclaim`"
              .formatted(erased.stampOf(segment).position()));
    }
  }
}

package dev.tidemark.log.segment;

import dev.tidemark.log.disk.Disk;
import dev.tidemark.log.disk.StorageException;
import dev.tidemark.log.record.StoredRecord;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks sealed segments, and copies them between logs record by record. Any thread. */
public final class SegmentCopier {
  private static final Logger LOG = LoggerFactory.getLogger(SegmentCopier.class);

  private final Segments segments;
  private final long blockBytes;

  public SegmentCopier(Segments segments, long blockBytes) {
    this.segments = segments;
    this.blockBytes = blockBytes;
  }

  public RecordChunk export(Segment segment, long from, int maxBytes) {
    if (from < segment.firstPosition() || from > segment.lastPosition()) {
      throw new IllegalArgumentException("position " + from + " is not in " + segment);
    }
    RecordSource archived = segments.archived(segment);
    if (archived != null) {
      // Damage is not reported, or nodes that share the object would ask each other for ever.
      return export(archived, from, segment.lastPosition(), maxBytes);
    }
    try (SealedSegment source = segments.mapUncached(segment, from)) {
      return export(source, from, segment.lastPosition(), maxBytes);
    } catch (DamagedRecordException e) {
      throw segments.reportDamage(e);
    }
  }

  public static RecordChunk export(RecordSource source, long from, long last, int maxBytes) {
    var out = new ByteArrayOutputStream();
    var record = new StoredRecord();
    long position = from;
    try {
      for (; position <= last && source.read(position, record); position++) {
        if (position > from && record.length() > maxBytes - out.size()) {
          break;
        }
        out.write(record.bytes(), 0, record.length());
      }
    } catch (ArchiveUnavailableException e) {
      if (position == from) {
        throw e;
      }
    }
    return new RecordChunk(out.toByteArray(), position);
  }

  /** Checks the copy on the disk, and shows each record to an action, which must not keep it. */
  public void verify(Segment segment, Consumer<StoredRecord> action) {
    try (SealedSegment source = segments.mapUncached(segment, segment.firstPosition())) {
      source.verify(action);
    } catch (DamagedRecordException e) {
      throw segments.reportDamage(e);
    }
  }

  public void importSegment(Segment segment, LongFunction<RecordChunk> source) {
    Path partial = segments.newImportDirectory();
    try (var copy =
        new OpenSegment(
            partial, segment.number(), segment.firstPosition(), blockBytes, neverRead -> {})) {
      while (copy.nextPosition() <= segment.lastPosition()) {
        appendChunk(source.apply(copy.nextPosition()), copy, segment, partial);
      }
      if (!copy.seal().equals(segment)) {
        throw refused(segment, partial, segment.firstPosition(), "the segment's checksum differs");
      }
      Disk.forceWithFiles(partial);
      segments.install(segment, partial);
    } catch (IOException e) {
      throw new StorageException("cannot import " + segment + " into " + partial, e);
    } finally {
      discard(partial);
    }
  }

  private static void appendChunk(
      RecordChunk chunk, OpenSegment copy, Segment segment, Path partial) {
    ByteBuffer records = ByteBuffer.wrap(chunk.records());
    var record = new StoredRecord();
    int offset = 0;
    do {
      try {
        record.load(records, offset, copy.nextPosition());
      } catch (StoredRecord.Unreadable e) {
        throw refused(segment, partial, copy.nextPosition(), String.valueOf(e.getMessage()));
      }
      copy.append(record);
      offset += record.length();
    } while (offset < records.limit());
    if (chunk.nextPosition() != copy.nextPosition()) {
      throw refused(segment, partial, copy.nextPosition(), "a chunk ends in the wrong place");
    }
  }

  /**
   * This is not reported to the damage listener, because the fault is in the source and not in this
   * log.
   */
  private static DamagedRecordException refused(
      Segment segment, Path partial, long position, String reason) {
    return new DamagedRecordException(segment, partial, position, "as received, " + reason, null);
  }

  private static void discard(Path partial) {
    try {
      Disk.deleteTree(partial);
    } catch (IOException e) {
      LOG.warn("Cannot delete {}; the next start will", partial, e);
    }
  }
}

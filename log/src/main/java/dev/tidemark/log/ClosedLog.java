package dev.tidemark.log;

import dev.tidemark.log.archive.ArchiveState;
import dev.tidemark.log.archive.LogArchive;
import dev.tidemark.log.archive.ObjectStore;
import dev.tidemark.log.disk.StorageException;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.log.segment.Segments;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Checks a log that is not open. Unlike opening it, this changes nothing. */
public final class ClosedLog {
  private ClosedLog() {}

  /**
   * Reads every record of the segments that belong on the disk, and returns the first damage in
   * each.
   */
  public static List<DamagedRecordException> verify(Path dir, List<Segment> sealed)
      throws IOException {
    var local = new LinkedHashSet<>(sealed);
    onlyInArchive(dir, sealed).forEach(local::remove);
    return Segments.findDamage(dir.resolve("segments"), List.copyOf(local));
  }

  /** The segments that the node has dropped. */
  public static List<Segment> onlyInArchive(Path dir, List<Segment> sealed) throws IOException {
    List<Segment> dropped = sealed.subList(0, (int) ArchiveState.read(dir, sealed).dropped());
    Set<Segment> present = Segments.findPresent(dir.resolve("segments"), dropped);
    return dropped.stream().filter(segment -> !present.contains(segment)).toList();
  }

  /**
   * Like {@link #verify}, for the objects of all segments that the node has dropped or seen stored.
   */
  public static List<DamagedRecordException> verifyArchive(
      Path dir, List<Segment> sealed, ObjectStore store) throws IOException {
    ArchiveState state = ArchiveState.read(dir, sealed);
    var found = new ArrayList<DamagedRecordException>();
    for (Segment segment : sealed.subList(0, (int) Math.max(state.dropped(), state.stored()))) {
      try {
        state.verify(store, segment);
      } catch (DamagedRecordException damage) {
        found.add(damage);
      } catch (IOException e) {
        throw new IOException(
            "cannot read the archive " + store.location() + ": " + LogArchive.reasonOf(e), e);
      }
    }
    return found;
  }

  /**
   * Throws {@link StorageException} if the directory holds a log in a format that this release
   * cannot read.
   */
  public static void checkFormat(Path dir) throws IOException {
    if (Files.exists(dir.resolve("format"))) {
      LogDirectory.checkVersion(dir);
    }
  }
}

package dev.tidemark.cluster.backup;

import com.google.protobuf.ByteString;
import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.cluster.disk.DataDirectory;
import dev.tidemark.cluster.disk.Directories;
import dev.tidemark.cluster.disk.Manifests;
import dev.tidemark.cluster.disk.StoredFile;
import dev.tidemark.cluster.proto.BackupRecord;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.RecordChunk;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.log.segment.SegmentArchive;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A backup's directory. New segments are added before the record that lists them is replaced, so a
 * run that is cut short leaves the previous backup intact, and readers need no lock. Erased
 * payloads go after that, since only the new record has their erasures.
 */
public final class Backup {
  private static final String RECORD = DataDirectory.BACKUP_RECORD;
  private static final String LOCK = "lock";
  private static final String PARTIAL = "segments/partial";
  private static final int FORMAT = 1;

  /** A projection that is replaced or repaired during each of so many tries is left out. */
  private static final int MODEL_TRIES = 3;

  /** A running cluster. */
  public interface Source {
    Manifest snapshot() throws IOException;

    RecordChunk read(Segment segment, long fromPosition);

    List<String> projections();

    /**
     * The first part of a query model, or the one that {@code next} names. Null if it cannot be
     * had.
     */
    @Nullable ModelPart readModel(String projection, ByteString next);
  }

  /**
   * Some of a query model's entries. Only the first part says which model it is, and the last has
   * no next.
   */
  public record ModelPart(BackupRecord.Model model, ByteString entries, ByteString next) {}

  /** What a run left in the directory, and how much of that it had to fetch. */
  public record Result(
      Manifest manifest, List<BackupRecord.Model> models, int fetchedSegments, long fetchedBytes) {}

  private final Path root;
  final BackupModels models;

  public Backup(Path root) {
    this.root = root;
    models = new BackupModels(root);
  }

  /** Brings the directory up to date. It fetches the segments that are missing or damaged here. */
  public Result update(Source source) throws IOException {
    if (!exists() && !Directories.holdsOnly(root, Set.of(LOCK, RECORD + ".tmp", "models"))) {
      throw new IOException(root + " is not empty, and is not a backup");
    }
    Directories.create(root);
    try (FileChannel lock =
        FileChannel.open(root.resolve(LOCK), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
      if (lock.tryLock() == null) {
        throw new IOException(root + " is locked: another backup is writing to it");
      }
      return copy(source);
    }
  }

  /**
   * The server may remove payloads during the copy, because of events that only a later snapshot
   * has. The copy then repeats with a later snapshot.
   */
  private Result copy(Source source) throws IOException {
    var sound = new HashSet<Segment>();
    int fetched = 0;
    long bytes = 0;
    long needed = 0;

    Manifest manifest;
    BackupRecord record;
    var copies = new TreeMap<String, BackupRecord.Model>();
    do {
      manifest = snapshotAfterModels(source, copies);
      record = recordToContinue(manifest);
      if (Manifests.head(manifest) < needed) {
        throw new IOException(
            root + " lacks payloads that the server shows: keep it, and use another directory");
      }
      Directories.create(root.resolve("segments"));
      for (Segment segment : Manifests.segments(manifest)) {
        long removedAsOf = sound.add(segment) ? verify(segment) : 0;
        if (removedAsOf < 0) {
          if (segment.firstPosition() <= record.getErasedThrough()) {
            // The copy may come from a node that has yet to erase, and this run may be cut short.
            record = record.toBuilder().clearErasedThrough().build();
            writeRecord(record);
          }
          removedAsOf = fetch(segment, source);
          bytes += Files.size(fileOf(segment));
          fetched++;
        }
        needed = Math.max(needed, removedAsOf);
      }
    } while (Manifests.head(manifest) < needed);
    // A run that was killed may have renamed a segment without syncing its name.
    StoredFile.sync(root.resolve("segments"));

    for (BackupRecord.Model earlier : record.getModelsList()) {
      if (!copies.containsKey(earlier.getProjection())
          && BackupModels.fits(earlier, manifest)
          && models.flawOf(earlier) == null) {
        copies.put(earlier.getProjection(), earlier); // An older copy is better than none.
      }
    }
    BackupRecord.Builder updated =
        record.toBuilder().setManifest(manifest).clearModels().addAllModels(copies.values());
    writeRecord(updated.build());
    models.deleteAllBut(updated.getModelsList());
    erase(Manifests.segments(manifest), record.getErasedThrough());
    writeRecord(updated.setErasedThrough(Manifests.head(manifest)).build());
    return new Result(manifest, updated.getModelsList(), fetched, bytes);
  }

  /**
   * The models come first, so that the snapshot has every event that they have seen. Only those
   * that fit it are kept.
   */
  private Manifest snapshotAfterModels(Source source, Map<String, BackupRecord.Model> copies)
      throws IOException {
    for (int tries = 1; ; tries++) {
      List<String> projections = source.projections();
      for (String projection : projections) {
        BackupRecord.Model model =
            copies.containsKey(projection) ? null : models.fetch(projection, source);
        if (model != null) {
          copies.put(projection, model);
        }
      }
      Manifest manifest = source.snapshot();
      copies.values().removeIf(model -> !BackupModels.fits(model, manifest));
      if (copies.keySet().containsAll(projections) || tries == MODEL_TRIES) {
        return manifest;
      }
    }
  }

  /** Carries out the erasures after a position. */
  private void erase(List<Segment> segments, long after) throws IOException {
    var erasure = new BackupErasure();
    for (Segment segment : segments) {
      if (segment.lastPosition() > after) {
        erasure.collect(archive(segment));
      }
    }
    Path partial = root.resolve(PARTIAL);
    try {
      for (Segment segment : segments) {
        if (erasure.rewrite(archive(segment), partial)) {
          StoredFile.publish(partial, fileOf(segment));
        }
      }
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  /** Refuses a snapshot that does not continue what is here. */
  private BackupRecord recordToContinue(Manifest manifest) throws IOException {
    String logId = manifest.getLineage().getLogId();
    if (!exists()) {
      StoredFile.write(
          recordFile(), BackupRecord.newBuilder().setFormat(FORMAT).setLogId(logId).build());
    }
    BackupRecord record = readRecord();
    if (!record.getLogId().equals(logId)) {
      throw new IOException(
          "%s holds a backup of log %s, but the server has log %s: use another directory"
              .formatted(root, record.getLogId(), logId));
    }
    List<Segment> kept = Manifests.segments(record.getManifest());
    List<Segment> offered = Manifests.segments(manifest);
    if (offered.size() < kept.size() || !offered.subList(0, kept.size()).equals(kept)) {
      throw new IOException(
          root + " holds events that the server no longer has: keep it, and use another directory");
    }
    return record;
  }

  /** As {@link SegmentArchive#verify}, or -1 if the segment is missing or damaged. */
  private long verify(Segment segment) throws IOException {
    try {
      return archive(segment).verify();
    } catch (DamagedRecordException missingOrDamaged) {
      return -1;
    }
  }

  private long fetch(Segment segment, Source source) throws IOException {
    Path partial = root.resolve(PARTIAL);
    try {
      long removedAsOf =
          new SegmentArchive(segment, partial).write(position -> source.read(segment, position));
      StoredFile.publish(partial, fileOf(segment));
      return removedAsOf;
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  public boolean exists() {
    return Files.isRegularFile(recordFile());
  }

  private Path recordFile() {
    return root.resolve(RECORD);
  }

  /** The latest backup that finished. */
  BackupRecord finished() throws IOException {
    if (!exists()) {
      throw new IOException(root + " is not a backup");
    }
    BackupRecord record = readRecord();
    if (!record.hasManifest()) {
      throw new IOException("no backup into " + root + " has finished");
    }
    return record;
  }

  SegmentArchive archive(Segment segment) {
    return new SegmentArchive(segment, fileOf(segment));
  }

  private void writeRecord(BackupRecord record) throws IOException {
    StoredFile.write(recordFile(), record, FeatureLevel.of(record.getManifest()));
  }

  private BackupRecord readRecord() throws IOException {
    BackupRecord record = StoredFile.read(recordFile(), BackupRecord.parser());
    if (record.getFormat() != FORMAT) {
      throw new IOException(
          root + " has backup format " + record.getFormat() + ", and this release reads " + FORMAT);
    }
    return record;
  }

  private Path fileOf(Segment segment) {
    return root.resolve(
        String.format(Locale.ROOT, "segments/%012d-%016x", segment.number(), segment.checksum()));
  }
}

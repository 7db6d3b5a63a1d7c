package dev.tidemark.cluster.backup;

import dev.tidemark.cluster.disk.DataDirectory;
import dev.tidemark.cluster.disk.Manifests;
import dev.tidemark.cluster.disk.StoredFile;
import dev.tidemark.cluster.proto.BackupRecord;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.cluster.proto.Memory;
import dev.tidemark.cluster.ratis.RaftFiles;
import dev.tidemark.log.ClosedLog;
import dev.tidemark.log.archive.ObjectStore;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.Segment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a check of a backup, or of a stopped node's data directory, found. It repairs nothing.
 *
 * @param manifest empty if it is damaged, and then nothing that it lists was checked
 * @param unchecked how many segments are only in an archive that was not given
 */
public record Verification(
    boolean isBackup, Manifest manifest, List<Damage> damage, int unchecked) {
  /** The first flaw in a file: at an event's position, at a byte, or somewhere in a small file. */
  public record Damage(Path file, @Nullable Long position, @Nullable Long offset, String message) {
    static Damage of(DamagedRecordException e) {
      return new Damage(e.file(), e.position(), null, String.valueOf(e.getMessage()));
    }

    static Damage of(StoredFile.DamagedException e) {
      return new Damage(e.file(), null, null, String.valueOf(e.getMessage()));
    }
  }

  /** Throws if the directory cannot be checked: it is in use, or not of a kind that is known. */
  public static Verification of(Path path, @Nullable ObjectStore archive) throws IOException {
    var backup = new Backup(path);
    if (backup.exists()) {
      return ofBackup(backup);
    }
    if (Stream.of("node", "manifest", DataDirectory.RESTORING)
        .noneMatch(name -> Files.isRegularFile(path.resolve(name)))) {
      throw new IOException(
          path + (Files.exists(path) ? " is no data directory or backup" : " does not exist"));
    }
    try (DataDirectory directory = DataDirectory.lock(path)) {
      return ofNode(directory, archive);
    }
  }

  private static Verification ofBackup(Backup backup) throws IOException {
    BackupRecord record;
    try {
      record = backup.finished();
    } catch (StoredFile.DamagedException e) {
      return new Verification(true, Manifest.getDefaultInstance(), List.of(Damage.of(e)), 0);
    }
    Manifest manifest = record.getManifest();
    var damage = new ArrayList<Damage>();
    for (BackupRecord.Model model : record.getModelsList()) {
      String flaw = backup.models.flawOf(model);
      if (flaw != null) {
        damage.add(new Damage(backup.models.fileOf(model), null, null, flaw));
      }
    }
    for (Segment segment : Manifests.segments(manifest)) {
      try {
        backup.archive(segment).verify();
      } catch (DamagedRecordException e) {
        damage.add(Damage.of(e));
      }
    }
    return new Verification(true, manifest, damage, 0);
  }

  private static Verification ofNode(DataDirectory directory, @Nullable ObjectStore archive)
      throws IOException {
    ClosedLog.checkFormat(directory.log());
    var damage = new ArrayList<Damage>();
    var raft = new RaftFiles(directory.raft());
    try {
      boolean hasVoted =
          directory.readNode().filter(node -> node.getMemory() != Memory.BLANK).isPresent();
      if (hasVoted && !raft.remembersVotes()) {
        String message = "the Raft log in " + directory.raft() + " is missing";
        damage.add(new Damage(directory.raft(), null, null, message));
      }
    } catch (StoredFile.DamagedException e) {
      damage.add(Damage.of(e));
    }
    Manifest manifest;
    try {
      manifest = directory.readManifest();
    } catch (StoredFile.DamagedException e) {
      damage.add(Damage.of(e));
      return new Verification(false, Manifest.getDefaultInstance(), damage, 0);
    }
    List<Segment> sealed = Manifests.segments(manifest);
    ClosedLog.verify(directory.log(), sealed).forEach(e -> damage.add(Damage.of(e)));
    if (archive != null) {
      ClosedLog.verifyArchive(directory.log(), sealed, archive)
          .forEach(e -> damage.add(Damage.of(e)));
    }
    raft.inspect(manifest.getRaftIndex())
        .flaw()
        .map(flaw -> new Damage(flaw.file(), null, (long) flaw.offset(), flaw.describe()))
        .ifPresent(damage::add);
    return new Verification(
        false,
        manifest,
        damage,
        archive != null ? 0 : ClosedLog.onlyInArchive(directory.log(), sealed).size());
  }
}

package dev.tidemark.cluster.backup;

import dev.tidemark.cluster.disk.DataDirectory;
import dev.tidemark.cluster.disk.Directories;
import dev.tidemark.cluster.disk.Manifests;
import dev.tidemark.cluster.disk.StoredFile;
import dev.tidemark.cluster.proto.BackupRecord;
import dev.tidemark.cluster.proto.Lineage;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.archive.ArchiveAccess;
import dev.tidemark.log.archive.ArchiveWriter;
import dev.tidemark.log.archive.ErasureStamp;
import dev.tidemark.log.archive.LogArchive;
import dev.tidemark.log.archive.ObjectStore;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.IdSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Makes a backup into a data directory that belongs to no node yet, and begins a new history. */
public final class Restore {
  /** Makes a node's store of query models from files of their entries. */
  public interface ModelStore {
    void create(Path directory, List<Path> models) throws IOException;
  }

  private Restore() {}

  /**
   * The archive that takes the older segments, and how much of the newer ones stays on the disk.
   */
  public record Archiving(ObjectStore store, long keepLocalBytes) {}

  /** Returns the new history's manifest. No node starts on a directory that this did not finish. */
  public static Manifest run(
      Backup backup,
      Path target,
      @Nullable Archiving archiving,
      ModelStore modelStore,
      Clock clock,
      IdSource ids)
      throws IOException {
    BackupRecord record = backup.finished();
    Manifest saved = record.getManifest();
    checkEmpty(target);
    Directories.create(target);
    try (DataDirectory directory = DataDirectory.lock(target)) {
      checkEmpty(target); // A node may have come and gone before the lock was taken.
      Files.write(directory.restoreMarker(), new byte[0]);
      StoredFile.sync(directory.root());
      Directories.delete(directory.log());
      Directories.delete(directory.projections());
      Manifest restored = manifestOfNewHistory(saved, clock.wallMicros(), ids);
      try {
        copy(backup, restored, directory.log(), archiving);
        modelStore.create(directory.projections(), soundModels(backup, record));
      } catch (IOException | RuntimeException e) {
        Directories.delete(directory.log());
        Directories.delete(directory.projections());
        throw e;
      }

      directory.writeManifest(restored);
      Files.delete(directory.restoreMarker());
      StoredFile.sync(directory.root());
      return restored;
    }
  }

  private static void checkEmpty(Path target) throws IOException {
    boolean unfinished = Files.exists(target.resolve(DataDirectory.RESTORING));
    Set<String> allowed =
        unfinished
            ? Set.of(
                "lock", DataDirectory.RESTORING, "log", "projections", "manifest", "manifest.tmp")
            : Set.of("lock");
    if (!Directories.holdsOnly(target, allowed)) {
      throw new IOException(target + " is not empty: restore into a new directory");
    }
  }

  private static List<Path> soundModels(Backup backup, BackupRecord record) throws IOException {
    for (BackupRecord.Model model : record.getModelsList()) {
      String flaw = backup.models.flawOf(model);
      if (flaw != null) {
        throw new IOException(flaw);
      }
    }
    return record.getModelsList().stream().map(backup.models::fileOf).toList();
  }

  private static void copy(
      Backup backup, Manifest restored, Path into, @Nullable Archiving archiving)
      throws IOException {
    List<Segment> segments = Manifests.segments(restored);
    ArchiveAccess access = archiving == null ? null : ArchiveAccess.direct(archiving.store());
    try (EventLog log =
        EventLog.open(
            into,
            List.of(),
            access,
            Runnable::run,
            (opening, damage) -> {
              throw damage;
            })) {
      for (Segment segment : segments) {
        backup.archive(segment).importInto(log::importSegment);
        if (archiving != null) {
          log.adopt(segments.subList(0, (int) segment.number()), 0);
          log.archive().belongsTo(restored.getLineage().getLogId());
          archive(log, segment, archiving);
        }
      }
      log.adopt(segments, 0);
      log.sync(segments);
    }
  }

  /** The objects claim no erasure, so the nodes go over those that one reaches. */
  private static void archive(EventLog log, Segment segment, Archiving archiving)
      throws IOException {
    ArchiveWriter writer = log.archiveWriter();
    try {
      writer.checkStore();
      if (!writer.upload(segment, writer.look(segment), ErasureStamp.NONE, () -> true)) {
        throw new IOException("another program writes to the new log's folder");
      }
      writer.noteStored(segment.number(), true);
      for (Segment oldest;
          log.localBytes() > archiving.keepLocalBytes()
              && (oldest = writer.oldestDroppable()) != null; ) {
        if (!writer.checkAndDrop(oldest)) {
          throw new IOException(String.join("; ", log.archive().problems()));
        }
      }
    } catch (IOException e) {
      throw new IOException(
          "cannot use the archive " + archiving.store().location() + ": " + LogArchive.reasonOf(e),
          e);
    }
  }

  /**
   * Raft starts over, as if after one entry, so a blank node asks for the snapshot. That entry has
   * term 1 because Ratis does not count the vote of a node whose last entry has term 0.
   */
  static Manifest manifestOfNewHistory(Manifest saved, long nowMicros, IdSource ids) {
    long head = Manifests.head(saved);
    Lineage lineage =
        saved.getLineage().toBuilder()
            .putAncestors(saved.getLineage().getLogId(), head)
            .setLogId(ids.next().toString())
            .build();
    long clockMicros = Math.max(nowMicros, saved.getCommitTimeMicros());
    return saved.toBuilder()
        .setRaftTerm(1)
        .setRaftIndex(1)
        .clearErasureIndex()
        .setLineage(lineage)
        .setCatalog(withoutConsumers(withoutLogs(saved.getCatalog()), head, clockMicros))
        .build();
  }

  /** Each has a backup of its own. Users keep their roles, for when it is created again. */
  private static Catalog withoutLogs(Catalog saved) {
    return saved.toBuilder().clearLogs().clearDeletedLogs().build();
  }

  /**
   * The old cluster went on giving out epochs after the backup, as may an earlier restore of it,
   * and read models remember them. Each epoch took longer than a microsecond to give out, so the
   * clock in microseconds is higher than all of them.
   */
  private static Catalog withoutConsumers(Catalog saved, long head, long clockMicros) {
    long epoch = Math.max(clockMicros, saved.getRetiredEpoch());
    for (Propagator propagator : saved.getPropagatorsMap().values()) {
      epoch = Math.max(epoch, propagator.getConsumption().getEpoch());
    }
    Catalog.Builder catalog = saved.toBuilder().setRetiredEpoch(epoch);
    for (Propagator propagator : saved.getPropagatorsMap().values()) {
      if (propagator.hasSubscription()) {
        Propagator.Builder detached = propagator.toBuilder();
        detached
            .getConsumptionBuilder()
            .setEpoch(epoch)
            .clearAttached()
            .clearUnaccounted()
            .setDeliveredThrough(head); // The old cluster may have delivered them all since.
        catalog.putPropagators(propagator.getName(), detached.build());
      }
    }
    return catalog.build();
  }
}

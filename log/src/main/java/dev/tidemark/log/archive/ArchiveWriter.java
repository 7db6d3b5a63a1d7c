package dev.tidemark.log.archive;

import dev.tidemark.log.index.Index;
import dev.tidemark.log.record.StoredRecord;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.log.segment.SegmentCopier;
import dev.tidemark.log.segment.Segments;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The steps that change a log's objects, or the node's own copies of them. Each blocks on the
 * store, and one thread at a time takes them. A write names the copy that it replaces, and returns
 * false if another node has come between.
 */
public final class ArchiveWriter {
  private final LogArchive archive;
  private final Segments segments;
  private final SegmentCopier copier;
  private final Index index;
  private boolean conditionsChecked;

  public ArchiveWriter(LogArchive archive, Segments segments, SegmentCopier copier, Index index) {
    this.archive = archive;
    this.segments = segments;
    this.copier = copier;
    this.index = index;
  }

  /**
   * Throws unless the store answers, and is this log's archive. It makes it that, while all
   * segments are here.
   */
  public void checkStore() throws IOException {
    LogFolder folder = archive.folder();
    if (archive.count() > 0) {
      folder.require();
    } else if (!folder.exists()) {
      archive.change(state -> state.withStored(0).withErasedThrough(0), true);
      withScratchFile(
          file -> {
            folder.create(file);
            return true;
          });
    }
    archive.reads().storeIsBack();
  }

  public ArchivedCopy look(Segment segment) throws IOException {
    return archive.folder().objectOf(segment).look();
  }

  /** The stamp for the erasures through a published position. */
  public ErasureStamp stampAt(long position) {
    return position == 0
        ? ErasureStamp.NONE
        : new ErasureStamp(position, index.headers().at(position).commitTimeMicros());
  }

  /**
   * Stores this node's copy, of which the stamp must be true.
   *
   * @param stillTrue is asked about that once the copy has been read
   */
  public boolean upload(
      Segment segment, ArchivedCopy replaced, ErasureStamp stamp, BooleanSupplier stillTrue)
      throws IOException {
    return withScratchFile(
        file -> {
          try (var out = new ObjectWriter(segment, file)) {
            copier.verify(segment, out);
            out.finish(stamp);
          }
          return stillTrue.getAsBoolean() && write(segment, file, replaced);
        });
  }

  /**
   * Stores a copy again, without what {@code remover} takes from its records. It can only lose
   * payloads, however far behind this node is.
   *
   * @param worthwhile is told by how many bytes the records have shrunk, and may call the write off
   */
  public boolean rewrite(
      Segment segment,
      ArchivedCopy copy,
      ErasureStamp stamp,
      Predicate<StoredRecord> remover,
      LongPredicate worthwhile)
      throws IOException {
    SegmentObject object = archive.folder().objectOf(segment);
    return withScratchFile(
        file -> {
          try (var out = new ObjectWriter(segment, file)) {
            object.verify(
                copy,
                record -> {
                  boolean unused = remover.test(record);
                  out.accept(record);
                });
            out.finish(copy.stamp().and(stamp));
          } catch (DamagedRecordException damage) {
            if (object.hasChangedSince(copy)) {
              return false;
            }
            archive.noteDamage(damage);
            throw damage;
          }
          // It is about to replace what may be the only copy.
          var written =
              new SegmentObject(
                  new DirectoryStore(archive.scratch()), file.getFileName().toString(), segment);
          written.verify();
          return !worthwhile.test(copy.rawBytes() - written.look().rawBytes())
              || write(segment, file, copy);
        });
  }

  private boolean write(Segment segment, Path file, ArchivedCopy replaced) throws IOException {
    LogFolder folder = archive.folder();
    folder.require();
    if (!conditionsChecked) {
      conditionsChecked =
          withScratchFile(
              probe -> {
                folder.requireConditionalWrites(probe);
                return true;
              });
    }
    boolean written = folder.store().write(folder.objectOf(segment).key(), file, replaced.version);
    if (written) {
      archive.noteSound(segment);
      forgetCached(segment);
    }
    return written;
  }

  /** Reads all of a segment's object. False if it is damaged, which the archive then lists. */
  public boolean check(Segment segment) throws IOException {
    try {
      archive.folder().objectOf(segment).verify();
      archive.noteSound(segment);
      return true;
    } catch (DamagedRecordException damage) {
      archive.folder().require();
      archive.noteDamage(damage);
      return false;
    }
  }

  /** Deletes this node's copy of a durable segment, if the archive's is sound. */
  public boolean checkAndDrop(Segment segment) throws IOException {
    if (!check(segment)) {
      return false;
    }
    archive.leaveInArchive(segment);
    return segments.drop(segment);
  }

  public void forgetCached(Segment segment) {
    archive.reads().forget(segment);
  }

  /** Notes that the segments through a number have been seen in the archive. */
  public void noteStored(long number, boolean durably) throws IOException {
    archive.change(state -> state.withStored(number), durably);
  }

  public void noteErased(long through, boolean durably) throws IOException {
    archive.change(state -> state.withErasedThrough(through), durably);
  }

  public boolean isLocal(Segment segment) {
    return segments.isLocal(segment);
  }

  /** The sealed segment with a number. */
  public Segment segment(long number) {
    return Objects.requireNonNull(segments.sealedAs(number));
  }

  /**
   * The oldest segment on the disk of which the archive should have a sound copy. Any thread may
   * ask.
   */
  public @Nullable Segment oldestDroppable() {
    Segment oldest = segments.firstLocalAfter(0);
    while (oldest != null && archive.isDamaged(oldest)) {
      oldest = segments.firstLocalAfter(oldest.number());
    }
    return oldest != null && oldest.number() <= archive.state().stored() ? oldest : null;
  }

  private interface FileWork {
    boolean run(Path file) throws IOException;
  }

  private boolean withScratchFile(FileWork work) throws IOException {
    Path file = Files.createTempFile(archive.scratch(), "object-", "");
    try {
      return work.run(file);
    } catch (UncheckedIOException e) {
      throw Objects.requireNonNull(e.getCause());
    } finally {
      Files.deleteIfExists(file);
    }
  }
}

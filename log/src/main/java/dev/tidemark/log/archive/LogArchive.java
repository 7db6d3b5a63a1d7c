package dev.tidemark.log.archive;

import dev.tidemark.log.disk.Disk;
import dev.tidemark.log.disk.StorageException;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.DroppedSegments;
import dev.tidemark.log.segment.RecordSource;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.log.segment.Segments;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One log's part of the archive, as this node sees it: what is there, what has left the disk, and
 * what is wrong. Every log has one, which holds nothing on a node without an archive. Any thread.
 */
public final class LogArchive implements DroppedSegments {
  private static final Logger LOG = LoggerFactory.getLogger(LogArchive.class);

  private final Path directory;
  private final @Nullable ArchiveAccess access;
  private final @Nullable CachedReads reads;
  private final NavigableMap<Long, DamagedRecordException> damaged = new ConcurrentSkipListMap<>();
  private volatile LongFunction<@Nullable Segment> archivedOnly = number -> null;
  private volatile ArchiveState state;
  private volatile @Nullable LogFolder folder;
  private volatile String trouble = "";
  private boolean closed;

  /** Throws {@link StorageException} if the log needs an archive, and none is given. */
  public LogArchive(Path directory, List<Segment> sealed, @Nullable ArchiveAccess access)
      throws IOException {
    this.directory = directory;
    this.access = access;
    state = ArchiveState.read(directory, sealed);
    Disk.deleteTree(directory.resolve("scratch"));
    reads =
        access == null
            ? null
            : new CachedReads(access, number -> archivedOnly.apply(number), this::noteDamage);
    if (access == null && state.dropped() > 0) {
      throw new StorageException(
          "the events through position %d are in the archive %s: start this node with --archive"
              .formatted(state.droppedThrough(), state.location()));
    } else if (access != null && !state.logId().isEmpty()) {
      belongsTo(state.logId());
    }
  }

  /** Call it once, with the segments that this has been given to. */
  public void serve(Segments segments) {
    archivedOnly =
        number -> {
          Segment segment = segments.sealedAs(number);
          return segment == null || segments.isLocal(segment) ? null : segment;
        };
  }

  /** Names the log's folder. Only for a node with an archive, and before anything is written. */
  public void belongsTo(String logId) {
    LogFolder known = folder;
    if (known == null || !known.logId().equals(logId)) {
      synchronized (this) {
        state = state.at(logId, location());
        folder = new LogFolder(access().store(), logId);
      }
    }
  }

  /** Empty on a node without an archive. */
  public String location() {
    return access == null ? "" : access.store().location();
  }

  public ArchiveState state() {
    return state;
  }

  /** See {@link ArchiveAccess#waitingReaders}. */
  public Executor waitingReaders() {
    return access().waitingReaders();
  }

  @Override
  public long count() {
    return state.dropped();
  }

  @Override
  public RecordSource open(Segment segment) {
    return reads().open(folder(), segment);
  }

  /** Whether the log's folder is known. */
  public boolean isNamed() {
    return folder != null;
  }

  /** Completes with whether the store has the log's folder, or fails if the store is away. */
  public CompletableFuture<Boolean> findFolder() {
    var found = new AtomicBoolean();
    return access()
        .fetcher()
        .apply(
            () -> {
              try {
                found.set(folder().exists());
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            })
        .thenApply(done -> found.get());
  }

  /** Takes another node's word that the archive has the segments through this one. */
  public void leaveInArchive(Segment last) throws IOException {
    change(now -> now.droppingThrough(last), true);
  }

  /** A directory for files that are of no use after a restart. */
  public Path scratch() throws IOException {
    Path scratch = directory.resolve("scratch");
    try {
      return Files.createDirectory(scratch);
    } catch (FileAlreadyExistsException e) {
      return scratch;
    }
  }

  /** Sentences for an operator. Empty while all is well. */
  public List<String> problems() {
    var problems = new ArrayList<String>();
    String failure = hasOutage() ? reads().outage() : trouble;
    if (!failure.isEmpty()) {
      problems.add("the archive " + location() + " is failing: " + failure);
    }
    Map.Entry<Long, DamagedRecordException> first = damaged.firstEntry();
    if (first != null) {
      int others = damaged.size() - 1;
      problems.add(
          first.getValue().getMessage()
              + (others > 0 ? ", and so are " + others + " more objects" : ""));
    }
    return problems;
  }

  public boolean isFailing() {
    return hasOutage() || !trouble.isEmpty();
  }

  /** Whether reads fail without trying, until {@link ArchiveWriter#checkStore} succeeds. */
  public boolean hasOutage() {
    return reads != null && !reads.outage().isEmpty();
  }

  /** Says why work on the archive is held up, or with an empty text that it is not. */
  public void setTrouble(String reason) {
    if (trouble.isEmpty() != reason.isEmpty()) {
      LOG.warn(
          "The archive {} {}",
          location(),
          reason.isEmpty() ? "works again" : "is failing: " + reason);
    }
    trouble = reason;
  }

  /** The objects that were found damaged or missing, and have not been mended. */
  public Collection<DamagedRecordException> damaged() {
    return Collections.unmodifiableCollection(damaged.values());
  }

  public boolean isDamaged(Segment segment) {
    return damaged.containsKey(segment.number());
  }

  public void noteDamage(DamagedRecordException damage) {
    if (damaged.put(damage.segment().number(), damage) == null) {
      LOG.error("{}", damage.getMessage());
    }
  }

  void noteSound(Segment segment) {
    damaged.remove(segment.number());
  }

  synchronized void change(UnaryOperator<ArchiveState> change, boolean durably) throws IOException {
    if (closed) {
      throw new IllegalStateException("the log is closed");
    }
    ArchiveState next = change.apply(state);
    if (durably) {
      next.write(directory);
    }
    state = next;
  }

  LogFolder folder() {
    return Objects.requireNonNull(folder, "the log has no id yet");
  }

  CachedReads reads() {
    return Objects.requireNonNull(reads, "there is no archive");
  }

  private ArchiveAccess access() {
    return Objects.requireNonNull(access, "there is no archive");
  }

  /** A failure in a few words. A file's exception has only its path as a message. */
  public static String reasonOf(Throwable failure) {
    Throwable cause =
        failure instanceof UncheckedIOException e
            ? Objects.requireNonNullElse(e.getCause(), e)
            : failure;
    return cause instanceof FileSystemException || cause.getMessage() == null
        ? cause.toString()
        : cause.getMessage();
  }

  public synchronized void close() {
    closed = true;
    if (reads != null) {
      reads.forgetAll();
    }
  }
}

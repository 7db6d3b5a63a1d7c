package dev.tidemark.log.segment;

import dev.tidemark.log.disk.Disk;
import dev.tidemark.log.disk.StorageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The sealed segments and the open one. Only the log's writer appends, seals and adopts. */
public final class Segments implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Segments.class);

  private record Layout(List<Segment> sealed, @Nullable OpenSegment open) {}

  private final Path root;
  private final long blockBytes;
  private final int maxMapped;

  /** Guarded by this object's lock. So is {@link #mapped}, which is in order of last use. */
  private final SegmentDirectories directories;

  private final Map<Long, SealedSegment> mapped = new LinkedHashMap<>(16, 0.75f, true);

  /** The numbers of the segments that must stay on the disk for now. Guarded by the lock too. */
  private final Set<Long> pinned = new HashSet<>();

  private final DroppedSegments dropped;
  private volatile Layout layout;
  private volatile boolean closed;
  private volatile Consumer<DamagedRecordException> damageListener = damage -> {};
  private volatile Consumer<StorageException> failureListener = failure -> {};

  public Segments(
      Path root, List<Segment> sealed, long blockBytes, int maxMapped, DroppedSegments dropped)
      throws IOException {
    checkContiguous(sealed);
    this.dropped = dropped;
    this.root = root;
    this.blockBytes = blockBytes;
    this.maxMapped = maxMapped;
    this.directories = new SegmentDirectories(root, sealed);
    this.layout = new Layout(List.copyOf(sealed), null);
  }

  /** Which of these segments have a directory, in a log that is not open. */
  public static Set<Segment> findPresent(Path root, List<Segment> sealed) throws IOException {
    Map<Segment, Path> located =
        SegmentDirectories.locate(
            root, Files.isDirectory(root) ? Disk.list(root) : List.of(), sealed);
    located.values().removeIf(directory -> !Files.isDirectory(directory));
    return located.keySet();
  }

  /**
   * Reads every record of segments that no log has open, and returns the first damage in each. It
   * changes no file.
   */
  public static List<DamagedRecordException> findDamage(Path root, List<Segment> sealed)
      throws IOException {
    List<Path> present = Files.isDirectory(root) ? Disk.list(root) : List.of();
    var found = new ArrayList<DamagedRecordException>();
    SegmentDirectories.locate(root, present, sealed)
        .forEach(
            (segment, directory) -> {
              try (var source = new SealedSegment(segment, directory, segment.firstPosition())) {
                source.verify();
              } catch (DamagedRecordException damage) {
                found.add(damage);
              }
            });
    return found;
  }

  public long sealedThrough() {
    return lastPosition(layout.sealed());
  }

  /** The segment that takes appends, created on first use. */
  public OpenSegment openSegment() {
    OpenSegment open = layout.open();
    if (open == null) {
      long number = layout.sealed().size() + 1L;
      open =
          new OpenSegment(
              directories.writtenDirectory(number),
              number,
              sealedThrough() + 1,
              blockBytes,
              failure -> failureListener.accept(failure));
      layout = new Layout(layout.sealed(), open);
    }
    return open;
  }

  public List<Segment> seal() {
    OpenSegment open = layout.open();
    if (open != null && !open.isEmpty()) {
      try {
        Segment segment = open.seal();
        var sealed = new ArrayList<>(layout.sealed());
        sealed.add(segment);
        synchronized (this) {
          directories.sealed(segment);
          layout = new Layout(List.copyOf(sealed), null);
        }
        open.close();
      } catch (IOException e) {
        throw new StorageException("cannot seal a segment in " + root, e);
      }
    }
    return layout.sealed();
  }

  /** Discards the open segment, and takes on imported segments that reach at least to the head. */
  public synchronized void adopt(List<Segment> sealed, long head) {
    checkContiguous(sealed);
    Layout old = layout;
    if (lastPosition(sealed) < head) {
      throw new IllegalArgumentException(
          "cannot adopt segments that end at "
              + lastPosition(sealed)
              + " with the head at "
              + head);
    }
    for (Segment segment : sealed) {
      checkSameHistory(segment);
      if (!has(segment)) {
        throw new IllegalArgumentException("cannot adopt " + segment + " before it is imported");
      }
    }
    layout = new Layout(List.copyOf(sealed), null);
    OpenSegment open = old.open();
    if (open != null) {
      open.close();
    }
    try {
      directories.deleteWritten(old.sealed().size() + 1L);
    } catch (IOException e) {
      throw new StorageException("cannot discard the open segment in " + root, e);
    }
  }

  public void sync(List<Segment> sealed) {
    List<Path> unsynced;
    synchronized (this) {
      unsynced = directories.unsyncedThrough(sealed.isEmpty() ? 0 : last(sealed).number());
    }
    try {
      for (Path directory : unsynced) {
        forceUnlessReplaced(directory);
      }
      Disk.force(root);
    } catch (IOException e) {
      throw new StorageException("cannot sync the segments in " + root, e);
    }
    synchronized (this) {
      directories.synced(unsynced);
    }
  }

  private void forceUnlessReplaced(Path directory) throws IOException {
    try {
      Disk.forceWithFiles(directory);
    } catch (NoSuchFileException e) {
      synchronized (this) {
        if (directories.isUnsynced(directory)) {
          throw e;
        }
      }
    }
  }

  public boolean hasSealed(Segment segment) {
    return segment.equals(sealedAs(segment.number()));
  }

  public synchronized boolean has(Segment segment) {
    return hasSealed(segment)
        || directories.isImported(segment)
        || (segment.number() <= dropped.count() && sealedAs(segment.number()) == null);
  }

  /** False if the segment is read from the archive. */
  public synchronized boolean isLocal(Segment segment) {
    return segment.number() > dropped.count()
        || directories.present().containsKey(segment.number());
  }

  /** The size of the sealed segments that are on the disk. */
  public synchronized long localBytes() {
    return directories.presentBytes();
  }

  /** The first sealed segment after a number that is on the disk, if there is one. */
  public synchronized @Nullable Segment firstLocalAfter(long number) {
    Long next = directories.present().higherKey(number);
    return next == null ? null : sealedAs(next);
  }

  /** Runs work during which a segment is not dropped. Empty if it has been already. */
  public <T> Optional<T> whileLocal(Segment segment, Supplier<T> work) {
    synchronized (this) {
      if (!isLocal(segment)) {
        return Optional.empty();
      }
      pinned.add(segment.number());
    }
    try {
      return Optional.of(work.get());
    } finally {
      synchronized (this) {
        pinned.remove(segment.number());
      }
    }
  }

  /** Deletes a segment that is among the {@link DroppedSegments}. False if it is in use. */
  public synchronized boolean drop(Segment segment) throws IOException {
    checkOpen();
    if (pinned.contains(segment.number())) {
      return false;
    }
    unmap(segment.number());
    directories.drop(segment);
    return true;
  }

  /** The archive's copy, or null if the segment is on the disk. */
  @Nullable RecordSource archived(Segment segment) {
    return isLocal(segment) ? null : dropped.open(segment);
  }

  synchronized Path newImportDirectory() {
    return directories.newImportDirectory();
  }

  synchronized void install(Segment segment, Path partial) throws IOException {
    checkSameHistory(segment);
    directories.install(segment, partial);
    unmap(segment.number());
    if (sealedAs(segment.number()) != null) {
      directories.deleteWritten(segment.number());
    }
  }

  /** The segment that holds a position, which must have been published. */
  RecordSource sourceOf(long position) {
    checkOpen();
    Layout now = layout;
    if (now.open() != null && position > lastPosition(now.sealed())) {
      return now.open();
    }
    return mapped(sealedHolding(position), position);
  }

  /** The segment that holds a position, which must be in a sealed one. */
  public Segment sealedHolding(long position) {
    List<Segment> sealed = layout.sealed();
    int low = 0;
    int high = sealed.size() - 1;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (sealed.get(middle).lastPosition() < position) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return sealed.get(low);
  }

  /**
   * Maps a segment without using the cache, so that a file that has been deleted since it was last
   * read is noticed. The caller closes it.
   */
  synchronized SealedSegment mapUncached(Segment segment, long wanted) {
    if (!has(segment)) {
      throw new IllegalArgumentException("this log does not have " + segment);
    } else if (!isLocal(segment)) {
      throw new ArchiveUnavailableException(wanted, CompletableFuture.completedFuture(true));
    }
    return new SealedSegment(segment, directories.of(segment), wanted);
  }

  private synchronized RecordSource mapped(Segment segment, long wanted) {
    checkOpen();
    if (!isLocal(segment)) {
      return dropped.open(segment);
    }
    SealedSegment source = mapped.get(segment.number());
    if (source == null || !MappedSegments.OF_PROCESS.use(source)) {
      source = mapUncached(segment, wanted);
      MappedSegments.OF_PROCESS.add(source);
      mapped.put(segment.number(), source);
      if (mapped.size() > maxMapped) {
        unmap(mapped.keySet().iterator().next());
      }
    }
    return source;
  }

  /** A reader that still holds the segment will find it unmapped, and ask for it again. */
  private synchronized void unmap(long number) {
    SealedSegment source = mapped.remove(number);
    if (source != null) {
      MappedSegments.OF_PROCESS.unmap(source);
    }
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("the log is closed");
    }
  }

  public void onFailure(Consumer<StorageException> listener) {
    failureListener = listener;
  }

  public void onDamage(Consumer<DamagedRecordException> listener) {
    damageListener = listener;
  }

  /**
   * Unmaps the damaged segment, tells the listener, and returns the exception for the caller to
   * throw.
   */
  public DamagedRecordException reportDamage(DamagedRecordException damage) {
    unmap(damage.segment().number());
    try {
      damageListener.accept(damage);
    } catch (RuntimeException e) {
      LOG.error("The damage listener failed", e);
    }
    return damage;
  }

  @Override
  public synchronized void close() {
    closed = true;
    mapped.values().forEach(MappedSegments.OF_PROCESS::unmap);
    mapped.clear();
    OpenSegment open = layout.open();
    if (open != null) {
      open.close();
    }
  }

  private void checkSameHistory(Segment segment) {
    Segment here = sealedAs(segment.number());
    if (here != null && !here.equals(segment)) {
      throw new StorageException("histories differ: expected " + segment + " but sealed " + here);
    }
  }

  public @Nullable Segment sealedAs(long number) {
    List<Segment> sealed = layout.sealed();
    return number >= 1 && number <= sealed.size() ? sealed.get((int) number - 1) : null;
  }

  private static void checkContiguous(List<Segment> sealed) {
    long number = 1;
    long first = 1;
    for (Segment segment : sealed) {
      if (segment.number() != number
          || segment.firstPosition() != first
          || segment.lastPosition() < first) {
        throw new StorageException(
            "expected segment " + number + " from position " + first + " but found " + segment);
      }
      number++;
      first = segment.lastPosition() + 1;
    }
  }

  private static long lastPosition(List<Segment> sealed) {
    return sealed.isEmpty() ? 0 : last(sealed).lastPosition();
  }

  private static Segment last(List<Segment> sealed) {
    return sealed.get(sealed.size() - 1);
  }
}

package dev.tidemark.node.archive;

import dev.tidemark.log.archive.ArchiveAccess;
import dev.tidemark.log.archive.BlockCache;
import dev.tidemark.log.archive.LogFolder;
import dev.tidemark.runtime.Loop;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.runtime.Worker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What all logs of a node share to use the archive: the store, the cache, the threads, and the room
 * on the disk. Close it after the logs. Any thread.
 */
public final class Archive implements AutoCloseable {
  private static final Duration TICK = Duration.ofMillis(250);
  private static final Duration FETCH_PATIENCE = Duration.ofSeconds(10);
  private static final long CACHE_BYTES =
      Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 16);

  private final ArchiveSettings settings;
  private final Scheduler scheduler;
  private final Worker steps;
  private final Worker fetches;
  private final Worker readers;
  private final ArchiveAccess access;
  private final Loop ticks;

  /** A log that has closed stays here until its last step has ended. */
  private final Set<Archiver> logs = ConcurrentHashMap.newKeySet();

  public Archive(ArchiveSettings settings, Scheduler scheduler) {
    this.settings = settings;
    this.scheduler = scheduler;
    steps = scheduler.worker(NodeThread.ARCHIVE);
    fetches = scheduler.worker(NodeThread.ARCHIVE_FETCH);
    readers = scheduler.worker(NodeThread.ARCHIVE_READS);
    access = new ArchiveAccess(settings.store(), new BlockCache(CACHE_BYTES), this::fetch, readers);
    ticks = scheduler.every(NodeThread.ARCHIVE_TIMER, TICK, this::tick);
    ticks.start();
  }

  /** What a log is opened with. */
  public ArchiveAccess access() {
    return access;
  }

  /** A request whose time runs out in the queue is not sent. */
  private CompletableFuture<?> fetch(Runnable request) {
    return scheduler.failAt(
        fetches.supply(
            () -> {
              request.run();
              return true;
            }),
        scheduler.clock().deadlineIn(FETCH_PATIENCE),
        () -> new IOException("it has not answered for " + FETCH_PATIENCE.toSeconds() + " s"));
  }

  void add(Archiver log) {
    logs.add(log);
  }

  void remove(Archiver log) {
    logs.remove(log);
  }

  Worker steps() {
    return steps;
  }

  private void tick() {
    long share = share();
    logs.forEach(log -> log.tick(share));
  }

  /**
   * The most that each log may keep on the disk. Small logs keep all they have, and the others
   * divide the rest evenly.
   */
  long share() {
    long[] sizes = logs.stream().mapToLong(Archiver::localBytes).sorted().toArray();
    long left = settings.keepLocalBytes();
    for (int i = 0; i < sizes.length; i++) {
      long even = left / (sizes.length - i);
      if (sizes[i] > even) {
        return even;
      }
      left -= sizes[i];
    }
    return Long.MAX_VALUE;
  }

  /**
   * Deletes all that the archive has of a log, which this node must have closed. Every node that
   * had the log should call it, since another's last upload may come later. It may be repeated, and
   * fails if the store is away.
   */
  public CompletableFuture<Void> delete(String logId) {
    var folder = new LogFolder(settings.store(), logId);
    CompletableFuture<?>[] lastSteps =
        logs.stream()
            .filter(log -> log.logId().equals(logId))
            .map(Archiver::step)
            .toArray(CompletableFuture<?>[]::new);
    return CompletableFuture.allOf(lastSteps)
        .thenRunAsync(
            () -> {
              try {
                folder.delete();
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            },
            steps);
  }

  /** It does not wait for the store. An upload that is cut short leaves no object. */
  @Override
  public void close() {
    ticks.close();
    steps.stop();
    fetches.stop();
    readers.stop();
    settings.store().close();
  }
}

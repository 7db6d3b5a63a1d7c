package dev.tidemark.projections;

import dev.tidemark.projections.run.ProjectionRunners;
import dev.tidemark.projections.store.ModelId;
import dev.tidemark.projections.store.StateStore;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Loop;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Removes old generations, and flushes the store so that a restart has little to do again. */
final class StoreMaintenance implements AutoCloseable {
  private static final Duration SWEEP_PERIOD = Duration.ofSeconds(1);
  private static final Duration FLUSH_PERIOD = Duration.ofSeconds(30);

  private final StateStore store;
  private final Path markerDir;
  private final Clock clock;
  private final Consumer<Throwable> onStorageFailure;
  private final Supplier<ProjectionRunners.InUse> inUse;
  private final Loop loop;
  private long nextFlushNanos;
  private volatile boolean closed;

  StoreMaintenance(
      StateStore store,
      Path markerDir,
      Scheduler scheduler,
      Supplier<ProjectionRunners.InUse> inUse,
      Consumer<Throwable> onStorageFailure) {
    this.store = store;
    this.markerDir = markerDir;
    this.clock = scheduler.clock();
    this.onStorageFailure = onStorageFailure;
    this.inUse = inUse;
    nextFlushNanos = clock.deadlineIn(FLUSH_PERIOD);
    loop = scheduler.every(NodeThread.PROJECTION_STORE, SWEEP_PERIOD, this::runDueTasks);
    loop.start();
  }

  private void runDueTasks() {
    reportingFailure(this::sweep);
    if (clock.hasReached(nextFlushNanos)) {
      reportingFailure(store::flush);
      reportingFailure(store.sender()::expire);
      nextFlushNanos = clock.deadlineIn(FLUSH_PERIOD);
    }
  }

  private void reportingFailure(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException e) {
      if (!closed) {
        onStorageFailure.accept(e);
      }
    }
  }

  /**
   * A generation above the catalog's version is kept, since the catalog is still being replayed.
   * Returns what {@link StateStore#purge} does.
   */
  synchronized boolean sweep() {
    ProjectionRunners.InUse now = inUse.get();
    removeUnusedThrough(now.catalogVersion(), now.models());
    return store.purge();
  }

  /** Erases the models and crash markers, up to this generation, that are not in use. */
  void removeUnusedThrough(long generation, Set<ModelId> inUse) {
    for (ModelId stored : store.models()) {
      if (stored.generation() <= generation && !inUse.contains(stored)) {
        store.erase(stored);
      }
    }
    Set<Long> generations = inUse.stream().map(ModelId::generation).collect(Collectors.toSet());
    try (var markers = Files.newDirectoryStream(markerDir)) {
      for (Path marker : markers) {
        String number = marker.getFileName().toString();
        if (number.matches("\\d{1,18}")
            && Long.parseLong(number) <= generation
            && !generations.contains(Long.parseLong(number))) {
          Files.deleteIfExists(marker);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot clean " + markerDir, e);
    }
  }

  @Override
  public void close() {
    closed = true;
    loop.stop();
  }
}

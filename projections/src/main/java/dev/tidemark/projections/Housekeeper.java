package dev.tidemark.projections;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Removes old generations, and flushes the store so that a restart has little to do again. */
final class Housekeeper implements AutoCloseable {
  private static final long SWEEP_SECONDS = 1;
  private static final long FLUSH_SECONDS = 30;

  /** The models that one version of the catalog has. */
  record InUse(Set<ModelId> models, long catalogVersion) {}

  private final Services services;
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(task -> Daemons.of("projection-store", task));

  Housekeeper(Services services, Supplier<InUse> inUse) {
    this.services = services;
    every(SWEEP_SECONDS, () -> sweep(inUse.get()));
    every(FLUSH_SECONDS, services.store()::flush);
    every(FLUSH_SECONDS, services.store().lender()::expire);
  }

  private void every(long seconds, Runnable chore) {
    Runnable guarded =
        () -> {
          try {
            chore.run();
          } catch (RuntimeException e) {
            if (!timer.isShutdown()) {
              services.onStorageFailure().accept(e);
            }
          } catch (OutOfMemoryError e) {
            // A script has filled the heap for a moment. Throwing would end the schedule.
          }
        };
    var unused = timer.scheduleWithFixedDelay(guarded, seconds, seconds, TimeUnit.SECONDS);
  }

  /** A generation above the catalog's version is not old: the catalog is still being replayed. */
  private void sweep(InUse inUse) {
    removeUnusedThrough(inUse.catalogVersion(), inUse.models()).forEach(services.store()::compact);
  }

  /** Returns the models that it erased. */
  List<ModelId> removeUnusedThrough(long generation, Set<ModelId> inUse) {
    var erased = new ArrayList<ModelId>();
    for (ModelId stored : services.store().models()) {
      if (stored.generation() <= generation && !inUse.contains(stored)) {
        services.store().erase(stored);
        erased.add(stored);
      }
    }
    Set<Long> generations = inUse.stream().map(ModelId::generation).collect(Collectors.toSet());
    try (var markers = Files.newDirectoryStream(services.markerDir())) {
      for (Path marker : markers) {
        String number = marker.getFileName().toString();
        if (number.matches("\\d{1,18}")
            && Long.parseLong(number) <= generation
            && !generations.contains(Long.parseLong(number))) {
          Files.deleteIfExists(marker);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot clean " + services.markerDir(), e);
    }
    return erased;
  }

  @Override
  public void close() {
    timer.shutdown();
  }
}

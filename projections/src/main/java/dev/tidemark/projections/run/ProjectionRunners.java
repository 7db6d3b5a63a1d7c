package dev.tidemark.projections.run;

import dev.tidemark.log.EventLog;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Policy;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.tracker.Coordinator;
import dev.tidemark.projections.js.watchdog.Watchdog;
import dev.tidemark.projections.store.ModelId;
import dev.tidemark.projections.store.StateStore;
import dev.tidemark.runtime.Environment;
import dev.tidemark.runtime.memory.MemoryUse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps one runner going for each version of a projection in the catalog. Any thread may call. */
public final class ProjectionRunners {
  /** The models that one version of the catalog has. */
  public record InUse(Set<ModelId> models, long catalogVersion) {}

  private static final Duration STOP_WAIT = Duration.ofSeconds(5);

  private final RunnerContext context;

  /** By generation, so a new version keeps its runner when it begins to serve. */
  private final Map<Long, ProjectionRunner> runners = new ConcurrentHashMap<>();

  private final Map<String, ProjectionRunner> serving = new ConcurrentHashMap<>();

  // The monitor guards these. It is never held over I/O, since the apply thread takes it.
  private final List<ProjectionRunner> stopping = new ArrayList<>();
  private Catalog catalog = Catalog.getDefaultInstance();
  private boolean closed;

  /**
   * Nothing runs until {@link #catalogChanged}.
   *
   * @param markerDir holds a crash marker for each generation, named by its number
   */
  public ProjectionRunners(
      EventLog log,
      Coordinator coordinator,
      ProjectionPublisher publisher,
      StatePeers peers,
      Environment environment,
      StateStore store,
      Watchdog watchdog,
      Path markerDir,
      Consumer<Throwable> onStorageFailure) {
    context =
        new RunnerContext(
            log,
            coordinator,
            publisher,
            peers,
            environment,
            store,
            watchdog,
            markerDir,
            () -> watchdog.budget().cacheBytes() / Math.max(1, runners.size()),
            RunnerMemory.sharing(environment.memory()),
            environment.memory().pool(MemoryUse.WATCHES),
            new AtomicBoolean(),
            serving::get,
            onStorageFailure);
  }

  /** Starts, updates and stops runners to match the catalog. An older catalog is ignored. */
  public void catalogChanged(Catalog next) {
    // Telling a runner may complete futures, whose callbacks must not run under the monitor.
    reconcile(next).forEach(Runnable::run);
  }

  private synchronized List<Runnable> reconcile(Catalog next) {
    if (closed || next.getVersion() < catalog.getVersion()) {
      return List.of();
    }
    catalog = next;
    List<Runnable> settlements = new ArrayList<>();
    stopping.removeIf(runner -> runner.ended().isDone());
    Set<String> awaited = new HashSet<>();
    for (Policy policy : next.getPoliciesMap().values()) {
      awaited.addAll(policy.getAllList());
      awaited.addAll(policy.getAnyOfList());
    }
    var wanted = new HashSet<Long>();
    for (Propagator entry : next.getPropagatorsMap().values()) {
      if (!entry.hasProjection()) {
        continue;
      }
      var mark = new EmissionMark(entry.getEmission(), next.getVersion());
      for (ProjectionSettings settings :
          ProjectionSettings.of(entry, awaited.contains(entry.getName()), next.getVersion())) {
        wanted.add(settings.projection().getGeneration());
        startOrUpdate(settings, mark, settlements);
      }
    }
    for (ProjectionRunner runner : List.copyOf(runners.values())) {
      if (!wanted.contains(runner.model().id().generation())) {
        runners.remove(runner.model().id().generation());
        serving.remove(runner.settings().projection().getName(), runner);
        runner.stop();
        stopping.add(runner);
        settlements.add(runner::settleWaiters);
      }
    }
    return settlements;
  }

  private void startOrUpdate(
      ProjectionSettings settings, EmissionMark mark, List<Runnable> settlements) {
    ProjectionRunner runner = runners.get(settings.projection().getGeneration());
    if (runner == null) {
      runner = new ProjectionRunner(context, settings, mark);
      runners.put(settings.projection().getGeneration(), runner);
      runner.start();
    } else {
      if (!settings.isEquivalentTo(runner.settings())) {
        runner.updateSettings(settings);
        settlements.add(runner::settleWaiters);
      }
      runner.mark(mark);
    }
    if (settings.serves()) {
      serving.put(settings.projection().getName(), runner);
    }
  }

  public synchronized InUse inUse() {
    Set<ModelId> models = new HashSet<>();
    runners.values().forEach(runner -> models.add(runner.model().id()));
    return new InUse(models, catalog.getVersion());
  }

  /** A live view, which includes new versions that are still being built. */
  public Collection<ProjectionRunner> all() {
    return Collections.unmodifiableCollection(runners.values());
  }

  public @Nullable ProjectionRunner ofGeneration(long generation) {
    return runners.get(generation);
  }

  /** The runner of the version that answers queries under this name. */
  public @Nullable ProjectionRunner serving(String name) {
    return serving.get(name);
  }

  /** The runner of this generation, if the latest catalog has it under this name. */
  public @Nullable ProjectionRunner find(String name, long generation) {
    if (!runners.containsKey(generation)) {
      // The caller may have seen a catalog that the apply thread has yet to hand over.
      catalogChanged(context.coordinator().catalog());
    }
    ProjectionRunner runner = runners.get(generation);
    return runner != null && runner.name().equals(name) ? runner : null;
  }

  /**
   * Stops every runner for good, waits for them to end, and stores their progress. A runner that is
   * stuck in a built-in is left behind after five seconds.
   */
  public void stopAll() {
    List<ProjectionRunner> all = new ArrayList<>();
    synchronized (this) {
      closed = true;
      all.addAll(runners.values());
      all.addAll(stopping);
    }
    all.forEach(ProjectionRunner::stop);
    all.forEach(ProjectionRunner::settleWaiters);
    CompletableFuture<?>[] ends =
        all.stream().map(ProjectionRunner::ended).toArray(CompletableFuture<?>[]::new);
    context.scheduler().awaitDone(CompletableFuture.allOf(ends), STOP_WAIT);
    runners.values().forEach(runner -> runner.model().storeProgress());
  }
}

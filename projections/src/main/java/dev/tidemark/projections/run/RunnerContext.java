package dev.tidemark.projections.run;

import dev.tidemark.log.EventLog;
import dev.tidemark.policy.tracker.Coordinator;
import dev.tidemark.projections.js.watchdog.CrashMarker;
import dev.tidemark.projections.js.watchdog.Watchdog;
import dev.tidemark.projections.store.StateStore;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Environment;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.runtime.memory.MemoryPool;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What all of a node's runners share.
 *
 * @param markerDir holds a {@link CrashMarker} for each generation, named by its number
 * @param cacheBytesEach one runner's share of the state cache at present
 * @param largeRepair set while a repair holds much memory
 * @param serving finds the runner of the version that serves under a name
 */
record RunnerContext(
    EventLog log,
    Coordinator coordinator,
    ProjectionPublisher publisher,
    StatePeers peers,
    Environment environment,
    StateStore store,
    Watchdog watchdog,
    Path markerDir,
    LongSupplier cacheBytesEach,
    Supplier<RunnerMemory> runnerMemory,
    MemoryPool watchMemory,
    AtomicBoolean largeRepair,
    Function<String, @Nullable ProjectionRunner> serving,
    Consumer<Throwable> onStorageFailure) {
  Clock clock() {
    return environment.clock();
  }

  Scheduler scheduler() {
    return environment.scheduler();
  }
}

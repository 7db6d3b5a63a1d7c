package dev.tidemark.projections;

import dev.tidemark.log.EventLog;
import dev.tidemark.policy.Coordinator;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * What all of a node's runners share.
 *
 * @param markerDir holds a {@link CrashMarker} for each generation, named by its number
 * @param cacheBytesEach one runner's share of the state cache at present
 */
record Services(
    EventLog log,
    Coordinator coordinator,
    StateStore store,
    Watchdog watchdog,
    Path markerDir,
    LongSupplier cacheBytesEach,
    Consumer<Throwable> onStorageFailure) {}

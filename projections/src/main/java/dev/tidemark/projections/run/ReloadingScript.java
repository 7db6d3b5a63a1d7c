package dev.tidemark.projections.run;

import dev.tidemark.log.disk.StorageException;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.retention.RemovedException;
import dev.tidemark.log.segment.UnreadableRecordException;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.projections.js.DerivedEvents;
import dev.tidemark.projections.js.EventLookup;
import dev.tidemark.projections.js.Script;
import dev.tidemark.projections.js.ScriptDeclaration;
import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.projections.js.ScriptLimits;
import dev.tidemark.projections.js.WarmUp;
import dev.tidemark.projections.js.watchdog.CrashMarker;
import dev.tidemark.projections.js.watchdog.WatchedThread;
import dev.tidemark.projections.repair.RepairScript;
import dev.tidemark.projections.store.PendingChanges;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A projection's script, for as long as its runner lives. It is loaded when first needed, and again
 * after a failure has ended its context or the heap has filled. A {@link CrashMarker} keeps it from
 * killing the process at every start. It belongs to the runner's thread.
 */
final class ReloadingScript implements AutoCloseable {
  // Twice the limit of the check, since allocation varies a little between runs and an accepted
  // source must load on every node.
  private static final long TOP_LEVEL_BYTES = 2 * ScriptLimits.MAX_TOP_LEVEL_BYTES;

  private final Propagator projection;
  private final WatchedThread thread;
  private final CrashMarker marker;
  private final EventLookup lookup;
  private @Nullable Script script;

  // Kept when the script is unloaded, since every load declares the same.
  private volatile @Nullable ScriptDeclaration declaration;
  private long heapAlarmsAtLoad;
  private long countedThrough;
  private final AtomicLong eventsTaken = new AtomicLong();

  private volatile @Nullable Event running;

  ReloadingScript(
      Propagator projection, WatchedThread thread, CrashMarker marker, EventLookup lookup) {
    this.lookup = lookup;
    this.projection = projection;
    this.thread = thread;
    this.marker = marker;
  }

  /**
   * The events to read. If the source does not load here, that is all of them, so that the
   * projection faults on the next event.
   */
  Filter filter(ProjectionSettings settings) {
    try {
      return script(settings).declaration().filter();
    } catch (ScriptFailure e) {
      return Filter.ALL;
    }
  }

  /** Null until the source has loaded. */
  @Nullable ScriptDeclaration declaration() {
    return declaration;
  }

  /** The event that is being handled now, or null. Any thread may call. */
  @Nullable Event running() {
    return running;
  }

  /** As {@link EventApplier#apply}. */
  DerivedEvents apply(Event event, ProjectionSettings settings, PendingChanges pending)
      throws ScriptFailure {
    DerivedEvents derived = run(event, settings, lookup, applier -> applier.apply(event, pending));
    if (event.position() > countedThrough && Objects.requireNonNull(declaration).takes(event)) {
      countedThrough = event.position();
      eventsTaken.incrementAndGet();
    }
    return derived;
  }

  /** How many events it has applied, each counted once. Any thread may call. */
  long eventsTaken() {
    return eventsTaken.get();
  }

  /** As {@link EventApplier#rowKeysOf}. */
  List<String> rowKeysOf(Event event, ProjectionSettings settings, PendingChanges stored)
      throws ScriptFailure {
    return run(event, settings, lookup, applier -> applier.rowKeysOf(event, stored));
  }

  RepairScript forRepair(ProjectionSettings settings) {
    return new RepairScript() {
      @Override
      public ScriptDeclaration declaration() throws ScriptFailure {
        return script(settings).declaration();
      }

      @Override
      public List<String> keysOf(Event event, EventLookup seen) throws ScriptFailure {
        return run(event, settings, seen, applier -> applier.keysOf(event));
      }

      @Override
      public DerivedEvents apply(
          Event event, EventLookup seen, PendingChanges pending, Predicate<String> wanted)
          throws ScriptFailure {
        return run(event, settings, seen, applier -> applier.apply(event, pending, wanted));
      }
    };
  }

  private interface Work<T> {
    T with(EventApplier applier) throws ScriptFailure;
  }

  private <T> T run(Event event, ProjectionSettings settings, EventLookup seen, Work<T> work)
      throws ScriptFailure {
    if (marker.isBlamedFor(event.position())) {
      throw ScriptFailure.local("a node died twice running while it handled this event", 0);
    }
    unloadIfHeapIsFilling();
    Script loaded = script(settings);

    running = event;
    marker.enter(event.position(), settings.catalogVersion());
    try {
      return work.with(new EventApplier(projection.getName(), settings.origin(), loaded, seen));
    } catch (UncheckedIOException
        | StorageException
        | UnreadableRecordException
        | RemovedException e) {
      throw e;
    } catch (RuntimeException e) {
      // A script that replaces built-ins can give answers of any shape. It must not stop the node.
      throw ScriptFailure.local("the engine failed: " + e, 0);
    } finally {
      marker.leave();
      running = null;
      if (!loaded.isUsable()) {
        // Unloaded at once, since its garbage may be most of the heap.
        unload();
      }
    }
  }

  /**
   * There is no way to measure what a script keeps in its globals, so every script is unloaded when
   * the heap fills. That makes no difference to a script that keeps no state there.
   */
  void unloadIfHeapIsFilling() {
    if (thread.heapAlarms() != heapAlarmsAtLoad) {
      unload();
    }
  }

  /** As {@link CrashMarker#faulted}. */
  void faulted(long position, long catalogVersion) {
    marker.faulted(position, catalogVersion);
  }

  /** As {@link WatchedThread#abort}. */
  void abort() {
    thread.abort();
  }

  /** As {@link Script#forgetEvent}. */
  void forgetEvent() {
    if (script != null) {
      script.forgetEvent();
    }
  }

  /** The approximate heap that the script takes, or 0 if it is not loaded. */
  long heapBytes() {
    return script == null ? 0 : script.heapBytes();
  }

  void unload() {
    Script loaded = script;
    script = null;
    if (loaded != null) {
      loaded.close();
    }
  }

  private Script script(ProjectionSettings settings) throws ScriptFailure {
    if (script == null) {
      try {
        script = load(settings);
      } catch (ScriptFailure e) {
        // The event is not to blame, so it must not be parked.
        throw ScriptFailure.local("the source did not load: " + e.getMessage(), 0);
      }
      heapAlarmsAtLoad = thread.heapAlarms();
      declaration = script.declaration();
    }
    return script;
  }

  private Script load(ProjectionSettings settings) throws ScriptFailure {
    if (marker.isBlamedFor(CrashMarker.LOADING)) {
      throw ScriptFailure.local("a node died twice running while it ran the top level", 0);
    }
    WarmUp.once(thread);
    marker.enter(CrashMarker.LOADING, settings.catalogVersion());
    try {
      return Script.load(projection.getName(), projection.getProjection(), thread, TOP_LEVEL_BYTES);
    } finally {
      marker.leave();
    }
  }

  @Override
  public void close() {
    try (thread;
        marker) {
      unload();
    }
  }
}

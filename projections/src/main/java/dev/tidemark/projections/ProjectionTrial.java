package dev.tidemark.projections;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.AppendResult;
import dev.tidemark.log.append.LinkToPrevious;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Filter;
import dev.tidemark.policy.proto.Projection;
import dev.tidemark.projections.js.BadScriptException;
import dev.tidemark.projections.js.DerivedEvents;
import dev.tidemark.projections.js.EventLookup;
import dev.tidemark.projections.js.KeyState;
import dev.tidemark.projections.js.Script;
import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.projections.js.ScriptLimits;
import dev.tidemark.projections.js.WarmUp;
import dev.tidemark.projections.js.watchdog.ScriptBudget;
import dev.tidemark.projections.js.watchdog.Watchdog;
import dev.tidemark.projections.js.watchdog.WatchedThread;
import dev.tidemark.projections.run.EventApplier;
import dev.tidemark.projections.store.PendingChanges;
import dev.tidemark.projections.store.RowPage;
import dev.tidemark.projections.window.WindowClock;
import dev.tidemark.runtime.Scheduler;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Runs a source as a node would, in memory, and writes nothing. It belongs to the thread that made
 * it.
 */
public final class ProjectionTrial implements AutoCloseable {
  private static final long MEASURE_EVERY_CHARS = 128 << 10;
  private static final long EMITTED_STREAM_BYTES = 400;

  private static final PendingChanges.Base NOTHING_STORED =
      new PendingChanges.Base() {
        @Override
        public KeyState get(String key) {
          return KeyState.plain(key, null);
        }

        @Override
        public byte @Nullable [] windowEntry(byte[] key) {
          return null;
        }

        @Override
        public byte @Nullable [] firstWindowEntry(byte[] from, byte[] to) {
          return null;
        }
      };

  /**
   * What came of an event.
   *
   * @param error why it failed, in which case it has changed nothing
   * @param local it failed for want of time, memory or stack
   */
  public record Outcome(List<StreamWrite> emitted, @Nullable String error, boolean local) {}

  private final String name;
  private final Projection definition;
  private final EventLookup lookup;
  private final Runnable onClose;
  private final WatchedThread thread;
  private final PendingChanges pending = new PendingChanges(NOTHING_STORED);
  private final Map<String, Long> emittedCounts = new HashMap<>();
  private Script script;
  private long measuredAtChars;
  private long measuredBytes;

  /** Throws {@link BadScriptException} for a source that a node would refuse. */
  public ProjectionTrial(
      String name, Projection definition, EventLookup lookup, Scheduler scheduler) {
    this(name, definition, lookup, new Watchdog(ScriptBudget.standard(), scheduler));
  }

  private ProjectionTrial(String name, Projection definition, EventLookup lookup, Watchdog own) {
    this(name, definition, lookup, own.watchCurrentThread(reason -> {}), own::close);
  }

  /** Runs under another's watchdog. {@code thread} must stand for the calling thread. */
  ProjectionTrial(
      String name,
      Projection definition,
      EventLookup lookup,
      WatchedThread thread,
      Runnable onClose) {
    this.thread = thread;
    this.onClose = onClose;
    this.name = name;
    this.definition = definition;
    this.lookup = lookup;
    try {
      script = load();
    } catch (BadScriptException e) {
      onClose.run();
      throw e;
    }
  }

  private Script load() {
    try {
      WarmUp.once(thread);
      return Script.load(name, definition, thread, ScriptLimits.MAX_TOP_LEVEL_BYTES);
    } catch (ScriptFailure e) {
      throw e.asBadScript();
    }
  }

  /** The events that the source reads. Applying any other has no effect. */
  public Filter filter() {
    return script.declaration().filter();
  }

  public Outcome apply(Event event) {
    if (!script.isUsable()) {
      reload();
    }
    try {
      DerivedEvents derivedEvents = new EventApplier(name, 0, script, lookup).apply(event, pending);
      pending.keep(event.position());
      pending.takeChanges();
      var emitted = new ArrayList<StreamWrite>();
      LinkToPrevious.writeAll(derivedEvents.appends(), append -> pretendToWrite(append, emitted));
      return new Outcome(emitted, null, false);
    } catch (ScriptFailure failure) {
      pending.undo();
      return new Outcome(List.of(), failure.getMessage(), failure.isLocal());
    }
  }

  /** Frees whatever the script keeps in its globals, as a node may between any two events. */
  void reload() {
    script.close();
    script = load();
  }

  /**
   * About how much of the heap its states take. They are measured again once enough has changed.
   */
  long heapBytes() {
    if (pending.chars() - measuredAtChars > MEASURE_EVERY_CHARS) {
      measuredAtChars = pending.chars();
      measuredBytes = pending.heapBytes();
    }
    return measuredBytes + EMITTED_STREAM_BYTES * emittedCounts.size();
  }

  private AppendResult pretendToWrite(Append append, List<StreamWrite> emitted) {
    StreamWrite write = append.writes().get(0);
    emitted.add(write);
    long revision = emittedCounts.merge(write.stream(), 1L, Long::sum) - 1;
    return new AppendResult.Written(0, 0, new long[] {revision}, false);
  }

  /** All rows, in the order that a query gives. */
  public List<RowPage.Row> rows() {
    var rows = new TreeMap<byte[], RowPage.Row>(Arrays::compareUnsigned);
    pending
        .edits()
        .forEach(
            (key, edit) -> {
              String row = edit.update().row();
              if (row != null) {
                rows.put(key.getBytes(UTF_8), new RowPage.Row(key, row));
              }
            });
    return List.copyOf(rows.values());
  }

  public long lateEvents() {
    return WindowClock.lateEventsIn(pending::windowEntry);
  }

  @Override
  public void close() {
    script.close();
    onClose.run();
  }
}

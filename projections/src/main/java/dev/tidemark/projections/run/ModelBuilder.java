package dev.tidemark.projections.run;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.append.Append;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.read.Cursor;
import dev.tidemark.log.read.Page;
import dev.tidemark.log.retention.RemovedException;
import dev.tidemark.log.retention.View;
import dev.tidemark.log.segment.UnreadableRecordException;
import dev.tidemark.policy.proto.Horizon;
import dev.tidemark.projections.js.DerivedEvents;
import dev.tidemark.projections.js.ScriptDeclaration;
import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.projections.js.WindowRule;
import dev.tidemark.projections.query.QueryModel;
import dev.tidemark.projections.store.ModelCheckpoint;
import dev.tidemark.projections.store.PendingChanges;
import dev.tidemark.projections.store.StateCache;
import dev.tidemark.projections.window.WindowClock;
import dev.tidemark.runtime.Clock;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Builds a query model: reads events from the log, runs the handlers on them, and stores the
 * changes in batches.
 *
 * <p>A batch that derives events is held back, on every node, until the replicated {@link
 * EmissionMark} says that those events are in the log. So whatever is stored has had its events
 * written, and no outbox is needed.
 */
final class ModelBuilder implements AutoCloseable {
  private static final int PAGE_EVENTS = 1024;
  private static final int PAGE_BYTES = 512 << 10;

  /** The heap that an event's objects take in addition to its encoded size. */
  private static final int EVENT_HEAP_BYTES = 160;

  // Each of the next three limits can end a batch in the middle of a page. They bound memory, and
  // let slow handlers show progress.
  private static final int MAX_BATCH_CHARS = 2 << 20;

  /**
   * Low enough that the batch still fits in a Raft entry after the event that crosses the limit.
   */
  private static final int MAX_BATCH_EMITTED_BYTES = 1 << 20;

  private static final long MAX_PAGE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  /** Far from the head a batch takes many pages, so that a key is stored once for many events. */
  private static final int MAX_BATCH_PAGES = 64;

  /** The event that a batch stopped before. */
  record Failed(Event event, ScriptFailure failure) {}

  private record Derived(long position, List<Append> appends, int bytes) {}

  private final EventLog log;
  private final Clock clock;
  private final QueryModel model;
  private final ReloadingScript script;
  private final int build;
  private final LongFunction<Cursor> cursorAfter;
  private Cursor cursor;
  private final StateCache cache = new StateCache();
  private final PendingChanges.Base base;
  private PendingChanges pending;

  // The pending batch: its last position, the settings that it was made under, and the derived
  // events that must be written before it is stored.
  private long batchThrough;
  private ProjectionSettings batchSettings;
  private boolean batchDerives;
  private final List<Derived> unwritten = new ArrayList<>();
  private boolean blocked;
  // The rest of the last page. It is kept over a pause or a fault, if there is memory for it.
  private final Queue<Event> unread = new ArrayDeque<>();
  private long readThrough;
  private boolean readToEnd;
  private ModelCheckpoint progress;

  ModelBuilder(
      RunnerContext context,
      QueryModel model,
      ReloadingScript script,
      ProjectionSettings settings,
      Runnable wake) {
    this.log = context.log();
    this.clock = context.clock();
    this.model = model;
    this.script = script;
    build = model.build();
    progress = model.progress();
    readThrough = progress.position();
    batchSettings = settings;
    base = model.base(cache);
    pending = new PendingChanges(base);
    Horizon horizon = settings.projection().getHorizon();
    View view = View.folding(horizon.getAsOf(), horizon.getTimeMicros());
    Filter filter = script.filter(settings);
    cursorAfter = position -> log.follow(filter, position, head -> view, wake);
    cursor = cursorAfter.apply(readThrough);
  }

  /** False after a rebuild has begun, or if a held batch was made under other settings. */
  @SuppressWarnings("ReferenceEquality") // Settings are replaced only when they change.
  boolean isCurrent(ProjectionSettings settings) {
    return build == model.build() && (!isHeld() || settings == batchSettings);
  }

  long position() {
    return progress.position();
  }

  boolean isHeld() {
    return !unwritten.isEmpty();
  }

  /**
   * Whether this is a new version that has stopped before an event, because only the serving
   * version may emit for that event.
   */
  boolean isBlocked() {
    return blocked;
  }

  List<Append> unwritten() {
    return unwritten.stream().flatMap(derived -> derived.appends().stream()).toList();
  }

  long lastUnwritten() {
    return unwritten.get(unwritten.size() - 1).position();
  }

  /** As {@link WindowClock#tickDueIn}. */
  long tickDue() {
    ScriptDeclaration declaration = script.declaration();
    WindowRule rule = declaration == null ? null : declaration.windows();
    return rule == null ? WindowClock.NEVER : WindowClock.tickDueIn(pending, rule);
  }

  boolean isAtEnd() {
    return readToEnd && progress.position() >= readThrough;
  }

  void wakeOnEveryAppend(boolean wanted) {
    cursor.wakeOnEveryAppend(wanted);
  }

  /** Takes the next page, unless the last one is unfinished. */
  void read() {
    if (unread.isEmpty()) {
      Page page = cursor.next(PAGE_EVENTS, PAGE_BYTES);
      unread.addAll(page.events());
      readThrough = Math.max(readThrough, page.through());
      readToEnd = page.atEnd();
    }
  }

  /** Applies a batch of the events read. Follow it with {@link #settle}, even after a failure. */
  @Nullable Failed apply(
      ProjectionSettings settings, EmissionMark mark, BooleanSupplier settingsUnchanged) {
    Failed failed = null;
    RuntimeException unreadable = null;
    long limit = settings.stop(progress.horizon());
    long startNanos = clock.nanoTime();
    long emittedBytes = 0;
    int pages = 1;
    blocked = false;
    batchSettings = settings;
    for (Event event = unread.peek(); event != null; event = unread.peek()) {
      if (event.position() > limit || !settingsUnchanged.getAsBoolean()) {
        break;
      }
      try {
        emittedBytes +=
            settings.isUnapplied(event.position(), progress.horizon())
                ? 0
                : applyOne(event, settings, mark);
      } catch (ScriptFailure failure) {
        failed = new Failed(event, failure);
      } catch (UnreadableRecordException | RemovedException e) {
        unreadable = e;
      }
      if (failed != null || unreadable != null || blocked) {
        pending.undo();
        break;
      }
      pending.keep(unread.remove().position());
      if (pending.chars() > MAX_BATCH_CHARS
          || emittedBytes > MAX_BATCH_EMITTED_BYTES
          || clock.nanoTime() - startNanos > pages * MAX_PAGE_NANOS) {
        break;
      }
      if (unread.isEmpty() && !readToEnd && pages < MAX_BATCH_PAGES && isFarBehind()) {
        pages++;
        try {
          read();
        } catch (UnreadableRecordException | RemovedException e) {
          break; // The events so far get stored, and the next read meets the failure again.
        }
      }
    }
    Event next = unread.peek();
    // By the time the rest is applied, the log may have grown.
    readToEnd &= next == null;
    batchThrough = Math.min(limit, next == null ? readThrough : next.position() - 1);
    if (unreadable != null) {
      settle(mark);
      throw unreadable;
    }
    return failed;
  }

  /** Returns the size in bytes of the derived events that have yet to be written. */
  private int applyOne(Event event, ProjectionSettings settings, EmissionMark mark)
      throws ScriptFailure {
    DerivedEvents derivedEvents = script.apply(event, settings, pending);
    if (derivedEvents.appends().isEmpty()) {
      return 0;
    }
    batchDerives = true;
    blocked = !settings.serves() && mark.isBeyond(event.position());
    if (blocked || !mark.isDue(event.position())) {
      return 0;
    }
    unwritten.add(new Derived(event.position(), derivedEvents.appends(), derivedEvents.bytes()));
    return derivedEvents.bytes();
  }

  /** Hands the batch to the model, unless it must still be held. */
  void settle(EmissionMark mark) {
    unwritten.removeIf(derived -> !mark.isDue(derived.position()));
    if (!isHeld()) {
      handOver(batchThrough, batchSettings, batchDerives ? mark.catalogVersion() : 0);
      batchDerives = false;
    }
  }

  private boolean isFarBehind() {
    return log.head() - readThrough > MAX_BATCH_PAGES * PAGE_EVENTS;
  }

  private void handOver(long through, ProjectionSettings settings, long markVersion) {
    if (through <= progress.position()) {
      return;
    }
    int passedOver =
        settings.unappliedThrough(through, progress.horizon())
            - settings.unappliedThrough(progress.position(), progress.horizon());
    ScriptDeclaration declaration = script.declaration();
    progress =
        new ModelCheckpoint(
            through,
            progress.unapplied() + passedOver,
            Math.max(
                Math.max(progress.catalogVersion(), markVersion),
                passedOver == 0 ? 0 : settings.catalogVersion()),
            progress.transformed() || (declaration != null && declaration.hasRowTable()),
            progress.horizon());
    model.advance(build, pending, progress, cache);
    pending = new PendingChanges(base);
  }

  /**
   * The approximate heap that a held batch takes, or 0. It counts the copy of its events in a
   * proposal.
   */
  long heldBytes() {
    return isHeld()
        ? 2 * (pending.chars() + unwritten.stream().mapToLong(Derived::bytes).sum())
        : 0;
  }

  /** About how much {@link #dropCaches} would free. */
  long cachedBytes() {
    long bytes = cache.bytes();
    for (Event event : unread) {
      bytes += EVENT_HEAP_BYTES + event.sizeBytes();
    }
    return bytes;
  }

  /** Forgets the cached states and the rest of the page, both of which are read again. */
  void dropCaches() {
    cache.trimTo(0);
    if (!unread.isEmpty()) {
      readThrough = unread.element().position() - 1;
      readToEnd = false;
      unread.clear();
      cursor.close();
      cursor = cursorAfter.apply(readThrough);
    }
  }

  void trimCache(long maxBytes) {
    cache.trimTo(maxBytes);
  }

  @Override
  public void close() {
    cache.trimTo(0); // The model still refers to it.
    cursor.close();
  }
}

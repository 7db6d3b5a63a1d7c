package dev.tidemark.projections;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.event.Filter;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Projection;
import dev.tidemark.policy.tracker.Coordinator;
import dev.tidemark.projections.js.BadScriptException;
import dev.tidemark.projections.js.LocalCalendar;
import dev.tidemark.projections.js.ScriptDeclaration;
import dev.tidemark.projections.js.SourceChecker;
import dev.tidemark.projections.js.WindowRule;
import dev.tidemark.projections.js.watchdog.ScriptBudget;
import dev.tidemark.projections.js.watchdog.Watchdog;
import dev.tidemark.projections.query.BuildProgress;
import dev.tidemark.projections.query.ProjectionBehindException;
import dev.tidemark.projections.query.QueryModel;
import dev.tidemark.projections.query.RowWatch;
import dev.tidemark.projections.run.ProjectionPublisher;
import dev.tidemark.projections.run.ProjectionRunner;
import dev.tidemark.projections.run.ProjectionRunners;
import dev.tidemark.projections.run.StatePeers;
import dev.tidemark.projections.run.TouchedRows;
import dev.tidemark.projections.store.ModelCheckpoint;
import dev.tidemark.projections.store.RowPage;
import dev.tidemark.projections.store.RowPageRequest;
import dev.tidemark.projections.store.StateStore;
import dev.tidemark.projections.store.StateTransfer;
import dev.tidemark.projections.window.WindowClock;
import dev.tidemark.runtime.Environment;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the catalog's projections on this node and answers queries from their state. Any thread may
 * call.
 */
public final class Projections implements AutoCloseable {
  private final Supplier<LogTrial> newTrial;
  private final StateStore store;
  private final Watchdog watchdog;
  private final ProjectionRunners runners;
  private final SourceChecker sourceChecker;
  private final StoreMaintenance maintenance;
  private final Consumer<Throwable> onStorageFailure;
  private final AtomicBoolean closed = new AtomicBoolean();
  private @Nullable LogTrial lastTrial;

  private Projections(
      Path dir,
      EventLog log,
      Coordinator coordinator,
      ProjectionPublisher publisher,
      StatePeers peers,
      Environment environment,
      Consumer<Throwable> onStorageFailure,
      ScriptBudget budget)
      throws IOException {
    Path markerDir = Files.createDirectories(dir.resolve("running"));
    this.onStorageFailure = onStorageFailure;
    store = new StateStore(dir.resolve(StateStore.DIRECTORY), environment);
    store.onFailure(onStorageFailure);
    watchdog = new Watchdog(budget, environment.scheduler());
    runners =
        new ProjectionRunners(
            log,
            coordinator,
            publisher,
            peers,
            environment,
            store,
            watchdog,
            markerDir,
            onStorageFailure);
    newTrial = () -> new LogTrial(log, watchdog, environment.scheduler());
    sourceChecker = new SourceChecker(watchdog, environment.scheduler());
    maintenance =
        new StoreMaintenance(
            store, markerDir, environment.scheduler(), runners::inUse, onStorageFailure);
  }

  /**
   * Opens the stored state. Nothing runs until {@link #catalogChanged}.
   *
   * @param onStorageFailure told when projections cannot go on; the node must then stop
   */
  public static Projections open(
      Path dir,
      EventLog log,
      Coordinator coordinator,
      ProjectionPublisher publisher,
      StatePeers peers,
      Environment environment,
      Consumer<Throwable> onStorageFailure) {
    return open(
        dir,
        log,
        coordinator,
        publisher,
        peers,
        environment,
        onStorageFailure,
        ScriptBudget.standard());
  }

  static Projections open(
      Path dir,
      EventLog log,
      Coordinator coordinator,
      ProjectionPublisher publisher,
      StatePeers peers,
      Environment environment,
      Consumer<Throwable> onStorageFailure,
      ScriptBudget budget) {
    try {
      return new Projections(
          dir, log, coordinator, publisher, peers, environment, onStorageFailure, budget);
    } catch (IOException e) {
      throw new UncheckedIOException("cannot open " + dir, e);
    }
  }

  /**
   * Runs the top level of a source, under the limits of a handler. Blocks for a bounded time.
   *
   * @return the definition, with what it declares
   * @throws BadScriptException if it fails, or defines no projection
   */
  public Projection check(String name, Projection definition) {
    ScriptDeclaration declaration = sourceChecker.check(name, definition);
    Filter streams = declaration.selection().streams();
    Projection.Builder checked =
        Projection.newBuilder()
            .setSource(definition.getSource())
            .setDialect(definition.getDialect())
            .addAllIndexes(declaration.indexes())
            .addAllStreams(streams.streams())
            .addAllStreamPrefixes(streams.streamPrefixes());
    WindowRule windows = declaration.windows();
    LocalCalendar calendar = windows == null ? null : windows.calendar();
    return (calendar == null ? checked : checked.setZone(calendar.offsets())).build();
  }

  /**
   * Runs a source on this node's log for a bounded time, and stores nothing. It fails with {@link
   * BadScriptException} as {@link #check} does. Empty while another trial runs, and after closing.
   */
  public synchronized Optional<CompletableFuture<TrialReport>> tryOut(
      String name, Projection definition, long deadlineNanos) {
    if (closed.get() || (lastTrial != null && !lastTrial.hasEnded())) {
      return Optional.empty();
    }
    LogTrial trial = newTrial.get();
    lastTrial = trial;
    return Optional.of(trial.start(name, definition, deadlineNanos));
  }

  private synchronized @Nullable LogTrial lastTrial() {
    return lastTrial;
  }

  /**
   * Hands over a catalog. Call it once at start, and for each change before later events are
   * published. Never blocks.
   */
  public void catalogChanged(Catalog next) {
    runners.catalogChanged(next);
  }

  /**
   * Call it when this node begins to lead. Every projection reports its progress again, and starts
   * to write its derived events and ticks.
   */
  public void reportAll() {
    runners.all().forEach(ProjectionRunner::report);
    runners.all().forEach(ProjectionRunner::wake);
  }

  /**
   * History after {@code head} was lost: rebuilds whatever has seen any of it. Call it once replay
   * has ended and before anything new is appended. The lost state is durably gone on return.
   */
  public void dropStateBeyond(long head) {
    ProjectionRunners.InUse inUse = runners.inUse();
    for (ProjectionRunner runner : runners.all()) {
      ModelCheckpoint at = runner.model().progress();
      if (at.position() > head || at.catalogVersion() > inUse.catalogVersion()) {
        runner.model().rebuild(head);
        runner.wake();
      }
    }
    maintenance.removeUnusedThrough(Long.MAX_VALUE, inUse.models());
    store.flush();
  }

  /**
   * Completes once that generation has passed the position on this node. Fails with {@link
   * ProjectionBehindException} as soon as it is paused or faulted short of it, or is deleted,
   * replaced or closed. The caller sets the time limit: a future that is cancelled or times out
   * leaves nothing behind. Callbacks must not block.
   */
  public CompletableFuture<Void> whenPassed(String name, long generation, long position) {
    ProjectionRunner runner = runners.find(name, generation);
    return runner == null
        ? CompletableFuture.failedFuture(ProjectionBehindException.gone(name))
        : runner.whenPassed(position);
  }

  /** Has the projection read to the head now, even if it selects none of the latest events. */
  public void hurry(String name) {
    ProjectionRunner runner = runners.serving(name);
    if (runner != null) {
      runner.wake();
    }
  }

  /**
   * The rows of the keys that some events went to, which that generation must have passed. It fails
   * as {@link #whenPassed} does, and if the keys cannot be worked out. Callbacks must not block.
   */
  public CompletableFuture<TouchedRows> touchedRows(
      String name, long generation, TouchedRows.Request request) {
    ProjectionRunner runner = runners.find(name, generation);
    return runner == null
        ? CompletableFuture.failedFuture(ProjectionBehindException.gone(name))
        : runner.touchedRows(request);
  }

  /**
   * Whether a script is allocating without bound, or was a moment ago. It is stopped and its
   * projection faults, which gives the memory back. This allocates nothing.
   */
  public boolean isScriptFillingHeap() {
    return watchdog.isScriptFillingHeap();
  }

  /**
   * How far each projection on this node has read, new versions included. A repair holds that back.
   */
  public List<ProjectionPosition> positions() {
    return runners.all().stream().map(Projections::describe).toList();
  }

  /** The position is read before it is stored, so that the next flush is sure to cover it. */
  private static ProjectionPosition describe(ProjectionRunner runner) {
    Filter filter = runner.filter();
    long position = runner.needsLogAfter();
    runner.model().storeProgress();
    return new ProjectionPosition(runner.name(), position, filter);
  }

  /**
   * The erasures after this position have payloads that a repair on this node has yet to read. A
   * projection that waits for another node's state needs none.
   */
  public long needsErasedAfter() {
    return repairedThrough(runner -> runner.obstacle().isEmpty());
  }

  /** The erasures through this position need no more repair on this node. */
  public long repairedThrough() {
    return repairedThrough(runner -> true);
  }

  private long repairedThrough(Predicate<ProjectionRunner> counts) {
    return runners.all().stream()
        .filter(counts)
        .mapToLong(ProjectionRunner::repairedThrough)
        .min()
        .orElse(Long.MAX_VALUE);
  }

  /**
   * Takes what repairs have replaced, and the generations that are no longer used, out of the
   * store's files. Slow. False if a transfer that began earlier still keeps some of it there.
   */
  public boolean purge() {
    return maintenance.sweep();
  }

  /** Whether this node's copy of a generation cannot go on, because events have been removed. */
  public boolean isStuck(long generation) {
    ProjectionRunner runner = runners.ofGeneration(generation);
    return runner != null && !runner.obstacle().isEmpty();
  }

  /** Whether each of the projection's keys is a stream, as far as this node knows. */
  public boolean isByStream(String name) {
    ProjectionRunner runner = runners.serving(name);
    return runner != null && runner.isByStream();
  }

  /**
   * One sentence for each projection on this node that cannot go on because events have been
   * removed.
   */
  public List<String> obstacles() {
    return runners.all().stream()
        .map(ProjectionRunner::obstacle)
        .filter(text -> !text.isEmpty())
        .toList();
  }

  /**
   * Makes the state durable, so that a restart resumes from the last {@link #positions} or later.
   * Slow.
   */
  public void flush() {
    store.flush();
  }

  /**
   * Answers another node's {@link StatePeers#ask} with a part of a projection's state. It reads the
   * store.
   */
  public byte[] sendState(byte[] request) {
    StateTransfer.Request asked = StateTransfer.Request.decode(request);
    if (asked.ticket() != 0) {
      return store.sender().nextPart(asked).encode();
    }
    ProjectionRunner runner = runners.ofGeneration(asked.model().generation());
    return (runner == null ? StateTransfer.Part.later() : runner.beginTransfer(asked)).encode();
  }

  /**
   * The position that the projection has passed on this node, or 0 if there is no such projection.
   */
  public long position(String name) {
    ProjectionRunner runner = runners.serving(name);
    return runner == null ? 0 : runner.model().progress().position();
  }

  /** How far that generation's build has come on this node, and how fast it goes. */
  public BuildProgress buildProgress(long generation) {
    ProjectionRunner runner = runners.ofGeneration(generation);
    return runner == null ? new BuildProgress(0, 0, null) : runner.build();
  }

  /**
   * How many late events the projection's windows have dropped on this node. It reads the store.
   */
  public long lateEvents(String name) {
    ProjectionRunner runner = runners.serving(name);
    return runner == null ? 0 : WindowClock.lateEventsIn(runner.model()::windowEntry);
  }

  /** How many events the projection has taken since this node began to run its serving version. */
  public long eventsProcessed(String name) {
    ProjectionRunner runner = runners.serving(name);
    return runner == null ? 0 : runner.eventsProcessed();
  }

  /**
   * The row of one key, or its state before transforms, if it has one.
   *
   * @throws ProjectionBehindException if the generation is gone, or this node is rebuilding it
   */
  public RowPage get(String name, long generation, String key, boolean untransformed) {
    return query(name, generation, model -> model.get(key, untransformed));
  }

  /**
   * Like {@link #get}, but it never blocks. Null unless the key is among those that changed last.
   */
  public @Nullable RowPage getCached(
      String name, long generation, String key, boolean untransformed) {
    ProjectionRunner runner = runners.find(name, generation);
    return runner == null || runner.isStopped()
        ? null
        : runner.model().getCached(key, untransformed);
  }

  /**
   * A page of rows, of at most about 2 MiB.
   *
   * @throws ProjectionBehindException if the generation is gone, or this node is rebuilding it
   */
  public RowPage list(String name, long generation, RowPageRequest request) {
    return query(name, generation, model -> model.list(request));
  }

  /**
   * Watches one key, or the keys with a prefix. The callback runs when there is news, and must not
   * block.
   *
   * @throws ProjectionBehindException if the generation is gone, or this node is rebuilding it
   */
  public RowWatch watch(
      String name, long generation, String selector, boolean exact, Runnable wake) {
    ProjectionRunner runner = runners.find(name, generation);
    if (runner == null) {
      throw ProjectionBehindException.gone(name);
    }
    return runner.model().watch(selector, exact, wake);
  }

  private RowPage query(String name, long generation, Function<QueryModel, RowPage> read) {
    ProjectionRunner runner = runners.find(name, generation);
    try {
      if (runner != null) {
        RowPage rows = read.apply(runner.model());
        // Checked after the read, since a stopped generation's rows may be erased at any moment.
        if (!runner.isStopped()) {
          return rows;
        }
      }
    } catch (UncheckedIOException e) {
      onStorageFailure.accept(e);
      throw e;
    }
    throw ProjectionBehindException.gone(name);
  }

  /** Cancels running handlers and makes the state durable. Close the log only after this. */
  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      LogTrial trial = lastTrial();
      if (trial != null) {
        trial.close();
      }
      maintenance.close();
      try (store;
          watchdog) {
        runners.stopAll();
      }
    }
  }
}

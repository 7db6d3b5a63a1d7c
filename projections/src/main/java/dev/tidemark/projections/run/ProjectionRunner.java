package dev.tidemark.projections.run;

import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.retention.RemovedException;
import dev.tidemark.log.segment.ArchiveUnavailableException;
import dev.tidemark.log.segment.UnreadableRecordException;
import dev.tidemark.policy.catalog.repair.Repairs;
import dev.tidemark.policy.proto.Horizon;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.tracker.Progress;
import dev.tidemark.projections.js.ScriptDeclaration;
import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.projections.js.watchdog.CrashMarker;
import dev.tidemark.projections.query.BuildProgress;
import dev.tidemark.projections.query.ProjectionBehindException;
import dev.tidemark.projections.query.QueryModel;
import dev.tidemark.projections.query.WaitingQueries;
import dev.tidemark.projections.store.ModelCheckpoint;
import dev.tidemark.projections.store.ModelId;
import dev.tidemark.projections.store.StateTransfer;
import dev.tidemark.runtime.Loop;
import dev.tidemark.runtime.NodeThread;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one generation of one projection, as its settings say. Each runner has a loop to itself, so
 * a slow handler holds up no other projection, and the log's writer wakes that loop directly.
 */
public final class ProjectionRunner {
  private static final Logger LOG = LoggerFactory.getLogger(ProjectionRunner.class);
  // How often an idle runner moves past unselected events, repeats its report and retries.
  private static final long IDLE_STEP_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private final String name;
  private final RunnerContext context;
  private final QueryModel model;
  private final WaitingQueries waiters = new WaitingQueries();
  private final TouchedRowsQueue touchedRows;
  private final Loop loop;
  private final BuildRate rate;
  private final LeaderDuties duties;
  private final ProjectionRecovery recovery;
  private final RepairDriver repairs;
  private final RunnerMemory memory;

  private volatile ProjectionSettings settings;
  private volatile EmissionMark mark;
  private volatile boolean stopped;
  private volatile boolean caughtUp;
  private volatile @Nullable ReloadingScript script;

  // Only the loop uses these.
  private @Nullable ModelBuilder builder;
  private Horizon builderHorizon = Horizon.getDefaultInstance();
  private @Nullable FailureReport failure;
  private boolean archiveFailed;

  ProjectionRunner(RunnerContext context, ProjectionSettings settings, EmissionMark mark) {
    this.mark = mark;
    this.context = context;
    this.settings = settings;
    name = settings.projection().getName();
    model =
        new QueryModel(
            name, ModelId.of(settings.projection()), context.store(), context.watchMemory());
    touchedRows = new TouchedRowsQueue(context.log(), model);
    memory = context.runnerMemory().get();
    rate = new BuildRate(context.clock(), model.progress().position(), context.log().head());
    duties = new LeaderDuties(context, this::wake);
    recovery = new ProjectionRecovery(context, model, () -> stopped);
    repairs = new RepairDriver(context, model, this::wake);
    loop = context.scheduler().loop(NodeThread.PROJECTION, name, new Steps());
  }

  void start() {
    loop.start();
  }

  public QueryModel model() {
    return model;
  }

  ProjectionSettings settings() {
    return settings;
  }

  void updateSettings(ProjectionSettings next) {
    settings = next;
    wake();
  }

  void mark(EmissionMark next) {
    if (!next.emission().equals(mark.emission())) {
      mark = next;
      wake();
    }
  }

  /** Answers another node's first request for this projection's state. */
  public StateTransfer.Part beginTransfer(StateTransfer.Request request) {
    return recovery.answerFirstRequest(request);
  }

  public long eventsProcessed() {
    ReloadingScript loaded = script;
    return loaded == null ? 0 : loaded.eventsTaken();
  }

  public String obstacle() {
    return recovery.obstacle();
  }

  public String name() {
    return name;
  }

  /** The events that it reads. Until its source has loaded, that may be any of them. */
  public Filter filter() {
    ReloadingScript loaded = script;
    ScriptDeclaration declaration = loaded == null ? null : loaded.declaration();
    return declaration == null ? Filter.ALL : declaration.filter();
  }

  /**
   * The position before the first repair that it has yet to make, or its own position if that is
   * lower.
   */
  public long needsLogAfter() {
    ModelCheckpoint at = model.progress();
    return settings.repairsBefore(at.horizon()).stream()
        .mapToLong(repair -> repair.getAsOf() - 1)
        .reduce(at.position(), Math::min);
  }

  /**
   * It has no repair left to make for the erasures through this position, unless it is paused or
   * faulted.
   */
  public long repairedThrough() {
    ProjectionSettings now = settings;
    long sequence = model.progress().horizon();
    return sequence < Repairs.firstSequence(now.projection().getHorizon())
            && model.progress().position() > 0
        ? 0
        : Repairs.clearOfErasuresThrough(now.repairsBefore(sequence));
  }

  /** Whether each key is a stream. False until its source has loaded. */
  public boolean isByStream() {
    ReloadingScript loaded = script;
    ScriptDeclaration declaration = loaded == null ? null : loaded.declaration();
    return declaration != null
        && declaration.partitioning() == ScriptDeclaration.Partitioning.STREAM
        && !declaration.shared();
  }

  public BuildProgress build() {
    return rate.of(model.progress().position(), context.log().head());
  }

  /** Cancels a running handler and ends the loop. It does not wait for either. */
  void stop() {
    stopped = true;
    ReloadingScript loaded = script;
    if (loaded != null) {
      loaded.abort();
    }
    loop.stop();
  }

  public boolean isStopped() {
    return stopped;
  }

  /** Completes once the runner has stopped and has released its script, cursor and memory. */
  CompletableFuture<Void> ended() {
    return loop.ended();
  }

  public void wake() {
    loop.wake();
  }

  public CompletableFuture<Void> whenPassed(long position) {
    if (!stopped && settings.passedBy(model.progress()) >= position) {
      return CompletableFuture.completedFuture(null);
    }
    CompletableFuture<Void> passed = waiters.add(position);
    settleWaiters();
    wake();
    return passed;
  }

  /** Completes on the runner's thread. The projection must have passed the events. */
  public CompletableFuture<TouchedRows> touchedRows(TouchedRows.Request request) {
    CompletableFuture<TouchedRows> rows = touchedRows.add(request);
    if (stopped) {
      settleWaiters();
    }
    wake();
    return rows;
  }

  /**
   * Releases or fails the waiting queries. Call it after each change to them, to the progress or to
   * the settings, and after a stop. It completes futures, so hold no lock.
   */
  void settleWaiters() {
    if (stopped) {
      waiters.failAfter(
          Long.MIN_VALUE, waiters.added(), () -> ProjectionBehindException.gone(name));
      touchedRows.failAll(() -> ProjectionBehindException.gone(name));
      model.retire();
      return;
    }
    // Read first, so that a query that follows a resume is not failed by the old settings.
    long added = waiters.added();
    ProjectionSettings now = settings;
    long position = now.passedBy(model.progress());
    waiters.releaseThrough(position);
    if (now.projection().getPaused()) {
      waiters.failAfter(
          position,
          added,
          () ->
              ProjectionBehindException.halted(
                  name, position, "is paused at position " + position));
    } else if (now.projection().hasFault()) {
      Poison fault = now.projection().getFault();
      String problem = "is faulted on event " + fault.getPosition() + ": " + fault.getError();
      waiters.failAfter(
          Math.max(position, now.limit()),
          added,
          () -> ProjectionBehindException.halted(name, position, problem));
    }
  }

  public void report() {
    ModelCheckpoint at = model.progress();
    // Stored state may have passed parks that a catalog being replayed does not list yet.
    long catalogVersion = Math.max(at.catalogVersion(), settings.catalogVersion());
    context
        .coordinator()
        .report(
            new Progress(
                name, model.id().generation(), 0, at.position(), caughtUp, catalogVersion));
  }

  /** What the runner's thread does. A failure that it cannot handle stops the node. */
  private final class Steps implements Loop.Body {
    @Override
    public long step() {
      try {
        return ProjectionRunner.this.step(openScript()) ? Loop.AT_ONCE : IDLE_STEP_NANOS;
      } catch (InterruptedException | RuntimeException | Error e) {
        loop.stop();
        failNode(e);
        return Loop.UNTIL_WOKEN;
      }
    }

    @Override
    public void end() {
      ReloadingScript loaded = script;
      try (memory;
          repairs;
          loaded) {
        closeBuilder();
      } catch (RuntimeException | Error e) {
        failNode(e);
      }
    }
  }

  private void failNode(Throwable cause) {
    if (!stopped) {
      context.onStorageFailure().accept(cause);
    }
  }

  /**
   * The script is opened in the first step, since the watchdog must know the thread that runs it.
   */
  private ReloadingScript openScript() {
    ReloadingScript loaded = script;
    if (loaded == null) {
      var marker =
          new CrashMarker(context.markerDir().resolve(Long.toString(model.id().generation())));
      loaded =
          new ReloadingScript(
              settings.projection(),
              context.watchdog().watchCurrentThread(this::reportStuck),
              marker,
              new LogEventLookup(context.log(), () -> builderHorizon));
      // A stop that does not see this write is seen by the step before it runs any script.
      script = loaded;
    }
    return loaded;
  }

  /** Returns whether there is more to do at once. */
  private boolean step(ReloadingScript loaded) throws InterruptedException {
    boolean more = false;
    ProjectionSettings now = settings;
    try {
      more = workAndAnswer(now, loaded);
      archiveFailed = false;
    } catch (UnreadableRecordException e) {
      archiveFailed = e instanceof ArchiveUnavailableException;

      // The node mends damage, and waits for the archive. The cursor has not moved, but a repair
      // may have.
      repairs.close();
      caughtUp = false;
      report();
    } catch (RemovedException e) {
      caughtUp = false;
      report();
      settleWaiters();
      more = builder != null && builder.isHeld(); // The held batch is written first.
      if (!more) {
        closeBuilder();
        // Recovery waits for other nodes, and other projections need the room meanwhile.
        memory.releaseBatch();
        recovery.recoverFromRemovedEvent(now);
      }
    } catch (OutOfMemoryError e) {
      // Any projection may be to blame. The model is consistent, so start again from what it has.
      loaded.unload();
      closeBuilder();
      repairs.close();
    }
    memory.settle(builder, loaded, repairs.heapBytes());
    return more;
  }

  /** Those who wait for a batch are answered before it is stored. */
  private boolean workAndAnswer(ProjectionSettings now, ReloadingScript loaded)
      throws InterruptedException {
    try {
      boolean more = work(now, loaded);
      more |= repair(now, loaded);
      rate.sample(model.progress().position(), context.log().head());
      report();
      settleWaiters();
      return touchedRows.answerSome(loaded, now) || more;
    } finally {
      model.storeBatch();
    }
  }

  /**
   * Does a little of the next repair, if there is one. Returns whether there is more to do at once.
   */
  private boolean repair(ProjectionSettings now, ReloadingScript loaded) {
    if (stopped || !model.progress().canFollow(now.projection().getHorizon())) {
      return false;
    }
    RepairDriver.Step step = repairs.step(now, mark, loaded);
    if (step == RepairDriver.Step.REPAIRED) {
      closeBuilder();
      recovery.clearObstacle();
    } else if (step == RepairDriver.Step.STUCK) {
      closeBuilder();
      memory.releaseBatch();
      recovery.recoverFromRemovedEvent(now);
    }
    return step == RepairDriver.Step.MORE || step == RepairDriver.Step.REPAIRED;
  }

  /** Folds at most one batch. Returns whether there is more to do at once. */
  private boolean work(ProjectionSettings now, ReloadingScript loaded) throws InterruptedException {
    loaded.unloadIfHeapIsFilling();
    Propagator projection = now.projection();
    if (projection.hasFault()) {
      loaded.faulted(projection.getFault().getPosition(), now.catalogVersion());
    }
    if (builder != null && !builder.isCurrent(now)) {
      closeBuilder();
    }
    if (!model.progress().canFollow(projection.getHorizon())) {
      closeBuilder();
      if (!recovery.alignWithHorizon(now)) {
        return idle();
      }
    }
    if (failure != null && !failure.settle(now)) {
      return false;
    }
    failure = null;
    ModelCheckpoint at = model.progress();
    // A paused copy still follows the leader's to a finished repair, or it would keep erased data.
    if (projection.getPaused() && now.isRepaired(at.horizon())) {
      return idle();
    }
    if (now.unappliedThrough(at.position(), at.horizon()) > at.unapplied()) {
      LOG.warn("Rebuilding {}: this node applied an event that the cluster has set aside", name);
      model.rebuild(Long.MAX_VALUE);
      closeBuilder();
      return true;
    }
    if (at.position() >= now.limit()) {
      return idle();
    } else if (at.position() >= now.stop(at.horizon())) {
      return false;
    }
    if (builder == null || !builder.isHeld()) {
      if (recovery.shouldSkipArchive(archiveFailed)) {
        closeBuilder();
        memory.releaseBatch();
        if (recovery.skipArchive(now)) {
          return true;
        }
      }
      memory.awaitBatch(caughtUp);
    }
    if (stopped) {
      return false;
    }
    if (builder == null) {
      builderHorizon = projection.getHorizon();
      builder = new ModelBuilder(context, model, loaded, now, this::wake);
    }
    boolean more = advance(builder, now);
    recovery.clearObstacle();
    return more;
  }

  @SuppressWarnings("ReferenceEquality") // Settings are replaced only when they change.
  private boolean advance(ModelBuilder current, ProjectionSettings now) {
    current.wakeOnEveryAppend(now.awaited() || waiters.isAnyoneWaiting());
    ModelBuilder.Failed failed = null;
    if (!current.isHeld()) {
      current.read();
      if (settings != now) {
        // The new settings may have been committed before the events just read.
        return true;
      }
      failed = current.apply(now, mark, () -> settings == now && !stopped);
    }
    EmissionMark latest = mark;
    current.settle(latest);
    current.trimCache(context.cacheBytesEach().getAsLong());
    // A batch that waits for its derived events does not make a live projection one that lags.
    caughtUp = current.isAtEnd() || (caughtUp && current.isHeld());
    // While a batch is held, a failure is not reported. It happens again once that is stored.
    if (failed != null && !stopped && current.isCurrent(now) && !current.isHeld()) {
      // The error may quote the event, and no erasure reaches this log.
      LOG.warn(
          "{} failed on event {}; `tidemark poison list {}` shows why",
          name,
          failed.event().position(),
          name);
      failure = reportOf(failed.event(), failed.failure());
    } else if (!stopped) {
      duties.perform(current, now, latest);
    }
    return !current.isAtEnd() && !current.isHeld() && !current.isBlocked();
  }

  private boolean idle() {
    caughtUp = false;
    if (builder != null) {
      builder.dropCaches();
    }
    return false;
  }

  /**
   * Runs on the watchdog's thread, since the runner's own is stuck in a call that cannot be
   * cancelled.
   */
  private void reportStuck(String reason) {
    memory.releaseBatch();
    ReloadingScript loaded = script;
    Event event = loaded == null ? null : loaded.running();
    if (event != null) {
      reportOf(event, ScriptFailure.local(reason, 0)).settle(settings);
    }
  }

  private FailureReport reportOf(Event event, ScriptFailure cause) {
    return new FailureReport(
        context.coordinator(), context.clock(), settings.projection(), event, cause, this::wake);
  }

  private void closeBuilder() {
    failure = null;
    if (builder != null) {
      builder.close();
      builder = null;
    }
  }
}

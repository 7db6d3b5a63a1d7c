package dev.tidemark.projections;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.read.Page;
import dev.tidemark.log.read.Scan;
import dev.tidemark.log.retention.View;
import dev.tidemark.policy.proto.Horizon;
import dev.tidemark.policy.proto.Projection;
import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.projections.js.watchdog.ScriptBudget;
import dev.tidemark.projections.js.watchdog.Watchdog;
import dev.tidemark.projections.js.watchdog.WatchedThread;
import dev.tidemark.projections.run.LogEventLookup;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Loop;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One {@link ProjectionTrial} on a node's log, within limits of time, events and memory. It has a
 * thread of its own, so that its caller gets an answer even if the script cannot be stopped.
 */
final class LogTrial {
  private static final Duration TIME = Duration.ofSeconds(3);

  /**
   * A handler that runs when the time is up is cancelled after this, and given up after as much
   * again.
   */
  private static final Duration GRACE = Duration.ofSeconds(2);

  private static final String TOO_SLOW =
      "the handler was still running when the trial's time was up";
  private static final int MAX_EVENTS = 100_000;
  private static final int PAGE_EVENTS = 512;
  private static final int PAGE_BYTES = 256 << 10;

  private final EventLog log;
  private final Watchdog watchdog;
  private final Scheduler scheduler;
  private final CompletableFuture<TrialReport> outcome = new CompletableFuture<>();
  private final TrialReport report = new TrialReport();
  private volatile @Nullable WatchedThread watched;
  private volatile boolean stopped;
  private volatile boolean ended;

  LogTrial(EventLog log, Watchdog watchdog, Scheduler scheduler) {
    this.log = log;
    this.watchdog = watchdog;
    this.scheduler = scheduler;
  }

  CompletableFuture<TrialReport> start(String name, Projection definition, long deadlineNanos) {
    Loop thread =
        scheduler.loop(
            NodeThread.PROJECTION_TRIAL,
            "",
            () -> {
              runOnce(name, definition, deadlineNanos);
              return Loop.UNTIL_WOKEN;
            });
    var unused = outcome.whenComplete((result, failure) -> thread.stop());
    try {
      thread.start();
    } catch (OutOfMemoryError noMoreThreads) {
      ended = true;
      outcome.completeExceptionally(noMoreThreads);
    }
    return outcome;
  }

  /** Whether its script no longer runs. That may be long after its caller was answered. */
  boolean hasEnded() {
    return ended;
  }

  /** Cancels it, and waits a bounded time for that. */
  void close() {
    stop();
    scheduler.awaitDone(outcome, GRACE.multipliedBy(2));
  }

  private void stop() {
    stopped = true;
    WatchedThread thread = watched;
    if (thread != null) {
      thread.abort();
    }
  }

  private void giveUp(String reason) {
    stopped = true;
    outcome.completeExceptionally(ScriptFailure.local(reason, 0).asBadScript());
  }

  private void runOnce(String name, Projection definition, long deadlineNanos) {
    try (WatchedThread thread = watchdog.watchCurrentThread(this::giveUp)) {
      watched = thread;
      View view = View.folding(log.head(), log.clock().commitMicros());
      Horizon horizon =
          Horizon.newBuilder().setAsOf(view.asOf()).setTimeMicros(view.nowMicros()).build();
      var lookup = new LogEventLookup(log, () -> horizon);
      try (var trial = new ProjectionTrial(name, definition, lookup, thread, () -> {})) {
        foldInTime(trial, thread, view, deadlineNanos);
        report.addRows(trial.rows());
      }
    } catch (RuntimeException | Error e) {
      ended = true;
      outcome.completeExceptionally(e);
      return;
    }
    ended = true;
    outcome.complete(report);
  }

  private void foldInTime(
      ProjectionTrial trial, WatchedThread thread, View view, long deadlineNanos) {
    Clock clock = scheduler.clock();
    // Half of a short deadline is left for the last event and the answer.
    long nanos = Math.max(0, Math.min(TIME.toNanos(), clock.nanosUntil(deadlineNanos) / 2));
    Scheduler.Timer cancel = scheduler.after(nanos + GRACE.toNanos(), this::stop);
    Scheduler.Timer giveUp = scheduler.after(nanos + 2 * GRACE.toNanos(), () -> giveUp(TOO_SLOW));
    try {
      fold(trial, thread, view, clock.nanoTime() + nanos);
    } finally {
      cancel.cancel();
      giveUp.cancel();
    }
  }

  private void fold(ProjectionTrial trial, WatchedThread thread, View view, long endNanos) {
    ScriptBudget budget = watchdog.budget();
    long alarms = thread.heapAlarms();
    BooleanSupplier mayGoOn =
        () ->
            !stopped
                && !scheduler.clock().hasReached(endNanos)
                && trial.heapBytes() < budget.cacheBytes()
                && thread.heapAlarms() == alarms;
    Scan scan = log.readAll(1, false, trial.filter(), view);
    long loadedAtBytes = thread.allocatedBytes();
    while (!report.isComplete() && mayGoOn.getAsBoolean()) {
      Page page = scan.next(PAGE_EVENTS, PAGE_BYTES);
      for (Event event : page.events()) {
        if (report.events() == MAX_EVENTS || !mayGoOn.getAsBoolean()) {
          return;
        }
        // What a script keeps in its globals cannot be measured, but it is at most what it
        // allocates.
        if (thread.allocatedBytes() - loadedAtBytes > budget.allocatedBytes() / 4) {
          trial.reload();
          loadedAtBytes = thread.allocatedBytes();
        }
        ProjectionTrial.Outcome result = trial.apply(event);
        report.add(event, result.emitted(), result.local() && stopped ? TOO_SLOW : result.error());
        if (result.local()) {
          return;
        }
      }
      report.passed(page.atEnd() ? scan.head() : page.through(), page.atEnd());
    }
  }
}

package dev.tidemark.projections.js;

import dev.tidemark.policy.proto.Projection;
import dev.tidemark.projections.js.watchdog.Watchdog;
import dev.tidemark.runtime.Loop;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Checks sources by running their top level. Checks run one at a time, since each may use a
 * handler's share of the heap. Each gets a new thread, so that one which is stuck in a built-in
 * that cannot be cancelled can be left behind. Any thread may call.
 */
public final class SourceChecker {
  private final Watchdog watchdog;
  private final Scheduler scheduler;

  /** The outcome of the check that was asked for last. The next one starts when it is known. */
  private final AtomicReference<CompletableFuture<?>> lastOutcome =
      new AtomicReference<>(CompletableFuture.completedFuture(null));

  public SourceChecker(Watchdog watchdog, Scheduler scheduler) {
    this.watchdog = watchdog;
    this.scheduler = scheduler;
  }

  /**
   * Blocks until the top level has ended or the watchdog has given up on it.
   *
   * @throws BadScriptException if it fails
   */
  public ScriptDeclaration check(String name, Projection definition) {
    var outcome = new CompletableFuture<ScriptDeclaration>();
    Loop thread =
        scheduler.loop(
            NodeThread.PROJECTION_CHECK,
            "",
            () -> {
              load(name, definition, outcome);
              return Loop.UNTIL_WOKEN;
            });
    var unused =
        lastOutcome.getAndSet(outcome).whenComplete((result, failure) -> start(thread, outcome));
    try {
      return scheduler.await(outcome);
    } catch (CompletionException e) {
      throw e.getCause() instanceof ScriptFailure failure ? failure.asBadScript() : e;
    } finally {
      thread.stop();
    }
  }

  private static void start(Loop thread, CompletableFuture<ScriptDeclaration> outcome) {
    try {
      thread.start();
    } catch (OutOfMemoryError noMoreThreads) {
      outcome.completeExceptionally(noMoreThreads);
    }
  }

  private void load(
      String name, Projection definition, CompletableFuture<ScriptDeclaration> outcome) {
    try (var thread =
        watchdog.watchCurrentThread(
            reason -> outcome.completeExceptionally(ScriptFailure.local(reason, 0)))) {
      WarmUp.once(thread);
      try (Script script =
          Script.load(name, definition, thread, ScriptLimits.MAX_TOP_LEVEL_BYTES)) {
        outcome.complete(script.declaration());
      }
    } catch (ScriptFailure | RuntimeException | Error e) {
      outcome.completeExceptionally(e);
    }
  }
}

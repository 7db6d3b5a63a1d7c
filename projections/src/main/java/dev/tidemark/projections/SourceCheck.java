package dev.tidemark.projections;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * Tries the top level of one source. It has a thread to itself, which is left behind if it is held
 * by a built-in that cannot be cancelled.
 */
final class SourceCheck {
  private final String name;
  private final String source;
  private final CompletableFuture<Shape> outcome = new CompletableFuture<>();
  private final Watchdog watchdog;

  private SourceCheck(String name, String source, Watchdog watchdog) {
    this.name = name;
    this.source = source;
    this.watchdog = watchdog;
  }

  /**
   * Blocks until the top level has ended or the watchdog has given up on it.
   *
   * @throws BadScriptException if it fails
   */
  static Shape run(String name, String source, Watchdog watchdog) {
    var check = new SourceCheck(name, source, watchdog);
    Daemons.of("projection-check", check::load).start();
    try {
      return check.outcome.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof ScriptFailure failure ? failure.asBadScript() : e;
    }
  }

  private void load() {
    try (var watch = watchdog.watch(Thread.currentThread(), this::giveUp)) {
      WarmUp.once(watch);
      try (Script script = Script.load(name, source, watch, Budget.MAX_TOP_LEVEL_BYTES)) {
        outcome.complete(script.shape());
      }
    } catch (ScriptFailure | RuntimeException | Error e) {
      outcome.completeExceptionally(e);
    }
  }

  private void giveUp(String verdict) {
    outcome.completeExceptionally(ScriptFailure.local(verdict, 0));
  }
}

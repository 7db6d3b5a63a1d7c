package dev.tidemark.projections;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Tries the top level of one source. It has a thread to itself, which is left behind if it is held
 * by a built-in that cannot be cancelled.
 */
final class SourceCheck {
  private final String source;
  private final CompletableFuture<Optional<ScriptFailure>> outcome = new CompletableFuture<>();
  private final Watchdog watchdog;

  private SourceCheck(String source, Watchdog watchdog) {
    this.source = source;
    this.watchdog = watchdog;
  }

  /** Blocks until the top level has ended or the watchdog has given up on it. */
  static Optional<ScriptFailure> run(String source, Watchdog watchdog) {
    var check = new SourceCheck(source, watchdog);
    Daemons.of("projection-check", check::load).start();
    return check.outcome.join();
  }

  private void load() {
    try (var watch = watchdog.watch(Thread.currentThread(), this::giveUp)) {
      WarmUp.once(watch);
      Script.load("(check)", source, watch, Budget.MAX_TOP_LEVEL_BYTES).close();
      outcome.complete(Optional.empty());
    } catch (ScriptFailure e) {
      outcome.complete(Optional.of(e));
    } catch (RuntimeException | Error e) {
      outcome.completeExceptionally(e);
    }
  }

  private void giveUp(String verdict) {
    outcome.complete(Optional.of(ScriptFailure.local(verdict, 0)));
  }
}

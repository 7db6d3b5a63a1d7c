package dev.tidemark.kurrent.call;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.tidemark.runtime.Futures;
import java.util.Iterator;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** Runs asynchronous steps one after another, in constant memory. */
public final class Steps {
  private Steps() {}

  /** Repeats the step until it gives false, or fails. */
  public static CompletableFuture<Boolean> repeat(Supplier<CompletableFuture<Boolean>> step) {
    var done = new CompletableFuture<Boolean>();
    run(step, done);
    return done;
  }

  public static <T> CompletableFuture<Boolean> forEach(
      Iterable<T> items, Function<T, CompletableFuture<?>> step) {
    Iterator<T> left = items.iterator();
    return repeat(
        () ->
            left.hasNext()
                ? step.apply(left.next()).thenApply(done -> true)
                : completedFuture(false));
  }

  private static void run(
      Supplier<CompletableFuture<Boolean>> step, CompletableFuture<Boolean> done) {
    CompletableFuture<Boolean> next = Futures.attempt(step);
    while (next.isDone() && !next.isCompletedExceptionally() && next.join()) {
      next = Futures.attempt(step);
    }
    var unused =
        next.whenComplete(
            (again, failure) -> {
              if (failure != null) {
                done.completeExceptionally(failure);
              } else if (again) {
                run(step, done);
              } else {
                done.complete(true);
              }
            });
  }
}

package dev.tidemark.node.logs;

import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.DeletedLog;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Futures;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Deletes the objects of deleted logs from the archive, one log at a time. Every node does so once
 * after each start, since those that held a log may be gone, or may have uploaded until they closed
 * it. One thread calls {@link #review}.
 */
final class ArchiveCleanup {
  private static final Duration RETRY = Duration.ofSeconds(5);

  private final OpenLog.Opener<?> opener;
  private final Clock clock;

  /** The ids of their placements. */
  private final Set<String> cleaned = ConcurrentHashMap.newKeySet();

  private volatile String failure = "";
  private volatile long retryNanos;
  private CompletableFuture<?> latest = CompletableFuture.completedFuture(true);

  ArchiveCleanup(OpenLog.Opener<?> opener, Clock clock) {
    this.opener = opener;
    this.clock = clock;
    retryNanos = clock.nanoTime();
  }

  String failure() {
    return failure;
  }

  /** {@code held} tells whether this node may still have the log of a placement open. */
  void review(Catalog catalog, Predicate<String> held) {
    if (!latest.isDone() || !clock.hasReached(retryNanos)) {
      return;
    }
    for (DeletedLog log : catalog.getDeletedLogsList()) {
      if (!cleaned.contains(log.getId())
          && !log.getLogId().isEmpty()
          && !held.test(log.getId())
          && !livesOn(log, catalog)) {
        latest =
            Futures.attempt(() -> opener.forget(log.getLogId()))
                .whenComplete((done, error) -> ended(log, error));
        return;
      }
    }
  }

  /** Its directory has been given to a log of another name. */
  private static boolean livesOn(DeletedLog log, Catalog catalog) {
    return catalog.getLogsMap().values().stream()
        .anyMatch(other -> other.getLogId().equals(log.getLogId()));
  }

  private void ended(DeletedLog log, @Nullable Throwable error) {
    if (error == null) {
      cleaned.add(log.getId());
      failure = "";
    } else {
      failure =
          "the folder "
              + log.getLogId()
              + " of a deleted log is still in the archive: "
              + Futures.cause(error).getMessage();
      retryNanos = clock.deadlineIn(RETRY);
    }
  }
}

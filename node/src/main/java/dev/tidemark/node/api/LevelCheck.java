package dev.tidemark.node.api;

import dev.tidemark.cluster.commit.ReadBarrier;
import dev.tidemark.cluster.member.Upgrades;
import dev.tidemark.runtime.Scheduler;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Refuses a feature that some node of the cluster may not understand. */
public record LevelCheck(Upgrades upgrades, ReadBarrier barrier, Scheduler scheduler) {
  /** A new cluster raises its level a moment after its first election. */
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private static final Duration POLL = Duration.ofMillis(100);

  /** Whether the cluster is known to be at the level, without asking the leader. */
  public boolean isAt(int level) {
    return upgrades.level() >= level;
  }

  /**
   * Completes once this node has caught up and the cluster is at the level. It is checked here, and
   * not just on the leader, since an old leader would take the request and misread it.
   */
  public CompletableFuture<?> require(int level, String feature, long deadlineNanos) {
    return reaches(level, deadlineNanos).thenRun(() -> upgrades.require(level, feature));
  }

  /** Completes once this node has caught up, with whether the cluster is at the level. */
  public CompletableFuture<Boolean> reaches(int level, long deadlineNanos) {
    // Half of a short deadline is left for the request, which may do without the level.
    long halfWay = deadlineNanos - scheduler.clock().nanosUntil(deadlineNanos) / 2;
    return reaches(level, deadlineNanos, scheduler.clock().atMost(halfWay, PATIENCE));
  }

  private CompletableFuture<Boolean> reaches(int level, long deadlineNanos, long giveUpNanos) {
    return barrier
        .catchUp(deadlineNanos)
        .thenCompose(
            applied ->
                isAt(level) || scheduler.clock().nanosUntil(giveUpNanos) <= POLL.toNanos()
                    ? CompletableFuture.completedFuture(isAt(level))
                    : scheduler
                        .delay(POLL)
                        .thenCompose(waited -> reaches(level, deadlineNanos, giveUpNanos)));
  }
}

package dev.tidemark.subscriptions;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.Filter;
import dev.tidemark.policy.Coordinator;
import dev.tidemark.policy.proto.Catalog;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * What the subscribers of one node share.
 *
 * @param catalog gives the newest catalog that this node has applied
 * @param repairPatience how long a subscriber waits for a damaged record to be repaired
 */
record Context(
    EventLog log,
    Coordinator coordinator,
    Supplier<Catalog> catalog,
    Executor threads,
    Duration repairPatience) {
  Feed feed(Filter filter, long after, Pump pump, long nowNanos) {
    return new Feed(log, filter, after, pump, repairPatience, nowNanos);
  }
}

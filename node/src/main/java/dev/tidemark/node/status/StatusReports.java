package dev.tidemark.node.status;

import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.commit.LeaderCall;
import dev.tidemark.cluster.commit.ReadBarrier;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.log.EventLog;
import dev.tidemark.node.leader.ApiLeaderCalls;
import dev.tidemark.node.leader.LeaderTerm;
import dev.tidemark.node.leader.Leadership;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.runtime.Clock;
import dev.tidemark.v1.StatusRequest;
import dev.tidemark.v1.StatusResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Answers status requests: from the leader if it can be reached, and otherwise from this node. */
public final class StatusReports {
  private static final Duration LEADER_PATIENCE = Duration.ofMillis(2500);

  private final EventLog log;
  private final Ledger ledger;
  private final NodeReports nodes;
  private final PropagatorReports propagators;
  private final Clock clock;
  private final LeaderCall<StatusRequest, StatusResponse> fromLeader;

  public StatusReports(
      EventLog log,
      Ledger ledger,
      NodeReports nodes,
      PropagatorReports propagators,
      Leadership leadership,
      ReadBarrier barrier,
      ApiLeaderCalls leaderCalls,
      Clock clock) {
    this.log = log;
    this.ledger = ledger;
    this.nodes = nodes;
    this.propagators = propagators;
    this.clock = clock;
    fromLeader =
        leaderCalls.define(
            PeerCall.STATUS,
            StatusRequest.parser(),
            StatusResponse.parser(),
            (request, deadline) -> {
              LeaderTerm term = leadership.require();
              return barrier.confirmLeadership(deadline).thenCompose(confirmed -> describe(term));
            });
  }

  /** Fails unless a leader answers. */
  public CompletableFuture<StatusResponse> leaderStatus(long deadlineNanos) {
    return fromLeader.run(
        StatusRequest.getDefaultInstance(), clock.atMost(deadlineNanos, LEADER_PATIENCE));
  }

  /** Falls back on this node's own view, which names no leader. */
  public CompletableFuture<StatusResponse> status(long deadlineNanos) {
    return leaderStatus(deadlineNanos).exceptionallyCompose(failure -> describe(null));
  }

  private CompletableFuture<StatusResponse> describe(@Nullable LeaderTerm term) {
    return nodes
        .beginStatus(term != null, ledger.catalog())
        .thenApply(
            status -> {
              Catalog catalog = ledger.catalog();
              status.setHead(log.head()).setFeatureLevel(ledger.level()).setLogId(ledger.logId());
              propagators.addTo(status, catalog, term);
              return status.build();
            });
  }
}

package dev.tidemark.node.logs;

import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.cluster.ClusterMember;
import dev.tidemark.node.LogNode;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.runtime.Futures;
import dev.tidemark.runtime.Scheduler;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The log "default", as the place where the cluster lists its nodes and its other logs. */
record DefaultLog(LogNode node, ClusterConfig config, Scheduler scheduler) {
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  String self() {
    return config.nodeId();
  }

  /** Needs no quorum, and may be outdated. */
  Catalog lastKnown() {
    return node.operations().users().lastKnownCatalog();
  }

  /** Completes with a catalog that has every change made before the call. */
  CompletableFuture<Catalog> current(long deadlineNanos) {
    return Futures.attempt(() -> node.replica().barrier().catchUpToRead(deadlineNanos))
        .thenApply(applied -> node.replica().ledger().catalog());
  }

  CompletableFuture<Catalog> current() {
    return current(promptDeadline());
  }

  long promptDeadline() {
    return scheduler.clock().deadlineIn(PATIENCE);
  }

  CompletableFuture<Catalog> change(Change.Log.Builder change, long deadlineNanos) {
    return node.operations().catalog().change(Change.newBuilder().setLog(change), deadlineNanos);
  }

  List<ClusterMember> members() {
    return node.replica().consensus().membership().members();
  }

  List<String> memberIds() {
    return node.replica().consensus().membership().memberIds();
  }

  /** Empty for a node that has only ever run alone, or is no member. */
  String raftAddressOf(String nodeId) {
    return members().stream()
        .filter(member -> member.id().equals(nodeId))
        .map(ClusterMember::raftAddress)
        .findAny()
        .orElse("");
  }
}

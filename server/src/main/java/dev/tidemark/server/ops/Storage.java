package dev.tidemark.server.ops;

import dev.tidemark.cluster.Cluster;
import dev.tidemark.cluster.peer.Call;
import dev.tidemark.log.EventLog;
import dev.tidemark.server.proto.StorageCall;
import dev.tidemark.server.removal.Sweeper;
import dev.tidemark.server.spool.Spool;
import dev.tidemark.v1.NodeStorage;
import dev.tidemark.v1.StorageStatus;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Asks every node how removal and its spool stand, and has them reclaim space. */
public final class Storage {
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private final Cluster cluster;
  private final EventLog log;
  private final Sweeper sweeper;
  private final Spool spool;

  Storage(Cluster cluster, EventLog log, Sweeper sweeper, Spool spool) {
    this.cluster = cluster;
    this.log = log;
    this.sweeper = sweeper;
    this.spool = spool;
    cluster
        .peers()
        .handle(
            Call.STORAGE,
            StorageCall.parser(),
            call -> CompletableFuture.completedFuture(here(call)));
  }

  public CompletableFuture<StorageStatus> status(long deadlineNanos) {
    // Without a leader, this node's own list of prefixes has to do.
    return cluster.leader() == null
        ? everywhere(StorageCall.getDefaultInstance())
        : cluster
            .catchUp(Deadlines.atMost(deadlineNanos, Duration.ofSeconds(1)))
            .handle((applied, failure) -> StorageCall.getDefaultInstance())
            .thenCompose(this::everywhere);
  }

  public CompletableFuture<StorageStatus> reclaim(boolean force, long deadlineNanos) {
    return cluster
        .catchUp(deadlineNanos)
        .thenCompose(
            applied -> {
              var call =
                  StorageCall.newBuilder().setReclaimThrough(log.head()).setForce(force).build();
              return cluster.seal(false, deadlineNanos).thenCompose(done -> everywhere(call));
            });
  }

  private CompletableFuture<StorageStatus> everywhere(StorageCall call) {
    List<CompletableFuture<NodeStorage>> answers =
        cluster.members().stream().map(member -> ask(member.id(), call)).toList();
    return CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new))
        .thenApply(
            all ->
                StorageStatus.newBuilder()
                    .addAllCompactedPrefixes(log.compactedPrefixes())
                    .addAllNodes(answers.stream().map(CompletableFuture::join).toList())
                    .build());
  }

  private CompletableFuture<NodeStorage> ask(String node, StorageCall call) {
    return cluster.isSelf(node)
        ? CompletableFuture.completedFuture(here(call))
        : cluster
            .peers()
            .call(node, Call.STORAGE, call, NodeStorage.parser(), PATIENCE)
            .exceptionally(unreachable -> NodeStorage.newBuilder().setId(node).build());
  }

  private NodeStorage here(StorageCall call) {
    if (call.hasReclaimThrough()) {
      sweeper.demand(call.getReclaimThrough(), call.getForce());
    }
    return sweeper
        .status()
        .setId(cluster.peers().self())
        .setReachable(true)
        .setSpool(spool.status())
        .build();
  }
}

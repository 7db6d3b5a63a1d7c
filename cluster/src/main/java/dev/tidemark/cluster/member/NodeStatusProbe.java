package dev.tidemark.cluster.member;

import com.google.protobuf.BoolValue;
import com.google.protobuf.Empty;
import com.google.protobuf.MessageLite;
import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.cluster.ConsensusStatus;
import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.Peers;
import dev.tidemark.cluster.proto.Description;
import dev.tidemark.log.EventLog;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Asks nodes for their {@link Description}, and gives this node's to those that ask. */
public final class NodeStatusProbe {
  private static final Duration TIMEOUT = Duration.ofMillis(700);

  private final ConsensusStatus status;
  private final Peers peers;
  private final EventLog log;
  private final ClusterTime time;
  private final boolean lacksPeers;
  private volatile String clientAddress = "";
  private volatile String consoleUrl = "";

  public NodeStatusProbe(
      ClusterConfig config, ConsensusStatus status, Peers peers, EventLog log, ClusterTime time) {
    this.status = status;
    this.peers = peers;
    this.log = log;
    this.time = time;
    lacksPeers = config.isDefault() && config.peers().size() <= 1;
  }

  /** {@code clientAddress} is what this node tells others about reaching it. */
  public void start(String clientAddress) {
    this.clientAddress = clientAddress;
    peers.handle(
        PeerCall.DESCRIBE,
        Empty.parser(),
        request -> CompletableFuture.completedFuture(describeSelf()));
  }

  public String clientAddress() {
    return clientAddress;
  }

  public void setConsoleUrl(String url) {
    consoleUrl = url;
  }

  public Description describeSelf() {
    Description.Builder description =
        status.describe().toBuilder()
            .setHead(log.head())
            .setLacksPeers(lacksPeers)
            .setRuntime(
                "Java " + Runtime.version().feature() + " on " + System.getProperty("os.arch"))
            .setSupportedLevel(FeatureLevel.SUPPORTED)
            .setClockMicros(time.wallMicros())
            .setClientAddress(clientAddress)
            .setArchive(log.archive().location())
            .addAllArchiveProblems(log.archive().problems())
            .setConsoleUrl(consoleUrl);
    time.skewMicros().ifPresent(description::setClockSkewMicros);
    return description.build();
  }

  /** Never fails. The nodes that do not answer promptly are left out. */
  public CompletableFuture<Map<String, Description>> describe(Collection<String> nodeIds) {
    return collect(nodeIds, id -> describe(id, Empty.getDefaultInstance()));
  }

  /** Like {@link #describe}. A request that is not empty tells the node that it is a member. */
  CompletableFuture<Map<String, Description>> describeMember(String nodeId) {
    return collect(List.of(nodeId), id -> describe(id, BoolValue.of(true)));
  }

  /** Like {@link #describe}, for a caller that does not ask about its own node. */
  public static CompletableFuture<Map<String, Description>> describeOthers(
      Peers peers, Collection<String> nodeIds) {
    return collect(nodeIds, id -> ask(peers, id, Empty.getDefaultInstance()));
  }

  private CompletableFuture<Description> describe(String nodeId, MessageLite request) {
    return status.isSelf(nodeId)
        ? CompletableFuture.completedFuture(describeSelf())
        : ask(peers, nodeId, request);
  }

  private static CompletableFuture<Description> ask(
      Peers peers, String nodeId, MessageLite request) {
    return peers.call(nodeId, PeerCall.DESCRIBE, request, Description.parser(), TIMEOUT);
  }

  private static CompletableFuture<Map<String, Description>> collect(
      Collection<String> nodeIds, Function<String, CompletableFuture<Description>> ask) {
    var answers = new ConcurrentHashMap<String, Description>();
    var calls =
        nodeIds.stream().map(id -> ask.apply(id).thenAccept(answer -> answers.put(id, answer)));
    return CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new))
        .handle((all, someFailed) -> answers);
  }
}

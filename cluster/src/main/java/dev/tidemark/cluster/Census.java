package dev.tidemark.cluster;

import com.google.protobuf.BoolValue;
import com.google.protobuf.Empty;
import com.google.protobuf.MessageLite;
import dev.tidemark.cluster.peer.Call;
import dev.tidemark.cluster.peer.Peers;
import dev.tidemark.cluster.proto.Description;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.cluster.proto.Memory;
import dev.tidemark.log.EventLog;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;

/** What the nodes say of themselves, and who is therefore fit to take the lead. */
public final class Census {
  private static final Duration DESCRIBE_TIMEOUT = Duration.ofMillis(700);

  private final String self;
  private final boolean lacksPeers;
  private final Identity identity;
  private final EventLog log;
  private final Snapshots snapshots;
  private final Peers peers;
  private final RaftServer.Division division;
  private final Membership membership;
  private final ClusterTime time;
  private final Divergence divergence;
  private volatile String clientAddress = "";

  Census(
      ClusterConfig config,
      Identity identity,
      EventLog log,
      Snapshots snapshots,
      Peers peers,
      RaftServer.Division division,
      Membership membership,
      ClusterTime time,
      Divergence divergence) {
    this.divergence = divergence;
    this.time = time;
    self = config.nodeId();
    lacksPeers = config.peers().size() <= 1;
    this.identity = identity;
    this.log = log;
    this.snapshots = snapshots;
    this.peers = peers;
    this.division = division;
    this.membership = membership;
  }

  void listen(String clientAddress) {
    this.clientAddress = clientAddress;
    peers.handle(
        Call.DESCRIBE, Empty.parser(), request -> CompletableFuture.completedFuture(description()));
  }

  Description description() {
    var description =
        Description.newBuilder()
            .setLogId(identity.logId())
            .setTerm(division.getInfo().getCurrentTerm())
            // Whoever counts on a node's vote looks at its memory.
            .setMemory(divergence.isFound() ? Memory.INCOMPLETE : identity.memory())
            .setTellsHistory(true)
            .setDivergence(divergence.cause())
            .setHead(log.head())
            .setLacksPeers(lacksPeers)
            .setSupportedLevel(FeatureLevel.SUPPORTED)
            .setClockMicros(time.wallMicros())
            .setClientAddress(clientAddress);
    time.skewMicros().ifPresent(description::setClockSkewMicros);
    TermIndex last = lastEntry();
    return description
        .setLastEntryTerm(last.getTerm())
        .setLastEntryIndex(last.getIndex())
        .addAllVoters(membership.members().stream().filter(Member::voter).map(Member::id).toList())
        .build();
  }

  /** Where this node's Raft log ends, or its snapshot if the log is empty. Term 0 if both are. */
  TermIndex lastEntry() {
    TermIndex last = division.getRaftLog().getLastEntryTermIndex();
    Manifest manifest = snapshots.durable();
    return last != null ? last : TermIndex.valueOf(manifest.getRaftTerm(), manifest.getRaftIndex());
  }

  static TermIndex lastEntry(Description node) {
    return TermIndex.valueOf(node.getLastEntryTerm(), node.getLastEntryIndex());
  }

  /** Asks the nodes about themselves. Those that do not answer promptly are left out. */
  public CompletableFuture<Map<String, Description>> describe(Collection<String> nodeIds) {
    return describe(nodeIds, Empty.getDefaultInstance());
  }

  /** Like {@link #describe}, and a request that is not empty says that the node is a member. */
  CompletableFuture<Map<String, Description>> describeMember(String nodeId) {
    return describe(List.of(nodeId), BoolValue.of(true));
  }

  private CompletableFuture<Map<String, Description>> describe(
      Collection<String> nodeIds, MessageLite request) {
    var answers = new ConcurrentHashMap<String, Description>();
    var calls =
        nodeIds.stream()
            .map(
                id ->
                    (id.equals(self)
                            ? CompletableFuture.completedFuture(description())
                            : peers.call(
                                id, Call.DESCRIBE, request, Description.parser(), DESCRIBE_TIMEOUT))
                        .thenAccept(answer -> answers.put(id, answer)));
    return CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new))
        .handle((all, someFailed) -> answers);
  }

  /**
   * If this node leads, passes the lead to the voter that is furthest on. False if none took it.
   */
  public CompletableFuture<Boolean> handOver() {
    if (!division.getInfo().isLeader()) {
      return CompletableFuture.completedFuture(true);
    }
    List<String> others =
        membership.members().stream()
            .filter(Member::voter)
            .map(Member::id)
            .filter(id -> !id.equals(self))
            .toList();
    return describe(others)
        .thenComposeAsync(
            answers ->
                answers.entrySet().stream()
                    .filter(answer -> answer.getValue().getMemory() == Memory.WHOLE)
                    .max(Comparator.comparingLong(answer -> answer.getValue().getLastEntryIndex()))
                    .map(heir -> membership.transfer(heir.getKey()))
                    .orElseGet(() -> CompletableFuture.completedFuture(false)))
        .exceptionally(failure -> false);
  }
}

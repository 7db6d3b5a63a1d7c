package dev.tidemark.cluster.ratis;

import dev.tidemark.cluster.Addresses;
import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.cluster.ClusterMember;
import dev.tidemark.cluster.Membership;
import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.Peers;
import dev.tidemark.cluster.member.NodeStatusProbe;
import dev.tidemark.cluster.proto.Description;
import dev.tidemark.cluster.proto.Memory;
import dev.tidemark.cluster.ratis.internals.RatisInternals;
import dev.tidemark.runtime.Futures;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.runtime.Worker;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.RejectedExecutionException;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftPeerProto;
import org.apache.ratis.proto.RaftProtos.RaftPeerRole;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SetConfigurationRequest;
import org.apache.ratis.protocol.TransferLeadershipRequest;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer;
import org.jspecify.annotations.Nullable;

/**
 * The members, as Ratis's configuration lists them. Changes run on a worker, since Ratis may block
 * on them.
 */
final class RatisMembership implements Membership {
  private static final long TRANSFER_MILLIS = 2000;

  /** The members of one configuration. Ratis makes a new configuration object for each change. */
  private record Listed(
      RaftConfiguration configuration, List<ClusterMember> members, List<String> settledVoterIds) {}

  private final RaftServer server;
  private final RaftServer.Division division;
  private final ClusterConfig config;
  private final Peers peers;
  private final Worker worker;
  private volatile @Nullable Listed lastListed;

  RatisMembership(
      RaftServer server,
      RaftServer.Division division,
      ClusterConfig config,
      Peers peers,
      Scheduler scheduler) {
    this.peers = peers;
    worker = scheduler.worker(NodeThread.MEMBERSHIP);
    this.server = server;
    this.division = division;
    this.config = config;
    RatisInternals.timeHandoversMonotonically(division);
  }

  /** The group that a node with no stored configuration starts in. */
  static RaftGroup foundingGroup(ClusterConfig config) {
    var founders = new TreeMap<String, RaftPeer>();
    if (!config.join()) {
      config
          .peers()
          .forEach(
              (id, address) ->
                  founders.put(id, peer(new ClusterMember(id, Addresses.format(address), true))));
      founders.putIfAbsent(config.nodeId(), peer(new ClusterMember(config.nodeId(), "", true)));
    }
    return RaftGroup.valueOf(RaftFiles.GROUP, founders.values());
  }

  /**
   * The group of the stored configuration. Ratis falls back on it while it replaces a
   * configuration, so it must not come from {@code --peers}, which may be long outdated. Ratis
   * refuses a group that lacks this node, as a joiner's does, so that one starts in an empty group.
   */
  static RaftGroup storedGroup(LogEntryProto stored, String self) {
    var members = new ArrayList<RaftPeer>();
    for (boolean voter : List.of(true, false)) {
      var entry = stored.getConfigurationEntry();
      for (RaftPeerProto peer : voter ? entry.getPeersList() : entry.getListenersList()) {
        members.add(peer(new ClusterMember(peer.getId().toStringUtf8(), peer.getAddress(), voter)));
      }
    }
    boolean listed = members.stream().anyMatch(member -> member.getId().toString().equals(self));
    return RaftGroup.valueOf(RaftFiles.GROUP, listed ? members : List.of());
  }

  static String addressOf(RaftPeer peer) {
    return Objects.requireNonNullElse(peer.getAddress(), "");
  }

  private static RaftPeer peer(ClusterMember member) {
    return RaftPeer.newBuilder()
        .setId(member.id())
        .setAddress(member.raftAddress())
        .setStartupRole(member.voter() ? RaftPeerRole.FOLLOWER : RaftPeerRole.LISTENER)
        .build();
  }

  @Override
  public List<ClusterMember> members() {
    return listed().members();
  }

  @Override
  public List<String> settledVoterIds() {
    return listed().settledVoterIds();
  }

  @SuppressWarnings("ReferenceEquality") // Ratis's equals ignores the members' addresses.
  private Listed listed() {
    RaftConfiguration configuration = division.getRaftConf();
    Listed listed = lastListed;
    if (listed == null || listed.configuration() != configuration) {
      List<ClusterMember> members = membersOf(configuration);
      boolean settled = configuration.getPreviousPeers().isEmpty();
      listed =
          new Listed(configuration, members, settled ? ClusterMember.voterIds(members) : List.of());
      lastListed = listed;
    }
    return listed;
  }

  private List<ClusterMember> membersOf(RaftConfiguration configuration) {
    var members = new TreeMap<String, ClusterMember>();
    for (RaftPeerRole role : List.of(RaftPeerRole.LISTENER, RaftPeerRole.FOLLOWER)) {
      for (RaftPeer peer : configuration.getAllPeers(role)) {
        String id = peer.getId().toString();
        members.put(id, new ClusterMember(id, knownAddressOf(peer), role == RaftPeerRole.FOLLOWER));
      }
    }
    return List.copyOf(members.values());
  }

  /** A cluster that was founded alone has no address stored for its founder. */
  private String knownAddressOf(RaftPeer peer) {
    InetSocketAddress own = config.peers().getOrDefault(config.nodeId(), config.raft());
    return addressOf(peer).isEmpty() && own != null && peer.getId().equals(division.getId())
        ? Addresses.format(own)
        : addressOf(peer);
  }

  @Override
  public boolean isOnlyVoter() {
    Collection<RaftPeer> voters = division.getRaftConf().getAllPeers();
    return voters.size() == 1 && voters.iterator().next().getId().equals(division.getId());
  }

  @Override
  public CompletableFuture<Boolean> change(
      List<ClusterMember> current, List<ClusterMember> members) {
    // Ratis makes a replica a voter at once. If that node were not able to vote yet, a crash might
    // leave no quorum, so ask it first.
    List<String> promoted =
        members.stream()
            .filter(ClusterMember::voter)
            .map(ClusterMember::id)
            .filter(id -> current.stream().anyMatch(old -> old.id().equals(id) && !old.voter()))
            .toList();
    return NodeStatusProbe.describeOthers(peers, promoted)
        .thenComposeAsync(
            answers -> {
              for (String id : promoted) {
                Description replica = answers.get(id);
                if (replica == null || replica.getMemory() != Memory.WHOLE) {
                  throw new NodeUnavailableException("node " + id + " has not caught up yet");
                }
              }
              return replace(current, members);
            },
            worker)
        .exceptionally(RatisMembership::rethrowRefusalAsUnavailable);
  }

  private CompletableFuture<Boolean> replace(
      List<ClusterMember> current, List<ClusterMember> members) {
    RaftConfiguration now = division.getRaftConf();
    if (!members().equals(current)) {
      return CompletableFuture.failedFuture(
          new NodeUnavailableException("the members have just changed"));
    }
    var arguments =
        SetConfigurationRequest.Arguments.newBuilder()
            .setMode(SetConfigurationRequest.Mode.COMPARE_AND_SET)
            .setServersInCurrentConf(List.copyOf(now.getAllPeers(RaftPeerRole.FOLLOWER)))
            .setListenersInCurrentConf(List.copyOf(now.getAllPeers(RaftPeerRole.LISTENER)))
            .setServersInNewConf(
                members.stream().filter(ClusterMember::voter).map(RatisMembership::peer).toList())
            .setListenersInNewConf(
                members.stream()
                    .filter(member -> !member.voter())
                    .map(RatisMembership::peer)
                    .toList())
            .build();
    return ask(
        () ->
            server.setConfigurationAsync(
                new SetConfigurationRequest(
                    ClientId.randomId(), server.getId(), RaftFiles.GROUP, 0, arguments)));
  }

  @Override
  public CompletableFuture<Boolean> transfer(String nodeId) {
    return CompletableFuture.completedFuture(nodeId)
        .thenComposeAsync(this::askForTransfer, worker)
        .exceptionally(RatisMembership::rethrowRefusalAsUnavailable);
  }

  /** The worker refuses a task when it is full or stopped. The caller can try another node then. */
  private static boolean rethrowRefusalAsUnavailable(Throwable failure) {
    Throwable cause = Futures.cause(failure);
    if (cause instanceof RejectedExecutionException) {
      throw new NodeUnavailableException(
          "this node is stopping, or has too many changes of members waiting");
    }
    throw new CompletionException(cause);
  }

  void close() {
    worker.stop();
  }

  private CompletableFuture<Boolean> askForTransfer(String id) {
    return ask(
        () ->
            server.transferLeadershipAsync(
                new TransferLeadershipRequest(
                    ClientId.randomId(),
                    server.getId(),
                    RaftFiles.GROUP,
                    0,
                    RaftPeerId.valueOf(id),
                    TRANSFER_MILLIS)));
  }

  private static CompletableFuture<Boolean> ask(
      Callable<CompletableFuture<RaftClientReply>> request) {
    CompletableFuture<RaftClientReply> answer;
    try {
      answer = request.call();
    } catch (Exception e) {
      answer = CompletableFuture.failedFuture(e);
    }
    return answer.handle(
        (reply, failure) -> {
          Throwable cause = failure != null ? Futures.cause(failure) : reply.getException();
          if (cause != null) {
            throw new NodeUnavailableException(String.valueOf(cause.getMessage()));
          }
          return true;
        });
  }
}

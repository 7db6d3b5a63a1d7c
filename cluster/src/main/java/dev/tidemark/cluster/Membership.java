package dev.tidemark.cluster;

import dev.tidemark.cluster.peer.Addresses;
import dev.tidemark.cluster.peer.UnavailableException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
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

/**
 * Reads the cluster's configuration and, on the leader, changes it. Changes are safe to repeat.
 * They throw {@link IllegalArgumentException} when they make no sense, and fail with {@link
 * UnavailableException} when Raft could not make them now.
 */
public final class Membership {
  private static final long TRANSFER_MILLIS = 2000;

  private final RaftServer server;
  private final RaftServer.Division division;
  private final ClusterConfig config;

  Membership(RaftServer server, RaftServer.Division division, ClusterConfig config) {
    this.server = server;
    this.division = division;
    this.config = config;
  }

  /** The group that a node with no stored configuration starts in. */
  static RaftGroup foundingGroup(ClusterConfig config) {
    var founders = new TreeMap<String, RaftPeer>();
    if (!config.join()) {
      config
          .peers()
          .forEach(
              (id, address) ->
                  founders.put(id, peer(new Member(id, Addresses.format(address), true))));
      founders.putIfAbsent(config.nodeId(), peer(new Member(config.nodeId(), "", true)));
    }
    return RaftGroup.valueOf(RaftFiles.GROUP, founders.values());
  }

  static String addressOf(RaftPeer peer) {
    return Objects.requireNonNullElse(peer.getAddress(), "");
  }

  private static RaftPeer peer(Member member) {
    return RaftPeer.newBuilder()
        .setId(member.id())
        .setAddress(member.raftAddress())
        .setStartupRole(member.voter() ? RaftPeerRole.FOLLOWER : RaftPeerRole.LISTENER)
        .build();
  }

  /** By id. During a change, the members of both configurations. */
  List<Member> members() {
    RaftConfiguration configuration = division.getRaftConf();
    var members = new TreeMap<String, Member>();
    for (RaftPeerRole role : List.of(RaftPeerRole.LISTENER, RaftPeerRole.FOLLOWER)) {
      for (RaftPeer peer : configuration.getAllPeers(role)) {
        String id = peer.getId().toString();
        members.put(id, new Member(id, addressOf(peer), role == RaftPeerRole.FOLLOWER));
      }
    }
    return List.copyOf(members.values());
  }

  boolean isOnlyVoter() {
    Collection<RaftPeer> voters = division.getRaftConf().getAllPeers();
    return voters.size() == 1 && voters.iterator().next().getId().equals(division.getId());
  }

  /**
   * Completes once the node has caught up and is a member. It also turns a replica into a voter.
   */
  public CompletableFuture<Boolean> add(Member added) {
    InetSocketAddress own = config.peers().getOrDefault(config.nodeId(), config.raft());
    if (own == null) {
      throw new IllegalArgumentException(
          "the leader does not listen for other nodes: restart it with --raft HOST:PORT");
    }
    var members = new ArrayList<Member>();
    for (Member member : members()) {
      if (member.id().equals(added.id())) {
        if (member.voter() == added.voter()) {
          return CompletableFuture.completedFuture(true);
        }
        if (member.voter()) {
          throw new IllegalArgumentException(
              "node " + added.id() + " is a voter: remove it before adding it as a replica");
        }
      } else {
        members.add(
            member.raftAddress().isEmpty()
                ? new Member(member.id(), Addresses.format(own), member.voter())
                : member);
      }
    }
    members.add(added);
    return configure(members);
  }

  public CompletableFuture<Boolean> remove(String id) {
    List<Member> kept = members().stream().filter(member -> !member.id().equals(id)).toList();
    if (kept.stream().noneMatch(Member::voter)) {
      throw new IllegalArgumentException("node " + id + " is the only voter");
    }
    return configure(kept);
  }

  private CompletableFuture<Boolean> configure(List<Member> members) {
    List<RaftPeer> voters = members.stream().filter(Member::voter).map(Membership::peer).toList();
    List<RaftPeer> replicas =
        members.stream().filter(member -> !member.voter()).map(Membership::peer).toList();
    return ask(
        () ->
            server.setConfigurationAsync(
                new SetConfigurationRequest(
                    ClientId.randomId(), server.getId(), RaftFiles.GROUP, 0, voters, replicas)));
  }

  /** Completes once that voter leads. */
  public CompletableFuture<Boolean> transfer(String id) {
    if (members().stream().noneMatch(member -> member.id().equals(id) && member.voter())) {
      throw new IllegalArgumentException("node " + id + " is not a voter of this cluster");
    }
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
            throw new UnavailableException(String.valueOf(cause.getMessage()));
          }
          return true;
        });
  }
}

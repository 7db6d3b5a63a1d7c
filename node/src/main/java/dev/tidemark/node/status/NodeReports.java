package dev.tidemark.node.status;

import dev.tidemark.cluster.ClusterMember;
import dev.tidemark.cluster.ConsensusStatus;
import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.cluster.Membership;
import dev.tidemark.cluster.member.ClockWarnings;
import dev.tidemark.cluster.member.ClusterTime;
import dev.tidemark.cluster.member.DivergenceWarnings;
import dev.tidemark.cluster.member.NodeStatusProbe;
import dev.tidemark.cluster.member.Upgrades;
import dev.tidemark.cluster.proto.Description;
import dev.tidemark.cluster.proto.Memory;
import dev.tidemark.log.EventLog;
import dev.tidemark.node.api.ApiMessages;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.v1.ListNodesResponse;
import dev.tidemark.v1.Node;
import dev.tidemark.v1.StatusResponse;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Asks every member of the cluster for its state, and reports their roles and any warnings. */
public final class NodeReports {
  private final EventLog log;
  private final ConsensusStatus consensus;
  private final Membership membership;
  private final NodeStatusProbe probe;
  private final ClusterTime time;
  private final Upgrades upgrades;

  public NodeReports(
      EventLog log,
      ConsensusStatus consensus,
      Membership membership,
      NodeStatusProbe probe,
      ClusterTime time,
      Upgrades upgrades) {
    this.log = log;
    this.consensus = consensus;
    this.membership = membership;
    this.probe = probe;
    this.time = time;
    this.upgrades = upgrades;
  }

  public CompletableFuture<ListNodesResponse> listNodes() {
    List<ClusterMember> members = membership.members();
    return probe
        .describe(members.stream().map(ClusterMember::id).toList())
        .thenApply(
            answers -> {
              String leader = Objects.requireNonNullElse(consensus.leader(), "");
              return ListNodesResponse.newBuilder()
                  .addAllNodes(
                      members.stream()
                          .map(member -> node(member, answers.get(member.id()), leader))
                          .toList())
                  .build();
            });
  }

  /** Begins a status with its nodes and warnings. It names a leader only if that is this node. */
  CompletableFuture<StatusResponse.Builder> beginStatus(boolean asLeader, Catalog catalog) {
    List<ClusterMember> members = membership.members();
    String leader = asLeader ? consensus.self() : "";
    return probe
        .describe(members.stream().map(ClusterMember::id).toList())
        .thenApply(
            answers -> {
              var status =
                  StatusResponse.newBuilder()
                      .setLeader(leader)
                      .addAllWarnings(ClockWarnings.of(answers, time, log.clock()).values())
                      .addAllWarnings(upgrades.tooOld(answers).values())
                      .addAllWarnings(DivergenceWarnings.of(answers))
                      .addAllWarnings(ArchiveWarnings.of(answers))
                      .addAllWarnings(RuntimeWarnings.of(answers, catalog))
                      .addAllWarnings(MissingPeersWarnings.of(members, answers));
              members.forEach(
                  member -> status.addNodes(node(member, answers.get(member.id()), leader)));
              return status;
            });
  }

  private static Node.Role role(ClusterMember member, Description description, String leader) {
    if (!description.getDivergence().isEmpty()) {
      return Node.Role.DIVERGED;
    } else if (member.id().equals(leader)) {
      return Node.Role.LEADER;
    } else if (!member.voter()) {
      return Node.Role.REPLICA;
    }
    return description.getMemory() == Memory.WHOLE ? Node.Role.FOLLOWER : Node.Role.RECOVERING;
  }

  private static Node node(ClusterMember member, @Nullable Description description, String leader) {
    var node = Node.newBuilder().setId(member.id()).setRaftAddress(member.raftAddress());
    if (description == null) {
      return node.setRole(Node.Role.UNREACHABLE).build();
    }
    if (description.hasClockSkewMicros()) {
      node.setClockSkew(
          ApiMessages.duration(TimeUnit.MICROSECONDS.toNanos(description.getClockSkewMicros())));
    }
    return node.setRole(role(member, description, leader))
        .setSupportedLevel(FeatureLevel.of(description))
        .setAddress(description.getClientAddress())
        .setConsoleUrl(description.getConsoleUrl())
        .setHead(description.getHead())
        .build();
  }
}

package dev.tidemark.node.status;

import dev.tidemark.cluster.ConsensusStatus;
import dev.tidemark.cluster.Membership;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.cluster.member.NodeStatusProbe;
import dev.tidemark.v1.FindLeaderResponse;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/** Tells clients which cluster this node belongs to, and where its leader is. Any thread. */
public final class ClusterDiscovery {
  private final ConsensusStatus consensus;
  private final Membership membership;
  private final Ledger ledger;
  private final NodeStatusProbe probe;
  private final String name;
  private final Map<String, String> clientAddresses = new ConcurrentHashMap<>();

  public ClusterDiscovery(
      ConsensusStatus consensus,
      Membership membership,
      Ledger ledger,
      NodeStatusProbe probe,
      String name) {
    this.name = name;
    this.consensus = consensus;
    this.membership = membership;
    this.ledger = ledger;
    this.probe = probe;
  }

  /** Asks the leader for the address at which clients reach it, and does not wait. */
  public void leaderChanged() {
    String leader = consensus.leader();
    if (leader != null) {
      var unused =
          probe
              .describe(List.of(leader))
              .thenAccept(
                  answers ->
                      answers.forEach(
                          (id, node) -> clientAddresses.put(id, node.getClientAddress())));
    }
  }

  public FindLeaderResponse findLeader() {
    String leader = Objects.requireNonNullElse(consensus.leader(), "");
    String address = clientAddresses.get(leader);
    if (address == null) {
      leaderChanged();
    }
    return FindLeaderResponse.newBuilder()
        .setNode(consensus.self())
        .setLog(name)
        .setLogId(consensus.logId())
        .addAllAncestorLogIds(ledger.lineage().getAncestorsMap().keySet())
        .setAlone(membership.members().size() == 1)
        .setLeader(leader)
        .setLeaderAddress(clientAddresses.getOrDefault(leader, ""))
        .build();
  }

  /** The leader's client address. It is empty if it is not known, or if this node leads. */
  public String otherLeaderAddress() {
    String leader = consensus.leader();
    return leader == null || consensus.isSelf(leader)
        ? ""
        : clientAddresses.getOrDefault(leader, "");
  }

  /**
   * Whether this node may take a call that is meant for the cluster with this log id. A node that
   * has no log yet may, since it will either be given that log or stay empty. The exception is a
   * node without other members, which is about to create a log of its own.
   */
  public boolean mayServe(String logId) {
    String own = consensus.logId();
    return own.isEmpty() ? membership.members().size() != 1 : own.equals(logId);
  }
}

package dev.tidemark.it.faults.stage;

import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.faults.history.RunHistory;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Poll;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Log;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** One log of a run: its history, and where it lies now. */
public record StagedLog(Rig rig, String name, RunHistory history) {
  public static final String DEFAULT = "default";

  /** Of each log but "default", which is on every node. */
  static final int COPIES = 3;

  public boolean isDefault() {
    return name.equals(DEFAULT);
  }

  /** The rig's shared client, which follows the leader. */
  public TidemarkClient client() {
    return rig.client().log(name);
  }

  /** The shared client of one node, which forwards the calls if it does not hold the log. */
  public TidemarkClient clientOf(NodeProcess node) {
    return node.client().log(name);
  }

  /** For a client of the caller's own, with the default deadline. */
  public TidemarkClient.Builder connectTo(String servers) {
    return TidemarkClient.builder(servers).log(name);
  }

  public Path directoryOn(NodeProcess node) {
    return isDefault() ? node.dataDir() : node.dataDir().resolve("logs").resolve(name);
  }

  /** During a move, the nodes that will hold it afterwards. */
  public List<NodeProcess> holders() {
    return isDefault() ? rig.nodes() : listed().getNodesList().stream().map(rig::node).toList();
  }

  /** A node that is not among its holders. */
  public NodeProcess spareNode(List<NodeProcess> holders) {
    return rig.nodes().stream().filter(node -> !holders.contains(node)).findAny().orElseThrow();
  }

  public void awaitDeletedOn(NodeProcess node) {
    Waiting.until(node + " to delete its copy of " + name, () -> !Files.exists(directoryOn(node)));
  }

  /** Waits until it has one. */
  public NodeProcess leader() {
    return isDefault() ? rig.leader() : leaderAmong(rig.nodes());
  }

  /** Waits until one of these nodes leads it. */
  public NodeProcess leaderAmong(List<NodeProcess> side) {
    if (isDefault()) {
      return rig.leaderAmong(side);
    }
    return Poll.until(
        "a leader of " + name + " among " + side,
        () -> {
          String leader = listed().getLeader();
          return side.stream().filter(node -> node.id().equals(leader)).findAny();
        });
  }

  /** A node that has been wiped lists no log until it has caught up. */
  public Log listed() {
    return Poll.until(
        "log " + name + " to be listed",
        () ->
            rig.client().admin().listLogs().stream()
                .filter(log -> log.getName().equals(name))
                .findAny());
  }

  /** Repeats the command until the move is complete. */
  public void move(NodeProcess from, NodeProcess to) {
    Waiting.untilAccepted(
        "the move of %s from %s to %s".formatted(name, from, to),
        () -> rig.client().admin().moveLog(name, from.id(), to.id()));
  }

  @Override
  public String toString() {
    return name;
  }
}

package dev.tidemark.client.internal.transport;

import dev.tidemark.v1.FindLeaderResponse;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the node for each attempt, and moves calls away from nodes that cannot answer them. Owned
 * by the I/O thread.
 *
 * <p>Any node takes any call, so the leader is only preferred, and only once it has answered at its
 * advertised address. A node with open calls is probed. If it is silent (frozen, or cut off from
 * the client) or knows no leader (cut off from its peers), it loses its calls as soon as another
 * node is known to be better. With nowhere better to go the client is more patient, since a long
 * pause is likelier than a dead connection.
 */
public final class NodeSelector {
  private static final long SUSPECT_NANOS = TimeUnit.MILLISECONDS.toNanos(700);
  private static final long SILENT_NANOS = TimeUnit.MILLISECONDS.toNanos(1_500);
  private static final long LEADERLESS_NANOS = TimeUnit.MILLISECONDS.toNanos(1_000);
  private static final long DEAD_NANOS = TimeUnit.SECONDS.toNanos(8);
  private static final int MAX_LEARNED = 16;

  private final IoThread ioThread;
  private final Connections connections;
  private final String log;
  private final List<NodeProbe> probes = new ArrayList<>();

  /** The nodes whose addresses the client was built with. Any thread may read the list. */
  public final List<Endpoint> given;

  private final ClusterChoice cluster;
  private final boolean followsLeader;
  private NodeProbe current;

  /** The node that the current one calls its leader, until it has confirmed that. */
  private @Nullable NodeProbe candidate;

  private String candidateId = "";

  NodeSelector(
      Connections connections,
      String log,
      List<String> addresses,
      boolean followsLeader,
      long deadlineNanos) {
    this.ioThread = connections.ioThread;
    this.connections = connections;
    this.log = log;
    this.followsLeader = followsLeader;
    cluster = new ClusterChoice(ioThread, log, probes, addresses.size(), deadlineNanos);
    for (String address : addresses) {
      probes.add(new NodeProbe(new Endpoint(address, log, connections, cluster), this::probed));
    }
    given = probes.stream().map(probe -> probe.endpoint).toList();
    current = probes.get(0);
  }

  /** Any thread. A selector for another log, which starts from the same addresses. */
  NodeSelector forLog(String name, long deadlineNanos) {
    List<String> addresses = given.stream().map(node -> node.address).toList();
    return new NodeSelector(connections, name, addresses, followsLeader, deadlineNanos);
  }

  /** The host of a HOST:PORT address, or null if it is malformed. */
  public static @Nullable String hostOf(String address) {
    int colon = address.lastIndexOf(':');
    if (colon < 1 || !address.substring(colon + 1).matches("[0-9]{1,5}")) {
      return null;
    }
    try {
      // Container names hold underscores, which resolvers accept and URI does not.
      var uri = new URI("//" + address.replace('_', 'x')).parseServerAuthority();
      boolean whole = uri.getUserInfo() == null && "".equals(uri.getPath());
      return whole && uri.getPort() > 0 && uri.getPort() <= 65_535 ? uri.getHost() : null;
    } catch (URISyntaxException malformed) {
      return null;
    }
  }

  public Endpoint current() {
    return current.endpoint;
  }

  /** An attempt ended unknown, so the next goes elsewhere. */
  public void failed(Endpoint endpoint, AttemptFailure failure) {
    endpoint.failure = failure;
    if (failure.isFromAnotherCluster()) {
      cluster.askAll();
    }
    if (endpoint == current.endpoint) {
      NodeProbe healthy = healthyOtherThan(current, System.nanoTime());
      current =
          healthy != null ? healthy : probes.get((probes.indexOf(current) + 1) % probes.size());
    }
  }

  /** The current node has mentioned another leader. */
  public void askForLeader() {
    current.ask(System.nanoTime());
  }

  /** Whether any node has ever sent a message. */
  boolean hasAnswered() {
    return probes.stream().anyMatch(probe -> probe.endpoint.messagesReceived > 0);
  }

  /** Says why no node can be reached, if every address has been tried and none has answered. */
  @Nullable String unreachable() {
    var reasons = new ArrayList<String>();
    long now = System.nanoTime();
    for (NodeProbe probe : probes) {
      Endpoint endpoint = probe.endpoint;
      if (endpoint.messagesReceived > 0) {
        return null;
      } else if (endpoint.failure != null && endpoint.failure.isUnknown()) {
        reasons.add(endpoint.failure.message());
      } else if (probe.silentNanos(now) > 3 * SILENT_NANOS) {
        reasons.add(endpoint.address + ": no answer");
      } else {
        return null;
      }
    }
    return "no server is reachable (" + String.join("; ", reasons) + ")";
  }

  /**
   * Says why further attempts are unlikely to help, or returns null: the nodes are of different
   * clusters, or none has answered and every address has refused the connection.
   */
  @Nullable String refusal() {
    String conflict = cluster.conflict();
    if (conflict != null) {
      return conflict;
    }
    boolean allRefused =
        given.stream().allMatch(node -> node.failure != null && node.failure.refusedConnection());
    return allRefused ? unreachable() : null;
  }

  void tick(long now) {
    cluster.review(now);
    for (NodeProbe probe : List.copyOf(probes)) {
      boolean busy = !probe.endpoint.calls.isEmpty();
      if (busy) {
        probe.ask(now);
      }
      long silent = probe.silentNanos(now);
      long leaderless = probe.leaderlessNanos();
      if (busy && (silent > SUSPECT_NANOS || leaderless >= 0)) {
        probes.forEach(other -> other.ask(now));
      }
      boolean canMove = busy && healthyOtherThan(probe, now) != null;
      if (silent > DEAD_NANOS || (canMove && silent > SILENT_NANOS)) {
        leave(probe, " does not answer");
      } else if (canMove && leaderless > LEADERLESS_NANOS) {
        leave(probe, " is cut off from its cluster");
      }
    }
  }

  private void leave(NodeProbe probe, String why) {
    String message = probe.endpoint.address + why;
    failed(probe.endpoint, AttemptFailure.unavailable(message));
    probe.abandon(message);
  }

  private @Nullable NodeProbe healthyOtherThan(NodeProbe probe, long now) {
    for (NodeProbe other : probes) {
      if (other != probe
          && other.isHealthy(now)
          && cluster.accepts(other.answer)
          && !isSameNode(probe, other)) {
        return other;
      }
    }
    return null;
  }

  private static boolean isSameNode(NodeProbe one, NodeProbe other) {
    return one.answer != null
        && other.answer != null
        && one.answer.getNode().equals(other.answer.getNode());
  }

  private void probed(NodeProbe probe) {
    // Not at once, since a probe can end in the middle of a review.
    ioThread.execute(() -> cluster.review(System.nanoTime()));
    FindLeaderResponse answer = probe.answer;
    if (answer == null
        || !followsLeader
        || !cluster.accepts(answer)
        || answer.getLeader().isEmpty()) {
      return;
    }
    if (answer.getLeader().equals(answer.getNode())) {
      if (probe == candidate && answer.getNode().equals(candidateId)) {
        current = probe;
        candidate = null;
      }
    } else if (probe == current) {
      candidate = learn(answer.getLeaderAddress());
      candidateId = answer.getLeader();
      if (candidate != null) {
        candidate.ask(System.nanoTime());
      }
    }
  }

  private @Nullable NodeProbe learn(String address) {
    for (NodeProbe probe : probes) {
      if (probe.endpoint.address.equals(address)) {
        return probe;
      }
    }
    // A distant node's loopback address would name some other server, on the client's own machine.
    if (hostOf(address) == null || (isLocal(address) && !isLocal(current.endpoint.address))) {
      return null;
    }
    if (probes.size() == given.size() + MAX_LEARNED) {
      int first = given.size();
      NodeProbe oldest = probes.get(probes.get(first) == current ? first + 1 : first);
      probes.remove(oldest);
      oldest.abandon(oldest.endpoint.address + " no longer leads");
    }
    var probe = new NodeProbe(new Endpoint(address, log, connections, cluster), this::probed);
    probes.add(probe);
    return probe;
  }

  private static boolean isLocal(String address) {
    return address.matches("(localhost|127\\.[0-9.]+|0\\.0\\.0\\.0|\\[[0:]+1?]):[0-9]+");
  }

  void close(String why) {
    probes.forEach(probe -> probe.abandon(why));
  }
}

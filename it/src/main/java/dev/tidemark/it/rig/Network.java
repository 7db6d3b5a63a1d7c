package dev.tidemark.it.rig;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * The links between a rig's nodes, with a proxy on each ordered pair. Clients are never affected.
 *
 * <p>A cut is silent, as lost packets are under TCP: nothing arrives, not even a close, and a
 * connection that both ends keep goes on where it stopped once the cut heals.
 */
public final class Network implements AutoCloseable {
  private record Direction(NodeProcess from, NodeProcess to) {}

  private final List<NodeProcess> nodes;
  private final Map<Direction, Proxy> proxies = new HashMap<>();
  private final Set<Direction> cut = new HashSet<>();

  /** The list is the rig's own, which grows. */
  Network(List<NodeProcess> nodes) {
    this.nodes = nodes;
  }

  /** The address at which one node reaches another. */
  synchronized String address(NodeProcess from, NodeProcess to) {
    return proxies
        .computeIfAbsent(
            new Direction(from, to),
            out ->
                new Proxy(
                    to.raft.socketAddress(),
                    ended -> awaitOpen(out, ended),
                    ended -> awaitOpen(new Direction(to, from), ended)))
        .address();
  }

  private synchronized void awaitOpen(Direction direction, BooleanSupplier ended)
      throws InterruptedException {
    while (cut.contains(direction) && !ended.getAsBoolean()) {
      wait(100);
    }
  }

  /** No byte gets from one node to the other, whichever of them opened the connection. */
  public synchronized void cutOneWay(NodeProcess from, NodeProcess to) {
    cut.add(new Direction(from, to));
  }

  public synchronized void cut(NodeProcess one, NodeProcess other) {
    cutOneWay(one, other);
    cutOneWay(other, one);
  }

  /** Cuts these nodes off from the rest, in both directions. */
  public synchronized void partition(Collection<NodeProcess> side) {
    for (NodeProcess other : nodes) {
      if (!side.contains(other)) {
        side.forEach(node -> cut(node, other));
      }
    }
  }

  public void isolate(NodeProcess node) {
    partition(List.of(node));
  }

  /** Ends every cut. */
  public synchronized void heal() {
    cut.clear();
    notifyAll();
  }

  /** Closes every connection between nodes, so that what a cut has held back is lost for good. */
  public synchronized void breakConnections() {
    proxies.values().forEach(Proxy::breakConnections);
  }

  @Override
  public synchronized void close() {
    proxies.values().forEach(Proxy::close);
    heal();
  }
}

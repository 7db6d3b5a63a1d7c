package dev.tidemark.it.faults.inject;

import dev.tidemark.it.faults.stage.Waiting;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.ProxiedNetwork;
import java.time.Duration;
import java.util.List;
import java.util.Random;

/** Faults of the links between nodes. */
final class NetworkFaults {
  /** Each such append adds 3 MB to the log, which every wiped node must fetch. */
  private static final int MAX_BULK_APPENDS = 2;

  private final ProxiedNetwork network;
  private int bulkAppends;

  NetworkFaults(ProxiedNetwork network) {
    this.network = network;
  }

  void partition(ActiveFault fault) {
    fault.begin();
    switch (fault.random.nextInt(4)) {
      case 0 -> network.cut(fault.victim, fault.otherThan(fault.victim));
      case 1 -> fault.rig.nodes().forEach(network::isolate);
      default -> network.isolate(fault.victim);
    }
    healLater(fault.random);
  }

  void partitionOneWay(ActiveFault fault) {
    NodeProcess victim = fault.victim;
    boolean deaf = fault.random.nextBoolean();
    fault.begin();
    for (NodeProcess other : fault.rig.others(victim)) {
      network.cutOneWay(deaf ? other : victim, deaf ? victim : other);
    }
    healLater(fault.random);
  }

  /** The latency reaches beyond the shortest election timeout. */
  void slow(ActiveFault fault) {
    Random random = fault.random;
    NodeProcess victim = fault.victim;
    var latency = Duration.ofMillis(List.of(20, 100, 300, 700).get(random.nextInt(4)));
    int bytesPerSecond = List.of(8_000, 64_000, 1_000_000).get(random.nextInt(3));
    List<NodeProcess> others =
        random.nextBoolean() ? fault.rig.others(victim) : List.of(fault.otherThan(victim));
    fault.note(
        "%d ms and %d bytes a second, to and from %s"
            .formatted(latency.toMillis(), bytesPerSecond, others));
    fault.begin();
    for (NodeProcess other : others) {
      network.slow(victim, other, latency, bytesPerSecond);
      network.slow(other, victim, latency, bytesPerSecond);
    }
    healLater(random);
  }

  /** What was held back arrives late, or never. */
  private void healLater(Random random) {
    Waiting.millis(random.nextInt(1000, 4500));
    if (random.nextBoolean()) {
      network.breakConnections();
    }
    network.heal();
  }

  /**
   * The dead connections stay open until the cluster is whole again, so the nodes have to give them
   * up. Only a frame that is larger than the kernel's buffers also blocks its writer.
   */
  void killInMidFrame(ActiveFault fault) {
    Random random = fault.random;
    NodeProcess follower =
        fault.victim.equals(fault.leader) ? fault.otherThan(fault.leader) : fault.victim;
    boolean bulk = random.nextBoolean();
    if (bulk && bulkAppends++ < MAX_BULK_APPENDS) {
      fault.note("in a large frame to " + follower);
      network.dieInMidFrame(fault.leader, follower, 100_000);
      fault.clients.workload.sendBulkNext();
    } else if (random.nextBoolean()) {
      network.dieInMidFrame(fault.leader, follower, random.nextInt(2000));
    } else {
      network.dieInMidFrame(follower, fault.leader, random.nextInt(200));
    }
    if (Waiting.atMost(ActiveFault.CHANCE, 10, network::hasDeadConnection)) {
      fault.begin();
      // No node can know sooner than its timeout for a reply.
      Waiting.millis(2000);
    }
  }
}

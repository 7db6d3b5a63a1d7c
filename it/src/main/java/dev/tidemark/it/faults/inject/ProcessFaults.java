package dev.tidemark.it.faults.inject;

import dev.tidemark.client.TidemarkException;
import dev.tidemark.it.faults.stage.Waiting;
import dev.tidemark.it.rig.NodeProcess;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;

/** Faults that stop a node, or move the lead, and leave every disk as it is. */
final class ProcessFaults {
  private ProcessFaults() {}

  static void kill(ActiveFault fault) {
    fault.killVictim();
    fault.hold();
    fault.startVictim();
  }

  static void killAll(ActiveFault fault) {
    fault.begin();
    fault.stage.kill(fault.rig.nodes());
    fault.stage.start(fault.rig.nodes());
  }

  static void terminate(ActiveFault fault) {
    fault.begin();
    fault.stage.excuse(fault.victim);
    int status = fault.victim.terminate();
    if (status != 0) {
      throw new IllegalStateException(fault.victim + " answered SIGTERM with status " + status);
    }
    fault.startVictim();
  }

  static void pause(ActiveFault fault) {
    fault.begin();
    fault.victim.pause();
    fault.hold();
    fault.victim.resume();
  }

  static void handOver(ActiveFault fault) {
    long start = fault.stage.history.now();
    if (transfer(fault, fault.otherThan(fault.leader))) {
      fault.beganAt(start);
    }
  }

  /** Returns whether the chosen node took the lead. */
  static boolean transfer(ActiveFault fault, NodeProcess heir) {
    try {
      fault.log.client().admin().transferLeadership(heir.id());
      return true;
    } catch (TidemarkException refused) {
      fault.note("no handover: " + refused.getMessage());
      return false;
    }
  }

  static void crashInHandover(ActiveFault fault, ExecutorService threads) {
    NodeProcess heir = fault.otherThan(fault.leader);
    List<NodeProcess> target = List.of(fault.random.nextBoolean() ? heir : fault.leader);
    fault.begin();
    var handover = CompletableFuture.supplyAsync(() -> transfer(fault, heir), threads);
    Waiting.millis(fault.random.nextInt(30));
    fault.stage.kill(target);
    fault.note("killed " + target + " while handing over to " + heir);
    fault.stage.start(target);
    handover.join();
  }
}

package dev.tidemark.it.faults.inject;

import dev.tidemark.client.Admin;
import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Read;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.TidemarkException;
import dev.tidemark.it.faults.stage.BitRot;
import dev.tidemark.it.faults.stage.RaftLogReader;
import dev.tidemark.it.faults.stage.StagedLog;
import dev.tidemark.it.faults.stage.Waiting;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.Event;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;

/** Moves logs, and creates and deletes one. A move takes the victim's copy to the spare node. */
final class LogFaults {
  private static final String SCRATCH = "scratch";

  private enum Target {
    SOURCE,
    DESTINATION,
    LEADER
  }

  private int crashes;

  static void move(ActiveFault fault) {
    NodeProcess to = destination(fault);
    fault.begin();
    fault.log.move(fault.victim, to);
    fault.log.awaitDeletedOn(fault.victim);
  }

  /** If the move is complete before it is called off, the log moves back. */
  static void callOffMove(ActiveFault fault, ExecutorService threads) {
    NodeProcess to = destination(fault);
    fault.begin();
    var moved = CompletableFuture.supplyAsync(() -> moveOnce(fault, to), threads);
    awaitCopy(fault, to, moved);
    fault.log.move(to, fault.victim);
    if (moved.join()) {
      fault.countAs(Fault.MOVE);
    }
    // The client may have repeated the first call after the second.
    fault.log.move(to, fault.victim);
    fault.log.awaitDeletedOn(to);
  }

  private static boolean moveOnce(ActiveFault fault, NodeProcess to) {
    try {
      fault.rig.client().admin().moveLog(fault.log.name(), fault.victim.id(), to.id());
      return true;
    } catch (TidemarkException refused) {
      fault.note("no move: " + refused.getMessage());
      return false;
    }
  }

  /** The targets take turns. */
  void crashInMove(ActiveFault fault, ExecutorService threads) throws IOException {
    NodeProcess to = destination(fault);
    Target target = Target.values()[crashes++ % Target.values().length];
    NodeProcess dying =
        switch (target) {
          case SOURCE -> fault.victim;
          case DESTINATION -> to;
          case LEADER -> fault.leader;
        };
    fault.begin();
    var moved = CompletableFuture.runAsync(() -> fault.log.move(fault.victim, to), threads);
    awaitCopy(fault, to, moved);
    if (moved.isDone()) {
      fault.countAs(Fault.MOVE);
    } else {
      fault.stage.kill(List.of(dying));
      fault.note("killed " + dying + ", the " + target);
      fault.stage.history.membershipCrashes.add(target + " of a move");
      fault.stage.crashDisk(dying, fault.random);
      fault.hold();
      fault.stage.start(List.of(dying));
    }
    moved.join();
    fault.log.awaitDeletedOn(fault.victim);
  }

  private static NodeProcess destination(ActiveFault fault) {
    NodeProcess spare = fault.log.spareNode(fault.holders);
    fault.note(fault.log + " goes from " + fault.victim + " to " + spare);
    return spare;
  }

  /** Waits until the new copy has its directory, or has been sent something, and a moment more. */
  private static void awaitCopy(ActiveFault fault, NodeProcess to, Future<?> moved) {
    Path files = fault.log.directoryOn(to);
    BooleanSupplier begun =
        fault.random.nextInt(3) == 0
            ? () -> Files.exists(files)
            : () ->
                new RaftLogReader(files).advance().lastIndex() >= 0
                    || BitRot.segments(files).stream().anyMatch(BitRot::isPartial);
    Waiting.atMost(Waiting.LIMIT, 10, () -> moved.isDone() || begun.getAsBoolean());
    Waiting.atMost(Duration.ofMillis(fault.random.nextInt(500)), 10, moved::isDone);
  }

  /** The name is the same each time, and the log must never show an earlier one's event. */
  static void createAndDelete(ActiveFault fault) {
    var log = new StagedLog(fault.rig, SCRATCH, fault.stage.history);
    Admin admin = fault.rig.client().admin();
    fault.begin();
    Waiting.untilAccepted("a new log", () -> admin.createLog(SCRATCH));
    NewEvent event = NewEvent.json("Scratched", "{}");
    Append append = Append.to(SCRATCH, Expect.none(), event);
    try (TidemarkClient client = log.connectTo(fault.rig.servers()).build()) {
      Waiting.untilAccepted("an append to the new log", () -> client.append(append));
    }
    for (NodeProcess node : fault.rig.nodes()) {
      try (TidemarkClient client = log.connectTo(node.address()).pinned().build()) {
        Waiting.untilAccepted(
            "a read of the new log on " + node,
            () -> {
              List<String> ids = client.read(Read.all()).stream().map(Event::getId).toList();
              if (!ids.equals(List.of(event.id().toString()))) {
                throw new IllegalStateException(
                    node + " shows " + ids + " in a new log that was given " + event.id());
              }
            });
      }
    }
    Waiting.untilDone("the deletion of a log", Reason.UNKNOWN_LOG, () -> admin.deleteLog(SCRATCH));
    fault.rig.nodes().forEach(node -> log.awaitDeletedOn(node));
  }
}

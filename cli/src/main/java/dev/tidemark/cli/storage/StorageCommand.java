package dev.tidemark.cli.storage;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.cli.terminal.Table;
import dev.tidemark.cli.terminal.Terminal;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.v1.NodeStorage;
import dev.tidemark.v1.StorageStatus;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import picocli.CommandLine.Command;

@Command(name = "storage", description = "Show compaction, and each node's reclaiming and spool.")
public class StorageCommand extends ClientCommand {
  private static final long POLL_MILLIS = 200;

  @Override
  public void run(TidemarkClient client) {
    show(client.retention().storage());
  }

  /** Asks again after a moment. */
  static StorageStatus poll(TidemarkClient client) {
    pause();
    return client.retention().storage();
  }

  static void pause() {
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(POLL_MILLIS));
  }

  final void show(StorageStatus status) {
    Terminal terminal = terminal();
    if (json) {
      terminal.print(
          new JsonObject()
              .put("compacted_prefixes", status.getCompactedPrefixesList())
              .put("nodes", status.getNodesList().stream().map(StorageCommand::json).toList())
              .toString());
      return;
    }
    var table =
        new Table(
            "NODE", "RECLAIMING", "FREED", "HELD BY", "SPOOLED", "MERGED", "DROPPED", "REFUSED");
    for (NodeStorage node : status.getNodesList()) {
      NodeStorage.Spool spool = node.getSpool();
      if (node.getReachable()) {
        table.row(
            node.getId(),
            progress(node),
            Formats.size(node.getReclaiming().getFreedBytes()),
            String.join(",", node.getReclaiming().getHeldByList()),
            spool.getWaiting(),
            spool.getMerged(),
            spool.getDropped(),
            spool.getRefused());
      } else {
        table.row(node.getId(), "unreachable", "", "", "", "", "", "");
      }
    }
    table.print(terminal, "no nodes");
    status.getCompactedPrefixesList().forEach(prefix -> terminal.print("compacted: " + prefix));
    for (NodeStorage node : status.getNodesList()) {
      node.getObstaclesList().forEach(obstacle -> terminal.print(node.getId() + ": " + obstacle));
    }
  }

  static String progress(NodeStorage node) {
    NodeStorage.Reclaiming pass = node.getReclaiming();
    return pass.getRunning()
        ? pass.getSegmentsDone() + " of " + pass.getSegments() + " segments"
        : "idle";
  }

  private static JsonObject json(NodeStorage node) {
    var json = new JsonObject().put("id", node.getId()).put("reachable", node.getReachable());
    NodeStorage.Reclaiming pass = node.getReclaiming();
    NodeStorage.Spool spool = node.getSpool();
    return !node.getReachable()
        ? json
        : json.put("erased_through", node.getErasedThrough())
            .put(
                "reclaiming",
                new JsonObject()
                    .put("running", pass.getRunning())
                    .put("segments_done", pass.getSegmentsDone())
                    .put("segments", pass.getSegments())
                    .put("held_by", pass.getHeldByList())
                    .put("freed_bytes", pass.getFreedBytes()))
            .put(
                "spool",
                new JsonObject()
                    .put("waiting", spool.getWaiting())
                    .put("bytes", spool.getBytes())
                    .put("limit_bytes", spool.getLimitBytes())
                    .put("merged", spool.getMerged())
                    .put("dropped", spool.getDropped())
                    .put("refused", spool.getRefused()))
            .put("obstacles", node.getObstaclesList());
  }
}

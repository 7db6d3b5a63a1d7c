package dev.tidemark.cli.storage;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.cli.terminal.Table;
import dev.tidemark.cli.terminal.Terminal;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.v1.NodeStorage;
import dev.tidemark.v1.StorageStatus;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import picocli.CommandLine.Command;

@Command(
    name = "storage",
    description = "Show compaction, and each node's reclaiming, spool and archive.")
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
    showArchives(status);
    status.getCompactedPrefixesList().forEach(prefix -> terminal.print("compacted: " + prefix));
    for (NodeStorage node : status.getNodesList()) {
      node.getObstaclesList().forEach(obstacle -> terminal.print(node.getId() + ": " + obstacle));
    }
  }

  private void showArchives(StorageStatus status) {
    List<NodeStorage> archiving =
        status.getNodesList().stream().filter(NodeStorage::hasArchive).toList();
    if (!archiving.isEmpty()) {
      var table = new Table("NODE", "ARCHIVE", "STATE", "ARCHIVED", "LOCAL", "DROPPED THROUGH");
      for (NodeStorage node : archiving) {
        NodeStorage.Archive archive = node.getArchive();
        table.row(
            node.getId(),
            archive.getLocation(),
            archive.getFailing() ? "failing" : archive.getDamagedObjects() > 0 ? "damaged" : "ok",
            archive.getArchivedSegments() + " of " + archive.getSealedSegments() + " segments",
            Formats.size(archive.getLocalBytes()),
            archive.getDroppedThrough());
      }
      terminal().print("");
      table.print(terminal(), "");
    }
  }

  private static JsonObject json(NodeStorage.Archive archive) {
    return new JsonObject()
        .put("location", archive.getLocation())
        .put("sealed_segments", archive.getSealedSegments())
        .put("archived_segments", archive.getArchivedSegments())
        .put("dropped_through", archive.getDroppedThrough())
        .put("local_bytes", archive.getLocalBytes())
        .put("failing", archive.getFailing())
        .put("damaged_objects", archive.getDamagedObjects());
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
            .put("archive", node.hasArchive() ? json(node.getArchive()) : null)
            .put("obstacles", node.getObstaclesList());
  }
}

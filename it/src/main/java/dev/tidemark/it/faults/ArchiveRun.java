package dev.tidemark.it.faults;

import dev.tidemark.it.faults.stage.SharedArchive;
import dev.tidemark.it.faults.stage.Stage;
import dev.tidemark.it.faults.stage.StagedLog;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/**
 * A run of the faults that meet the archive. Most of its log has left the nodes' disks, and each
 * round ends with every log on every node compared to a plain model.
 */
final class ArchiveRun {
  private static final int KINDS = 4;

  /** What a node keeps locally, for each log of the run. */
  private static final int KEPT_KIB = 512;

  private final Plan plan;
  private final PrintWriter out;
  private final Random random;

  private final List<ArchivedLog> logs = new ArrayList<>();
  private int rounds;

  /** How many crashes and pauses came while the node was writing an object. */
  int faultsInUploads;

  int moves;

  ArchiveRun(Plan plan, PrintWriter out) {
    this.plan = plan;
    this.out = out;
    random = new Random(plan.seed());
  }

  /**
   * Does at least one round of each kind. Returns whether all held; if not, the evidence is kept.
   */
  boolean run() throws IOException {
    try (var stage =
        new Stage(plan.parent(), plan.segmentSize(), Stage.newHistory(), plan.logs())) {
      if (plan.volumes()) {
        stage.mountVolumes(plan.volumeBytes());
      }
      var archive = new SharedArchive(stage.directory);
      stage
          .rig
          .nodes()
          .forEach(
              node ->
                  node.flags(
                      "--archive",
                      archive.location(),
                      "--keep-local",
                      (KEPT_KIB * plan.logs()) + "KiB"));
      try {
        drive(stage, archive);
        out.printf(
            "The archive holds: %d rounds, %d faults in an upload, %d moves, %d events%n",
            rounds, faultsInUploads, moves, logs.stream().mapToInt(ArchivedLog::events).sum());
        return true;
      } catch (RuntimeException e) {
        if (!stage.isAborted()) {
          stage.keep();
          out.printf(
              "FAILED: %s%nThe node logs and data are in %s%nReplay: %s --archive%n",
              e, stage.directory, plan.command());
        }
        return false;
      }
    }
  }

  private void drive(Stage stage, SharedArchive archive) throws IOException {
    stage.open();
    for (StagedLog log : stage.logs) {
      logs.add(new ArchivedLog(stage, log, archive, 1024L * KEPT_KIB * plan.logs(), random));
    }
    logs.forEach(ArchivedLog::awaitArchived);
    long start = System.nanoTime();
    for (; rounds < KINDS || System.nanoTime() - start < plan.duration().toNanos(); rounds++) {
      // Each pass over the kinds starts one log further on, so that every log meets every kind.
      ArchivedLog log = logs.get((1 + rounds % KINDS + rounds / KINDS) % logs.size());
      String fault =
          switch (rounds % KINDS) {
            case 0 -> log.crashInUpload(rounds);
            case 1 -> log.eraseUnderFault(rounds, false);
            case 2 -> log.wipeInOutage(rounds);
            default -> log.eraseUnderFault(rounds, true);
          };
      logs.forEach(ArchivedLog::awaitArchived);
      logs.forEach(ArchivedLog::compare);
      out.printf(
          Locale.ROOT,
          "%7.1f s  %s%s%n",
          (System.nanoTime() - start) / 1e9,
          logs.size() == 1 ? "" : log + ", ",
          fault);
    }
    faultsInUploads = logs.stream().mapToInt(log -> log.faultsInUploads).sum();
    moves = logs.stream().mapToInt(log -> log.moves).sum();
  }
}

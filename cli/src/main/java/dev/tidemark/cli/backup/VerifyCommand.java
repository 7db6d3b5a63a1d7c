package dev.tidemark.cli.backup;

import dev.tidemark.cli.archive.ArchiveOptions;
import dev.tidemark.cli.terminal.ExitCode;
import dev.tidemark.cli.terminal.Terminal;
import dev.tidemark.cluster.backup.Verification;
import dev.tidemark.cluster.backup.Verification.Damage;
import dev.tidemark.cluster.disk.Manifests;
import dev.tidemark.log.archive.ObjectStore;
import dev.tidemark.node.json.JsonObject;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "verify",
    description = "Check a backup, or a stopped node's data directory. Exits 1 on damage.")
public final class VerifyCommand extends DirectoryCommand {
  @Parameters(paramLabel = "DIR", description = "The backup or data directory.")
  Path directory = Path.of("");

  @Mixin ArchiveOptions archiveOptions = new ArchiveOptions();

  @Override
  Report run() throws IOException {
    Verification found;
    var logs = new LinkedHashMap<String, Verification>();
    try (ObjectStore archive = archiveOptions.open(spec.commandLine())) {
      found = Verification.of(directory, archive);
      logs.put(NodeLogs.nameOf(directory), found);
      NodeLogs.verifyOthers(directory, archive).forEach(logs::putIfAbsent);
    }
    int unchecked = logs.values().stream().mapToInt(Verification::unchecked).sum();
    if (unchecked > 0) {
      Terminal.of(spec)
          .printWarning(
              unchecked + " segments are only in the archive, and were not checked: add --archive");
    }
    var damage = new ArrayList<JsonObject>();
    var summaries = new ArrayList<JsonObject>();
    var lines = new ArrayList<String>();
    logs.forEach(
        (name, log) -> {
          String prefix = logs.size() > 1 ? "log " + name + ": " : "";
          for (Damage flaw : log.damage()) {
            damage.add(log.isBackup() ? describe(flaw) : describe(flaw).put("log", name));
            lines.add(prefix + flaw.message());
          }
          if (log.damage().isEmpty()) {
            lines.add(
                (logs.size() > 1 ? "log " + name : directory) + " is sound: " + contents(log));
          }
          summaries.add(
              summary(log.damage().isEmpty() ? "sound" : "damaged", log.manifest())
                  .put("log", name));
        });
    JsonObject asJson =
        summary(damage.isEmpty() ? "sound" : "damaged", found.manifest())
            .put("kind", found.isBackup() ? "backup" : "data")
            .put("unchecked_segments", unchecked)
            .put("damage", damage);
    return new Report(
        damage.isEmpty() ? ExitCode.OK : ExitCode.REJECTED,
        logs.size() > 1 ? asJson.put("logs", summaries) : asJson,
        lines);
  }

  private static String contents(Verification log) {
    return "%s events in %s sealed segments%s"
        .formatted(
            Manifests.head(log.manifest()),
            log.manifest().getSegmentsCount(),
            log.isBackup() ? "" : ", and the Raft log after them");
  }

  private static JsonObject describe(Damage damage) {
    var described = new JsonObject().put("file", damage.file().toString());
    Long position = damage.position();
    if (position != null) {
      described.put("position", position);
    }
    Long offset = damage.offset();
    if (offset != null) {
      described.put("offset", offset);
    }
    return described.put("message", damage.message());
  }
}

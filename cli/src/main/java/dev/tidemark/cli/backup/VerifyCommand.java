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
import java.util.List;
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
    try (ObjectStore archive = archiveOptions.open(spec.commandLine())) {
      found = Verification.of(directory, archive);
    }
    if (found.unchecked() > 0) {
      Terminal.of(spec)
          .printWarning(
              found.unchecked()
                  + " segments are only in the archive, and were not checked: add --archive");
    }
    List<Damage> damage = found.damage();
    JsonObject asJson =
        summary(damage.isEmpty() ? "sound" : "damaged", found.manifest())
            .put("kind", found.isBackup() ? "backup" : "data")
            .put("unchecked_segments", found.unchecked())
            .put("damage", damage.stream().map(VerifyCommand::describe).toList());
    if (!damage.isEmpty()) {
      return new Report(ExitCode.REJECTED, asJson, damage.stream().map(Damage::message).toList());
    }
    String sound =
        "%s is sound: %s events in %s sealed segments%s"
            .formatted(
                directory,
                Manifests.head(found.manifest()),
                found.manifest().getSegmentsCount(),
                found.isBackup() ? "" : ", and the Raft log after them");
    return new Report(ExitCode.OK, asJson, List.of(sound));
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

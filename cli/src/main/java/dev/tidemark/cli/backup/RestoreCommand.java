package dev.tidemark.cli.backup;

import dev.tidemark.cli.serve.LocalShareOptions;
import dev.tidemark.cli.terminal.ExitCode;
import dev.tidemark.cluster.backup.Backup;
import dev.tidemark.cluster.backup.Restore;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.log.archive.ObjectStore;
import dev.tidemark.node.archive.ArchiveSettings;
import dev.tidemark.projections.store.ModelFiles;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.IdSource;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "restore",
    description = "Verify a backup and make it a data directory, with a new log id.")
public final class RestoreCommand extends DirectoryCommand {
  @Parameters(paramLabel = "BACKUP", description = "The backup's directory.")
  Path backup = Path.of("");

  @Option(
      names = "--data",
      paramLabel = "DIR",
      required = true,
      description =
          "The data directory to make, or logs/NAME in a node's, to restore one log. It must be new or empty.")
  Path data = Path.of("");

  @Mixin LocalShareOptions archiveOptions = new LocalShareOptions();

  @Override
  Report run() throws IOException {
    ArchiveSettings archive = archiveOptions.open(spec.commandLine());
    Restore.Archiving archiving =
        archive == null ? null : new Restore.Archiving(archive.store(), archive.keepLocalBytes());
    Manifest restored;
    try (ObjectStore unused = archive == null ? null : archive.store()) {
      restored =
          Restore.run(
              new Backup(backup),
              data,
              archiving,
              ModelFiles::restore,
              Clock.SYSTEM,
              IdSource.RANDOM);
    }
    return new Report(
        ExitCode.OK,
        summary("done", restored),
        List.of(
            "restored into " + data + " as " + extent(restored),
            "For a cluster, copy that directory to every node before starting any.",
            "If it is logs/NAME in a node's data directory, copy it to the log's other nodes, and run `tidemark log create NAME --nodes` with just those."));
  }
}

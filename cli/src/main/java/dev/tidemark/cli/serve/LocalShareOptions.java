package dev.tidemark.cli.serve;

import dev.tidemark.cli.archive.ArchiveOptions;
import dev.tidemark.log.archive.ObjectStore;
import dev.tidemark.node.archive.ArchiveSettings;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** An archive, and how much of it also stays on the disk. */
public final class LocalShareOptions {
  @Mixin private ArchiveOptions archive = new ArchiveOptions();

  @Option(
      names = "--keep-local",
      paramLabel = "SIZE",
      converter = ServeValues.Size.class,
      description = "How much of the archived segments stays on this disk (default: 50GiB).")
  private @Nullable Long keepLocalBytes;

  /** Null if no archive is named. */
  public @Nullable ArchiveSettings open(CommandLine command) {
    ObjectStore store = archive.open(command);
    if (store == null && keepLocalBytes != null) {
      throw new ParameterException(command, "--keep-local needs --archive");
    }
    return store == null
        ? null
        : new ArchiveSettings(
            store,
            Objects.requireNonNullElse(keepLocalBytes, ArchiveSettings.DEFAULT_KEEP_LOCAL_BYTES));
  }
}

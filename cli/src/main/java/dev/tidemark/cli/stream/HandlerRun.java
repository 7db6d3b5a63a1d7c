package dev.tidemark.cli.stream;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.CommandFailedException;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.internal.DerivedIds;
import dev.tidemark.cluster.disk.Directories;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One run of an {@code --exec} command that appends once. The appends in it are processes of their
 * own, so they share a directory: it holds the seed of their ids, and a file for each id in use.
 *
 * @param seedInLog gives the seed for the log that is appended to
 */
record HandlerRun(Path directory, UnaryOperator<UUID> seedInLog) implements AutoCloseable {
  static final String VARIABLE = "TIDEMARK_APPEND_ONCE";

  private static final String SEED = "seed";

  static HandlerRun begin(UUID seed) {
    try {
      Path directory = Files.createTempDirectory("tidemark-handler-");
      Files.writeString(directory.resolve(SEED), seed.toString());
      return new HandlerRun(directory, UnaryOperator.identity());
    } catch (IOException e) {
      throw new CommandFailedException("cannot make a directory for --append-once: " + e);
    }
  }

  /** The run that this process is part of, or null. */
  static @Nullable HandlerRun current(ClientCommand command) {
    String directory = command.terminal().variable(VARIABLE);
    String from = command.inheritedLog();
    String to = command.log();
    return directory.isEmpty()
        ? null
        : new HandlerRun(
            Path.of(directory),
            seed -> from.equals(to) ? seed : DerivedIds.seedAcross(seed, from, to));
  }

  /** The first id for this stream and type that is free, or is kept for this data. */
  UUID claimId(String stream, String type, byte[] data) {
    try {
      UUID seed = seedInLog.apply(UUID.fromString(Files.readString(directory.resolve(SEED))));
      for (int occurrence = 0; ; occurrence++) {
        UUID id = DerivedIds.idOf(seed, stream, type, occurrence);
        if (fileOf(id).createNewFile() || keptFor(id, data).delete()) {
          return id;
        }
      }
    } catch (IOException | IllegalArgumentException e) {
      throw new CommandFailedException(
          "$" + VARIABLE + " names no handler that is still running, so nothing was written: " + e);
    }
  }

  /** The append was rejected. Its id is freed or kept, by the same rule as in the Java client. */
  void giveBack(UUID id, byte[] data, RejectedException rejection) {
    try {
      boolean unused =
          DerivedIds.areFreedBy(rejection.reason())
              ? fileOf(id).delete()
              : keptFor(id, data).createNewFile();
    } catch (IOException runHasEnded) {
      // No later append of the run can need the id.
    }
  }

  private File keptFor(UUID id, byte[] data) {
    return directory.resolve(id + "-kept-for-" + UUID.nameUUIDFromBytes(data)).toFile();
  }

  private File fileOf(UUID id) {
    return directory.resolve(id.toString()).toFile();
  }

  @Override
  public void close() {
    try {
      Directories.delete(directory);
    } catch (IOException leftBehind) {
      // It holds nothing but ids, and the event's outcome must not depend on tidying up.
    }
  }
}

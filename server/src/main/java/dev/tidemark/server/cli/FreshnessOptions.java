package dev.tidemark.server.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that let a node answer without asking the leader. */
final class FreshnessOptions {
  @Option(
      names = "--min-position",
      paramLabel = "P",
      description = "Wait until the answer includes this position.")
  @Nullable Long minPosition;

  @Option(names = "--stale", description = "Accept whatever the node has.")
  boolean stale;

  void check(ClientCommand command) {
    if (minPosition != null) {
      command.atLeast(0, "--min-position", minPosition);
      if (stale) {
        throw command.usage("--min-position and --stale exclude each other");
      }
    }
  }

  boolean anyNodeAnswers() {
    return stale || minPosition != null;
  }
}

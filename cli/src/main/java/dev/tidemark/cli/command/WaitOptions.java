package dev.tidemark.cli.command;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of a wait for a policy. */
public final class WaitOptions {
  public static final String CAUSED_BY_VARIABLE = "TIDEMARK_CAUSED_BY";

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      description = "Replaces the policy's timeout, such as 500ms or 2s.")
  public @Nullable Duration timeout;

  @Option(
      names = "--caused-by",
      paramLabel = "NAME",
      description = {
        "The propagator whose handler runs this command. It is not waited for.",
        "Default: $TIDEMARK_CAUSED_BY, which subscribe --exec sets."
      })
  @Nullable String causedBy;

  /** In another log than its own, a handler's name would stand for some other propagator. */
  public String causedBy(ClientCommand command) {
    if (causedBy != null) {
      return causedBy;
    }
    return command.log().equals(command.inheritedLog())
        ? command.terminal().variable(CAUSED_BY_VARIABLE)
        : "";
  }
}

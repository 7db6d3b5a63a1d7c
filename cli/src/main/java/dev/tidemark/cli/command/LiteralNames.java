package dev.tidemark.cli.command;

import dev.tidemark.cli.terminal.Terminal;
import java.util.Set;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Warns of a value that reads like a list or a pattern, where an option takes one name or prefix. A
 * name may hold any character, so such a value is not refused.
 */
final class LiteralNames {
  private static final Set<String> REPEATED =
      Set.of("--type", "--stream", "--stream-prefix", "--tag", "--read", "--write", "--consume");
  private static final Set<String> PREFIXES =
      Set.of("--stream-prefix", "--prefix", "--streams", "--read", "--write");

  private LiteralNames() {}

  static void warn(CommandSpec command, Terminal terminal) {
    for (OptionSpec option : command.options()) {
      String name = option.longestName();
      for (String value : option.stringValues()) {
        if (REPEATED.contains(name) && value.contains(",")) {
          terminal.printWarning(
              "%s '%s' is one name, with its comma. For several, repeat %1$s"
                  .formatted(name, value));
        } else if (value.endsWith("*") && (PREFIXES.contains(name) || REPEATED.contains(name))) {
          terminal.printWarning(
              "the * in %s '%s' is no wildcard, and matches only a *".formatted(name, value));
        }
      }
    }
  }
}

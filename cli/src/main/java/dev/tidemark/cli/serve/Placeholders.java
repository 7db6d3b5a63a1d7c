package dev.tidemark.cli.serve;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The {@code ${NAME}} and {@code ${NAME:-DEFAULT}} in a setting, which picocli expands. */
final class Placeholders {
  private static final Pattern PLACEHOLDER =
      Pattern.compile("\\$\\$|\\$\\{(?:[^{}]++|\\{[^{}]*+})*+}?");

  private Placeholders() {}

  /** Returns what picocli makes of the value: null if all of it is a variable that is not set. */
  static @Nullable String expand(String value) {
    OptionSpec option = OptionSpec.builder("--any").defaultValue(value).build();
    CommandSpec.create().addOption(option);
    return option.defaultValue();
  }

  /**
   * Throws {@link IllegalArgumentException} for a variable that is not set. picocli would drop the
   * setting, or put the word null in it.
   */
  static void check(String value) {
    for (Matcher found = PLACEHOLDER.matcher(value); found.find(); ) {
      if (expand(found.group()) == null) {
        throw new IllegalArgumentException(found.group() + " names a variable that is not set");
      }
    }
  }
}

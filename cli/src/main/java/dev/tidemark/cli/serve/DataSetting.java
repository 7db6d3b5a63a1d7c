package dev.tidemark.cli.serve;

import java.io.File;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * Checks the name of a data directory that comes from a file or a variable. Any text names some
 * directory, so a slip there would start a node on a new, empty log.
 */
final class DataSetting {
  static final String DEFAULT = "tidemark-data";

  private record Doubt(String pattern, String cause) {}

  private static final List<Doubt> DOUBTS =
      List.of(
          new Doubt("^$", "is empty"),
          new Doubt(
              "(^|\\h)(#|;|//|--\\h)|[#;]\\h",
              "seems to have a comment; give that a line of its own"),
          new Doubt(
              "^[\"'`\\p{Pi}\\p{Pf}„]|[\"`\\p{Pf}]$",
              "has quotes; write it without them, even if it has spaces"),
          new Doubt(
              "^~|(^|/)\\$\\w|\\$[{(]|%\\w+%",
              "has a ~ or a variable that is not expanded; write the path out, or use ${NAME}"),
          new Doubt("^[=:>]|[,;]$|\\h\\\\$", "begins or ends with a stray mark"),
          new Doubt("^\\h|\\h$|[\\p{Cc}\\p{Cf}]", "has an invisible character"));

  private DataSetting() {}

  /** Throws {@link IllegalArgumentException} for a doubtful name, unless a log is there already. */
  static void check(String value) {
    String directory = Objects.requireNonNullElse(Placeholders.expand(value), DEFAULT);
    if (holdsLog(directory)) {
      return;
    }
    Placeholders.check(value);
    for (Doubt doubt : DOUBTS) {
      if (Pattern.compile(doubt.pattern()).matcher(directory).find()) {
        throw new IllegalArgumentException(
            "the data directory <%s> %s. No log is there. If that is really its name, give it with --data"
                .formatted(directory, doubt.cause()));
      }
    }
  }

  static boolean holdsLog(String directory) {
    File root = new File(directory).getAbsoluteFile();
    return new File(root, "node").isFile() || new File(root, "manifest").isFile();
  }
}

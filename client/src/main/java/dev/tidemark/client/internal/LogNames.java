package dev.tidemark.client.internal;

import java.util.regex.Pattern;

/** The names that logs may have. */
public final class LogNames {
  public static final String DEFAULT = "default";
  private static final Pattern NAME = Pattern.compile("[a-z0-9][a-z0-9_-]{0,63}");

  private LogNames() {}

  /** Returns the name, or throws {@link IllegalArgumentException} if no log can have it. */
  public static String checked(String name) {
    if (!NAME.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "\""
              + name
              + "\" cannot name a log: use 1 to 64 lower-case ASCII letters, digits, '_' and '-', starting with a letter or digit");
    }
    return name;
  }
}

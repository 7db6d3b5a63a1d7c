package dev.tidemark.cli.serve;

import java.io.IOException;
import java.io.StringReader;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.configuration2.INIConfiguration;
import org.apache.commons.configuration2.ex.ConfigurationException;
import org.jspecify.annotations.Nullable;

/**
 * One line of a settings file, in the syntax of an INI file.
 *
 * @param value without its quotes and its comment
 * @param written all that follows the separator, which release 0.1.0 took for the value
 */
record SettingsLine(String name, String value, String written) {
  private static final Pattern SETTING = Pattern.compile("([^=:\\[]+)[=:](.*)", Pattern.DOTALL);

  /** The library would drop, without a word, whatever else follows a closing quote. */
  private static final Pattern WHOLLY_QUOTED =
      Pattern.compile("([\"'])(?:(?!\\1).)*+\\1\\s*(?:#.*)?");

  /**
   * Returns null for a blank line or a comment.
   *
   * @throws IllegalArgumentException if the line is no setting
   */
  static @Nullable SettingsLine parse(String line) {
    String text = line.strip();
    if (text.isEmpty() || text.startsWith("#") || text.startsWith(";")) {
      return null;
    }
    Matcher parts = SETTING.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          text.startsWith("[") ? "a settings file has no sections" : "it is not NAME = VALUE");
    }
    String written = parts.group(2).strip();
    return new SettingsLine(parts.group(1).strip(), valueOf(written), written);
  }

  /** What is not well formed stays as it is written, for its setting to take or to refuse. */
  private static String valueOf(String written) {
    if ((written.matches("[\"'].*") && !WHOLLY_QUOTED.matcher(written).matches())
        || written.endsWith("\\")) {
      return written;
    }
    var ini = new INIConfiguration();
    // With the default, a list with semicolons would lose all but its first item.
    ini.setCommentLeadingCharsUsedInInput("#");
    try {
      ini.read(new StringReader("value = " + written));
    } catch (ConfigurationException | IOException unreadable) {
      throw new IllegalArgumentException(unreadable.getMessage(), unreadable);
    }
    // Unlike getString, this expands no ${...}.
    return Objects.toString(ini.getProperty("value"), written);
  }
}

package dev.tidemark.cli.sql;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What stands between the brackets above a section of a mapping.
 *
 * @param listed the event types that it names
 * @param whole all of its text, which is a type too, since .NET's names of types have commas
 */
record Heading(String whole, List<String> listed) {
  private static final Pattern ITEM =
      Pattern.compile("\\G\\h*+(?:\"(?<quoted>[^\"]++)\"|(?<plain>[^,]*?))\\h*+(?:(?<comma>,)|$)");

  /** A pattern, another kind of quote, or another way to write a list. */
  private static final Pattern DOUBTFUL =
      Pattern.compile("[*|;\"]|^['`\\[\\p{Pi}]|]\\h*\\[|\\h(?i:or|and|[&+/])\\h");

  private static final Pattern NEARLY_SPECIAL = Pattern.compile("(?i)\\$(eras|redact).*");

  /** Throws {@link IllegalArgumentException} for a text that would match no type that is meant. */
  static Heading parse(String text) {
    if (text.matches(".*]\\h*,\\h*\\[.*") && !text.matches(".*(\\[\\[|\").*")) {
      throw new IllegalArgumentException(
          "several types share one pair of brackets, as in [Paid, Placed]");
    }
    var listed = new LinkedHashSet<String>();
    Matcher item = ITEM.matcher(text);
    do {
      if (!item.find()) {
        throw new IllegalArgumentException("[" + text + "] is no list of event types");
      }
      listed.add(
          item.group("quoted") != null ? item.group("quoted") : checked(item.group("plain")));
    } while (item.group("comma") != null);
    return new Heading(
        listed.size() == 1 ? listed.iterator().next() : text.strip(), List.copyOf(listed));
  }

  private static String checked(String type) {
    if (type.isEmpty()) {
      throw new IllegalArgumentException(
          "there is no event type between the brackets, or beside a comma");
    } else if (DOUBTFUL.matcher(type).find()) {
      throw new IllegalArgumentException(
          "[%s] would be one type of just that name. List several as in [Paid, Placed], with no wildcard, or put the name in double quotes"
              .formatted(type));
    } else if (NEARLY_SPECIAL.matcher(type).matches() && !Mapping.isAboutErasure(type)) {
      throw new IllegalArgumentException("[" + type + "] is neither [$erasure] nor [$redacted]");
    }
    return type;
  }

  /** The types whose events run its statements. */
  Set<String> types() {
    var types = new LinkedHashSet<>(listed);
    types.add(whole);
    return types;
  }
}

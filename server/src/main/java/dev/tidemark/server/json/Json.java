package dev.tidemark.server.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One JSON object on one line, written field by field. */
public final class Json {
  private final StringBuilder text = new StringBuilder("{");

  public Json put(String name, @Nullable String value) {
    return field(name, value == null ? "null" : quoted(value));
  }

  public Json put(String name, long value) {
    return field(name, Long.toString(value));
  }

  public Json put(String name, boolean value) {
    return field(name, Boolean.toString(value));
  }

  public Json put(String name, @Nullable Json value) {
    return field(name, String.valueOf(value));
  }

  /** The items are strings or objects. */
  public Json put(String name, List<?> items) {
    return field(
        name,
        items.stream()
            .map(item -> item instanceof String string ? quoted(string) : item.toString())
            .collect(Collectors.joining(",", "[", "]")));
  }

  /** The protocol's "" means that there is none. */
  public Json putOrNull(String name, String value) {
    return put(name, value.isEmpty() ? null : value);
  }

  /** The value must be valid JSON. */
  public Json putInline(String name, String json) {
    return field(name, compact(json));
  }

  /** Like {@link #putInline}, keeping its white space. */
  Json putRaw(String name, String json) {
    return field(name, json);
  }

  /** What is not printed as it is: controls, line separators, and the marks that reorder text. */
  public static boolean isUnsafe(int c) {
    return Character.isISOControl(c)
        || (c >= 0x2028 && c <= 0x202e)
        || (c >= 0x2066 && c <= 0x2069);
  }

  private Json field(String name, String value) {
    text.append(text.length() > 1 ? ",\"" : "\"").append(name).append("\":").append(value);
    return this;
  }

  @Override
  public String toString() {
    return text + "}";
  }

  public static String quoted(String value) {
    var quoted = new StringBuilder("\"");
    JsonStringEncoder.getInstance().quoteAsString(value, quoted);
    return quoted.append('"').toString();
  }

  /** Drops the space between tokens without parsing them, so every number stays as written. */
  public static String compact(String json) {
    var compact = new StringBuilder(json.length());
    boolean inString = false;
    boolean escaped = false;
    for (int i = 0; i < json.length(); i++) {
      char c = json.charAt(i);
      if (inString || (c > ' ' && c != 0xfeff)) {
        compact.append(c);
      }
      inString ^= c == '"' && !escaped;
      escaped = c == '\\' && !escaped;
    }
    return compact.toString();
  }

  public static boolean isOneValue(String text) {
    try (JsonParser parser = Parsers.FACTORY.createParser(text)) {
      return parser.nextToken() != null && parser.skipChildren().nextToken() == null;
    } catch (IOException malformed) {
      return false;
    }
  }

  /** Most commands never parse, and need not load the parser. */
  private static final class Parsers {
    static final JsonFactory FACTORY = new JsonFactory();
  }
}

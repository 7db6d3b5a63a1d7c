package dev.tidemark.server.http.resource;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.Duration;
import com.google.protobuf.Timestamp;
import dev.tidemark.node.api.ApiException;
import dev.tidemark.node.api.ApiMessages;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.json.OutcomeJson;
import dev.tidemark.node.json.TypedTimes;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The parameters of a URL or the fields of a JSON object. A value is understood or refused, and
 * {@link #refuseUnknown} refuses any that nothing has asked for.
 */
final class Fields {
  private static final Pattern NUMBER = Pattern.compile("[0-9]{1,18}");

  /** Decoded text from a URL, or JSON text from an object. */
  private final Map<String, List<String>> values = new LinkedHashMap<>();

  private final Set<String> known = new TreeSet<>();
  private final boolean isJson;

  private Fields(boolean isJson) {
    this.isJson = isJson;
  }

  static Fields ofQuery(@Nullable String rawQuery) {
    var fields = new Fields(false);
    for (String pair : Objects.requireNonNullElse(rawQuery, "").split("&", -1)) {
      if (!pair.isEmpty()) {
        String[] parts = pair.split("=", 2);
        fields
            .values
            .computeIfAbsent(decode(parts[0]), name -> new ArrayList<>())
            .add(parts.length == 2 ? decode(parts[1]) : "");
      }
    }
    return fields;
  }

  static Fields ofJson(String what, String json) {
    var fields = new Fields(true);
    JsonParts.fields(what, json).forEach((name, value) -> fields.values.put(name, List.of(value)));
    return fields;
  }

  /** Undoes a URL's escapes, and refuses bytes that are not UTF-8, which URLDecoder replaces. */
  static String decode(String escaped) {
    try {
      byte[] bytes = URLDecoder.decode(escaped, ISO_8859_1).getBytes(ISO_8859_1);
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      throw Errors.invalid("url", "\"" + escaped + "\" in the URL is not UTF-8");
    }
  }

  /** The value as it was written, even if that is JSON's null. */
  Optional<String> verbatim(String name) {
    known.add(name);
    List<String> given = values.getOrDefault(name, List.of());
    if (given.size() > 1) {
      throw Errors.invalid(name, name + " is given more than once");
    }
    return given.stream().findFirst();
  }

  /** As {@link #verbatim}, but JSON's null counts as no value. */
  Optional<String> raw(String name) {
    return verbatim(name).filter(value -> !(isJson && value.equals("null")));
  }

  Optional<String> text(String name) {
    return raw(name).map(value -> isJson ? JsonParts.string(name, value) : value);
  }

  /** For a value that the API would take for absent if it were empty, as an unset variable is. */
  Optional<String> name(String name) {
    Optional<String> text = text(name);
    if (text.filter(String::isEmpty).isPresent()) {
      throw Errors.invalid(name, name + " is empty: give it a value, or leave it out");
    }
    return text;
  }

  /** An array of strings, or a parameter that may be repeated. */
  List<String> texts(String name) {
    known.add(name);
    return isJson
        ? items(name).stream().map(item -> JsonParts.string("each of " + name, item)).toList()
        : values.getOrDefault(name, List.of());
  }

  /** The JSON text of each item of an array. */
  List<String> items(String name) {
    return raw(name).map(array -> JsonParts.items(name, array)).orElse(List.of());
  }

  Optional<Long> number(String name) {
    return raw(name).map(value -> number(name, value, "a whole number, 0 or more"));
  }

  Optional<Integer> count(String name, int least, int most) {
    String expected = "a whole number from " + least + " to " + most;
    return raw(name)
        .map(
            value -> {
              long number = number(name, value, expected);
              if (number < least || number > most) {
                throw refusal(name, value, expected);
              }
              return (int) number;
            });
  }

  static long number(String name, String value, String expected) {
    if (!NUMBER.matcher(value).matches()) {
      throw refusal(name, value, expected);
    }
    return Long.parseLong(value);
  }

  /** A parameter's name alone means true. */
  Optional<Boolean> optionalFlag(String name) {
    return raw(name)
        .map(
            value ->
                switch (value) {
                  case "true", "" -> true;
                  case "false" -> false;
                  default -> throw refusal(name, value, "true or false");
                });
  }

  boolean flag(String name) {
    return optionalFlag(name).orElse(false);
  }

  <E extends Enum<E>> Optional<E> choice(String name, List<E> choices) {
    List<String> words = choices.stream().map(OutcomeJson::word).toList();
    return text(name)
        .map(
            value -> {
              if (!words.contains(value)) {
                throw refusal(name, value, "one of " + String.join(", ", words));
              }
              return choices.get(words.indexOf(value));
            });
  }

  Optional<Duration> duration(String name) {
    return text(name).map(value -> duration(name, value));
  }

  static Duration duration(String name, String value) {
    try {
      java.time.Duration typed = TypedTimes.parseDuration(value);
      return ApiMessages.duration(TimeUnit.NANOSECONDS.convert(typed));
    } catch (IllegalArgumentException malformed) {
      throw refusal(name, value, "a duration such as 500ms, 2s or 1m");
    }
  }

  Optional<Timestamp> time(String name) {
    return text(name)
        .map(
            value -> {
              try {
                Instant time = TypedTimes.parseTime(value);
                return Timestamp.newBuilder()
                    .setSeconds(time.getEpochSecond())
                    .setNanos(time.getNano())
                    .build();
              } catch (IllegalArgumentException malformed) {
                throw refusal(
                    name,
                    value,
                    "a time such as 2030-01-31T12:00:00Z or 2030-01-31T13:00"
                        + (isJson ? "+01:00" : "%2B01:00"));
              }
            });
  }

  /** Refuses values that contradict each other. */
  void atMostOneOf(String... names) {
    List<String> given = Stream.of(names).filter(name -> raw(name).isPresent()).toList();
    if (given.size() > 1) {
      throw Errors.invalid(given.get(1), String.join(" and ", given) + " cannot go together");
    }
  }

  void refuseUnknown() {
    for (String name : values.keySet()) {
      if (!known.contains(name)) {
        throw Errors.invalid(
            Errors.cut(name),
            "there is no %s \"%s\" here; %s"
                .formatted(
                    isJson ? "field" : "parameter",
                    name,
                    known.isEmpty() ? "there are none" : "there are: " + String.join(", ", known)));
      }
    }
  }

  static ApiException missing(String name) {
    return Errors.invalid(name, name + " is missing");
  }

  private static ApiException refusal(String name, String value, String expected) {
    return Errors.invalid(name, name + " must be " + expected + ", but is '" + value + "'");
  }
}

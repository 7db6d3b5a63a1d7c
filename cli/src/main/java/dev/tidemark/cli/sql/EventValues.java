package dev.tidemark.cli.sql;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import dev.tidemark.cli.sql.StatementParameter.Source;
import dev.tidemark.log.event.JsonCheck;
import dev.tidemark.v1.Event;
import java.math.BigDecimal;
import java.sql.SQLDataException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Gives one event's parameters. Its JSON is parsed once, and only if a field is asked for. */
final class EventValues {
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  /** Has a fixed width, so that times sort correctly as text. */
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSS'Z'", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  private static final Pattern INDEX = Pattern.compile("[0-9]{1,9}");

  private final Event event;
  private final Map<Source, JsonNode> parsed = new EnumMap<>(Source.class);

  EventValues(Event event) {
    this.event = event;
  }

  /** A String, Long, BigInteger, BigDecimal or Boolean, or null. */
  @Nullable Object of(StatementParameter parameter) throws SQLDataException {
    return switch (parameter.source()) {
      case POSITION -> event.getPosition();
      case STREAM -> event.getStream();
      case REVISION -> event.getRevision();
      case ID -> event.getId();
      case TYPE -> event.getType();
      case COMMIT_TIME -> time(event.getCommitTime());
      case EVENT_TIME -> event.hasEventTime() ? time(event.getEventTime()) : null;
      case DATA -> within(event.getData(), parameter);
      case METADATA -> within(event.getMetadata(), parameter);
    };
  }

  /** Turns a number such as 12.0 or 1e3 into a Long, and leaves any other value as it is. */
  static @Nullable Object asLongIfWhole(@Nullable Object value) {
    try {
      return value instanceof BigDecimal number ? Long.valueOf(number.longValueExact()) : value;
    } catch (ArithmeticException fractionOrTooLarge) {
      return value;
    }
  }

  private static String time(Timestamp time) {
    return TIME.format(Instant.ofEpochSecond(time.getSeconds(), time.getNanos()));
  }

  private @Nullable Object within(ByteString bytes, StatementParameter parameter)
      throws SQLDataException {
    if (parameter.path().isEmpty()) {
      return bytes.isEmpty() ? null : text(bytes, parameter);
    }
    JsonNode node = json(bytes, parameter);
    for (String step : parameter.path()) {
      boolean indexes = node.isArray() && INDEX.matcher(step).matches();
      node = indexes ? node.path(Integer.parseInt(step)) : node.path(step);
    }
    if (node.isMissingNode() && !parameter.optional()) {
      throw new SQLDataException(
          "the event has no %s. Write %<s? to get NULL instead".formatted(parameter.written()));
    } else if (node.isMissingNode() || node.isNull()) {
      return null;
    } else if (node.isBoolean()) {
      return node.booleanValue();
    } else if (node.isIntegralNumber() && node.canConvertToLong()) {
      return node.longValue();
    } else if (node.isNumber()) {
      return node.numberValue();
    }
    String text = node.isTextual() ? node.textValue() : node.toString();
    // A driver would store a question mark in its place.
    if (text.codePoints().anyMatch(c -> Character.getType(c) == Character.SURROGATE)) {
      throw new SQLDataException(parameter.written() + " holds half a surrogate pair");
    }
    return text;
  }

  private JsonNode json(ByteString bytes, StatementParameter parameter) throws SQLDataException {
    JsonNode root = parsed.get(parameter.source());
    if (root == null) {
      try {
        root = JSON.readTree(text(bytes, parameter));
      } catch (JsonProcessingException malformed) {
        throw unfit(parameter, "JSON: " + JsonCheck.describe(malformed));
      }
      parsed.put(parameter.source(), root);
    }
    return root;
  }

  private static String text(ByteString bytes, StatementParameter parameter)
      throws SQLDataException {
    if (!bytes.isValidUtf8()) {
      throw unfit(parameter, "UTF-8 text");
    }
    return bytes.toStringUtf8();
  }

  private static SQLDataException unfit(StatementParameter parameter, String needed) {
    return new SQLDataException(
        "%s cannot be read, since the event's %s is not %s"
            .formatted(parameter.written(), parameter.source().word(), needed));
  }
}

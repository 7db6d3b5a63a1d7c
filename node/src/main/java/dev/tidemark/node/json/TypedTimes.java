package dev.tidemark.node.json;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads times and durations as people type them. It refuses with an IllegalArgumentException. */
public final class TypedTimes {
  private static final Pattern DURATION =
      Pattern.compile("([0-9]{1,6}(?:\\.[0-9]{1,9})?) ?(ms|s|m|h|d)");

  /** Leniently read, an offset may be +01, +0100 or +01:00. */
  private static final DateTimeFormatter TIME =
      new DateTimeFormatterBuilder()
          .parseCaseInsensitive()
          .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
          .appendPattern("[ ]")
          .optionalStart()
          .parseLenient()
          .appendOffset("+HH", "Z")
          .toFormatter(Locale.ROOT)
          .withResolverStyle(ResolverStyle.STRICT);

  private TypedTimes() {}

  /** Reads a time of ISO 8601, or as SQL databases print it. It must have an offset, Z or UTC. */
  public static Instant parseTime(String text) {
    try {
      TemporalAccessor time =
          TIME.parse(text.replaceFirst("(?<=^.{10}) ", "T").replaceFirst("(?i)(UTC|GMT)$", "Z"));
      if (!time.isSupported(ChronoField.OFFSET_SECONDS)) {
        throw new IllegalArgumentException(
            "'" + text + "' has no zone: add Z for UTC, or an offset such as +01:00");
      }
      return Instant.from(time);
    } catch (DateTimeParseException malformed) {
      throw new IllegalArgumentException(
          "'" + text + "' is not a time such as 2030-01-31T12:00:00Z or 2030-01-31 13:00+01:00");
    }
  }

  public static Duration parseDuration(String text) {
    Matcher matcher = DURATION.matcher(text);
    if (!matcher.matches()) {
      throw new IllegalArgumentException(
          "'" + text + "' is not a duration such as 500ms, 2s or 1m");
    }
    long unitMillis =
        switch (matcher.group(2)) {
          case "ms" -> 1;
          case "s" -> 1_000;
          case "m" -> 60_000;
          case "h" -> 3_600_000;
          default -> 86_400_000;
        };
    BigDecimal seconds =
        new BigDecimal(matcher.group(1)).multiply(BigDecimal.valueOf(unitMillis, 3));
    return Duration.ofSeconds(
        seconds.longValue(), seconds.remainder(BigDecimal.ONE).movePointRight(9).longValue());
  }
}

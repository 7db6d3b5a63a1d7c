package dev.tidemark.cli.terminal;

import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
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
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** How the command line spells states, durations and times. */
public final class Formats {
  private static final Pattern DURATION =
      Pattern.compile("([0-9]{1,6}(?:\\.[0-9]{1,9})?) ?(ms|s|m|h|d)");
  private static final Duration LONGEST_WAIT = Duration.ofNanos(Long.MAX_VALUE);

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

  private Formats() {}

  /** Spells a constant such as CATCHING_UP as catching-up. */
  public static String of(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public static String of(com.google.protobuf.Duration duration) {
    long millis = millis(duration);
    return millis < 1000
        ? millis + "ms"
        : BigDecimal.valueOf(millis, 3).stripTrailingZeros().toPlainString() + "s";
  }

  public static String size(long bytes) {
    int unit = Math.min(4, (63 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10);
    return unit == 0
        ? bytes + " B"
        : String.format(
            Locale.ROOT, "%.1f %ciB", bytes / Math.pow(1024, unit), "KMGT".charAt(unit - 1));
  }

  public static long millis(com.google.protobuf.Duration duration) {
    return Duration.ofSeconds(duration.getSeconds(), duration.getNanos()).toMillis();
  }

  public static com.google.protobuf.Duration message(Duration duration) {
    return com.google.protobuf.Duration.newBuilder()
        .setSeconds(duration.toSeconds())
        .setNanos(duration.toNanosPart())
        .build();
  }

  /** Reads a time of ISO 8601, or as SQL databases print it. It must have an offset, Z or UTC. */
  public static Instant parseTime(String text) {
    try {
      TemporalAccessor time =
          TIME.parse(text.replaceFirst("(?<=^.{10}) ", "T").replaceFirst("(?i)(UTC|GMT)$", "Z"));
      if (!time.isSupported(ChronoField.OFFSET_SECONDS)) {
        throw new TypeConversionException(
            "'" + text + "' has no zone: add Z for UTC, or an offset such as +01:00");
      }
      return Instant.from(time);
    } catch (DateTimeParseException malformed) {
      throw new TypeConversionException(
          "'" + text + "' is not a time such as 2030-01-31T12:00:00Z or 2030-01-31 13:00+01:00");
    }
  }

  /** Refuses a ~ that no shell has expanded, which would otherwise become a new directory. */
  public static Path parsePath(String text) {
    if (text.matches("~(/.*)?") && !Files.exists(Path.of(text))) {
      throw new TypeConversionException(
          "the ~ in '" + text + "' is not expanded; write the path out");
    }
    return Path.of(text);
  }

  /** Reads how long to wait. Waits are counted in nanoseconds, so the longest is 292 years. */
  public static Duration parseWait(String text) {
    Duration wait = parseDuration(text);
    return wait.compareTo(LONGEST_WAIT) > 0 ? LONGEST_WAIT : wait;
  }

  public static Duration parseDuration(String text) {
    Matcher matcher = DURATION.matcher(text);
    if (!matcher.matches()) {
      throw new TypeConversionException("'" + text + "' is not a duration such as 500ms, 2s or 1m");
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

  /** For a duration that is stored or added to a time, and not waited for. */
  public static final class ExactDuration implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      return parseDuration(text);
    }
  }
}

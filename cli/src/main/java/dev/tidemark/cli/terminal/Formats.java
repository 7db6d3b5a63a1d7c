package dev.tidemark.cli.terminal;

import dev.tidemark.node.json.OutcomeJson;
import dev.tidemark.node.json.TypedTimes;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.function.Function;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** How the command line spells states, durations and times. */
public final class Formats {
  private static final Duration LONGEST_WAIT = Duration.ofNanos(Long.MAX_VALUE);

  private Formats() {}

  /** Spells a constant such as CATCHING_UP as catching-up. */
  public static String of(Enum<?> value) {
    return OutcomeJson.word(value);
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
    return OutcomeJson.millis(duration);
  }

  public static com.google.protobuf.Duration message(Duration duration) {
    return com.google.protobuf.Duration.newBuilder()
        .setSeconds(duration.toSeconds())
        .setNanos(duration.toNanosPart())
        .build();
  }

  public static Instant parseTime(String text) {
    return converted(text, TypedTimes::parseTime);
  }

  public static Duration parseDuration(String text) {
    return converted(text, TypedTimes::parseDuration);
  }

  private static <T> T converted(String text, Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException refused) {
      throw new TypeConversionException(refused.getMessage());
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

  /** For a duration that is stored or added to a time, and not waited for. */
  public static final class ExactDuration implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      return parseDuration(text);
    }
  }
}

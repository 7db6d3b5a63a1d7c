package dev.tidemark.projections.js;

import dev.tidemark.policy.proto.ZoneOffsets;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAdjusters;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.Collections;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.graalvm.polyglot.Value;

/**
 * The days, weeks or months of a time zone. Times are milliseconds since 1970.
 *
 * @param zone the zone's name
 * @param offsets empty if there is no such zone
 */
public record LocalCalendar(Period period, DayOfWeek weekStart, String zone, ZoneOffsets offsets) {
  public enum Period {
    DAY,
    WEEK,
    MONTH
  }

  /** From {@code start} up to but excluding {@code end}. */
  public record Span(long start, long end) {}

  /** After this a zone keeps its last offset. */
  private static final Instant LAST_CHANGE = Instant.parse("2200-01-01T00:00:00Z");

  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSxxxxx", Locale.ROOT);

  /** It takes the zone from this JVM only if the definition has none stored yet. */
  static LocalCalendar read(Value value, ZoneOffsets stored) {
    String zone = value.getMember("zone").asString();
    return new LocalCalendar(
        Period.valueOf(value.getMember("period").asString()),
        DayOfWeek.valueOf(value.getMember("weekStart").asString()),
        zone,
        stored.getOffsetsCount() > 0 ? stored : offsetsOf(zone));
  }

  static ZoneOffsets offsetsOf(String zone) {
    ZoneOffsets.Builder table = ZoneOffsets.newBuilder();
    if (ZoneId.getAvailableZoneIds().contains(zone)) {
      ZoneRules rules = ZoneId.of(zone).getRules();
      Instant first = Instant.parse("1700-01-01T00:00:00Z");
      table.addOffsets(rules.getOffset(first).getTotalSeconds());
      for (ZoneOffsetTransition change = rules.nextTransition(first);
          change != null && change.getInstant().isBefore(LAST_CHANGE);
          change = rules.nextTransition(change.getInstant())) {
        table
            .addChanges(change.toEpochSecond())
            .addOffsets(change.getOffsetAfter().getTotalSeconds());
      }
    }
    return table.build();
  }

  public Span periodOf(long time) {
    LocalDate day = local(time).toLocalDate();
    LocalDate first =
        switch (period) {
          case DAY -> day;
          case WEEK -> day.with(TemporalAdjusters.previousOrSame(weekStart));
          case MONTH -> day.withDayOfMonth(1);
        };
    // Where clocks go back across midnight, the time that is repeated stays in the new day.
    while (startOf(next(first)) <= time) {
      first = next(first);
    }
    return new Span(startOf(first), startOf(next(first)));
  }

  /** The date on which a period starts, or for a month its year and month. */
  public String labelOf(long start) {
    OffsetDateTime local = local(start);
    return period == Period.MONTH
        ? YearMonth.from(local).toString()
        : local.toLocalDate().toString();
  }

  /** The local time, with its offset. */
  public String iso(long time) {
    return TIME.format(local(time));
  }

  private LocalDate next(LocalDate first) {
    return switch (period) {
      case DAY -> first.plusDays(1);
      case WEEK -> first.plusWeeks(1);
      case MONTH -> first.plusMonths(1);
    };
  }

  /**
   * The first instant at which the clocks show that date or a later one. Midnight may be skipped.
   */
  private long startOf(LocalDate day) {
    long midnight = TimeUnit.DAYS.toSeconds(day.toEpochDay());
    int stretch = stretchAt(midnight - TimeUnit.DAYS.toSeconds(1));
    long start = midnight - offsets.getOffsets(stretch);
    while (stretch < offsets.getChangesCount() && start >= offsets.getChanges(stretch)) {
      start = Math.max(offsets.getChanges(stretch), midnight - offsets.getOffsets(stretch + 1));
      stretch++;
    }
    return TimeUnit.SECONDS.toMillis(start);
  }

  private OffsetDateTime local(long time) {
    int offset = offsets.getOffsets(stretchAt(Math.floorDiv(time, 1000)));
    return Instant.ofEpochMilli(time).atOffset(ZoneOffset.ofTotalSeconds(offset));
  }

  /** How many changes there are up to that second. */
  private int stretchAt(long second) {
    int found = Collections.binarySearch(offsets.getChangesList(), second);
    return found >= 0 ? found + 1 : -found - 1;
  }
}

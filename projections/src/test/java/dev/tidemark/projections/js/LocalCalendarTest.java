package dev.tidemark.projections.js;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import org.junit.jupiter.api.Test;

class LocalCalendarTest {
  @Test
  void aroundEveryChangeOfEveryZoneDaysStartWhenTheJdkSays() {
    int checked = 0;
    for (String name : ZoneId.getAvailableZoneIds()) {
      ZoneId zone = ZoneId.of(name);
      var days =
          new LocalCalendar(
              LocalCalendar.Period.DAY, DayOfWeek.MONDAY, name, LocalCalendar.offsetsOf(name));
      for (long change : days.offsets().getChangesList()) {
        // Earlier, some zones crossed the date line westwards and had a date twice.
        if (change > 0 && change < Instant.parse("2040-01-01T00:00:00Z").getEpochSecond()) {
          check(days, zone, change * 1000 - 1);
          check(days, zone, change * 1000);
          checked++;
        }
      }
    }
    assertThat(checked).isGreaterThan(10_000);
  }

  private static void check(LocalCalendar days, ZoneId zone, long time) {
    LocalCalendar.Span span = days.periodOf(time);
    LocalDate day = LocalDate.parse(days.labelOf(span.start()));

    assertThat(time).as("%s", zone).isBetween(span.start(), span.end() - 1);
    assertThat(span)
        .as("%s at %d", zone, time)
        .isEqualTo(new LocalCalendar.Span(startOf(day, zone), startOf(day.plusDays(1), zone)));
  }

  private static long startOf(LocalDate day, ZoneId zone) {
    return day.atStartOfDay(zone).toInstant().toEpochMilli();
  }
}

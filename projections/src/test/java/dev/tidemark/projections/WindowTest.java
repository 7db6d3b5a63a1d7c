package dev.tidemark.projections;

import static dev.tidemark.projections.TestNode.COMMIT_MICROS;
import static dev.tidemark.projections.TestNode.await;
import static dev.tidemark.projections.TestNode.eventAt;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.log.event.ClockChange;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Projection;
import dev.tidemark.policy.proto.ZoneOffsets;
import dev.tidemark.projections.window.WindowClock;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WindowTest extends NodeFixture {
  private static final long NOW = COMMIT_MICROS / 1000;
  private static final long YEAR_MICROS = TimeUnit.DAYS.toMicros(365);

  private static String counting(String window) {
    return "fromCategory('order').partitionBy(e => e.data.by).window("
        + window
        + ").when({ $init: () => 0, Placed: n => n + 1 }).outputTo('out')";
  }

  @Test
  void anIdleLogClosesItsWindowsThroughTicksAndAReplayAgrees() {
    node.put("p", counting("{ tumbling: '1m', idle: '10s' }"));
    node.append("order-1", "Placed", "{\"by\":\"ada\"}");
    String open =
        "{\"key\":\"ada\",\"start\":\"2023-11-14T22:13:00.000Z\",\"end\":\"2023-11-14T22:14:00.000Z\",\"revision\":0,\"closed\":false,\"state\":1}";

    node.coordinator.tickMicros = COMMIT_MICROS + 39_999_000;
    await().until(() -> !node.read("$clock").isEmpty());
    assertThat(node.rows("p")).isEqualTo(Map.of("ada/2023-11-14T22:13:00.000Z", open));

    node.coordinator.tickMicros = COMMIT_MICROS + 40_000_000;
    await().until(() -> node.read("out").size() == 1);
    Map<String, String> closed = node.rows("p");
    assertThat(closed.values())
        .containsExactly(open.replace("0,\"closed\":false", "1,\"closed\":true"));

    node.coordinator.tickMicros = 0;
    node.change(Change.newBuilder().setReset("p"));
    assertThat(node.rows("p")).isEqualTo(closed);
    assertThat(node.read("out")).hasSize(1);
  }

  @Test
  void aLeapOfCommitTimeExpiresNoWindowUntilItIsConfirmed() {
    leapAYearPastAnEvent();

    changeClock(ClockChange.Kind.CONFIRMED, COMMIT_MICROS + YEAR_MICROS);

    assertThat(node.rows("p")).isEmpty();
  }

  @Test
  void afterAResetAWindowGoesOnThoughItsEventsAreAnHourBehind() {
    leapAYearPastAnEvent();

    changeClock(ClockChange.Kind.RESET, COMMIT_MICROS);
    node.append("order-1", eventAt(NOW - 3_600_000, "Placed", "{\"by\":\"ada\"}"));

    Map<String, String> rows = node.rows("p");
    assertThat(rows.values()).singleElement().asString().endsWith("\"closed\":false,\"state\":2}");
    node.change(Change.newBuilder().setReset("p"));
    assertThat(node.rows("p")).isEqualTo(rows);
  }

  private void leapAYearPastAnEvent() {
    node.put("p", counting("{ tumbling: '1m', keep: '90d' }"));
    node.append("order-1", eventAt(NOW - 3_600_000, "Placed", "{\"by\":\"ada\"}"));
    changeClock(ClockChange.Kind.LEAPT, COMMIT_MICROS + YEAR_MICROS);
    node.coordinator.write(
        List.of(WindowClock.newTick(UUID.randomUUID())), COMMIT_MICROS + YEAR_MICROS);
    assertThat(node.rows("p").values()).singleElement().asString().contains("\"closed\":true");
  }

  private void changeClock(ClockChange.Kind kind, long toMicros) {
    synchronized (node.coordinator) {
      node.log.changeClock(kind, COMMIT_MICROS, toMicros);
      node.log.publish();
    }
  }

  @Test
  void anEventFarInTheFutureIsParkedAndClosesNothing() {
    node.putParking("p", counting("{ tumbling: '1m' }"));
    node.append("order-1", eventAt(NOW + 300_001, "Placed", "{\"by\":\"eve\"}"));
    node.append("order-1", eventAt(NOW + 300_001, "$watermark", "{}"));
    node.append("order-2", eventAt(NOW, "Placed", "{\"by\":\"ada\"}"));

    assertThat(node.rows("p").values())
        .singleElement()
        .asString()
        .contains("\"ada\"", "\"closed\":false");
    assertThat(node.entry("p").getUnappliedList())
        .hasSize(2)
        .allSatisfy(
            parked ->
                assertThat(parked.getError())
                    .contains("event time 2023-11-14T22:18:20.001Z", "after the commit time"));
  }

  @Test
  void moreWindowsThanOneEventMayCloseAreClosedByTheTicksThatFollow() {
    node.put(
        "p",
        counting("{ tumbling: '1m', keep: '0s' }")
            .replace("e.data.by", "Array.from({ length: 1000 }, (_, i) => `${e.data}.${i}`)"));
    IntStream.range(0, 6)
        .forEach(batch -> node.append("order-1", eventAt(0, "Placed", "" + batch)));
    node.append("order-1", eventAt(60_000, "$watermark", "{}"));
    assertThat(node.rows("p")).isNotEmpty();

    node.coordinator.tickMicros = COMMIT_MICROS;

    await().until(() -> node.rows("p").isEmpty());
    assertThat(node.told("out")).hasSize(6000).doesNotHaveDuplicates();
  }

  @Test
  void aRevisionTakesBackAResultThatTheFilterNowRefuses() {
    node.put("p", counting("{ tumbling: '1s', lateness: '1s' }") + ".filterBy(n => n === 1)");
    node.append(
        "order-1",
        eventAt(0, "Placed", "{\"by\":\"ada\"}"),
        eventAt(1000, "$watermark", "{}"),
        eventAt(1, "Placed", "{\"by\":\"ada\"}"));

    assertThat(node.rows("p")).isEmpty();
    assertThat(node.told("out"))
        .hasSize(2)
        .last()
        .asString()
        .startsWith("WindowRevised")
        .endsWith("\"replaces\":[\"" + node.read("out").get(0).body().id() + "\"],\"state\":null}");
  }

  @Test
  void aWindowedHandlerCannotEmit() {
    node.put("p", "fromAll().window({ session: '1m' }).when({ A() { emit('b', 'B', {}) } })");
    node.append("a", "A", "{}");

    assertThat(node.awaitFault("p").getError()).contains("emit() cannot be used with window()");
  }

  @Test
  void calendarDaysFollowDaylightSaving() {
    node.put("p", counting("{ calendar: 'day', zone: 'Europe/Berlin', keep: '999d' }"));
    placeAt(
        "2023-03-25T22:59:59.999Z",
        "2023-03-25T23:00:00Z",
        "2023-03-26T21:59:59Z",
        "2023-10-28T22:00:00Z",
        "2023-10-29T22:59:00Z");

    assertThat(node.rows("p"))
        .containsOnlyKeys("ada/2023-03-25", "ada/2023-03-26", "ada/2023-10-29")
        .containsEntry(
            "ada/2023-03-26",
            """
          {"key":"ada","start":"2023-03-26T00:00:00.000+01:00","end":"2023-03-27T00:00:00.000+02:00","revision":1,"closed":true,"state":2}""")
        .containsEntry(
            "ada/2023-10-29",
            """
          {"key":"ada","start":"2023-10-29T00:00:00.000+02:00","end":"2023-10-30T00:00:00.000+01:00","revision":0,"closed":false,"state":2}""");
    assertThat(node.told("out")).hasSize(2).allMatch(told -> told.startsWith("WindowClosed"));
  }

  @Test
  void weeksAndMonthsAreNamedByTheirLocalStart() {
    String tokyo = "zone: 'Asia/Tokyo', keep: '999d' }";
    node.put("monday", counting("{ calendar: 'week', " + tokyo));
    node.put("sunday", counting("{ calendar: 'week', weekStart: 'sunday', " + tokyo));
    node.put("month", counting("{ calendar: 'month', " + tokyo));
    placeAt("2023-09-30T14:59:00Z", "2023-09-30T15:00:00Z", "2023-10-01T15:00:00Z");

    assertThat(node.rows("monday")).containsOnlyKeys("ada/2023-09-25", "ada/2023-10-02");
    assertThat(node.rows("sunday")).containsOnlyKeys("ada/2023-09-24", "ada/2023-10-01");
    assertThat(node.rows("month")).containsOnlyKeys("ada/2023-09", "ada/2023-10");
  }

  @Test
  void theZoneComesFromTheDefinitionAndNotFromTheNode() {
    Projection checked = node.check("p", counting("{ calendar: 'day', zone: 'Europe/Berlin' }"));
    assertThat(checked.getZone().getOffsetsList()).contains(3600, 7200);

    node.put("p", checked.toBuilder().setZone(ZoneOffsets.newBuilder().addOffsets(-3600)).build());
    placeAt("2023-11-14T00:30:00Z");

    assertThat(node.rows("p")).containsOnlyKeys("ada/2023-11-13");
  }

  @Test
  void aSelectionByTypeHeedsNoStreamsWatermark() {
    node.put(
        "p",
        "fromStream('$et-Placed').window({ tumbling: '1d' }).when({ $init: () => 0, Placed: n => n + 1 })");
    placeAt("2023-11-13T01:00:00Z");
    node.append("other", "$watermark", "{}");
    placeAt("2023-11-13T02:00:00Z");

    assertThat(node.rows("p").values()).singleElement().asString().endsWith("\"state\":2}");
  }

  private void placeAt(String... times) {
    for (String time : times) {
      node.append(
          "order-1",
          TestNode.eventAt(Instant.parse(time).toEpochMilli(), "Placed", "{\"by\":\"ada\"}"));
    }
  }
}

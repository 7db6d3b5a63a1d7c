package dev.tidemark.projections.window;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.tidemark.projections.js.DerivedEvents;
import dev.tidemark.projections.js.KeyState;
import dev.tidemark.projections.js.LocalCalendar;
import dev.tidemark.projections.js.ProjectionJson;
import dev.tidemark.projections.js.WindowRule;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One key's window, from {@code start} up to but excluding {@code end}, in milliseconds.
 *
 * @param revision how often it has been closed or corrected
 * @param results the ids of the emitted results that its next result replaces
 * @param state null until an event is folded into it
 * @param shown the state after transforms, or null if they filter it out
 */
record KeyWindow(
    String key,
    long start,
    long end,
    boolean closed,
    int revision,
    List<UUID> results,
    @Nullable String state,
    @Nullable String shown) {
  /** Every time has the same width, so that keys sort by time. */
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  static KeyWindow empty(String key, long start, long end) {
    return new KeyWindow(key, start, end, false, 0, List.of(), null, null);
  }

  static String iso(long millis) {
    return TIME.format(Instant.ofEpochMilli(millis));
  }

  /**
   * The window with a new state. It is open until it is closed again, which for a correction
   * happens at once.
   */
  KeyWindow folded(KeyState update) {
    return new KeyWindow(key, start, end, false, revision, results, update.state(), update.row());
  }

  /**
   * A window that covers both. It has the other's state, which is right only if this one is empty.
   */
  KeyWindow joining(KeyWindow other) {
    return new KeyWindow(
        key,
        Math.min(start, other.start),
        Math.max(end, other.end),
        false,
        Math.max(revision, other.revision),
        Stream.concat(results.stream(), other.results.stream()).toList(),
        other.state,
        other.shown);
  }

  KeyWindow closedAgain() {
    return new KeyWindow(key, start, end, true, revision + 1, results, state, shown);
  }

  KeyWindow emittedAs(UUID id) {
    return new KeyWindow(key, start, end, closed, revision, List.of(id), state, shown);
  }

  String rowKey(WindowRule rule) {
    LocalCalendar calendar = rule.calendar();
    String label = calendar == null ? iso(start) : calendar.labelOf(start);
    return key.isEmpty() ? label : key + "/" + label;
  }

  @Nullable String row(WindowRule rule) {
    return shown == null
        ? null
        : describe(rule).put("closed", closed).putRawValue("state", new RawValue(shown)).toString();
  }

  /** What the event that reports its result is made from. */
  DerivedEvents.WindowResult result(WindowRule rule) {
    ObjectNode result = describe(rule);
    ArrayNode replaces = result.putArray("replaces");
    results.forEach(id -> replaces.add(id.toString()));
    result.putRawValue("state", new RawValue(shown == null ? "null" : shown));
    return new DerivedEvents.WindowResult(
        key, start, end, revision, !results.isEmpty(), result.toString());
  }

  private ObjectNode describe(WindowRule rule) {
    LocalCalendar calendar = rule.calendar();
    return ProjectionJson.object()
        .put("key", key)
        .put("start", calendar == null ? iso(start) : calendar.iso(start))
        .put("end", calendar == null ? iso(end) : calendar.iso(end))
        .put("revision", revision);
  }
}

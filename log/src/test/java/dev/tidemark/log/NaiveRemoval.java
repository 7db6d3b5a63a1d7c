package dev.tidemark.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.AppendResult;
import dev.tidemark.log.append.Condition;
import dev.tidemark.log.append.Merge;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.event.ClockChange;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.QueryItem;
import dev.tidemark.log.event.StreamMetadata;
import dev.tidemark.log.event.SystemEvents;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Queries and removal, as plainly as possible: after every step it marks what is hidden, and a mark
 * is never taken back.
 */
final class NaiveRemoval {
  final List<Event> events = new ArrayList<>();
  final Set<Long> cut = new HashSet<>();
  final Set<Long> superseded = new HashSet<>();

  /** By position, the tags that redacted events have lost. */
  private final Map<Long, Set<String>> redacted = new HashMap<>();

  private final Set<Long> deletingKeys = new HashSet<>();
  private final Map<String, StreamMetadata> limits = new HashMap<>();
  private final Set<String> deleted = new HashSet<>();
  private final Set<String> tombstoned = new HashSet<>();
  private final Set<String> compacted = new HashSet<>();

  /** By position, the time that an event ages from, where that is not its commit time. */
  private final Map<Long, Long> restamped = new HashMap<>();

  /** The time at which ageing stopped, if it has. */
  long pausedAt = Long.MAX_VALUE;

  /**
   * Takes over the events that the log has written for an erasure, and works out their effect by
   * itself.
   */
  void erase(String stream, String tag, boolean keepsFacts, List<Event> written) {
    settle(written.get(0).commitTimeMicros());
    for (Event event : List.copyOf(events)) {
      NewEvent body = event.body();
      boolean covered = tag.isEmpty() ? event.stream().equals(stream) : body.tags().contains(tag);
      if (covered && !keepsFacts && !tag.isEmpty()) {
        cut(event);
      } else if (covered && keepsFacts) {
        redacted.computeIfAbsent(event.position(), first -> new HashSet<>()).add(tag);
      } else if (keepsFacts
          && event.stream().equals("$$" + stream)
          && body.type().equals("$metadata")) {
        redacted.put(event.position(), new HashSet<>());
      }
    }
    written.forEach(event -> add(event.stream(), event.body(), event.commitTimeMicros()));
  }

  private Set<String> tagsErased(Event event) {
    return redacted.getOrDefault(event.position(), Set.of());
  }

  /** The event as readers get it. */
  Event shown(Event event) {
    NewEvent body = event.body();
    if (!redacted.containsKey(event.position())) {
      return event;
    }
    byte[] data =
        event.stream().startsWith("$$")
            ? SystemEvents.controlDataOf(event.stream(), body)
            : "{}".getBytes(UTF_8);
    return new Event(
        event.position(),
        event.stream(),
        event.revision(),
        event.commitTimeMicros(),
        new NewEvent(
            body.id(),
            body.type(),
            data,
            new byte[0],
            body.tags().stream().filter(tag -> !tagsErased(event).contains(tag)).toList(),
            "application/vnd.tidemark.redacted+json",
            body.eventTimeMicros()));
  }

  void changeClock(ClockChange change) {
    settle(change.fromMicros());
    pausedAt = change.kind() == ClockChange.Kind.LEAPT ? change.fromMicros() : Long.MAX_VALUE;
    if (change.kind() == ClockChange.Kind.RESET) {
      events.forEach(
          event -> restamped.put(event.position(), Math.min(agesFrom(event), change.toMicros())));
    }
    add("$clock", change.toEvent(), change.toMicros());
  }

  private long agesFrom(Event event) {
    return restamped.getOrDefault(event.position(), event.commitTimeMicros());
  }

  /** Null if it is written. */
  AppendResult append(Append append, long time) {
    settle(time);
    for (StreamWrite write : append.writes()) {
      String stream = write.stream();
      String subject = SystemEvents.subjectOf(stream);
      long last = stream(stream).size() - 1L;
      boolean present = last >= 0 && !deleted.contains(stream);
      Expectation expected = write.expectation();
      boolean erases = write.events().stream().anyMatch(event -> event.type().equals("$erased"));
      if (tombstoned.contains(subject) && !erases) {
        return new AppendResult.Deleted(subject, true);
      } else if (deleted.contains(stream) && expected.equals(Expectation.EXISTS)) {
        return new AppendResult.Deleted(stream, false);
      } else if ((expected.equals(Expectation.NONE) && present)
          || (expected.equals(Expectation.EXISTS) && !present)
          || (expected.isRevision() && expected.code() != last)) {
        return new AppendResult.Conflict(stream, expected, last);
      }
    }
    Condition condition = append.condition();
    for (Event event :
        condition == null ? List.<Event>of() : condition.after() > 0 ? followed() : read()) {
      if (event.position() > condition.after() && matches(condition.query(), event)) {
        return new AppendResult.Unmet(event.position(), event.stream(), event.revision());
      }
    }
    append
        .writes()
        .forEach(write -> write.events().forEach(body -> add(write.stream(), body, time)));
    return null;
  }

  void merge(Merge.Entry entry, long time) {
    settle(time);
    boolean known =
        stream(entry.stream()).stream()
            .anyMatch(event -> event.body().id().equals(entry.event().id()));
    if (!known && !tombstoned.contains(entry.stream())) {
      while (stream(entry.stream()).size() < entry.revision()) {
        add(entry.stream(), SystemEvents.filler(stream(entry.stream()).size()), time);
        cut.add((long) events.size());
      }
      add(entry.stream(), entry.event(), time);
    }
  }

  private void add(String stream, NewEvent body, long time) {
    String subject = SystemEvents.subjectOf(stream);
    if (stream.startsWith("$erasures")) {
      settle(time);
    } else if (!subject.equals(stream)) {
      stream(stream).stream()
          .filter(old -> !old.body().type().equals("$tombstone"))
          .forEach(this::cut);
      order(subject, body);
    } else if (body.type().equals("$compactionStarted")) {
      compacted.add(new String(body.data(), UTF_8));
    } else if (body.type().equals("$compactionStopped")) {
      compacted.remove(new String(body.data(), UTF_8));
    } else {
      deleted.remove(stream);
    }
    events.add(new Event(events.size() + 1L, stream, stream(stream).size(), time, body));
    // A tombstone's marker is spared, and only the event after it says that it is one.
    if (!body.type().equals("$streamDeleted")) {
      settle(time);
    }
  }

  private void order(String stream, NewEvent body) {
    if (tombstoned.contains(stream)) {
      return;
    }
    StreamMetadata given =
        body.type().equals("$metadata")
            ? StreamMetadata.parse(body.data())
            : StreamMetadata.DELETED;
    List<Event> all = stream(stream);
    limits.remove(stream);
    deleted.remove(stream);
    if (body.type().equals("$tombstone")) {
      tombstoned.add(stream);
      all.subList(0, all.size() - 1).forEach(this::cut);
    } else if (given.truncateBefore() == Long.MAX_VALUE) {
      deleted.add(stream);
      all.forEach(this::cut);
    } else {
      limits.put(stream, given);
    }
  }

  void settle(long time) {
    limits.forEach(
        (stream, limit) -> {
          List<Event> all = stream(stream);
          for (Event event : all) {
            if (event.revision() < limit.truncateBefore()
                || (limit.maxCount() > 0 && all.size() - event.revision() > limit.maxCount())
                || (limit.maxAgeSeconds() > 0
                    && Math.min(time, pausedAt) - agesFrom(event)
                        > limit.maxAgeSeconds() * 1_000_000)) {
              cut(event);
            }
          }
        });
    var latest = new HashMap<List<String>, Long>();
    for (Event event : events) {
      Optional<String> key =
          event.body().tags().stream().filter(tag -> tag.startsWith("key:")).findFirst();
      if (key.isPresent() && compacted.stream().anyMatch(event.stream()::startsWith)) {
        Optional.ofNullable(latest.put(List.of(event.stream(), key.get()), event.position()))
            .ifPresent(superseded::add);
        if (event.body().type().equals("$keyDeleted")) {
          deletingKeys.add(event.position());
        }
      }
    }
  }

  private void cut(Event event) {
    cut.add(event.position());
  }

  List<Event> stream(String name) {
    return events.stream().filter(event -> event.stream().equals(name)).toList();
  }

  /** What a subscriber gets. */
  List<Event> followed() {
    return events.stream()
        .filter(event -> !cut.contains(event.position()) && !superseded.contains(event.position()))
        .toList();
  }

  List<Event> read() {
    return followed().stream().filter(event -> !deletingKeys.contains(event.position())).toList();
  }

  static boolean matches(List<QueryItem> query, Event event) {
    return query.isEmpty()
        || query.stream()
            .anyMatch(
                item ->
                    (item.types().isEmpty() || item.types().contains(event.body().type()))
                        && item.tags().stream().allMatch(event.body().tags()::contains));
  }
}

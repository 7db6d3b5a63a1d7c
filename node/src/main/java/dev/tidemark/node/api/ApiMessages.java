package dev.tidemark.node.api;

import com.google.protobuf.Timestamp;
import com.google.protobuf.UnsafeByteOperations;
import dev.tidemark.cluster.proto.Lineage;
import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.AppendLimits;
import dev.tidemark.log.append.Condition;
import dev.tidemark.log.append.Merge;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.FilterOptions;
import dev.tidemark.log.event.Limits;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.QueryItem;
import dev.tidemark.log.event.Redaction;
import dev.tidemark.policy.catalog.PolicyLookup;
import dev.tidemark.v1.AppendRequest;
import dev.tidemark.v1.Basis;
import dev.tidemark.v1.ImportRequest;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * Converts between the API's messages and the log's types. It refuses values that those types
 * cannot hold, such as a malformed id.
 */
public final class ApiMessages {
  private static final long MICROS_PER_SECOND = 1_000_000;
  private static final long NANOS_PER_SECOND = 1_000_000_000;
  private static final long FIRST_SECOND = Instant.parse("0001-01-01T00:00:00Z").getEpochSecond();
  private static final long LAST_SECOND = Instant.parse("9999-12-31T23:59:59Z").getEpochSecond();
  private static final int UUID_CHARS = 36;

  private ApiMessages() {}

  /** The caller checks it against the limits. Changes of schedules come before the other writes. */
  public static Append append(AppendRequest request) {
    var writes = new ArrayList<StreamWrite>(request.getWritesCount());
    writes.addAll(ScheduleMessages.writesOf(request));
    for (var write : request.getWritesList()) {
      if (ScheduleMessages.isChange(write)) {
        continue;
      }
      var events = new ArrayList<NewEvent>(write.getEventsCount());
      for (var event : write.getEventsList()) {
        events.add(newEvent(event));
      }
      writes.add(new StreamWrite(write.getStream(), expectation(write.getExpectation()), events));
    }
    var condition = request.getCondition();
    return new Append(
        writes,
        request.hasCondition()
            ? new Condition(query(condition.getQueryList()), condition.getAfter())
            : null,
        request.hasBasis()
            ? notNegative("basis", request.getBasis().getPosition())
            : Append.NO_BASIS);
  }

  /** Checked against the limits. */
  public static Merge merge(List<ImportRequest.Entry> entries, Merge.Origin origin) {
    var merge =
        new Merge(
            entries.stream()
                .map(
                    entry ->
                        new Merge.Entry(
                            entry.getStream(),
                            entry.hasRevision() ? notNegative("revision", entry.getRevision()) : -1,
                            newEvent(entry.getEvent())))
                .toList(),
            origin);
    AppendLimits.check(merge);
    return merge;
  }

  public static NewEvent newEvent(dev.tidemark.v1.NewEvent event) {
    return new NewEvent(
        id(event.getId()),
        event.getType(),
        event.getData().toByteArray(),
        event.getMetadata().toByteArray(),
        event.getTagsCount() == 0 ? List.of() : List.copyOf(event.getTagsList()),
        event.getContentType().isEmpty() ? NewEvent.JSON : event.getContentType(),
        event.hasEventTime() ? micros(event.getEventTime()) : NewEvent.NO_TIME);
  }

  private static List<QueryItem> query(List<dev.tidemark.v1.QueryItem> items) {
    return items.stream()
        .map(item -> new QueryItem(item.getTypesList(), item.getTagsList()))
        .toList();
  }

  static UUID id(String text) {
    try {
      // The length is checked because fromString also accepts shortened forms.
      if (text.length() == UUID_CHARS) {
        return UUID.fromString(text);
      }
    } catch (IllegalArgumentException e) {
      // Refused below.
    }
    throw Errors.invalid("id", "event id \"" + Errors.cut(text) + "\" is not a UUID");
  }

  public static long micros(Timestamp time) {
    return micros("event_time", "an event time", time);
  }

  public static long micros(String field, String what, Timestamp time) {
    if (time.getSeconds() < FIRST_SECOND
        || time.getSeconds() > LAST_SECOND
        || time.getNanos() < 0
        || time.getNanos() >= NANOS_PER_SECOND) {
      throw Errors.invalid(field, what + " must be in the years 1 to 9999");
    }
    return time.getSeconds() * MICROS_PER_SECOND + time.getNanos() / 1000;
  }

  private static Expectation expectation(dev.tidemark.v1.Expectation expectation) {
    return switch (expectation.getKindCase()) {
      case EXISTS -> expectation.getExists() ? Expectation.EXISTS : Expectation.NONE;
      case REVISION -> Expectation.revision(notNegative("revision", expectation.getRevision()));
      case KIND_NOT_SET -> Expectation.ANY;
    };
  }

  static dev.tidemark.v1.Expectation expectation(Expectation expectation) {
    var message = dev.tidemark.v1.Expectation.newBuilder();
    return (expectation.isRevision()
            ? message.setRevision(expectation.code())
            : message.setExists(expectation.equals(Expectation.EXISTS)))
        .build();
  }

  /** Whether the basis is a place in this log's history, as far as its log id tells. */
  public static boolean isOf(Lineage lineage, Basis basis) {
    String logId = basis.getLogId();
    return logId.isEmpty()
        || logId.equals(lineage.getLogId())
        || basis.getPosition() <= lineage.getAncestorsOrDefault(logId, -1);
  }

  public static long notNegative(String field, long value) {
    if (value < 0) {
      throw Errors.invalid(field, field + " must not be negative, but is " + value);
    }
    return value;
  }

  public static Filter filter(dev.tidemark.v1.Filter message) {
    var filter =
        new Filter(
            List.copyOf(message.getStreamsList()),
            List.copyOf(message.getStreamPrefixesList()),
            List.copyOf(message.getTypesList()),
            query(message.getQueryList()),
            FilterOptions.of(message.getStreamPattern(), message.getTypePattern()));
    Limits.check(filter);
    return message.getErasures() ? filter.withErasures() : filter;
  }

  public static dev.tidemark.v1.Event.Builder event(Event event) {
    NewEvent body = event.body();
    var message =
        dev.tidemark.v1.Event.newBuilder()
            .setPosition(event.position())
            .setStream(event.stream())
            .setRevision(event.revision())
            .setId(body.id().toString())
            .setType(body.type())
            .setData(UnsafeByteOperations.unsafeWrap(body.data()))
            .setContentType(body.contentType())
            .setCommitTime(timestamp(event.commitTimeMicros()));
    if (body.metadata().length > 0) {
      message.setMetadata(UnsafeByteOperations.unsafeWrap(body.metadata()));
    }
    if (Redaction.marks(body)) {
      message.setRedacted(true);
    }
    if (!body.tags().isEmpty()) {
      message.addAllTags(body.tags());
    }
    return body.eventTimeMicros() == NewEvent.NO_TIME
        ? message
        : message.setEventTime(timestamp(body.eventTimeMicros()));
  }

  public static Timestamp timestamp(long micros) {
    return Timestamp.newBuilder()
        .setSeconds(Math.floorDiv(micros, MICROS_PER_SECOND))
        .setNanos((int) Math.floorMod(micros, MICROS_PER_SECOND) * 1000)
        .build();
  }

  public static com.google.protobuf.Duration duration(long nanos) {
    return com.google.protobuf.Duration.newBuilder()
        .setSeconds(nanos / NANOS_PER_SECOND)
        .setNanos((int) (nanos % NANOS_PER_SECOND))
        .build();
  }

  /** Durations beyond about a century count as that. */
  public static long nanos(com.google.protobuf.Duration duration) {
    return Math.max(Integer.MIN_VALUE, Math.min(Integer.MAX_VALUE, duration.getSeconds()))
            * NANOS_PER_SECOND
        + duration.getNanos();
  }

  /** Checks a caller's replacement for a policy's timeout. */
  public static long timeoutNanos(com.google.protobuf.Duration timeout) {
    long nanos = nanos(timeout);
    if (nanos < 0 || nanos > PolicyLookup.MAX_TIMEOUT.toNanos()) {
      throw Errors.invalid(
          "timeout",
          "a timeout must be from 0 to " + PolicyLookup.MAX_TIMEOUT.toMinutes() + " minutes");
    }
    return nanos;
  }
}

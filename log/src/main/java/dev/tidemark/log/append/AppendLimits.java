package dev.tidemark.log.append;

import static dev.tidemark.log.event.InvalidInputException.invalid;

import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.InvalidInputException;
import dev.tidemark.log.event.InvalidInputException.Kind;
import dev.tidemark.log.event.JsonCheck;
import dev.tidemark.log.event.Limits;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.SideStreams;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.event.Utf8;
import java.util.HashSet;
import java.util.List;
import java.util.UUID;

/**
 * Checks an append or a merge against the {@link Limits}, before it is committed. Every check
 * throws {@link InvalidInputException}.
 */
public final class AppendLimits {
  private AppendLimits() {}

  public static void check(Append append) {
    for (StreamWrite write : append.writes()) {
      Limits.checkWritable(write.stream());
    }
    checkSystem(append);
  }

  /** Checks an append that the server makes, which may write to the server's own streams. */
  public static void checkSystem(Append append) {
    if (append.writes().isEmpty()) {
      throw invalid("writes", "an append needs at least one event");
    }
    if (append.eventCount() == 0) {
      throw invalid(
          "events",
          "the write to stream \"%s\" has no events".formatted(append.writes().get(0).stream()));
    }
    Condition condition = append.condition();
    if (condition != null) {
      Limits.checkQuery(condition.query());
      if (condition.after() < 0) {
        throw invalid("after", "after must not be negative, but is " + condition.after());
      }
    }
    Limits.checkAtMost(
        "streams per append", append.writes().size(), Limits.MAX_STREAMS_PER_APPEND, null);
    Limits.checkAtMost(
        "events per append", append.eventCount(), Limits.MAX_EVENTS_PER_APPEND, null);
    var streams = new HashSet<String>();
    long bytes = 0;
    for (StreamWrite write : append.writes()) {
      bytes += checkWrite(write);
      if (append.writes().size() > 1 && !streams.add(write.stream())) {
        throw invalid(
            "stream",
            "stream \"%s\" appears twice in the append; give all its events in one write"
                .formatted(write.stream()));
      }
    }
    Limits.checkAtMost("append bytes", bytes, Limits.MAX_APPEND_BYTES, null);
    for (StreamWrite write : append.writes()) {
      for (NewEvent event : write.events()) {
        checkData(write.stream(), event);
      }
    }
  }

  /** Checks a merge, which may write to the server's own streams. */
  public static void check(Merge merge) {
    Limits.checkAtMost(
        "events per append", merge.entries().size(), Limits.MAX_EVENTS_PER_APPEND, null);
    long bytes = 0;
    for (Merge.Entry entry : merge.entries()) {
      bytes += checkWrite(new StreamWrite(entry.stream(), Expectation.ANY, List.of(entry.event())));
      Limits.checkAtMost(
          "earlier revisions", entry.revision(), Limits.MAX_IMPORTED_REVISION, entry.event().id());
    }
    Limits.checkAtMost("append bytes", bytes, Limits.MAX_APPEND_BYTES, null);
    for (Merge.Entry entry : merge.entries()) {
      if (ErasureEvents.isOwn(entry.stream())) {
        throw invalid(
            "stream",
            "stream \"%s\" records another log's erasures, and cannot be imported"
                .formatted(entry.stream()));
      }
      checkData(entry.stream(), entry.event());
      if (SideStreams.holdsSchedules(entry.stream())) {
        Schedule.checkImported(entry.stream(), entry.event());
      }
    }
  }

  private static void checkData(String stream, NewEvent event) {
    if (event.isJson()) {
      JsonCheck.check(event);
    }
    if (SystemEvents.isControl(stream)) {
      SystemEvents.check(stream, event);
    }
  }

  private static long checkWrite(StreamWrite write) {
    String stream = write.stream();
    Limits.checkStream(stream);

    var ids = new HashSet<UUID>();
    long streamBytes = Utf8.length(stream);
    long bytes = 0;
    for (NewEvent event : write.events()) {
      UUID id = event.id();
      Limits.checkName("event type", event.type(), id);
      Limits.checkName("content type", event.contentType(), id);
      Limits.checkAtMost("tags per event", event.tags().size(), Limits.MAX_TAGS_PER_EVENT, id);
      for (String tag : event.tags()) {
        Limits.checkName("tag", tag, id);
      }
      long eventBytes = streamBytes + event.contentBytes();
      Limits.checkAtMost("event bytes", eventBytes, Limits.MAX_EVENT_BYTES, id);
      bytes += eventBytes;
      if (write.events().size() > 1 && !ids.add(id)) {
        String message = "event id %s appears twice in the write to stream \"%s\"";
        throw new InvalidInputException(
            Kind.DUPLICATE_ID, stream, 0, id, message.formatted(id, stream));
      }
    }
    return bytes;
  }
}

package dev.tidemark.log;

import static dev.tidemark.log.InvalidInputException.invalid;

import dev.tidemark.log.InvalidInputException.Kind;
import java.util.HashSet;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What the log accepts. Every check throws {@link InvalidInputException}; text counts as UTF-8. */
public final class Limits {
  /** Counts data, metadata, tags, type, content type and the stream's name. */
  public static final int MAX_EVENT_BYTES = 1 << 20;

  /** Counts the sizes of the append's events. */
  public static final int MAX_APPEND_BYTES = 3 << 20;

  /** No accepted append encodes to this much: the limits below bound the framing. */
  public static final int MAX_ENCODED_APPEND_BYTES = 15 << 18;

  public static final int MAX_EVENTS_PER_APPEND = 5_000;
  public static final int MAX_STREAMS_PER_APPEND = 1_000;

  /** For a stream name or prefix, a type, a tag and a content type. */
  public static final int MAX_NAME_BYTES = 255;

  public static final int MAX_TAGS_PER_EVENT = 32;

  /** For each of a filter's three lists. */
  public static final int MAX_FILTER_ENTRIES = 256;

  public static final int MAX_JSON_DEPTH = 128;

  // The streams that the server writes. All other names that start with $ are refused.
  public static final String CLOCK_STREAM = "$clock";
  public static final String RESULT_STREAM_PREFIX = "$projections-";

  private Limits() {}

  public static void check(Append append) {
    for (StreamWrite write : append.writes()) {
      checkUserStream(write.stream());
    }
    checkSystem(append);
  }

  /** For an append that the server makes, which may go to one of its own streams. */
  public static void checkSystem(Append append) {
    if (append.writes().isEmpty()) {
      throw invalid("writes", "an append needs at least one event");
    }
    atMost("streams per append", append.writes().size(), MAX_STREAMS_PER_APPEND, null);
    atMost("events per append", append.eventCount(), MAX_EVENTS_PER_APPEND, null);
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
    atMost("append bytes", bytes, MAX_APPEND_BYTES, null);
    for (StreamWrite write : append.writes()) {
      for (NewEvent event : write.events()) {
        if (event.isJson()) {
          JsonCheck.check(event);
        }
      }
    }
  }

  public static void check(Filter filter) {
    checkNames("filter streams", "stream name", filter.streams());
    checkNames("filter stream prefixes", "stream prefix", filter.streamPrefixes());
    checkNames("filter types", "event type", filter.types());
    filter.streams().forEach(Limits::checkStream);
  }

  /** For a stream to read, which may be one that the server writes. */
  public static void checkStream(String stream) {
    if (stream.equals(CLOCK_STREAM) || stream.startsWith(RESULT_STREAM_PREFIX)) {
      checkName("stream name", stream, null);
    } else {
      checkUserStream(stream);
    }
  }

  /** For a stream that a user means to write to. */
  public static void checkUserStream(String stream) {
    checkName("stream name", stream, null);
    if (stream.startsWith("$")) {
      throw invalid(
          "stream name",
          "stream name \"%s\" starts with $, which is reserved for the system".formatted(stream));
    }
  }

  private static long checkWrite(StreamWrite write) {
    String stream = write.stream();
    checkStream(stream);
    if (write.events().isEmpty()) {
      throw invalid("events", "the write to stream \"%s\" has no events".formatted(stream));
    }
    var ids = new HashSet<UUID>();
    long streamBytes = Utf8.length(stream);
    long bytes = 0;
    for (NewEvent event : write.events()) {
      UUID id = event.id();
      checkName("event type", event.type(), id);
      checkName("content type", event.contentType(), id);
      atMost("tags per event", event.tags().size(), MAX_TAGS_PER_EVENT, id);
      for (String tag : event.tags()) {
        checkName("tag", tag, id);
      }
      long eventBytes = streamBytes + event.contentBytes();
      atMost("event bytes", eventBytes, MAX_EVENT_BYTES, id);
      bytes += eventBytes;
      if (write.events().size() > 1 && !ids.add(id)) {
        String message = "event id %s appears twice in the write to stream \"%s\"";
        throw new InvalidInputException(
            Kind.DUPLICATE_ID, stream, 0, id, message.formatted(id, stream));
      }
    }
    return bytes;
  }

  private static void checkNames(String list, String what, List<String> names) {
    atMost(list, names.size(), MAX_FILTER_ENTRIES, null);
    for (String name : names) {
      checkName(what, name, null);
    }
  }

  private static void checkName(String what, String name, @Nullable UUID id) {
    if (name.isEmpty()) {
      throw new InvalidInputException(Kind.INVALID, what, 0, id, "the " + what + " is empty");
    }
    int bytes = Utf8.length(name);
    if (bytes > MAX_NAME_BYTES) {
      throw exceeded(what + " bytes", bytes, MAX_NAME_BYTES, id);
    }
    for (int i = 0; i < name.length(); ) {
      int c = name.codePointAt(i);
      if (Character.isISOControl(c)
          || (c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE)) {
        String message = "the %s holds U+%04X, a control character or half a surrogate pair";
        throw new InvalidInputException(Kind.INVALID, what, 0, id, message.formatted(what, c));
      }
      i += Character.charCount(c);
    }
  }

  private static void atMost(String name, long found, long limit, @Nullable UUID id) {
    if (found > limit) {
      throw exceeded(name, found, limit, id);
    }
  }

  private static InvalidInputException exceeded(
      String name, long found, long limit, @Nullable UUID id) {
    String message = "too many " + name + ": " + found + ", and the limit is " + limit;
    return new InvalidInputException(
        Kind.LIMIT_EXCEEDED,
        name,
        limit,
        id,
        id == null ? message : message + " (event " + id + ")");
  }
}

package dev.tidemark.log.event;

import static dev.tidemark.log.event.InvalidInputException.invalid;

import dev.tidemark.log.event.InvalidInputException.Kind;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The limits on what the log accepts, and the checks of names and filters. Every check throws
 * {@link InvalidInputException}. Text is measured in bytes of UTF-8.
 */
public final class Limits {
  /** Counts data, metadata, tags, type, content type and the stream's name. */
  public static final int MAX_EVENT_BYTES = 1 << 20;

  /** Counts the sizes of the append's events. */
  public static final int MAX_APPEND_BYTES = 3 << 20;

  /**
   * Every accepted append encodes to less than this, because the limits below bound the bytes of
   * framing.
   */
  public static final int MAX_ENCODED_APPEND_BYTES = 15 << 18;

  public static final int MAX_EVENTS_PER_APPEND = 5_000;
  public static final int MAX_STREAMS_PER_APPEND = 1_000;

  /** For a stream name or prefix, a type, a tag and a content type. */
  public static final int MAX_NAME_BYTES = 255;

  public static final int MAX_TAGS_PER_EVENT = 32;

  /** For each of a filter's three lists. */
  public static final int MAX_FILTER_ENTRIES = 256;

  /** The types and tags of all items of a query. */
  static final int MAX_QUERY_TERMS = 256;

  /**
   * The highest revision of an imported event. Each missing revision below it is stored as a
   * filler, which takes room.
   */
  public static final long MAX_IMPORTED_REVISION = 100_000_000;

  public static final int MAX_JSON_DEPTH = 128;

  // The streams that the server writes. Other names that start with $ are refused, apart from those
  // of SystemEvents, SideStreams and ErasureEvents.
  public static final String CLOCK_STREAM = "$clock";
  public static final String RESULT_STREAM_PREFIX = "$projections-";

  private Limits() {}

  public static void checkQuery(List<QueryItem> query) {
    checkAtMost(
        "types and tags in a query",
        query.stream().mapToLong(item -> item.types().size() + item.tags().size()).sum(),
        MAX_QUERY_TERMS,
        null);
    for (QueryItem item : query) {
      if (item.types().isEmpty() && item.tags().isEmpty()) {
        throw invalid("query", "each item of a query needs a type or a tag");
      }
      item.types().forEach(type -> checkName("event type", type, null));
      item.tags().forEach(tag -> checkName("tag", tag, null));
    }
  }

  public static void check(Filter filter) {
    checkAtMost("filter streams", filter.streams().size(), MAX_FILTER_ENTRIES, null);
    checkNames("filter stream prefixes", "stream prefix", filter.streamPrefixes());
    checkNames("filter types", "event type", filter.types());
    filter.streams().forEach(Limits::checkStream);
    checkQuery(filter.query());
  }

  /** Checks the name of a stream to read, which may be one that the server writes. */
  public static void checkStream(String stream) {
    if (stream.equals(CLOCK_STREAM)
        || stream.equals(SystemEvents.COMPACTION_STREAM)
        || stream.equals(ErasureEvents.ORDERS_STREAM)) {
      checkName("stream name", stream, null);
    } else {
      checkRemovable(SystemEvents.subjectOf(stream));
    }
  }

  /**
   * Checks the name of a stream to limit, delete or erase. It must be a user's stream or hold a
   * projection's results.
   */
  public static void checkRemovable(String stream) {
    if (stream.startsWith(RESULT_STREAM_PREFIX)) {
      checkName("stream name", stream, null);
    } else {
      checkUserStream(stream);
    }
  }

  /** Checks the name of a stream in a user's append, which may be the side stream of snapshots. */
  public static void checkWritable(String stream) {
    checkUserStream(
        stream.startsWith(SideStreams.SNAPSHOTS_PREFIX) ? SystemEvents.subjectOf(stream) : stream);
  }

  static void checkUserPrefix(String prefix) {
    checkName("stream prefix", prefix, null);
    checkUserStream(prefix);
  }

  /** Checks the name of a stream that a user wants to write to. */
  public static void checkUserStream(String stream) {
    checkName("stream name", stream, null);
    if (stream.startsWith("$")) {
      throw invalid(
          "stream name",
          "stream name \"%s\" starts with $, which is reserved for the system".formatted(stream));
    }
  }

  private static void checkNames(String list, String what, List<String> names) {
    checkAtMost(list, names.size(), MAX_FILTER_ENTRIES, null);
    for (String name : names) {
      checkName(what, name, null);
    }
  }

  public static void checkName(String what, String name, @Nullable UUID id) {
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

  public static void checkAtMost(String name, long found, long limit, @Nullable UUID id) {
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

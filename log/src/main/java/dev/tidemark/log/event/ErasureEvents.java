package dev.tidemark.log.event;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.UUID;

/**
 * The names and the encoding of the events that record erasures. An erasure is one {@link
 * ErasureOrder}, directly after an {@code ErasureNotice} for each stream that it affects. None of
 * these events is ever removed.
 */
public final class ErasureEvents {
  /** Holds the two types below. */
  public static final String ORDERS_STREAM = "$erasures";

  public static final String ORDERED = "$erasureOrdered";

  /** Says who has carried an erasure out. */
  public static final String FINISHED = "$erasureFinished";

  /** This prefix and a stream's name form the name of the stream that holds its notices. */
  public static final String NOTICES_PREFIX = "$erasures-";

  public static final String NOTICE = "$erasure";

  private ErasureEvents() {}

  public static boolean holdsNotices(String stream) {
    return stream.startsWith(NOTICES_PREFIX);
  }

  /** Whether the stream holds orders or notices. */
  public static boolean isOwn(String stream) {
    return stream.startsWith(ORDERS_STREAM);
  }

  /** An event with a record as its JSON data. */
  public static NewEvent event(UUID id, String type, Record data, List<String> tags) {
    return new NewEvent(
        id, type, encode(data), FieldCodec.EMPTY, tags, NewEvent.JSON, NewEvent.NO_TIME);
  }

  public static byte[] encode(Record data) {
    try {
      return Json.MAPPER.writeValueAsBytes(data);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Reads what {@link #encode} gives. */
  public static <T extends Record> T parse(byte[] data, Class<T> type) {
    try {
      return Json.MAPPER.readValue(data, type);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * A notice as a subscriber gets it: in the stream that it is about. Other events stay as they
   * are.
   */
  public static Event asDelivered(Event event) {
    return holdsNotices(event.stream())
        ? new Event(
            event.position(),
            SystemEvents.subjectOf(event.stream()),
            event.revision(),
            event.commitTimeMicros(),
            event.body())
        : event;
  }

  /** Loaded with the first erasure, so that a start does not pay for it. */
  private static final class Json {
    static final ObjectMapper MAPPER =
        new ObjectMapper()
            .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
  }
}

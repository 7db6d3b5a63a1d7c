package dev.tidemark.log.event;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.UUID;

/**
 * The part of an event that its writer supplies. The arrays are shared and never copied, so nobody
 * may change them.
 */
@SuppressWarnings("ArrayRecordComponent") // Payloads are not copied; equals compares contents.
public record NewEvent(
    UUID id,
    String type,
    byte[] data,
    byte[] metadata,
    List<String> tags,
    String contentType,
    long eventTimeMicros) {
  /** The event time of an event that has none. */
  public static final long NO_TIME = Long.MIN_VALUE;

  public static final String JSON = "application/json";

  /** For data that a client of KurrentDB has declared as JSON, and that is not. */
  public static final String DECLARED_JSON = "application/x-declared-json";

  public NewEvent {
    tags = List.copyOf(tags);
  }

  /** Whether the content type, without its parameters, is application/json or ends in +json. */
  public boolean isJson() {
    if (contentType.equals(JSON)) {
      return true;
    }
    int parameters = contentType.indexOf(';');
    String media = (parameters < 0 ? contentType : contentType.substring(0, parameters)).strip();
    return media.equalsIgnoreCase(JSON)
        || media.regionMatches(true, media.length() - 5, "+json", 0, 5);
  }

  /** The bytes that count towards the size limits, apart from the stream's name. */
  public int contentBytes() {
    long bytes =
        (long) data.length + metadata.length + Utf8.length(type) + Utf8.length(contentType);
    for (String tag : tags) {
      bytes += Utf8.length(tag);
    }
    return (int) Math.min(bytes, Integer.MAX_VALUE);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof NewEvent that
        && id.equals(that.id)
        && type.equals(that.type)
        && Arrays.equals(data, that.data)
        && Arrays.equals(metadata, that.metadata)
        && tags.equals(that.tags)
        && contentType.equals(that.contentType)
        && eventTimeMicros == that.eventTimeMicros;
  }

  @Override
  public int hashCode() {
    return Objects.hash(id, type);
  }

  @Override
  public String toString() {
    return type + " " + id + " (" + data.length + " bytes)";
  }
}

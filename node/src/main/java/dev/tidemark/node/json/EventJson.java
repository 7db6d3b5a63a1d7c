package dev.tidemark.node.json;

import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import dev.tidemark.v1.Event;
import java.time.Instant;
import java.util.Base64;

/** An event as one JSON object. */
public final class EventJson {
  private EventJson() {}

  public static JsonObject of(Event event) {
    return of(event, false);
  }

  /** Like {@link #of}, but parsing the result gives exactly the same data and metadata bytes. */
  public static JsonObject exact(Event event) {
    return of(event, true);
  }

  private static JsonObject of(Event event, boolean exact) {
    // An event that is still in a node's spool has no position, revision or commit time.
    boolean placed = event.getPosition() > 0;
    var json =
        new JsonObject()
            .putNullable("position", placed ? event.getPosition() : null)
            .put("stream", event.getStream())
            .putNullable("revision", placed ? event.getRevision() : null)
            .put("id", event.getId())
            .put("type", event.getType());
    putBytes(json, "data", event.getData(), hasJsonData(event), exact);
    if (!event.getMetadata().isEmpty()) {
      putBytes(json, "metadata", event.getMetadata(), isJson(event.getMetadata()), exact);
    }
    json.put("tags", event.getTagsList()).put("content_type", contentType(event));
    if (event.getRedacted()) {
      json.put("redacted", true);
    }
    if (event.hasEventTime()) {
      json.put("event_time", iso(event.getEventTime()));
    }
    return json.put("commit_time", placed ? iso(event.getCommitTime()) : null);
  }

  public static String iso(Timestamp time) {
    return Instant.ofEpochSecond(time.getSeconds(), time.getNanos()).toString();
  }

  private static void putBytes(
      JsonObject json, String name, ByteString bytes, boolean isJson, boolean exact) {
    if (isJson && !exact) {
      json.putCompacted(name, bytes.toStringUtf8());
    } else if (isJson && survivesInALine(bytes.toStringUtf8())) {
      json.putRaw(name, bytes.toStringUtf8());
    } else {
      json.put(name + "_base64", Base64.getEncoder().encodeToString(bytes.toByteArray()));
    }
  }

  private static boolean survivesInALine(String json) {
    return json.equals(json.strip())
        && json.charAt(0) != 0xfeff
        && json.chars().noneMatch(JsonText::isUnsafe);
  }

  public static String contentType(Event event) {
    return event.getContentType().isEmpty() ? "application/json" : event.getContentType();
  }

  /** The server has validated application/json data. Other JSON content types are checked here. */
  public static boolean hasJsonData(Event event) {
    String type = contentType(event);
    return type.equals("application/json") || (type.contains("json") && isJson(event.getData()));
  }

  private static boolean isJson(ByteString bytes) {
    return bytes.isValidUtf8() && JsonText.isOneValue(bytes.toStringUtf8());
  }
}

package dev.tidemark.server.json;

import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import dev.tidemark.v1.Event;
import java.time.Instant;
import java.util.Base64;

/** An event as one JSON object. */
public final class EventJson {
  private EventJson() {}

  public static Json of(Event event) {
    var json =
        new Json()
            .put("position", event.getPosition())
            .put("stream", event.getStream())
            .put("revision", event.getRevision())
            .put("id", event.getId())
            .put("type", event.getType());
    putBytes(json, "data", event.getData(), hasJsonData(event));
    if (!event.getMetadata().isEmpty()) {
      putBytes(json, "metadata", event.getMetadata(), isJson(event.getMetadata()));
    }
    json.put("tags", event.getTagsList()).put("content_type", contentType(event));
    if (event.hasEventTime()) {
      json.put("event_time", iso(event.getEventTime()));
    }
    return json.put("commit_time", iso(event.getCommitTime()));
  }

  private static String iso(Timestamp time) {
    return Instant.ofEpochSecond(time.getSeconds(), time.getNanos()).toString();
  }

  private static void putBytes(Json json, String name, ByteString bytes, boolean inline) {
    if (inline) {
      json.putInline(name, bytes.toStringUtf8());
    } else {
      json.put(name + "_base64", Base64.getEncoder().encodeToString(bytes.toByteArray()));
    }
  }

  public static String contentType(Event event) {
    return event.getContentType().isEmpty() ? "application/json" : event.getContentType();
  }

  /** The server has checked application/json. Its relatives are checked here. */
  public static boolean hasJsonData(Event event) {
    String type = contentType(event);
    return type.equals("application/json") || (type.contains("json") && isJson(event.getData()));
  }

  private static boolean isJson(ByteString bytes) {
    return bytes.isValidUtf8() && Json.isOneValue(bytes.toStringUtf8());
  }
}

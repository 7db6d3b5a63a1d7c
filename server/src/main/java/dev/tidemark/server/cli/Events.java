package dev.tidemark.server.cli;

import com.google.protobuf.ByteString;
import dev.tidemark.v1.Event;
import java.util.Base64;

/** Events, as text and as JSON. */
final class Events {
  private Events() {}

  static Json json(Event event) {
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
      json.put("event_time", Words.of(event.getEventTime()));
    }
    return json.put("commit_time", Words.of(event.getCommitTime()));
  }

  static String text(Event event) {
    String data;
    if (hasJsonData(event)) {
      data = Json.compact(event.getData().toStringUtf8());
    } else if (contentType(event).startsWith("text/") && event.getData().isValidUtf8()) {
      data = Json.quoted(event.getData().toStringUtf8());
    } else {
      data = "(" + event.getData().size() + " bytes of " + contentType(event) + ")";
    }
    String place = event.getPosition() + "  " + event.getStream() + "@" + event.getRevision();
    String tags = event.getTagsCount() == 0 ? "" : "  " + event.getTagsList();
    String duplicate = event.getPossibleDuplicate() ? "  (possible duplicate)" : "";
    String retried = event.getRetried() ? "  (retried)" : "";
    return place + "  " + event.getType() + "  " + data + tags + duplicate + retried;
  }

  private static void putBytes(Json json, String name, ByteString bytes, boolean inline) {
    if (inline) {
      json.putInline(name, bytes.toStringUtf8());
    } else {
      json.put(name + "_base64", Base64.getEncoder().encodeToString(bytes.toByteArray()));
    }
  }

  private static String contentType(Event event) {
    return event.getContentType().isEmpty() ? "application/json" : event.getContentType();
  }

  /** The server has checked application/json. Its relatives are checked here. */
  private static boolean hasJsonData(Event event) {
    String type = contentType(event);
    return type.equals("application/json") || (type.contains("json") && isJson(event.getData()));
  }

  private static boolean isJson(ByteString bytes) {
    return bytes.isValidUtf8() && Json.isOneValue(bytes.toStringUtf8());
  }
}

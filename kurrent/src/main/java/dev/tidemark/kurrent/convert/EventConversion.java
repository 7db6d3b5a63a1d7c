package dev.tidemark.kurrent.convert;

import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.NewEvent;
import io.grpc.Status;
import io.kurrent.dbclient.proto.shared.Shared;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadResp.ReadEvent;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadResp.ReadEvent.RecordedEvent;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;

/** Converts events and their ids, in both directions. */
public final class EventConversion {
  public static final String METADATA = "$metadata";
  public static final String ERASED = "$erased";
  public static final String TOMBSTONE = "$tombstone";
  public static final String STREAM_DELETED = "$streamDeleted";

  public static final String TYPE_KEY = "type";
  public static final String CONTENT_TYPE_KEY = "content-type";
  public static final String CREATED_KEY = "created";
  public static final String JSON = "application/json";
  public static final Shared.Empty EMPTY = Shared.Empty.getDefaultInstance();

  private static final String BINARY = "application/octet-stream";

  /** For data that was declared as JSON and is not, which the log would refuse as JSON. */
  private static final String DECLARED_JSON = "application/x-declared-json";

  /** The protocol has no field that marks a redacted event, so its metadata does. */
  private static final ByteString REDACTED = ByteString.copyFromUtf8("{\"$redacted\":true}");

  private static final long TICKS_PER_SECOND = 10_000_000;
  private static final int NANOS_PER_TICK = 100;
  public static final String LINK = "$>";
  private static final Pattern LINK_DATA = Pattern.compile("[0-9]+@.*", Pattern.DOTALL);
  private static final int ID_CHARS = 36;

  private EventConversion() {}

  public static NewEvent proposed(
      Shared.UUID id, Map<String, String> properties, ByteString metadata, ByteString data) {
    String type = properties.getOrDefault(TYPE_KEY, "");
    String contentType = properties.get(CONTENT_TYPE_KEY);
    if (type.isEmpty() || contentType == null) {
      String missing =
          contentType != null
              ? TYPE_KEY
              : type.isEmpty() ? TYPE_KEY + "," + CONTENT_TYPE_KEY : CONTENT_TYPE_KEY;
      throw KurrentErrors.withTrailers(
          Status.INVALID_ARGUMENT,
          "the event's metadata lacks " + missing,
          "missing-required-metadata-property",
          "required-metadata-properties",
          missing);
    }
    return proposed(uuid(id), type, contentType.equals(JSON), metadata, data);
  }

  public static NewEvent proposed(
      UUID id, String type, boolean declaredJson, ByteString metadata, ByteString data) {
    if (id.getMostSignificantBits() == 0 && id.getLeastSignificantBits() == 0) {
      throw KurrentErrors.invalid("an event's id must not be all zeros");
    }
    return NewEvent.newBuilder()
        .setId(id.toString())
        .setType(type)
        .setContentType(contentType(declaredJson, data))
        .setMetadata(metadata)
        .setData(data)
        .build();
  }

  public static String contentType(boolean declaredJson, ByteString data) {
    return !declaredJson ? BINARY : JsonConversion.isOneValue(data) ? JSON : DECLARED_JSON;
  }

  public static UUID uuid(Shared.UUID id) {
    return id.hasStructured()
        ? new UUID(
            id.getStructured().getMostSignificantBits(),
            id.getStructured().getLeastSignificantBits())
        : uuid(id.getString());
  }

  public static UUID uuid(String text) {
    try {
      if (text.length() == ID_CHARS) {
        return UUID.fromString(text);
      }
    } catch (IllegalArgumentException malformed) {
      throw KurrentErrors.invalid("the id \"" + text + "\" is no UUID");
    }
    throw KurrentErrors.invalid("an id must be a UUID of " + ID_CHARS + " characters");
  }

  public static Shared.UUID structured(UUID id) {
    return Shared.UUID
        .newBuilder()
        .setStructured(
            Shared.UUID
                .Structured
                .newBuilder()
                .setMostSignificantBits(id.getMostSignificantBits())
                .setLeastSignificantBits(id.getLeastSignificantBits()))
        .build();
  }

  /** Converts an event for a reader. For a link whose target is gone, only {@code link} is set. */
  public static ReadEvent read(Event event, boolean resolveLinks, boolean textIds) {
    var read = ReadEvent.newBuilder().setCommitPosition(event.getPosition());
    RecordedEvent recorded = recorded(event, textIds);
    if (event.hasTarget()) {
      read.setEvent(recorded(event.getTarget(), textIds)).setLink(recorded);
    } else if (resolveLinks
        && event.getType().equals(LINK)
        && LINK_DATA.matcher(event.getData().toStringUtf8()).matches()) {
      read.setLink(recorded);
    } else {
      read.setEvent(recorded);
    }
    return read.build();
  }

  private static RecordedEvent recorded(Event event, boolean textIds) {
    Timestamp created = event.hasEventTime() ? event.getEventTime() : event.getCommitTime();
    return RecordedEvent.newBuilder()
        .setId(
            textIds
                ? Shared.UUID.newBuilder().setString(event.getId()).build()
                : structured(UUID.fromString(event.getId())))
        .setStreamIdentifier(StreamNames.identifier(event.getStream()))
        .setStreamRevision(
            event.getType().equals(STREAM_DELETED) ? Long.MAX_VALUE : event.getRevision())
        .setCommitPosition(event.getPosition())
        .setPreparePosition(event.getPosition())
        .putMetadata(TYPE_KEY, event.getType())
        .putMetadata(CONTENT_TYPE_KEY, isJson(event.getContentType()) ? JSON : BINARY)
        .putMetadata(
            CREATED_KEY,
            Long.toString(
                created.getSeconds() * TICKS_PER_SECOND + created.getNanos() / NANOS_PER_TICK))
        .setCustomMetadata(
            event.getRedacted() && !event.getStream().startsWith("$$")
                ? REDACTED
                : event.getMetadata())
        .setData(event.getData())
        .build();
  }

  private static boolean isJson(String contentType) {
    if (contentType.equals(JSON) || contentType.equals(DECLARED_JSON)) {
      return true;
    }
    String media = contentType.split(";", 2)[0].strip().toLowerCase(Locale.ROOT);
    return media.equals(JSON) || media.endsWith("+json");
  }

  public static Timestamp timeOfTicks(long ticks) {
    return Timestamp.newBuilder()
        .setSeconds(Math.floorDiv(ticks, TICKS_PER_SECOND))
        .setNanos((int) Math.floorMod(ticks, TICKS_PER_SECOND) * NANOS_PER_TICK)
        .build();
  }
}

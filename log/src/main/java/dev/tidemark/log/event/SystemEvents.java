package dev.tidemark.log.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;

/**
 * The names and rules of the events that delete, limit, compact and erase streams. They are called
 * control events. Since they are in the log like any other event, a snapshot or a backup needs
 * nothing besides its segments.
 */
public final class SystemEvents {
  /** The type of an event that points to another. */
  public static final String LINK = "$>";

  /**
   * This prefix and a stream's name form the name of its metadata stream, which holds events of the
   * three types below.
   */
  public static final String METADATA_PREFIX = "$$";

  /** Its data is a {@link StreamMetadata}. */
  public static final String METADATA = "$metadata";

  public static final String TOMBSTONE = "$tombstone";
  public static final String ERASED = "$erased";

  /** The last event of a tombstoned stream. */
  public static final String STREAM_DELETED = "$streamDeleted";

  /** Holds the two types below. The data of each is a stream prefix, as plain text. */
  public static final String COMPACTION_STREAM = "$compaction";

  public static final String COMPACTION_STARTED = "$compactionStarted";
  public static final String COMPACTION_STOPPED = "$compactionStopped";

  /** An event's compaction key is its first tag with this prefix. */
  public static final String KEY_TAG_PREFIX = "key:";

  /** In a compacted stream, an event of this type removes its key. */
  public static final String KEY_DELETED = "$keyDeleted";

  /**
   * The type of a filler, which is a hidden event that takes the place of a revision that an import
   * lacks. No writer can use this type.
   */
  public static final String FILLER = "";

  private SystemEvents() {}

  /** Whether the stream's events change what is hidden. */
  public static boolean isControl(String stream) {
    return stream.startsWith(METADATA_PREFIX)
        || stream.equals(COMPACTION_STREAM)
        || ErasureEvents.isOwn(stream);
  }

  /**
   * For a metadata stream, a side stream or a stream of notices, the stream that it goes with. For
   * any other, the stream itself.
   */
  public static String subjectOf(String stream) {
    if (SideStreams.isSide(stream) || ErasureEvents.holdsNotices(stream)) {
      return stream.substring(stream.indexOf('-') + 1);
    }
    return stream.startsWith(METADATA_PREFIX) ? stream.substring(METADATA_PREFIX.length()) : stream;
  }

  /** The prefixes of all streams whose {@link #subjectOf subject} has this prefix. */
  public static List<String> prefixesAbout(String prefix) {
    return List.of(
        prefix,
        METADATA_PREFIX + prefix,
        SideStreams.SCHEDULES_PREFIX + prefix,
        SideStreams.SNAPSHOTS_PREFIX + prefix,
        ErasureEvents.NOTICES_PREFIX + prefix);
  }

  /**
   * Whether this is a metadata event that deletes its stream in such a way that a later append
   * brings the stream back.
   */
  public static boolean isSoftDelete(Event event) {
    NewEvent body = event.body();
    return event.stream().startsWith(METADATA_PREFIX)
        && (body.type().equals(ERASED)
            || (body.type().equals(METADATA) && StreamMetadata.parse(body.data()).deletes()));
  }

  /**
   * Throws for an event that a control stream cannot hold, so that applying a committed one never
   * fails.
   */
  public static void check(String stream, NewEvent event) {
    String type = event.type();
    if (stream.equals(COMPACTION_STREAM)
        && (type.equals(COMPACTION_STARTED) || type.equals(COMPACTION_STOPPED))) {
      Limits.checkUserPrefix(new String(event.data(), UTF_8));
    } else if (stream.startsWith(METADATA_PREFIX) && type.equals(METADATA)) {
      StreamMetadata.parse(event.data());
    } else if (stream.equals(ErasureEvents.ORDERS_STREAM) && type.equals(ErasureEvents.ORDERED)) {
      ErasureOrder.parse(event.data());
    } else if (stream.equals(ErasureEvents.ORDERS_STREAM) && type.equals(ErasureEvents.FINISHED)) {
      return;
    } else if (!stream.startsWith(METADATA_PREFIX)
        || !(type.equals(TOMBSTONE) || type.equals(ERASED))) {
      throw InvalidInputException.invalid(
          "event type", "stream \"%s\" cannot hold an event of type %s".formatted(stream, type));
    }
  }

  /**
   * The part of a control event's data that the index needs, the time of a schedule, and nothing
   * for any other event. It never includes a user's custom metadata.
   */
  public static byte[] controlDataOf(String stream, NewEvent event) {
    if (stream.equals(COMPACTION_STREAM) || ErasureEvents.isOwn(stream)) {
      return event.data();
    } else if (SideStreams.putsSchedule(stream, event.type())) {
      return ByteBuffer.allocate(Long.BYTES).putLong(event.eventTimeMicros()).array();
    }
    return stream.startsWith(METADATA_PREFIX) && event.type().equals(METADATA)
        ? StreamMetadata.parse(event.data()).withoutCustom().toJson()
        : FieldCodec.EMPTY;
  }

  public static NewEvent filler(long revision) {
    return new NewEvent(
        new UUID(Long.MIN_VALUE, revision),
        FILLER,
        FieldCodec.EMPTY,
        FieldCodec.EMPTY,
        List.of(),
        NewEvent.JSON,
        NewEvent.NO_TIME);
  }
}

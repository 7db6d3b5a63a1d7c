package dev.tidemark.log.event;

import java.nio.ByteBuffer;
import java.util.List;

/**
 * The two streams that go with a user's stream: its pending schedules, and its snapshots. A side
 * stream is always compacted, and has the roles of its subject. Deleting or erasing the subject
 * does the same to it.
 */
public final class SideStreams {
  public static final String SCHEDULES_PREFIX = "$schedules-";
  public static final String SNAPSHOTS_PREFIX = "$snapshots-";
  public static final List<String> PREFIXES = List.of(SCHEDULES_PREFIX, SNAPSHOTS_PREFIX);

  /**
   * Puts a schedule, whose time is this event's event time. A later event with the same key ends
   * it.
   */
  public static final String SCHEDULED = "$scheduled";

  /** With a schedule's name, this is the only tag of its events. */
  public static final String SCHEDULE_TAG_PREFIX = SystemEvents.KEY_TAG_PREFIX + "$schedule:";

  private SideStreams() {}

  public static boolean isSide(String stream) {
    return holdsSchedules(stream) || stream.startsWith(SNAPSHOTS_PREFIX);
  }

  public static boolean holdsSchedules(String stream) {
    return stream.startsWith(SCHEDULES_PREFIX);
  }

  public static boolean putsSchedule(String stream, String type) {
    return holdsSchedules(stream) && type.equals(SCHEDULED);
  }

  /** The tags of the event that a schedule will append. They follow its version, delay and type. */
  public static List<String> scheduledTags(NewEvent put) {
    ByteBuffer data = ByteBuffer.wrap(put.data()).position(1 + Long.BYTES);
    FieldCodec.getText(data);
    return FieldCodec.getTagsOfBody(data);
  }
}

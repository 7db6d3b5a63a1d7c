package dev.tidemark.projections.js;

import dev.tidemark.log.event.Limits;
import dev.tidemark.policy.proto.ZoneOffsets;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.graalvm.polyglot.Value;
import org.jspecify.annotations.Nullable;

/**
 * What {@code window()} was given. All times are milliseconds.
 *
 * @param size a window's length, or the gap that ends a session
 * @param every the distance between the starts of tumbling or hopping windows
 * @param delay how far the watermark stays behind the latest event time
 * @param lateness how long after its end, by the watermark, a window takes corrections
 * @param keep how long after its end, by the watermark, a window has a row
 * @param idle how long the projection must have had no event for its time to run on by itself
 * @param future how far an event time may be ahead of its commit time
 * @param calendar for calendar windows, which have no {@code size} or {@code every}
 */
public record WindowRule(
    Kind kind,
    long size,
    long every,
    long delay,
    long lateness,
    long keep,
    long idle,
    long future,
    @Nullable LocalCalendar calendar) {
  public enum Kind {
    TUMBLING,
    HOPPING,
    SLIDING,
    SESSION,
    CALENDAR
  }

  /** The stream of the ticks, and of the events that record changes of commit time. */
  public static final String CLOCK_STREAM = Limits.CLOCK_STREAM;

  /** The type of the event that the leader appends when a window is due and the log is idle. */
  public static final String TICK_TYPE = "$tick";

  /** The type of an event by which a producer says that nothing earlier will follow. */
  public static final String WATERMARK_TYPE = "$watermark";

  private static final long MAX_MILLIS = TimeUnit.DAYS.toMillis(36_500);

  static WindowRule read(Value value, ZoneOffsets zone) {
    Value calendar = value.getMember("calendar");
    return new WindowRule(
        Kind.valueOf(value.getMember("kind").asString()),
        value.getMember("size").asLong(),
        value.getMember("every").asLong(),
        value.getMember("delay").asLong(),
        value.getMember("lateness").asLong(),
        value.getMember("keep").asLong(),
        value.getMember("idle").asLong(),
        value.getMember("future").asLong(),
        calendar.isNull() ? null : LocalCalendar.read(calendar, zone));
  }

  void check() throws ScriptFailure {
    require(
        LongStream.of(size, every, delay, lateness, keep, idle, future)
            .allMatch(time -> time >= 0 && time <= MAX_MILLIS),
        "a duration must be from 0 to 36500d");
    require((calendar != null) == (kind == Kind.CALENDAR), "calendar needs a zone");
    if (calendar != null) {
      require(
          calendar.offsets().getOffsetsCount() > 0,
          "there is no time zone named \""
              + calendar.zone()
              + "\"; use a name like 'Europe/Berlin' or 'UTC'");
    }
    require(calendar != null || (size > 0 && every > 0), "a window's length must be more than 0");
    require(every <= size, "every must not be longer than the window");
    require(
        size <= every * ScriptLimits.MAX_WINDOWS_PER_EVENT,
        "an event may be in at most "
            + ScriptLimits.MAX_WINDOWS_PER_EVENT
            + " windows, so every must be longer");
    require(keep >= lateness, "keep must not be shorter than lateness");
  }

  /** Whether its windows depend on the events, and so may have to fold earlier ones again. */
  public boolean hasMembers() {
    return kind == Kind.SLIDING || kind == Kind.SESSION;
  }

  private static void require(boolean holds, String problem) throws ScriptFailure {
    if (!holds) {
      throw ScriptFailure.everywhere("window(): " + problem, 0);
    }
  }
}

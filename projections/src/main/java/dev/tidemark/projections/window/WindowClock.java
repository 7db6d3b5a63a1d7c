package dev.tidemark.projections.window;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.projections.js.WindowRule;
import dev.tidemark.projections.store.PendingChanges;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A windowed projection's time, in milliseconds. Only events of the log move it. While the log is
 * idle, the leader appends a tick event whenever a window is due.
 */
public final class WindowClock {
  /** Stands for a time before any event. Durations can be added to it without overflow. */
  private static final long BEFORE_ANY_EVENT = Long.MIN_VALUE / 2;

  public static final long NEVER = Long.MAX_VALUE;

  /** Windows that end at or before it are closed. */
  long watermark = BEFORE_ANY_EVENT;

  /**
   * No timer is earlier than this. A search that starts here spares the store a walk over timers
   * that have been deleted.
   */
  long nextTimer = NEVER;

  long lateEvents;

  /** The names of the projections from which this one's input was derived. */
  final Set<String> lineage = new TreeSet<>();

  // Where the last event or marker left the watermark, and when that was committed.
  private long lastWatermark = BEFORE_ANY_EVENT;
  private long lastCommit = BEFORE_ANY_EVENT;

  /** Moves the watermark up to the time that an event or a watermark event gives. */
  void advance(long time, long commit) {
    watermark = Math.max(watermark, time);
    lastWatermark = watermark;
    lastCommit = commit;
  }

  /**
   * Once the projection has been idle for long enough, the watermark advances as fast as commit
   * time does.
   */
  void tick(long commit, WindowRule rule) {
    if (lastCommit != BEFORE_ANY_EVENT && commit - lastCommit >= rule.idle()) {
      watermark = Math.max(watermark, lastWatermark + (commit - lastCommit));
    }
  }

  /** Makes the next event look through all timers, since some that were due have been skipped. */
  void revisitTimers() {
    nextTimer = BEFORE_ANY_EVENT;
  }

  /**
   * Commit time has been set back, so this takes back any advance of the watermark that the wrong
   * time may have caused.
   *
   * @param beforeLeap the watermark at the leap, or {@link #NEVER} if the log recorded none
   */
  void reset(long commit, long beforeLeap, WindowRule rule) {
    watermark = Math.min(Math.min(lastWatermark, beforeLeap), commit - rule.delay());
    lastWatermark = watermark;
    lastCommit = Math.min(lastCommit, commit);
  }

  /**
   * The earliest commit time at which a tick would fire a timer: 0 if one is overdue, and {@link
   * #NEVER} if there is none.
   */
  long tickDue(WindowRule rule) {
    if (nextTimer == NEVER || nextTimer <= watermark) {
      return nextTimer == NEVER ? NEVER : 0;
    }
    return lastCommit + Math.max(rule.idle(), nextTimer - lastWatermark);
  }

  public static Append newTick(UUID id) {
    var tick =
        new NewEvent(
            id,
            WindowRule.TICK_TYPE,
            "{}".getBytes(UTF_8),
            new byte[0],
            List.of(),
            NewEvent.JSON,
            NewEvent.NO_TIME);
    return new Append(
        List.of(new StreamWrite(WindowRule.CLOCK_STREAM, Expectation.ANY, List.of(tick))));
  }

  byte[] encode() {
    byte[] names = String.join("\n", lineage).getBytes(UTF_8);
    return ByteBuffer.allocate(5 * Long.BYTES + names.length)
        .putLong(watermark)
        .putLong(nextTimer)
        .putLong(lateEvents)
        .putLong(lastWatermark)
        .putLong(lastCommit)
        .put(names)
        .array();
  }

  /** Whether a window entry is about the projection's time, and not about a key. */
  public static boolean isTimeEntry(byte[] key) {
    return key.length == 1;
  }

  /** For changes that add timers: has the next event look through all of them. */
  public static void revisitTimersIn(PendingChanges pending) throws ScriptFailure {
    WindowClock clock = decode(pending.windowEntry(WindowTable.CLOCK));
    clock.revisitTimers();
    pending.putWindowEntry(WindowTable.CLOCK, clock.encode());
  }

  /** How many events have been dropped as late. The function reads a model's window entries. */
  public static long lateEventsIn(Function<byte[], byte @Nullable []> entries) {
    return decode(entries.apply(WindowTable.CLOCK)).lateEvents;
  }

  /**
   * The earliest commit time at which a tick would fire a timer, once these changes are stored: 0
   * if a timer is overdue, and {@link #NEVER} if there is none.
   */
  public static long tickDueIn(PendingChanges pending, WindowRule rule) {
    return decode(pending.windowEntry(WindowTable.CLOCK)).tickDue(rule);
  }

  static WindowClock decode(byte @Nullable [] windowEntry) {
    var clock = new WindowClock();
    if (windowEntry != null) {
      ByteBuffer in = ByteBuffer.wrap(windowEntry);
      clock.watermark = in.getLong();
      clock.nextTimer = in.getLong();
      clock.lateEvents = in.getLong();
      clock.lastWatermark = in.getLong();
      clock.lastCommit = in.getLong();
      UTF_8.decode(in).toString().lines().forEach(clock.lineage::add);
    }
    return clock;
  }
}

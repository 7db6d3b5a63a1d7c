package dev.tidemark.node.schedule;

import dev.tidemark.cluster.commit.Committer;
import dev.tidemark.cluster.disk.DiskSpace;
import dev.tidemark.cluster.ledger.Command;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.Schedule;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.index.ScheduleIndex.Due;
import dev.tidemark.log.segment.ArchiveUnavailableException;
import dev.tidemark.log.segment.UnreadableRecordException;
import dev.tidemark.node.leader.Leadership;
import dev.tidemark.runtime.Environment;
import dev.tidemark.runtime.Futures;
import dev.tidemark.runtime.Loop;
import dev.tidemark.runtime.NodeThread;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * On the leader, proposes each schedule whose time has come. It keeps no state that matters: the
 * ledger appends a schedule only while it is pending, so a proposal can be lost or repeated.
 */
public final class ScheduleTimer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ScheduleTimer.class);
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
  private static final int BATCH_SCHEDULES = 1000;
  private static final int BATCH_BYTES = 1 << 20;

  /**
   * More blocks than this would push each other out of the archive's cache before they are read.
   */
  private static final int MAX_FETCHES = 16;

  private final EventLog log;
  private final Leadership leadership;
  private final Committer committer;
  private final DiskSpace disk;
  private final Environment environment;
  private final Loop loop;
  private volatile long overdueMicros;

  // Only the loop uses these.
  private int fetches;
  private CompletableFuture<?> batch = CompletableFuture.completedFuture(true);

  public ScheduleTimer(
      EventLog log,
      Leadership leadership,
      Committer committer,
      DiskSpace disk,
      Environment environment) {
    this.log = log;
    this.leadership = leadership;
    this.committer = committer;
    this.disk = disk;
    this.environment = environment;
    loop = environment.scheduler().loop(NodeThread.SCHEDULES, "", this::step);
  }

  public void start() {
    loop.start();
  }

  public void leadershipChanged() {
    loop.wake();
  }

  /**
   * How long ago the time of the oldest schedule came that is not appended yet. 0 on a follower.
   */
  public long overdueMicros() {
    return overdueMicros;
  }

  private long step() {
    if (leadership.current() == null) {
      overdueMicros = 0;
      return Loop.UNTIL_WOKEN;
    }
    long nowMicros = log.clock().presentMicros();
    try {
      return nowMicros != 0 && batch.isDone() && proposeDue(nowMicros) ? Loop.AT_ONCE : POLL_NANOS;
    } catch (RuntimeException e) {
      LOG.warn("Cannot append the schedules that are due, and will try again", e);
      return 20 * POLL_NANOS;
    } catch (OutOfMemoryError e) {
      return POLL_NANOS; // A script may have filled the heap for a moment.
    }
  }

  /** Returns whether there may be more to do at once. */
  private boolean proposeDue(long nowMicros) {
    List<Due> due = log.schedules().dueBy(nowMicros, BATCH_SCHEDULES);
    overdueMicros = due.isEmpty() ? 0 : nowMicros - due.get(0).micros();
    if (due.isEmpty() || disk.isBelowReserve()) {
      return false;
    }
    long head = log.head();
    var commands = new ArrayList<Command.Fire>();
    boolean discarded = false;
    fetches = 0;
    for (int i = 0, bytes = 0;
        i < due.size() && bytes < BATCH_BYTES && fetches < MAX_FETCHES;
        i++) {
      Due next = due.get(i);
      if (next.position() <= head && !log.schedules().isPending(next.position(), head)) {
        log.schedules().discard(next);
        discarded = true;
      } else {
        Command.Fire fire = commandFor(next);
        bytes += fire != null && commands.add(fire) ? fire.sizeBytes() : 0;
      }
    }
    propose(commands);
    return discarded && commands.isEmpty();
  }

  /** Null if the schedule cannot be read at the moment. */
  private Command.@Nullable Fire commandFor(Due due) {
    Event put;
    try {
      put = log.eventAtOnce(due.position());
    } catch (UnreadableRecordException e) {
      fetches +=
          e instanceof ArchiveUnavailableException absent && absent.pending() != null ? 1 : 0;
      return null;
    }
    if (put == null) {
      return null;
    }
    var schedule = Schedule.of(put.stream(), put.body());
    var end =
        new StreamWrite(
            put.stream(),
            Expectation.ANY,
            List.of(Schedule.toEnd(schedule.name(), environment.ids().next(), "appended")));
    return new Command.Fire(
        due.position(), due.micros(), new Append(List.of(end)), schedule.toAppend());
  }

  /** A failure needs no handling, since those schedules stay in the queue. */
  private void propose(List<Command.Fire> commands) {
    long deadlineNanos = environment.clock().deadlineIn(Committer.COMMIT_TIME);
    var outcomes = new ArrayList<CompletableFuture<Boolean>>();
    committer.together(
        () ->
            commands.forEach(
                fire ->
                    outcomes.add(Futures.attempt(() -> committer.commit(fire, deadlineNanos)))));
    batch = CompletableFuture.allOf(outcomes.toArray(CompletableFuture<?>[]::new));
    var unused =
        batch.thenRun(
            () -> {
              if (outcomes.stream().anyMatch(CompletableFuture::join)) {
                loop.wake();
              }
            });
  }

  @Override
  public void close() {
    loop.close();
  }
}

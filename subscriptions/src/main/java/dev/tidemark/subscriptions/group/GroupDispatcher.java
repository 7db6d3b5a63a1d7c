package dev.tidemark.subscriptions.group;

import dev.tidemark.log.event.Event;
import dev.tidemark.policy.catalog.CatalogLimits;
import dev.tidemark.policy.proto.Group;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.subscriptions.retry.HandlerFailure;
import dev.tidemark.subscriptions.retry.RetrySchedule;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides which member of a group gets which event, and what becomes of one that fails. It has no
 * threads, clock or I/O.
 *
 * <p>An event is waiting, out with one member, or being set aside. It leaves when it is
 * acknowledged, or its parking or skipping has committed. Its data is not kept here, since a node
 * may have many groups: it is read from the log each time that it goes out.
 */
final class GroupDispatcher {
  /** A {@link Work}, its strings' headers, and its entries in the maps. */
  private static final int OPEN_EVENT_HEAP_BYTES = 320;

  /** A member of the group, and the events that it has in hand. */
  static final class Member {
    final String name;
    final int maxInFlight;
    final IntSupplier sendable;
    private final long salt;
    private final Set<OpenEvent> out = new LinkedHashSet<>();
    private long delivered;
    private int room;

    private Member(String name, int maxInFlight, IntSupplier sendable, long salt) {
      this.name = name;
      this.maxInFlight = maxInFlight;
      this.sendable = sendable;
      this.salt = salt;
    }
  }

  /** An event that is to go out, and how often it has been tried before. */
  record Assignment(long position, int retries, boolean replayed) {}

  private static final class OpenEvent {
    final long position;
    final int sizeBytes;
    final String ownStream;
    final String type;
    final boolean replayed;

    /** What picks its member when the group is pinned: a stream or a correlation id. */
    final String pin;

    /** Those that {@link RetrySchedule} does not know of. */
    int retries;

    @Nullable Member holder;
    long sentNanos;
    boolean beingSetAside;

    OpenEvent(Event event, boolean replayed, String pin) {
      this.position = event.position();
      this.sizeBytes = event.sizeBytes();
      this.ownStream = event.stream();
      this.type = event.body().type();
      this.replayed = replayed;
      this.pin = pin;
    }
  }

  /** An open event that waits for its next try. */
  private record Delayed(long dueNanos, OpenEvent event) {}

  private final Group definition;
  private final List<Member> members = new ArrayList<>();
  private final NavigableMap<Long, OpenEvent> open = new TreeMap<>();

  /** The open events that could go out now. */
  private final NavigableMap<Long, OpenEvent> due = new TreeMap<>();

  /** When pinned: each pin's open events, of which only the first is ever due. */
  private final Map<String, Deque<OpenEvent>> pins = new HashMap<>();

  /** By position, the retry counts of the events that were open when an epoch ended. */
  private final Map<Long, Integer> earlierRetries = new HashMap<>();

  private final Map<Long, Poison> toSetAside = new TreeMap<>();
  private final Queue<Delayed> delayed =
      new PriorityQueue<>((one, other) -> Long.signum(one.dueNanos() - other.dueNanos()));

  /** The positions that have left since {@link #takeFinished}. */
  private List<Long> finished = new ArrayList<>();

  private RetrySchedule schedule;
  private long membersEver;
  private long delivered;
  private int turn;

  GroupDispatcher(Group definition, RetrySchedule schedule) {
    this.definition = definition;
    this.schedule = schedule;
  }

  /** Each epoch brings its own, with the attempts that earlier ones have stored. */
  void use(RetrySchedule ofEpoch) {
    schedule = ofEpoch;
  }

  /** {@code sendable} says how many events its connection can take at the moment. */
  Member join(String name, int maxInFlight, IntSupplier sendable) {
    var member = new Member(name, maxInFlight, sendable, ++membersEver);
    members.add(member);
    return member;
  }

  void leave(Member member) {
    members.remove(member);
    List.copyOf(member.out)
        .forEach(
            work ->
                retry(
                    work,
                    new HandlerFailure(
                        "its member went away with it", HandlerFailure.Retry.COUNTED),
                    0));
  }

  /** Like {@link #leave}, for a member that is not to blame, so its events use up no retry. */
  void release(Member member) {
    members.remove(member);
    for (OpenEvent work : List.copyOf(member.out)) {
      recall(work);
      due.put(work.position, work);
    }
  }

  /** Events come in position order, apart from one that is replayed while no other is open. */
  void add(Event event, boolean replayed, String pin) {
    var work = new OpenEvent(event, replayed, pin);
    work.retries = Objects.requireNonNullElse(earlierRetries.remove(event.position()), 0);
    open.put(event.position(), work);

    if (definition.getStrategy() == Group.Strategy.PINNED
        || definition.getStrategy() == Group.Strategy.PINNED_BY_CORRELATION) {
      Deque<OpenEvent> line = pins.computeIfAbsent(work.pin, first -> new ArrayDeque<>());
      line.add(work);
      if (line.size() > 1) {
        return;
      }
    }
    due.put(event.position(), work);
  }

  /** About how much of the heap an open event takes here. */
  static int keptBytes(Event event, int pinChars) {
    return OPEN_EVENT_HEAP_BYTES
        + 2 * (event.stream().length() + event.body().type().length() + pinChars);
  }

  /** An open event has been removed from the log, so nobody is to get it. */
  void drop(long position) {
    OpenEvent work = open.get(position);
    if (work != null && !work.beingSetAside) {
      finish(work);
    }
  }

  /** Counts an event as finished without sending it to any member. */
  void pass(long position) {
    finished.add(position);
  }

  /** The events that have left since the last call, apart from replays. */
  List<Long> takeFinished() {
    List<Long> taken = finished;
    finished = new ArrayList<>();
    return taken;
  }

  boolean isOpen(long position) {
    return open.containsKey(position);
  }

  boolean hasDue() {
    return !due.isEmpty();
  }

  /**
   * Hands out what is due to the members that have room. The bounds are for all members together,
   * and the first event goes out whatever its size.
   */
  Map<Member, List<Assignment>> dispatch(long nowNanos, int maxEvents, int maxBytes) {
    var sent = new LinkedHashMap<Member, List<Assignment>>();
    var free = new ArrayList<>(members);
    members.forEach(
        member ->
            member.room =
                Math.min(member.maxInFlight - member.out.size(), member.sendable.getAsInt()));
    free.removeIf(member -> member.room == 0);
    int events = 0;
    long bytes = 0;
    for (Iterator<OpenEvent> each = due.values().iterator(); each.hasNext() && !free.isEmpty(); ) {
      OpenEvent work = each.next();
      if (events > 0 && (events == maxEvents || bytes + work.sizeBytes > maxBytes)) {
        break;
      }
      Member member =
          switch (definition.getStrategy()) {
            case PINNED, PINNED_BY_CORRELATION -> ownerOf(work.pin);
            case SINGLE -> free.get(0);
            case ROUND_ROBIN, UNRECOGNIZED -> free.get(Math.floorMod(turn++, free.size()));
          };
      if (member.room > 0) {
        each.remove();
        events++;
        bytes += work.sizeBytes;
        work.holder = member;
        work.sentNanos = nowNanos;
        member.out.add(work);
        member.delivered++;
        delivered++;
        sent.computeIfAbsent(member, first -> new ArrayList<>())
            .add(new Assignment(work.position, retriesOf(work), work.replayed));
        if (--member.room == 0) {
          free.remove(member);
        }
      }
    }
    return sent;
  }

  /** Picks a pin's member by rendezvous hashing, so that a change of members moves few pins. */
  private Member ownerOf(String pin) {
    return Collections.max(
        members,
        Comparator.comparingLong(
            member ->
                new SplittableRandom(((long) pin.hashCode() << 32) + member.salt).nextLong()));
  }

  /** An acknowledgement counts even after its time ran out, since the event has been handled. */
  void answer(Member member, MemberAnswer answer, long position, String reason, long delayNanos) {
    OpenEvent work = open.get(position);
    if (work == null || work.beingSetAside) {
      return;
    }
    if (answer == MemberAnswer.ACK && (work.holder == member || retriesOf(work) > 0)) {
      finish(work);
    } else if (work.holder == member && answer == MemberAnswer.RETRY) {
      retry(work, new HandlerFailure(reason), 0);
    } else if (work.holder == member && answer == MemberAnswer.LATER) {
      retry(work, new HandlerFailure(reason, HandlerFailure.Retry.LATER, delayNanos), 0);
    } else if (work.holder == member) {
      setAside(
          work, answer == MemberAnswer.SKIP ? Poison.State.SKIPPED : Poison.State.PARKED, reason);
    }
  }

  private int retriesOf(OpenEvent work) {
    return work.retries + schedule.attempts(work.position);
  }

  /** Retries the events whose time has run out, and those whose next try has come. */
  void expire(long nowNanos) {
    long timeoutNanos = TimeUnit.MILLISECONDS.toNanos(definition.getMessageTimeoutMillis());
    for (Member member : timeoutNanos == 0 ? List.<Member>of() : members) {
      for (OpenEvent work :
          member.out.stream()
              .takeWhile(sent -> nowNanos - sent.sentNanos >= timeoutNanos)
              .toList()) {
        String error = "no answer within " + definition.getMessageTimeoutMillis() + " ms";
        retry(work, new HandlerFailure(error), timeoutNanos);
      }
    }
    while (!delayed.isEmpty() && nowNanos - delayed.element().dueNanos() >= 0) {
      OpenEvent work = delayed.remove().event();
      if (work.equals(open.get(work.position))) {
        due.put(work.position, work);
      }
    }
  }

  private void retry(OpenEvent work, HandlerFailure failure, long heldNanos) {
    recall(work);
    // Nothing else goes out during a replay, so its failures are counted and not timed.
    if ((schedule.isTimed() && !work.replayed) || failure.retry() == HandlerFailure.Retry.LATER) {
      schedule
          .record(work.position, failure, heldNanos, definition.getMaxRetries() + 1L)
          .ifPresentOrElse(
              dueNanos -> delayed.add(new Delayed(dueNanos, work)),
              () -> setAside(work, Poison.State.PARKED, failure.error()));
    } else if (work.retries >= definition.getMaxRetries()) {
      setAside(work, Poison.State.PARKED, failure.error());
    } else {
      work.retries++;
      due.put(work.position, work);
    }
  }

  private void setAside(OpenEvent work, Poison.State state, String reason) {
    recall(work);
    work.beingSetAside = true;
    toSetAside.put(
        work.position,
        Poison.newBuilder()
            .setPosition(work.position)
            .setStream(work.ownStream)
            .setType(work.type)
            .setError(
                reason.substring(0, Math.min(reason.length(), 2 * CatalogLimits.MAX_ERROR_LENGTH)))
            .setState(state)
            .build());
  }

  /** Some of the events whose parking or skipping has yet to commit. */
  List<Poison> toSetAside(int most) {
    return toSetAside.values().stream().limit(most).toList();
  }

  /** The parking or skipping of this event has committed. */
  void wasSetAside(long position) {
    OpenEvent work = open.get(position);
    if (toSetAside.remove(position) != null && work != null) {
      finish(work);
    }
  }

  private void finish(OpenEvent work) {
    recall(work);
    open.remove(work.position);
    if (!work.replayed) {
      finished.add(work.position);
    }
    due.remove(work.position);
    Deque<OpenEvent> line = pins.get(work.pin);
    if (line != null) {
      line.remove(work);
      if (line.isEmpty()) {
        pins.remove(work.pin);
      } else {
        due.put(line.element().position, line.element());
      }
    }
  }

  private static void recall(OpenEvent work) {
    if (work.holder != null) {
      work.holder.out.remove(work);
      work.holder = null;
    }
  }

  /** Forgets the open events, which the next epoch reads again, and keeps their retry counts. */
  void clear() {
    open.values().stream()
        .filter(work -> work.retries > 0)
        .forEach(work -> earlierRetries.put(work.position, work.retries));
    members.forEach(member -> member.out.clear());
    open.clear();
    due.clear();
    pins.clear();
    toSetAside.clear();
    delayed.clear();
    finished.clear();
  }

  GroupActivity activity() {
    List<GroupActivity.MemberActivity> shares =
        members.stream()
            .map(
                member ->
                    new GroupActivity.MemberActivity(
                        member.name, member.out.size(), member.maxInFlight, member.delivered))
            .toList();
    return new GroupActivity(
        shares,
        open.size() - shares.stream().mapToInt(GroupActivity.MemberActivity::inFlight).sum(),
        delivered);
  }
}

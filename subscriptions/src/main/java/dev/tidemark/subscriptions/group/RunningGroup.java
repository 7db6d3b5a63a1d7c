package dev.tidemark.subscriptions.group;

import dev.tidemark.log.event.Event;
import dev.tidemark.log.read.Page;
import dev.tidemark.log.segment.UnreadableRecordException;
import dev.tidemark.policy.catalog.CatalogLimits;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Group;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.subscriptions.delivery.SubscriberContext;
import dev.tidemark.subscriptions.delivery.SubscriberCursor;
import dev.tidemark.subscriptions.delivery.SubscriberPool;
import dev.tidemark.subscriptions.delivery.SubscriberTask;
import dev.tidemark.subscriptions.delivery.SubscriptionException;
import dev.tidemark.subscriptions.delivery.SubscriptionException.Kind;
import dev.tidemark.subscriptions.named.ChangeProposer;
import dev.tidemark.subscriptions.named.ConsumerConnection;
import dev.tidemark.subscriptions.named.NamedConsumer;
import dev.tidemark.subscriptions.named.NamedConsumers;
import dev.tidemark.subscriptions.retry.RetrySchedule;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A consumer group on the leader, until its definition changes. While it has members, it is the
 * consumer of the group's named subscription, so epochs, checkpoints, pauses and replays work as
 * for any subscription. Its monitor guards all its state.
 */
final class RunningGroup extends SubscriberTask {
  final Group definition;
  final long generation;
  private final String name;
  private final SubscriberContext context;
  private final NamedConsumers consumers;
  private final GroupDispatcher dispatcher;
  private final Pins pins;
  private final Map<GroupDispatcher.Member, MemberConnection> members = new LinkedHashMap<>();
  private final Set<GroupDispatcher.Member> ungreeted = new HashSet<>();
  private @Nullable GroupConsumer groupConsumer;
  private @Nullable RuntimeException ending;
  private long attachNanos;
  private long heartbeatNanos;

  RunningGroup(SubscriberContext context, Propagator entry, NamedConsumers consumers) {
    super(context);
    this.context = context;
    this.consumers = consumers;
    attachNanos = context.clock().nanoTime();
    heartbeatNanos = attachNanos;
    name = entry.getName();
    generation = entry.getGeneration();
    definition = entry.getSubscription().getGroup();
    pins = new Pins(definition, context.log());
    dispatcher = new GroupDispatcher(definition, new RetrySchedule(0, List.of(), context.clock()));
  }

  synchronized MemberHandle join(String memberName, int maxInFlight, MemberConnection connection) {
    int limit =
        definition.getMaxMembers() == 0
            ? SubscriberPool.MAX_SUBSCRIBERS
            : definition.getMaxMembers();
    if (ending != null) {
      throw ending;
    } else if (members.size() >= limit) {
      throw new SubscriptionException(
          Kind.LIMIT_EXCEEDED,
          name,
          "group \"" + name + "\" has " + limit + " members, which is its limit");
    }
    GroupDispatcher.Member member =
        dispatcher.join(
            memberName, maxInFlight, () -> connection.isReady() ? connection.maxEvents() : 0);
    members.put(member, connection);
    ungreeted.add(member);
    wake();
    return new MemberHandle() {
      @Override
      public void answer(
          MemberAnswer answer, List<Long> positions, String reason, long delayNanos) {
        answered(
            positions, position -> dispatcher.answer(member, answer, position, reason, delayNanos));
      }

      @Override
      public void ready() {
        wake();
      }

      @Override
      public void cancel() {
        left(member, dispatcher::leave);
      }

      @Override
      public void abandon() {
        left(member, dispatcher::release);
      }
    };
  }

  /** Reports on the caller's thread: this is the path that a held acknowledgement waits on. */
  private void answered(List<Long> positions, LongConsumer settle) {
    Runnable report;
    synchronized (this) {
      positions.forEach(settle::accept);
      report = groupConsumer == null ? () -> {} : groupConsumer.progress();
    }
    report.run();
    wake();
  }

  private synchronized void left(
      GroupDispatcher.Member member, java.util.function.Consumer<GroupDispatcher.Member> giveBack) {
    if (members.remove(member) != null) {
      ungreeted.remove(member);
      giveBack.accept(member);
      wake();
    }
  }

  synchronized GroupActivity activity() {
    return dispatcher.activity();
  }

  @Override
  public synchronized void stop(RuntimeException cause) {
    ending = ending == null ? cause : ending;
    wake();
  }

  @Override
  public void cancel() {
    stop(SubscriptionException.detached(name, "the group has been stopped"));
  }

  /** Decides under the monitor, and calls others outside it. */
  @Override
  protected void step(long nowNanos) {
    var calls = new ArrayList<Runnable>();
    synchronized (this) {
      RuntimeException cause = ending;
      if (cause != null) {
        detach(calls);
        members.values().forEach(connection -> calls.add(() -> connection.fail(cause)));
        members.clear();
        finish();
      } else {
        dispatcher.expire(nowNanos);
        keepAttached(nowNanos, calls);
        send(nowNanos, calls);
      }
    }
    calls.forEach(Runnable::run);
  }

  private void keepAttached(long nowNanos, List<Runnable> calls) {
    GroupConsumer current = groupConsumer;
    if (current != null) {
      current.setAside(nowNanos);
      calls.add(current.progress());
      if (members.isEmpty() && dispatcher.toSetAside(1).isEmpty()) {
        detach(calls);
      }
    } else if (!members.isEmpty() && nowNanos - attachNanos >= 0) {
      groupConsumer = new GroupConsumer();
    }
    if (groupConsumer != null || !members.isEmpty()) {
      wakeAt(nowNanos);
    }
  }

  private void detach(List<Runnable> calls) {
    GroupConsumer old = groupConsumer;
    if (old != null) {
      calls.add(old.progress());
      calls.add(old.consumer::leave);
      groupConsumer = null;
      dispatcher.clear();
    }
  }

  private void send(long nowNanos, List<Runnable> calls) {
    boolean beats = nowNanos - heartbeatNanos >= 0;
    heartbeatNanos = beats ? nowNanos + HEARTBEAT_NANOS : heartbeatNanos;
    members.forEach(
        (member, connection) -> {
          if (ungreeted.remove(member) || (beats && connection.isReady())) {
            calls.add(() -> connection.deliver(List.of()));
          }
        });
    GroupConsumer source = groupConsumer;
    if (source == null || !dispatcher.hasDue()) {
      return;
    }
    int maxEvents = Integer.MAX_VALUE;
    int maxBytes = SubscriberCursor.MAX_PAGE_BYTES;
    for (MemberConnection connection : members.values()) {
      maxEvents = Math.min(maxEvents, connection.maxEvents());
      maxBytes = Math.min(maxBytes, connection.maxBytes());
    }
    var assigned = dispatcher.dispatch(nowNanos, maxEvents, maxBytes);
    assigned.forEach(
        (member, events) -> {
          MemberConnection connection = Objects.requireNonNull(members.get(member));
          calls.add(() -> source.send(events, connection));
        });
    if (!assigned.isEmpty() && dispatcher.hasDue()) {
      wake();
    }
  }

  /**
   * The group as the subscription's consumer, for one epoch. Once it is replaced, it ignores all
   * calls.
   */
  private final class GroupConsumer implements ConsumerConnection {
    final NamedConsumer consumer = consumers.start(name, OptionalLong.empty(), this);
    private final ChangeProposer proposer = new ChangeProposer(context, RunningGroup.this);
    private List<Poison> proposed = List.of();
    private long epoch;

    private long replaying;
    private boolean replayWasSetAside;

    /**
     * Whether events are still being dropped up to the group's start. That start may have been
     * beyond the stream's end when it was set, and so could not be stored as a checkpoint.
     */
    private boolean beforeStart = !definition.getFromEnd() && definition.getFrom() > 0;

    /** Returns the call that reports progress to the subscription. Run it outside the monitor. */
    Runnable progress() {
      long replay = replaying;
      if (replay != 0 && !dispatcher.isOpen(replay)) {
        replaying = 0;
        return replayWasSetAside ? consumer::replaySetAside : () -> consumer.replayFinished(replay);
      }
      List<Long> finished = dispatcher.takeFinished();
      return finished.isEmpty() ? () -> {} : () -> consumer.finishedEach(finished);
    }

    /**
     * Proposes to park or skip events. An event is finished only when the proposal that named it
     * has succeeded without faulting the group.
     */
    void setAside(long nowNanos) {
      if (proposer.settle(nowNanos)) {
        Propagator entry =
            context.catalog().get().getPropagatorsOrDefault(name, Propagator.getDefaultInstance());
        for (Poison event : entry.hasFault() ? List.<Poison>of() : proposed) {
          dispatcher.wasSetAside(event.getPosition());
          replayWasSetAside |= event.getPosition() == replaying;
        }
      }
      if (!dispatcher.toSetAside(1).isEmpty()) {
        proposer.offer(
            () -> {
              proposed = dispatcher.toSetAside(CatalogLimits.MAX_SET_ASIDE_AT_ONCE);
              var lease =
                  Change.Lease.newBuilder().setName(name).setGeneration(generation).setEpoch(epoch);
              return Change.newBuilder()
                  .setSetAside(Change.SetAside.newBuilder().setLease(lease).addAllEvents(proposed));
            },
            nowNanos);
      }
    }

    /** Reads the events and delivers them. It must be called outside the monitor. */
    void send(List<GroupDispatcher.Assignment> assigned, MemberConnection connection) {
      var items = new ArrayList<MemberConnection.Item>();
      try {
        for (GroupDispatcher.Assignment next : assigned) {
          Event event = consumer.readAgain(next.position());
          if (event == null) {
            ifCurrent(() -> dispatcher.drop(next.position()));
          } else {
            items.add(new MemberConnection.Item(event, next.retries(), next.replayed()));
          }
        }
      } catch (UnreadableRecordException e) {
        // The next epoch meets the damage as it reads ahead, and waits there for the repair.
        consumer.stop(SubscriptionException.detached(name, "an event cannot be read"));
        return;
      }
      connection.deliver(items);
    }

    @Override
    public int keptBytes(Event event) {
      return GroupDispatcher.keptBytes(event, pins.maxChars(event));
    }

    private void ifCurrent(Runnable change) {
      synchronized (RunningGroup.this) {
        if (groupConsumer == this) {
          change.run();
          wake();
        }
      }
    }

    /** Always ready, since the subscription limits how many events are unfinished. */
    @Override
    public boolean isReady() {
      return true;
    }

    @Override
    public boolean canWorkSideBySide() {
      return true;
    }

    @Override
    public void attached(Granted granted) {
      ifCurrent(
          () -> {
            epoch = granted.epoch();
            dispatcher.use(consumer.retries());
          });
    }

    @Override
    public void deliver(Page page, long duplicatesThrough) {
      withPins(page.events(), this::take);
    }

    /** Finds the pins outside the monitor, since that may read the targets of links. */
    private void withPins(List<Event> events, BiConsumer<Event, String> taker) {
      try {
        Iterator<String> found = events.stream().map(pins::of).toList().iterator();
        ifCurrent(() -> events.forEach(event -> taker.accept(event, found.next())));
      } catch (UnreadableRecordException e) {
        consumer.stop(SubscriptionException.detached(name, "the target of a link cannot be read"));
      }
    }

    private void take(Event event, String pin) {
      String stream = definition.getStream();
      beforeStart =
          beforeStart
              && definition.getFrom()
                  > (stream.isEmpty()
                      ? event.position()
                      : context.log().source(stream).revisionAt(event.position()));
      if (beforeStart) {
        dispatcher.pass(event.position());
      } else {
        dispatcher.add(event, false, pin);
      }
    }

    @Override
    public void replay(Event event) {
      withPins(
          List.of(event),
          (same, pin) -> {
            replaying = event.position();
            replayWasSetAside = false;
            dispatcher.add(event, true, pin);
          });
    }

    @Override
    public void standby(String reason) {}

    /** After a pause, a fault or a lost lease the members stay, and it attaches again. */
    @Override
    public void fail(RuntimeException cause) {
      ifCurrent(
          () -> {
            groupConsumer = null;
            dispatcher.clear();
            attachNanos = context.clock().nanoTime() + TICK_NANOS;
            if (!(cause instanceof SubscriptionException known && known.kind() == Kind.DETACHED)) {
              stop(cause);
            }
          });
    }

    @Override
    public void complete() {}
  }
}

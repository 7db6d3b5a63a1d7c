package dev.tidemark.subscriptions.named;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.tidemark.log.event.Event;
import dev.tidemark.log.segment.UnreadableRecordException;
import dev.tidemark.policy.catalog.CatalogLimits;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.ConsumerOptions;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.subscriptions.delivery.SubscriberContext;
import dev.tidemark.subscriptions.delivery.SubscriptionException;
import dev.tidemark.subscriptions.retry.HandlerFailure;
import dev.tidemark.subscriptions.retry.RetrySchedule;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import org.jspecify.annotations.Nullable;

/**
 * Decides what the failures of one epoch's consumer lead to.
 *
 * <p>A consumer that handles its events in order is detached by a failure, so that a standby may
 * try. One that handles streams side by side stays attached, so that its other streams go on. It is
 * told when to try again, or that the event has been parked.
 */
final class EpochFailures {
  private final SubscriberContext context;
  private final RetrySchedule retries;
  private final UnfinishedEvents unfinished;
  private final ConsumerOptions options;
  private final boolean sideBySide;

  // By position. The connection's thread adds to them, and the consumer's steps remove.
  private final Map<Long, Long> nextTries = new ConcurrentSkipListMap<>();
  private final Map<Long, String> toPark = new ConcurrentSkipListMap<>();

  /** The events whose handlers the consumer has been told to stop. */
  private final Set<Long> beingStopped = new ConcurrentSkipListSet<>();

  EpochFailures(
      SubscriberContext context,
      RetrySchedule retries,
      UnfinishedEvents unfinished,
      ConsumerOptions options,
      boolean sideBySide) {
    this.context = context;
    this.retries = retries;
    this.unfinished = unfinished;
    this.options = options;
    this.sideBySide = sideBySide;
  }

  /** Whether the consumer stays attached after failing on this event. */
  boolean staysAfter(long position) {
    return sideBySide && unfinished.has(position);
  }

  /** Any thread. False if the event is poison and must fault the subscription. */
  boolean failedInPlace(long position, HandlerFailure failure, boolean parks) {
    beingStopped.remove(position);
    OptionalLong nextTry = retries.record(position, failure, 0, CatalogLimits.MAX_STRIKES);
    unfinished.failedInPlace(position, nextTry);
    if (nextTry.isPresent()) {
      nextTries.put(position, nextTry.getAsLong());
    } else if (parks) {
      toPark.put(position, failure.error());
    }
    return nextTry.isPresent() || parks;
  }

  /** Tells the consumer when to try again, and which events the catalog now lists as parked. */
  void answer(
      ConsumerConnection connection, Catalog catalog, Propagator entry, ProgressReporter reporter) {
    for (long position : List.copyOf(nextTries.keySet())) {
      long nextTry = Objects.requireNonNull(nextTries.remove(position));
      connection.retryAfter(position, Math.max(0, context.clock().nanosUntil(nextTry)));
    }
    for (long position : List.copyOf(toPark.keySet())) {
      if (entry.getUnappliedList().stream().anyMatch(event -> event.getPosition() == position)) {
        toPark.remove(position);
        reporter.needsCatalog(catalog.getVersion());
        unfinished.finishEach(List.of(position));
        connection.parked(position);
        reporter.report();
      }
    }
  }

  boolean hasEventsToPark() {
    return !toPark.isEmpty();
  }

  Change.SetAside.Builder eventsToPark() {
    var aside = Change.SetAside.newBuilder();
    toPark.entrySet().stream()
        .limit(CatalogLimits.MAX_SET_ASIDE_AT_ONCE)
        .forEach(event -> aside.addEvents(poison(event.getKey(), event.getValue())));
    return aside;
  }

  /**
   * The ending of a consumer that has held an event for its handler timeout, or null.
   *
   * <p>An event that has failed before is the likelier cause, and every takeover has the other
   * streams handled again. So side by side, the consumer is first told to stop that one handler.
   */
  @Nullable ConsumerEnding timeOut(String name, ConsumerConnection connection, long nowNanos) {
    beingStopped.removeIf(event -> !unfinished.has(event));
    long millis = options.getHandlerTimeoutMillis();
    long position = millis == 0 ? 0 : unfinished.overdue(MILLISECONDS.toNanos(millis), nowNanos);
    if (position == 0) {
      return null;
    }
    if (staysAfter(position) && retries.attempts(position) > 0 && beingStopped.add(position)) {
      unfinished.failedInPlace(position, OptionalLong.of(nowNanos));
      connection.timedOut(position);
      return null;
    }
    String error = "the handler did not finish within " + millis + " ms";
    return new ConsumerEnding.TimedOut(
        position, error, SubscriptionException.handlerTimedOut(name, position, millis));
  }

  /** Adds to a detach what its ending means for the events in hand. */
  void blame(
      Change.Detach.Builder detach, ConsumerEnding ending, UnfinishedEvents.Summary summary) {
    long timeoutNanos = MILLISECONDS.toNanos(options.getHandlerTimeoutMillis());
    if (ending instanceof ConsumerEnding.Failed failed) {
      fail(detach, failed.position(), failed.failure(), 0);
    } else if (ending instanceof ConsumerEnding.TimedOut late
        && (sideBySide || summary.inHand() == 1)) {
      fail(detach, late.position(), new HandlerFailure(late.error()), timeoutNanos);
    } else if (ending instanceof ConsumerEnding.TimedOut late) {
      // Either the oldest event hangs, or a batch does. Trying it alone, and narrowing, finds both.
      fail(
          detach,
          late.position(),
          new HandlerFailure(late.error(), HandlerFailure.Retry.LATER, 0),
          timeoutNanos);
      detach.setDied(true).setInHand(summary.inHand()).setOldestInHand(summary.oldestInHand());
    } else if (ending instanceof ConsumerEnding.Broke && summary.inHand() > 0) {
      detach.setDied(true).setInHand(summary.inHand()).setOldestInHand(summary.oldestInHand());
      if (summary.inHand() == 1) {
        detach.setStrike(poison(summary.oldestInHand(), "the consumer died while handling it"));
      }
    }
    detach.addAllFailing(retries.toStored());
  }

  private void fail(
      Change.Detach.Builder detach, long position, HandlerFailure failure, long heldNanos) {
    if (failure.retry() == HandlerFailure.Retry.AS_CONFIGURED
        && options.equals(ConsumerOptions.getDefaultInstance())) {
      detach.setStrike(poison(position, failure.error()));
    } else if (retries.record(position, failure, heldNanos, CatalogLimits.MAX_STRIKES).isEmpty()) {
      detach.setStrike(poison(position, failure.error())).setLastStrike(true);
    }
  }

  private Poison poison(long position, String error) {
    Poison.Builder poison = Poison.newBuilder().setPosition(position).setError(error);
    try {
      Event event = context.log().eventAtOnce(position);
      return event == null
          ? poison.build()
          : poison.setStream(event.stream()).setType(event.body().type()).build();
    } catch (UnreadableRecordException e) {
      return poison.build(); // The position alone identifies it.
    }
  }
}

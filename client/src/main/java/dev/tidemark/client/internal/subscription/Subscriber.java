package dev.tidemark.client.internal.subscription;

import dev.tidemark.client.internal.DerivedIds;
import dev.tidemark.client.internal.transport.AttemptFailure;
import dev.tidemark.client.internal.transport.IoThread;
import dev.tidemark.client.internal.transport.Transport;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.PoisonEvent;
import dev.tidemark.v1.Start;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What a subscription's thread does: attach, handle messages, and attach again when the stream
 * breaks. Each subclass uses one gRPC method, and holds the handler.
 */
public abstract class Subscriber<Q, A> {
  final Transport transport;
  final SubscriberOptions options;

  final HandlerErrors errors;

  private final CountDownLatch stopped = new CountDownLatch(1);
  private volatile @Nullable PoisonEvent fault;
  private volatile @Nullable SubscriptionStream<Q, A> stream;
  private volatile long position;
  private String logId;
  private boolean caughtUp;
  private volatile int failures;
  private boolean lossReported;

  Subscriber(Transport transport, SubscriberOptions options) {
    this.transport = transport;
    this.options = options;
    errors = new HandlerErrors(options);
    Start start = options.start();
    this.position = start == null ? 0 : start.getAfter();
    this.logId = start == null ? "" : start.getLogId();
  }

  /** Runs before each attempt. Returns false to put it off. Throws to end the subscription. */
  boolean prepare() throws InterruptedException {
    return true;
  }

  /** Whether a stream that ends for this reason is opened again without telling the user. */
  boolean reopensSilently(Error.Reason reason) {
    return reason == Error.Reason.DETACHED;
  }

  /** Runs when an attempt is over, before its stream is left. */
  void finishHandlers() throws InterruptedException {}

  /** What gives a handler's appends their ids for this event, or null if they keep their own. */
  final @Nullable OnceOnlyAppends appendsFor(Event event, long resets) {
    return options.appendsOnce()
        ? new OnceOnlyAppends(transport.api, DerivedIds.seedOf(name(), resets, event))
        : null;
  }

  /** Any thread. The event that the subscription is faulted on, as the server last said. */
  public final @Nullable PoisonEvent fault() {
    return fault;
  }

  final void setFault(@Nullable PoisonEvent fault) {
    this.fault = fault;
  }

  /** How long to wait before the next attempt, when this side has ended the last. */
  long delayAfterLeavingNanos() {
    return IoThread.backoffNanos(failures + 3);
  }

  /** Runs once, when the subscription has ended. */
  void release() {}

  /** Makes the next attempt's stream, given the read model's stored position if it has one. */
  abstract SubscriptionStream<Q, A> open(@Nullable Start stored);

  /** Returns false to leave this stream and attach again. Throws to end the subscription. */
  abstract boolean accept(SubscriptionStream<Q, A> from, A message) throws Exception;

  /** Lets go of the stream in the protocol's way. */
  abstract void leave(SubscriptionStream<Q, A> from) throws InterruptedException;

  /** Any thread. */
  public final void leave() throws InterruptedException {
    SubscriptionStream<Q, A> current = stream;
    if (current != null) {
      leave(current);
    }
  }

  /** Returns the error that ended the subscription, or null if it was stopped. */
  public final @Nullable Throwable run() {
    try {
      long delayNanos = 0;
      while (!stopped.await(delayNanos, TimeUnit.NANOSECONDS)) {
        AttemptFailure failure = attempt();
        delayNanos = failure == null ? delayAfterLeavingNanos() : failure.retryDelayNanos(failures);
        countFailure();
      }
      return null;
    } catch (Throwable error) {
      if (isStopped()) {
        return null;
      }
      options.onError().accept(error);
      return error;
    } finally {
      release();
    }
  }

  private synchronized void countFailure() {
    failures = Math.min(failures + 1, 100);
  }

  /** Returns why the stream broke, or null if this side left it. */
  private @Nullable AttemptFailure attempt() throws Exception {
    if (!prepare()) {
      return null;
    }
    Start stored;
    try {
      stored = options.storedStart() == null ? null : options.storedStart().call();
    } catch (Exception storeIsDown) {
      options.onError().accept(storeIsDown);
      return null;
    }
    SubscriptionStream<Q, A> current = open(stored);
    transport.start(current);
    stream = current;
    caughtUp = false;
    try {
      while (!isStopped()) {
        A message = current.take();
        if (message == null) {
          break;
        }
        lossReported = false;
        if (!accept(current, message)) {
          break;
        }
      }
      return isStopped() ? null : failureToRetry(current);
    } finally {
      Thread.interrupted(); // An interrupt that a handler left set must not abort leave().
      finishHandlers();
      leave(current);
      current.cancel();
    }
  }

  private @Nullable AttemptFailure failureToRetry(SubscriptionStream<Q, A> from) {
    AttemptFailure failure = from.failure();
    if (failure != null && failure.error().getHandlerTimedOut()) {
      options.onError().accept(transport.api.unavailable(failure.message()));
    }
    if (failure == null || reopensSilently(failure.error().getReason())) {
      return failure;
    }
    if (failure.error().getReason() == Error.Reason.ARCHIVE_UNAVAILABLE && !from.wasGivenUp()) {
      // The node has waited for the archive before it said so, which paces these attempts.
      options.onError().accept(failure.toException(transport.api));
      return failure;
    }
    if (!failure.isWorthRepeating() || from.wasGivenUp()) {
      throw failure.toException(transport.api);
    }
    if (!lossReported && !logId.isEmpty()) {
      lossReported = true;
      options.onError().accept(transport.api.unavailable(failure.message() + "; resuming"));
    }
    return failure;
  }

  /** The subscription's name, or empty if it has none. */
  public final String name() {
    return options.name();
  }

  /** Where this consumer has got to. */
  final Start reached() {
    return Start.newBuilder().setAfter(position).setLogId(logId).build();
  }

  final void attachedAt(long after, String attachedLogId) {
    position = after;
    logId = attachedLogId;
  }

  /** Any thread. Moves the position forward, and returns false if it was there already. */
  final synchronized boolean advance(long through) {
    if (through <= position) {
      return false;
    }
    position = through;
    failures = 0;
    return true;
  }

  final void caughtUp() {
    failures = 0;
    if (!caughtUp) {
      caughtUp = true;
      options.onCaughtUp().run();
    }
  }

  /** Any thread. */
  public final long position() {
    return position;
  }

  /** Any thread. */
  public final void stop() {
    stopped.countDown();
    SubscriptionStream<Q, A> current = stream;
    if (current != null) {
      current.wake();
    }
  }

  /** Waits, and returns false as soon as the subscription is stopped. */
  final boolean pause(long millis) throws InterruptedException {
    return !stopped.await(millis, TimeUnit.MILLISECONDS);
  }

  final boolean isStopped() {
    return stopped.getCount() == 0;
  }
}

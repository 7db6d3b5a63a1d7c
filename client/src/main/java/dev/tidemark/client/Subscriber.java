package dev.tidemark.client;

import dev.tidemark.v1.Error;
import dev.tidemark.v1.Start;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What a subscription's thread does: attach, handle messages, and attach again when the stream
 * breaks. Subclasses speak the protocols, and hold the handlers.
 */
abstract class Subscriber<Q, A> {
  final Transport transport;
  final Subscribe options;

  private final CountDownLatch stopped = new CountDownLatch(1);
  private volatile @Nullable Feed<Q, A> feed;
  private volatile long position;
  private String logId;
  private boolean caughtUp;
  private int failures;
  private boolean lossReported;

  Subscriber(Transport transport, Subscribe options) {
    this.transport = transport;
    this.options = options;
    this.position = options.start == null ? 0 : options.start.getAfter();
    this.logId = options.start == null ? "" : options.start.getLogId();
  }

  /** Runs before each attempt. Returns false to put it off. Throws to end the subscription. */
  boolean prepare() throws InterruptedException {
    return true;
  }

  /** Whether a stream that ends so is opened again with no word to the user. */
  boolean passes(Error.Reason reason) {
    return reason == Error.Reason.DETACHED;
  }

  /** How long to wait before the next attempt, when this side has ended the last. */
  long delayAfterLeavingNanos() {
    return Loop.backoffNanos(failures + 3);
  }

  /** Runs once, when the subscription has ended. */
  void release() {}

  /** Makes the next attempt's stream, given the read model's stored position if it has one. */
  abstract Feed<Q, A> open(@Nullable Start stored);

  /** Returns false to leave this stream and attach again. Throws to end the subscription. */
  abstract boolean accept(Feed<Q, A> from, A message) throws Exception;

  /** Lets go of the stream in the protocol's way. */
  abstract void leave(Feed<Q, A> from) throws InterruptedException;

  /** Any thread. */
  final void leave() throws InterruptedException {
    Feed<Q, A> current = feed;
    if (current != null) {
      leave(current);
    }
  }

  /** Returns the error that ended the subscription, or null if it was stopped. */
  final @Nullable Throwable run() {
    try {
      long delayNanos = 0;
      while (!stopped.await(delayNanos, TimeUnit.NANOSECONDS)) {
        Failure failure = attempt();
        delayNanos = failure == null ? delayAfterLeavingNanos() : failure.retryDelayNanos(failures);
        failures = Math.min(failures + 1, 100);
      }
      return null;
    } catch (Throwable error) {
      if (isStopped()) {
        return null;
      }
      options.onError.accept(error);
      return error;
    } finally {
      release();
    }
  }

  /** Returns why the stream broke, or null if this side left it. */
  private @Nullable Failure attempt() throws Exception {
    if (!prepare()) {
      return null;
    }
    Start stored;
    try {
      stored = options.storedStart == null ? null : options.storedStart.call();
    } catch (Exception storeIsDown) {
      options.onError.accept(storeIsDown);
      return null;
    }
    Feed<Q, A> current = open(stored);
    transport.start(current);
    feed = current;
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
      return isStopped() ? null : broken(current);
    } finally {
      Thread.interrupted(); // What a handler left behind must not cut the leaving short.
      leave(current);
      current.cancel();
    }
  }

  private @Nullable Failure broken(Feed<Q, A> from) {
    Failure failure = from.failure();
    if (failure == null || passes(failure.error().getReason())) {
      return failure;
    }
    if (!failure.isWorthRepeating() || from.wasGivenUp()) {
      throw failure.toException();
    }
    if (!lossReported && !logId.isEmpty()) {
      lossReported = true;
      options.onError.accept(new UnavailableException(failure.message() + "; resuming"));
    }
    return failure;
  }

  /** Where this consumer has got to. */
  final Start reached() {
    return Start.newBuilder().setAfter(position).setLogId(logId).build();
  }

  final void attachedAt(long after, String attachedLogId) {
    position = after;
    logId = attachedLogId;
  }

  /** Returns false if the position is no news. */
  final boolean advance(long through) {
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
      options.onCaughtUp.run();
    }
  }

  /** Any thread. */
  final long position() {
    return position;
  }

  /** Any thread. */
  final void stop() {
    stopped.countDown();
    Feed<Q, A> current = feed;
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

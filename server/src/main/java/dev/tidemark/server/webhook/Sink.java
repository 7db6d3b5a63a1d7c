package dev.tidemark.server.webhook;

import dev.tidemark.log.Event;
import dev.tidemark.policy.proto.Webhook;
import dev.tidemark.server.ops.Wire;
import dev.tidemark.subscriptions.Consumer;
import dev.tidemark.subscriptions.Subscriptions;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;
import java.util.function.Predicate;

/**
 * The consumer of one webhook's subscription. It posts one event at a time, in order, and so has a
 * subscription's checkpoints, epochs and poison events.
 */
public final class Sink {
  private static final long FIRST_BACKOFF_MILLIS = 100;
  private static final long MAX_BACKOFF_MILLIS = 30_000;

  /** With the backoff and three strikes, a failing receiver has about two minutes to recover. */
  private static final int FAILURES_PER_STRIKE = 4;

  private final String name;
  private final Webhook webhook;
  private final Subscriptions subscriptions;
  private final Courier courier;
  private final Predicate<Event> wasSpooled;
  private final LongFunction<CompletableFuture<Boolean>> mayAct;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private volatile Inbox inbox = new Inbox();
  private volatile String deliveryError = "";

  // The thread's own: the event that is being tried, and the wait before its next attempt.
  private long tried;
  private long backoffMillis;

  /** {@code mayAct} says whether an epoch is the current one on a node that has a quorum. */
  public Sink(
      String name,
      Webhook webhook,
      Subscriptions subscriptions,
      Courier courier,
      Predicate<Event> wasSpooled,
      LongFunction<CompletableFuture<Boolean>> mayAct) {
    this.name = name;
    this.webhook = webhook;
    this.subscriptions = subscriptions;
    this.courier = courier;
    this.mayAct = mayAct;
    this.wasSpooled = wasSpooled;
  }

  public String deliveryError() {
    return deliveryError;
  }

  /** Does not wait. A request that is under way is finished, and no other is made. */
  public void stop() {
    stopped.countDown();
    inbox.complete();
  }

  /** Returns once it is stopped. */
  public void run() {
    try {
      do {
        inbox = new Inbox();
        // Checked after the inbox is set, so that a stop finds either this check or that inbox.
        if (stopped.getCount() > 0) {
          consume(inbox);
        }
      } while (!stopped.await(FIRST_BACKOFF_MILLIS, TimeUnit.MILLISECONDS));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void consume(Inbox from) throws InterruptedException {
    Consumer consumer = subscriptions.consume(name, OptionalLong.empty(), from);
    try {
      for (Inbox.Item item; (item = from.take()) != null && deliver(item, from, consumer); ) {
        if (from.isReady()) {
          consumer.ready();
        }
      }
    } finally {
      deliveryError = "";
      consumer.leave();
    }
  }

  /** False if the attachment is over. */
  private boolean deliver(Inbox.Item item, Inbox from, Consumer consumer)
      throws InterruptedException {
    long position = item.event().position();
    boolean early = webhook.getWithoutQuorum() && wasSpooled.test(item.event());
    var event =
        Wire.event(item.event())
            .setPossibleDuplicate(item.possibleDuplicate() || early)
            .setRetried(item.retried());
    if (tried != position) {
      tried = position;
      backoffMillis = 0;
    }
    for (int failures = 0; from.outlasts(backoffMillis); ) {
      if (!mayAct.apply(from.epoch()).join()) {
        backoffMillis = FIRST_BACKOFF_MILLIS;
        continue;
      }
      Courier.Answer answer = courier.post(name, webhook, from.epoch(), event.build(), early);
      if (answer.outcome() == Courier.Outcome.DELIVERED) {
        deliveryError = "";
        finish(item, consumer);
        return true;
      }
      event.setPossibleDuplicate(true);
      backoffMillis =
          Math.min(MAX_BACKOFF_MILLIS, Math.max(FIRST_BACKOFF_MILLIS, 2 * backoffMillis));
      deliveryError = "event " + position + ": " + answer.description();
      if (answer.outcome() == Courier.Outcome.REFUSED
          || (answer.outcome() == Courier.Outcome.FAILED && ++failures == FAILURES_PER_STRIKE)) {
        consumer.failed(position, answer.description());
        return false;
      }
    }
    return false;
  }

  private void finish(Inbox.Item item, Consumer consumer) {
    tried = 0;
    if (item.retried()) {
      consumer.replayFinished(item.event().position());
    } else {
      consumer.finished(item.event().position());
    }
  }
}

package dev.tidemark.node.webhook;

import dev.tidemark.log.disk.StorageException;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.retention.RemovedException;
import dev.tidemark.log.segment.UnreadableRecordException;
import dev.tidemark.node.api.ApiMessages;
import dev.tidemark.policy.proto.Webhook;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.memory.MemoryClaim;
import dev.tidemark.runtime.memory.MemoryPool;
import dev.tidemark.runtime.memory.MemoryQueue;
import dev.tidemark.subscriptions.Subscriptions;
import dev.tidemark.subscriptions.named.ConsumerHandle;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The consumer of one webhook's subscription. It posts one event at a time, in order, and so has a
 * subscription's checkpoints, epochs and poison events.
 */
final class WebhookSink {
  private static final long FIRST_BACKOFF_MILLIS = 100;
  private static final long MAX_BACKOFF_MILLIS = 30_000;

  /**
   * This many failed requests are reported to the subscription as one failure, and three of those
   * make the event poison. With the backoff, a failing receiver has about two minutes to recover.
   */
  private static final int FAILURES_PER_STRIKE = 4;

  /** What a request takes for each byte of its event: the event, its JSON, and copies of that. */
  private static final int REQUEST_FACTOR = 6;

  /** An event this small never waits for memory, so that slow receivers delay only large ones. */
  private static final int SMALL_EVENT_BYTES = 8 << 10;

  private final String name;
  private final Webhook webhook;
  private final Subscriptions subscriptions;
  private final WebhookClient client;
  private final MemoryPool memory;
  private final MemoryQueue largeEvents;
  private final Predicate<Event> wasSpooled;
  private final LongFunction<CompletableFuture<Boolean>> mayPost;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private final Clock clock;
  private volatile WebhookInbox inbox;
  private volatile String deliveryError = "";

  // Only the sink's thread uses these: the event that is being tried, and the wait before its next
  // attempt.
  private long currentPosition;
  private long backoffMillis;

  /** {@code mayPost} says whether an epoch is the current one on a node that has a quorum. */
  WebhookSink(
      String name,
      Webhook webhook,
      Subscriptions subscriptions,
      WebhookClient client,
      MemoryPool memory,
      MemoryQueue largeEvents,
      Predicate<Event> wasSpooled,
      LongFunction<CompletableFuture<Boolean>> mayPost,
      Clock clock) {
    this.clock = clock;
    inbox = new WebhookInbox(clock);
    this.name = name;
    this.webhook = webhook;
    this.subscriptions = subscriptions;
    this.client = client;
    this.memory = memory;
    this.largeEvents = largeEvents;
    this.mayPost = mayPost;
    this.wasSpooled = wasSpooled;
  }

  String deliveryError() {
    return deliveryError;
  }

  /** Does not wait. A request that is under way is finished, and no other is made. */
  void stop() {
    stopped.countDown();
    inbox.complete();
  }

  /** Returns once it is stopped. */
  void run() {
    try {
      do {
        inbox = new WebhookInbox(clock);
        // Checked after the inbox is set, so that a stop finds either this check or that inbox.
        if (stopped.getCount() > 0) {
          consume(inbox);
        }
      } while (!stopped.await(FIRST_BACKOFF_MILLIS, TimeUnit.MILLISECONDS));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void consume(WebhookInbox from) throws InterruptedException {
    ConsumerHandle consumer = subscriptions.consume(name, OptionalLong.empty(), from);
    try {
      for (WebhookInbox.Item item;
          (item = from.take()) != null && deliver(item, from, consumer); ) {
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
  private boolean deliver(WebhookInbox.Item item, WebhookInbox from, ConsumerHandle consumer)
      throws InterruptedException {
    long position = item.position();
    boolean possibleDuplicate = item.possibleDuplicate();
    if (currentPosition != position) {
      currentPosition = position;
      backoffMillis = 0;
    }
    for (int failures = 0; from.sleepUnlessEnded(backoffMillis); ) {
      WebhookClient.Result result = attempt(item, possibleDuplicate, from.epoch(), consumer);
      if (result == null) {
        backoffMillis = FIRST_BACKOFF_MILLIS;
        continue;
      }
      if (result.outcome() == WebhookClient.Outcome.DELIVERED) {
        deliveryError = "";
        finish(item, consumer);
        return true;
      }
      possibleDuplicate = true;
      backoffMillis =
          Math.min(MAX_BACKOFF_MILLIS, Math.max(FIRST_BACKOFF_MILLIS, 2 * backoffMillis));
      deliveryError = "event " + position + ": " + result.description();
      if (result.outcome() == WebhookClient.Outcome.REFUSED
          || (result.outcome() == WebhookClient.Outcome.FAILED
              && ++failures == FAILURES_PER_STRIKE)) {
        consumer.failed(position, result.description());
        return false;
      }
    }
    return false;
  }

  /**
   * Makes one request, and has the event in memory only for that long. Null if none may be made at
   * the moment.
   */
  private WebhookClient.@Nullable Result attempt(
      WebhookInbox.Item item, boolean possibleDuplicate, long epoch, ConsumerHandle consumer)
      throws InterruptedException {
    var claim = new MemoryClaim(memory);
    long bytes = (long) REQUEST_FACTOR * item.sizeBytes();
    try {
      if (item.sizeBytes() <= SMALL_EVENT_BYTES) {
        claim.set(bytes);
      } else {
        largeEvents.take(claim, bytes);
      }
      if (stopped.getCount() == 0 || !mayPost.apply(epoch).join()) {
        return null;
      }
      Event stored = consumer.readAgain(item.position());
      if (stored == null) {
        return new WebhookClient.Result(
            WebhookClient.Outcome.DELIVERED, "the event has been removed");
      }
      boolean postedFromSpool = webhook.getWithoutQuorum() && wasSpooled.test(stored);
      var event =
          ApiMessages.event(stored)
              .setPossibleDuplicate(possibleDuplicate || postedFromSpool)
              .setRetried(item.retried());
      return client.post(name, webhook, epoch, event.build(), postedFromSpool);
    } catch (UnreadableRecordException e) {
      return new WebhookClient.Result(
          WebhookClient.Outcome.UNREACHABLE, String.valueOf(e.getMessage()));
    } catch (RemovedException | StorageException e) {
      consumer.leave(); // The next attachment will get this error when it reads.
      return null;
    } finally {
      claim.release();
    }
  }

  private void finish(WebhookInbox.Item item, ConsumerHandle consumer) {
    currentPosition = 0;
    if (item.retried()) {
      consumer.replayFinished(item.position());
    } else {
      consumer.finished(item.position());
    }
  }
}

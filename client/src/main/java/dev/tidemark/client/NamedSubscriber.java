package dev.tidemark.client;

import dev.tidemark.v1.ConsumeRequest;
import dev.tidemark.v1.ConsumeResponse;
import dev.tidemark.v1.Delivery;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.Start;
import dev.tidemark.v1.SubscriptionsGrpc;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Speaks Consume. Progress is handed to the loop after each event, so reports coalesce when events
 * are quick, and none waits behind a handler that is slow.
 */
final class NamedSubscriber extends Subscriber<ConsumeRequest, ConsumeResponse> {
  private static final int MAX_ERROR_CHARS = 1_000;

  private @Nullable Attachment attachment;
  private @Nullable Start stored;
  private String standbyReason = "";

  NamedSubscriber(Transport transport, Subscribe options, EventHandler handler) {
    super(transport, options, handler);
  }

  @Override
  Feed<ConsumeRequest, ConsumeResponse> open(@Nullable Start stored) {
    this.stored = stored;
    attachment = null;
    var attach = ConsumeRequest.Attach.newBuilder().setName(options.name);
    if (stored != null) {
      attach.setStart(stored);
    } else if (options.start != null) {
      attach.setStart(reached());
    }
    var request = ConsumeRequest.newBuilder().setAttach(attach).build();
    return Feed.eager(
        transport, SubscriptionsGrpc.getConsumeMethod(), request, NamedSubscriber::supersedes);
  }

  /** Of heartbeats in a row only the latest matters, unless an earlier one says "caught up". */
  private static boolean supersedes(ConsumeResponse next, ConsumeResponse queued) {
    if (queued.hasStandby()) {
      return next.hasStandby();
    }
    return isHeartbeat(queued)
        && isHeartbeat(next)
        && (next.getDelivery().getCaughtUp() || !queued.getDelivery().getCaughtUp());
  }

  private static boolean isHeartbeat(ConsumeResponse response) {
    return response.hasDelivery() && response.getDelivery().getEventsCount() == 0;
  }

  @Override
  boolean accept(Feed<ConsumeRequest, ConsumeResponse> from, ConsumeResponse response) {
    return switch (response.getKindCase()) {
      case STANDBY -> standBy(response.getStandby().getReason());
      case ATTACHED -> attached(response.getAttached());
      case DELIVERY -> deliver(from, response.getDelivery());
      case REPLAY -> replay(from, response.getReplay());
      case KIND_NOT_SET -> true; // From a newer server.
    };
  }

  private boolean standBy(String reason) {
    if (!reason.equals(standbyReason)) {
      standbyReason = reason;
      options.onStandby.accept(reason);
    }
    return true;
  }

  private boolean attached(ConsumeResponse.Attached attached) {
    standbyReason = "";
    attachment = new Attachment(attached.getEpoch(), attached.getLogId());
    attachedAt(attached.getAfter(), attached.getLogId());
    try {
      options.onAttached.accept(attachment);
      // The consumer before this one may have moved the store on while this one waited.
      return stored == null
          || options.storedStart == null
          || options.storedStart.call().getAfter() == stored.getAfter();
    } catch (Exception storeIsDown) {
      options.onError.accept(storeIsDown);
      return false;
    }
  }

  private boolean deliver(Feed<ConsumeRequest, ConsumeResponse> from, Delivery delivery) {
    int count = delivery.getEventsCount();
    for (int i = 0; i < count; i++) {
      Event event = delivery.getEvents(i);
      if (!handle(from, event)) {
        return false;
      }
      if (i < count - 1) {
        finished(from, event.getPosition());
      }
    }
    finished(from, delivery.getThrough());
    if (delivery.getCaughtUp()) {
      caughtUp();
    }
    return true;
  }

  private boolean replay(Feed<ConsumeRequest, ConsumeResponse> from, Event event) {
    if (!handle(from, event.toBuilder().setRetried(true).build())) {
      return false;
    }
    from.send(ConsumeRequest.newBuilder().setReplayFinished(event.getPosition()).build());
    return true;
  }

  private void finished(Feed<ConsumeRequest, ConsumeResponse> from, long through) {
    if (advance(through)) {
      from.sendLatest(ConsumeRequest.newBuilder().setFinished(through).build());
    }
  }

  /** Returns whether the event is finished. */
  private boolean handle(Feed<ConsumeRequest, ConsumeResponse> from, Event event) {
    // Once the stream is over, another consumer may be the active one.
    if (isStopped() || from.failure() != null) {
      return false;
    }
    try {
      handler.handle(event, Objects.requireNonNull(attachment, "an event came before Attached"));
      return true;
    } catch (Throwable error) {
      // An event that closing has cut short is not to blame.
      if (!isStopped()) {
        String text = error.getMessage() == null ? error.toString() : error.getMessage();
        var failure =
            ConsumeRequest.Failure.newBuilder()
                .setPosition(event.getPosition())
                .setError(text.substring(0, Math.min(text.length(), MAX_ERROR_CHARS)));
        from.send(ConsumeRequest.newBuilder().setFailure(failure).build());
        options.onError.accept(error);
      }
      return false;
    }
  }

  @Override
  void leave(Feed<ConsumeRequest, ConsumeResponse> from) throws InterruptedException {
    from.leave();
  }
}

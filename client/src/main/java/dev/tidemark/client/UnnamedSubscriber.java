package dev.tidemark.client;

import dev.tidemark.v1.Delivery;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.Start;
import dev.tidemark.v1.SubscribeRequest;
import dev.tidemark.v1.SubscriptionsGrpc;
import org.jspecify.annotations.Nullable;

/** Speaks Subscribe. It resumes after the last event handled, so each is handled once. */
final class UnnamedSubscriber extends Subscriber<SubscribeRequest, Delivery> {
  private final EventHandler handler;
  private @Nullable Attachment attachment;
  private long after;

  UnnamedSubscriber(Transport transport, Subscribe options, EventHandler handler) {
    super(transport, options);
    this.handler = handler;
  }

  @Override
  Feed<SubscribeRequest, Delivery> open(@Nullable Start stored) {
    Start start = stored != null ? stored : reached();
    attachment = null;
    after = start.getAfter();
    var request = SubscribeRequest.newBuilder().setFilter(options.filter).setStart(start).build();
    return Feed.paced(transport, SubscriptionsGrpc.getSubscribeMethod(), request);
  }

  @Override
  boolean accept(Feed<SubscribeRequest, Delivery> from, Delivery delivery) throws Exception {
    Attachment current = attachment;
    if (current == null) {
      current = new Attachment(0, delivery.getLogId());
      attachment = current;
      attachedAt(after, delivery.getLogId());
      options.onAttached.accept(current);
    }
    for (Event event : delivery.getEventsList()) {
      if (isStopped()) {
        return false;
      }
      handler.handle(event, current);
      advance(event.getPosition());
    }
    advance(delivery.getThrough());
    if (delivery.getCaughtUp()) {
      caughtUp();
    }
    return true;
  }

  @Override
  void leave(Feed<SubscribeRequest, Delivery> from) {
    from.cancel();
  }
}

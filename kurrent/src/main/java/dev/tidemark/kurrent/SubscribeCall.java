package dev.tidemark.kurrent;

import dev.tidemark.v1.Delivery;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.SubscribeRequest;
import dev.tidemark.v1.SubscriptionsGrpc;
import io.grpc.Status;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadReq;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadResp;
import java.util.UUID;

/** One catch-up subscription. */
final class SubscribeCall extends Relay<SubscribeRequest, Delivery, ReadResp> {
  private static final long DEFAULT_WINDOW = 32;

  private final ReadOptions wanted;

  /** In positions. 0 if there are no checkpoints. */
  private final long checkpointInterval;

  private boolean confirmed;
  private boolean live;
  private long checkpoint;
  private long lastRevision;

  SubscribeCall(Caller caller, ReadOptions wanted, Reply<ReadResp> reply) {
    super(reply, caller.open(SubscriptionsGrpc.getSubscribeMethod()));
    this.wanted = wanted;
    checkpointInterval = wanted.given().hasFilter() ? interval(wanted.given().getFilter()) : 0;
    lastRevision = wanted.at() == ReadOptions.END ? -1 : wanted.at();
    checkpoint = Math.max(0, lastRevision);
  }

  private static long interval(ReadReq.Options.FilterOptions filter) {
    long multiplier = filter.getCheckpointIntervalMultiplier();
    if (multiplier <= 0) {
      throw Failures.invalid("the checkpoint interval's multiplier must be 1 or more");
    }
    return multiplier * (filter.getMax() > 0 ? filter.getMax() : DEFAULT_WINDOW);
  }

  void begin() {
    var request =
        SubscribeRequest.newBuilder()
            .setStream(wanted.stream())
            .setResolveLinks(wanted.given().getResolveLinks());
    if (wanted.given().hasFilter()) {
      request.setFilter(wanted.filter());
    }
    if (wanted.at() == ReadOptions.END) {
      request.setFromEnd(true);
    } else if (wanted.at() != ReadOptions.START && wanted.isAll()) {
      request.getStartBuilder().setAfter(wanted.at());
    } else if (wanted.at() != ReadOptions.START) {
      request.setAfterRevision(wanted.at());
    }
    startOnly(request.build());
  }

  @Override
  void translate(Delivery delivery) {
    if (!confirmed) {
      confirmed = true;
      reply.send(
          ReadResp.newBuilder()
              .setConfirmation(
                  ReadResp.SubscriptionConfirmation.newBuilder()
                      .setSubscriptionId(UUID.randomUUID().toString()))
              .build());
    }
    for (Event event : delivery.getEventsList()) {
      reply.send(wanted.response(event));
      lastRevision = event.getRevision();
      if (!wanted.isAll() && event.getType().equals(Events.STREAM_DELETED)) {
        throw Refused.deleted(wanted.stream());
      }
      checkpointIfPast(event.getPosition(), checkpointInterval);
    }
    boolean catchesUp = delivery.getCaughtUp() && !live;
    live = delivery.getCaughtUp();
    checkpointIfPast(delivery.getThrough(), catchesUp ? 1 : checkpointInterval);
    if (catchesUp) {
      sayCaughtUp(delivery.getThrough());
    }
  }

  private void checkpointIfPast(long position, long distance) {
    if (checkpointInterval > 0 && position - checkpoint >= distance) {
      checkpoint = position;
      reply.send(
          ReadResp.newBuilder()
              .setCheckpoint(
                  ReadResp.Checkpoint.newBuilder()
                      .setCommitPosition(position)
                      .setPreparePosition(position)
                      .setTimestamp(Events.now()))
              .build());
    }
  }

  private void sayCaughtUp(long position) {
    var caughtUp = ReadResp.CaughtUp.newBuilder().setTimestamp(Events.now());
    if (wanted.isAll() && position > 0) {
      caughtUp.getPositionBuilder().setCommitPosition(position).setPreparePosition(position);
    } else if (!wanted.isAll() && lastRevision >= 0) {
      caughtUp.setStreamRevision(lastRevision);
    }
    reply.send(ReadResp.newBuilder().setCaughtUp(caughtUp).build());
  }

  /** Java's client tells its listener nothing about a subscription that ends well. */
  @Override
  void finish() {
    reply.fail(Status.UNAVAILABLE.withDescription("the subscription ended").asRuntimeException());
  }
}

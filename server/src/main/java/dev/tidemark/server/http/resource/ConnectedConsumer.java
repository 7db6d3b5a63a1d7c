package dev.tidemark.server.http.resource;

import dev.tidemark.node.api.ApiException;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.server.http.exchange.ApiCall;
import dev.tidemark.server.http.exchange.HttpFailure;
import dev.tidemark.v1.ConsumeRequest;
import dev.tidemark.v1.ConsumeResponse;
import dev.tidemark.v1.Event;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One consumer of a named subscription. Its events go out on the request that connected it, and its
 * reports come in on others. The call would end over a wrong report, so they are checked here,
 * where the request that made one can be told.
 */
final class ConnectedConsumer {
  final String user;
  final String log;

  private final String id;
  private final ApiCall<ConsumeRequest, ConsumeResponse> call;

  private ConsumeResponse.@Nullable Attached attached;
  private String standbyReason = "";
  private long deliveredThrough;
  private long finishedThrough;

  /** The position of the parked event that was last sent again, or 0. */
  private long retried;

  private boolean retryOpen;

  ConnectedConsumer(
      String id, String user, String log, ApiCall<ConsumeRequest, ConsumeResponse> call) {
    this.id = id;
    this.user = user;
    this.log = log;
    this.call = call;
  }

  synchronized void print(ConsumeResponse message, ServerSentEvents out) {
    if (message.hasStandby() && !message.getStandby().getReason().equals(standbyReason)) {
      standbyReason = message.getStandby().getReason();
      out.named("standby", new JsonObject().put("consumer", id).put("reason", standbyReason));
    } else if (message.hasAttached()) {
      attached = message.getAttached();
      deliveredThrough = attached.getAfter();
      finishedThrough = attached.getAfter();
      out.named(
          "attached",
          withAttachment(new JsonObject())
              .put("after", attached.getAfter())
              .put("resets", attached.getResets()));
    } else if (message.hasReplay()) {
      retried = message.getReplay().getPosition();
      retryOpen = true;
      out.message(json(message.getReplay()));
    }
    for (Event event : message.getDelivery().getEventsList()) {
      deliveredThrough = event.getPosition();
      out.message(json(event));
    }
  }

  /** Safe to repeat. */
  synchronized void finish(long position) {
    if (position == retried && retryOpen) {
      retryOpen = false;
      send(ConsumeRequest.newBuilder().setReplayFinished(position));
    } else if (attached == null || (position > deliveredThrough && position != retried)) {
      throw notInHand(position);
    } else if (position > finishedThrough && position != retried) {
      finishedThrough = position;
      send(ConsumeRequest.newBuilder().setFinished(position));
    }
  }

  synchronized void fail(ConsumeRequest.Failure failure) {
    long position = failure.getPosition();
    boolean inHand =
        retryOpen
            ? position == retried
            : position > finishedThrough && position <= deliveredThrough;
    if (!inHand) {
      throw notInHand(position);
    }
    send(ConsumeRequest.newBuilder().setFailure(failure));
  }

  void leave() {
    call.halfClose();
  }

  private void send(ConsumeRequest.Builder report) {
    if (!call.send(report.build())) {
      throw gone();
    }
  }

  static HttpFailure gone() {
    return new HttpFailure(
        404, "you have no such consumer on this node: its stream has ended, or is on another node");
  }

  private static ApiException notInHand(long position) {
    return Errors.invalid(
        "position", "this consumer has no unfinished event at position " + position);
  }

  private JsonObject json(Event event) {
    return withAttachment(EventPage.json(event))
        .put("possible_duplicate", event.getPossibleDuplicate())
        .put("retried", event.getRetried());
  }

  private JsonObject withAttachment(JsonObject json) {
    ConsumeResponse.Attached attachment = Objects.requireNonNull(attached);
    return json.put("consumer", id)
        .put("epoch", attachment.getEpoch())
        .put("log_id", attachment.getLogId());
  }
}

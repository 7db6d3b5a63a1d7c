package dev.tidemark.server.grpc.route;

import com.google.protobuf.MessageLite;
import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.OverloadedException;
import dev.tidemark.node.logs.LogSurvey.Holder;
import dev.tidemark.server.grpc.budget.CallMemory;
import dev.tidemark.server.grpc.status.RefusableCall;
import dev.tidemark.v1.FindLeaderResponse;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/**
 * Relays one call between its client and another node. It takes a message from either side only
 * when the other is ready for it, and counts what it holds against the memory budget.
 */
final class ForwardedCall<Q, A> {
  private final RefusableCall<Q, A> client;
  private final ClientCall<Q, A> onward;
  private final String self;
  private final Holder holder;
  private final Runnable onUnavailable;
  private final BooleanSupplier isHereNow;
  private final CallMemory memory = CallMemory.current();
  private final AtomicBoolean owesAnswer = new AtomicBoolean(true);
  private final AtomicBoolean owesRequest = new AtomicBoolean();

  /** Of requests that the other node's connection has not taken yet. */
  private final AtomicLong unsentBytes = new AtomicLong();

  ForwardedCall(
      ServerCall<Q, A> client,
      ClientCall<Q, A> onward,
      String self,
      Holder holder,
      Runnable onUnavailable,
      BooleanSupplier isHereNow) {
    this.isHereNow = isHereNow;
    this.client = new RefusableCall<>(client);
    this.onward = onward;
    this.self = self;
    this.holder = holder;
    this.onUnavailable = onUnavailable;
  }

  ServerCall.Listener<Q> start(Metadata headers) {
    if (!hasOneAnswer() && !memory.tryTake(Forwarder.WINDOW_BYTES)) {
      client.refuse(noMemory());
      return new ServerCall.Listener<>() {};
    }
    onward.start(new Answers(), headers);
    // A second request is an error, which the other node reports.
    client.request(client.getMethodDescriptor().getType().clientSendsOneMessage() ? 2 : 1);
    takeAnswerIfReady();
    return client.listen(new Requests(), IllegalStateException::new);
  }

  private boolean hasOneAnswer() {
    return client.getMethodDescriptor().getType().serverSendsOneMessage();
  }

  /** Its requests have nothing to do with each other, and its client opens another at no cost. */
  private boolean isPipeline() {
    return client.getMethodDescriptor().getFullMethodName().endsWith("Pipeline");
  }

  private void takeAnswerIfReady() {
    if ((hasOneAnswer() || client.isReady()) && owesAnswer.getAndSet(false)) {
      onward.request(1);
    }
  }

  private void takeRequestIfReady() {
    if (onward.isReady() && owesRequest.getAndSet(false)) {
      memory.giveBack(unsentBytes.getAndSet(0));
      client.request(1);
    }
  }

  private static OverloadedException noMemory() {
    return new OverloadedException("the node has no memory to forward more calls");
  }

  private final class Requests extends ServerCall.Listener<Q> {
    @Override
    public void onMessage(Q request) {
      int bytes = ((MessageLite) request).getSerializedSize();
      if (isPipeline() && isHereNow.getAsBoolean()) {
        // A receipt may name this node, and a stale read here must then be answered from its copy.
        client.refuse(new NodeUnavailableException("this node now holds the log itself"));
        return;
      } else if (!memory.tryTake(bytes)) {
        // Earlier requests of a stream may have had effect, so its end must leave that open.
        client.refuse(
            hasOneAnswer()
                ? noMemory()
                : new NodeUnavailableException(String.valueOf(noMemory().getMessage())));
        return;
      }
      unsentBytes.addAndGet(bytes);
      onward.sendMessage(request);
      if (!client.getMethodDescriptor().getType().clientSendsOneMessage()) {
        owesRequest.set(true);
        takeRequestIfReady();
      }
    }

    @Override
    public void onHalfClose() {
      onward.halfClose();
    }

    @Override
    public void onReady() {
      takeAnswerIfReady();
    }

    @Override
    public void onCancel() {
      onward.cancel("the client has gone", null);
    }
  }

  private final class Answers extends ClientCall.Listener<A> {
    @Override
    public void onHeaders(Metadata headers) {
      client.sendHeaders(new Metadata());
    }

    /**
     * A client compares the node that answers with the leader, to learn whether to go elsewhere.
     */
    @Override
    @SuppressWarnings("unchecked")
    public void onMessage(A answer) {
      client.sendMessage(
          answer instanceof FindLeaderResponse found
              ? (A) found.toBuilder().setNode(self).build()
              : answer);
      owesAnswer.set(true);
      takeAnswerIfReady();
    }

    @Override
    public void onReady() {
      takeRequestIfReady();
    }

    /**
     * A status without details is gRPC's own, and tells only that the other node was not reached.
     */
    @Override
    public void onClose(Status status, Metadata trailers) {
      if (status.getCode() == Status.Code.UNAVAILABLE) {
        onUnavailable.run();
      }
      if (status.isOk() || trailers.keys().contains("grpc-status-details-bin")) {
        client.close(status, trailers);
      } else {
        client.refuse(
            new NodeUnavailableException(
                "node %s at %s, which holds the log, did not answer: %s"
                    .formatted(
                        holder.node(),
                        holder.address(),
                        status.getCause() == null
                            ? status.getDescription()
                            : status.getCause().getMessage())));
      }
    }
  }
}

package dev.tidemark.client.internal.transport;

import dev.tidemark.v1.ClusterGrpc;
import dev.tidemark.v1.FindLeaderRequest;
import dev.tidemark.v1.FindLeaderResponse;
import io.grpc.CallCredentials;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.CompositeCallCredentials;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import org.jspecify.annotations.Nullable;

/**
 * One gRPC call to one node: a single attempt. Owned by the I/O thread. Its listener hears of
 * exactly one ending (from the server, or from {@link #abort}) and of nothing after it.
 */
public final class NodeCall<Q, A> {
  public interface Listener<A> {
    void onMessage(A message);

    /** The failure is null if the server completed the call. */
    void onEnd(@Nullable AttemptFailure failure);

    default void onReady() {}
  }

  public final Endpoint endpoint;
  private final Connections.Connection connection;
  private final @Nullable LogCheck check;
  private final ClientCall<Q, A> call;
  private final Listener<A> listener;
  private boolean ended;
  private boolean halfClosed;

  public NodeCall(
      Endpoint endpoint, MethodDescriptor<Q, A> method, CallOptions options, Listener<A> listener) {
    this(endpoint, method, options, listener, false);
  }

  private NodeCall(
      Endpoint endpoint,
      MethodDescriptor<Q, A> method,
      CallOptions options,
      Listener<A> listener,
      boolean isProbe) {
    this.endpoint = endpoint;
    this.listener = listener;
    Metadata headers = endpoint.headers();
    CallOptions restricted = isProbe ? options : endpoint.cluster.restrict(options, headers);
    check = !isProbe && LogCheck.isNeeded(endpoint, method) ? new LogCheck(this, endpoint) : null;
    if (check != null) {
      CallCredentials hold = restricted.getCredentials();
      restricted =
          restricted.withCallCredentials(
              hold == null ? check : new CompositeCallCredentials(check, hold));
    }
    connection = endpoint.connection();
    call = connection.channel.newCall(method, restricted);
    call.start(new GrpcListener(), headers);
    if (!isProbe) {
      endpoint.calls.add(this);
    }
  }

  /** Asks a node for the leader, whatever its cluster and its release. */
  static NodeCall<FindLeaderRequest, FindLeaderResponse> findLeader(
      Endpoint endpoint, Listener<FindLeaderResponse> listener) {
    var probe =
        new NodeCall<>(
            endpoint, ClusterGrpc.getFindLeaderMethod(), CallOptions.DEFAULT, listener, true);
    probe.request(2);
    probe.send(FindLeaderRequest.getDefaultInstance());
    probe.halfClose();
    return probe;
  }

  public void request(int messages) {
    if (!ended && messages > 0) { // gRPC breaks a stream that asks for none.
      call.request(messages);
    }
  }

  /** False until there is a connection, and while gRPC's buffer is full. */
  public boolean isReady() {
    return !ended && !halfClosed && call.isReady();
  }

  /** False if the call never had a connection, so that the server cannot have seen it. */
  boolean mayHaveArrived() {
    return call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR) != null;
  }

  public void send(Q message) {
    if (!ended && !halfClosed) {
      call.sendMessage(message);
    }
  }

  public void halfClose() {
    if (!ended && !halfClosed) {
      halfClosed = true;
      call.halfClose();
    }
  }

  public void abort(AttemptFailure failure) {
    if (!ended) {
      call.cancel(failure.message(), null);
      end(failure);
    }
  }

  private void end(@Nullable AttemptFailure failure) {
    ended = true;
    endpoint.calls.remove(this);
    if (check != null) {
      check.cancel();
    }
    listener.onEnd(failure);
  }

  private final class GrpcListener extends ClientCall.Listener<A> {
    @Override
    public void onMessage(A message) {
      if (!ended) {
        endpoint.messagesReceived++;
        connection.heardNanos = System.nanoTime();
        listener.onMessage(message);
      }
    }

    @Override
    public void onReady() {
      if (!ended) {
        listener.onReady();
      }
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
      if (!ended) {
        if (!status.isOk()) {
          endpoint.doubt();
        }
        end(status.isOk() ? null : AttemptFailure.of(endpoint.address, status, trailers));
      }
    }
  }
}

package dev.tidemark.client.internal.transport;

import dev.tidemark.v1.Error;
import dev.tidemark.v1.FindLeaderRequest;
import dev.tidemark.v1.FindLeaderResponse;
import dev.tidemark.v1.LogsGrpc;
import io.grpc.CallCredentials;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.util.Objects;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Holds a call back until its node has answered FindLeader for the call's log. A node of a release
 * with one log ignores the header that names another, and would apply the call to "default". Owned
 * by the I/O thread.
 */
final class LogCheck extends CallCredentials implements NodeCall.Listener<FindLeaderResponse> {
  private final NodeCall<?, ?> held;
  private final Endpoint endpoint;
  private @Nullable NodeCall<FindLeaderRequest, FindLeaderResponse> question;
  private @Nullable MetadataApplier release;
  private @Nullable FindLeaderResponse answer;
  private boolean cancelled;

  LogCheck(NodeCall<?, ?> held, Endpoint endpoint) {
    this.held = held;
    this.endpoint = endpoint;
  }

  /** The calls that create and list logs mean the same for every log, and old nodes lack them. */
  static boolean isNeeded(Endpoint endpoint, MethodDescriptor<?, ?> method) {
    return !endpoint.knowsLog && !LogsGrpc.SERVICE_NAME.equals(method.getServiceName());
  }

  /** gRPC calls this once it has a connection, and sends nothing until the applier is called. */
  @Override
  public void applyRequestMetadata(RequestInfo request, Executor unused, MetadataApplier applier) {
    endpoint.connections.ioThread.execute(() -> ask(applier));
  }

  private void ask(MetadataApplier applier) {
    if (cancelled) {
      applier.fail(Status.CANCELLED);
      return;
    }
    release = applier;
    question = NodeCall.findLeader(endpoint, this);
  }

  /** The held call has ended. */
  void cancel() {
    cancelled = true;
    if (question != null) {
      question.abort(AttemptFailure.unavailable("the answer is no longer needed"));
    }
  }

  @Override
  public void onMessage(FindLeaderResponse message) {
    answer = message;
  }

  @Override
  public void onEnd(@Nullable AttemptFailure failure) {
    MetadataApplier applier = Objects.requireNonNull(release);
    if (!cancelled && answer != null && endpoint.isAboutLog(answer)) {
      endpoint.knowsLog = true;
      applier.apply(new Metadata());
    } else {
      held.abort(failure != null ? failure : tooOld(endpoint));
      applier.fail(Status.CANCELLED);
    }
  }

  static AttemptFailure tooOld(Endpoint endpoint) {
    return AttemptFailure.of(
        Error.newBuilder()
            .setReason(Error.Reason.UNKNOWN_LOG)
            .setName(endpoint.log)
            .setProvisional(true)
            .setMessage(
                "there is no log \"%s\" at %s: that node's release has only the log \"default\". Upgrade every node, so that the feature level rises"
                    .formatted(endpoint.log, endpoint.address))
            .build());
  }
}

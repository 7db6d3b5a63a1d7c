package dev.tidemark.kurrent;

import dev.tidemark.v1.DescribeStreamRequest;
import dev.tidemark.v1.RetentionGrpc;
import dev.tidemark.v1.StreamInfo;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Deadline;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The native services, as one client's call may use them. Each call made here has that client's
 * credentials and deadline and ends with its call, whichever thread makes it.
 */
final class Caller {
  private static final Context.Key<Caller> CURRENT = Context.key("kurrent-caller");
  private static final Metadata.Key<String> AUTHORIZATION = Failures.key("authorization");
  private static final Metadata.Key<String> POLICY = Failures.key("tidemark-policy");
  private static final Metadata.Key<String> CONNECTION_NAME = Failures.key("connection-name");

  private final Channel channel;
  private final Context context;
  private final Metadata headers;
  private final CallOptions options;

  private Caller(Channel channel, Context context, Metadata headers, CallOptions options) {
    this.channel = channel;
    this.context = context;
    this.headers = headers;
    this.options = options;
  }

  static ServerInterceptor through(Channel channel) {
    return new ServerInterceptor() {
      @Override
      public <Q, A> ServerCall.Listener<Q> interceptCall(
          ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        Context context = Context.current();
        var caller = new Caller(channel, context, headers, CallOptions.DEFAULT);
        return Contexts.interceptCall(context.withValue(CURRENT, caller), call, headers, next);
      }
    };
  }

  /** Only within a service method. */
  static Caller current() {
    return CURRENT.get();
  }

  /** The call's own deadline still counts, if it is earlier. */
  Caller until(Deadline deadline) {
    return new Caller(channel, context, headers, options.withDeadline(deadline));
  }

  String policy() {
    return Objects.requireNonNullElse(headers.get(POLICY), "");
  }

  String connectionName() {
    return Objects.requireNonNullElse(headers.get(CONNECTION_NAME), "");
  }

  /** Makes a unary call, which fails as {@link Refused#from} says. */
  <Q, A> CompletableFuture<A> ask(MethodDescriptor<Q, A> method, Q request) {
    var answer = new CompletableFuture<A>();
    ClientCall<Q, A> call = open(method);
    call.start(
        new ClientCall.Listener<>() {
          private @Nullable A response;

          @Override
          public void onMessage(A message) {
            response = message;
          }

          @Override
          public void onClose(Status status, Metadata trailers) {
            if (status.isOk()) {
              answer.complete(Objects.requireNonNull(response));
            } else {
              answer.completeExceptionally(Refused.from(status, trailers));
            }
          }
        },
        new Metadata());
    call.request(1);
    call.sendMessage(request);
    call.halfClose();
    return answer;
  }

  CompletableFuture<StreamInfo> describe(String stream) {
    return ask(
        RetentionGrpc.getDescribeStreamMethod(),
        DescribeStreamRequest.newBuilder().setStream(stream).build());
  }

  <Q, A> ClientCall<Q, A> open(MethodDescriptor<Q, A> method) {
    Context previous = context.attach();
    try {
      return new SimpleForwardingClientCall<>(channel.newCall(method, options)) {
        @Override
        public void start(Listener<A> listener, Metadata sent) {
          String credentials = headers.get(AUTHORIZATION);
          if (credentials != null) {
            sent.put(AUTHORIZATION, credentials);
          }
          super.start(listener, sent);
        }
      };
    } finally {
      context.detach(previous);
    }
  }
}

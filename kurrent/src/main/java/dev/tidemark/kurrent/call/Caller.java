package dev.tidemark.kurrent.call;

import com.google.protobuf.Timestamp;
import dev.tidemark.kurrent.convert.KurrentErrors;
import dev.tidemark.kurrent.convert.NativeCallException;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.IdSource;
import dev.tidemark.v1.DescribeStreamRequest;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.ReadRequest;
import dev.tidemark.v1.ReadResponse;
import dev.tidemark.v1.RetentionGrpc;
import dev.tidemark.v1.StreamInfo;
import dev.tidemark.v1.StreamsGrpc;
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
import java.time.Instant;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Calls Tidemark's native services on behalf of one call from a KurrentDB client. Whichever thread
 * makes a native call, it carries that client's credentials, log and deadline, and is cancelled
 * when the client's call ends.
 */
public final class Caller {
  private static final Context.Key<Caller> CURRENT = Context.key("kurrent-caller");
  private static final Metadata.Key<String> AUTHORIZATION = KurrentErrors.key("authorization");
  private static final Metadata.Key<String> LOG = KurrentErrors.key("tidemark-log");
  private static final Metadata.Key<String> USER_AGENT = KurrentErrors.key("user-agent");
  private static final Metadata.Key<String> POLICY = KurrentErrors.key("tidemark-policy");
  private static final Metadata.Key<String> CONNECTION_NAME = KurrentErrors.key("connection-name");

  /** What all calls to one server share. */
  private record Server(Channel channel, Clock clock, IdSource ids) {}

  private final Server server;
  private final Context context;
  private final Metadata headers;
  private final CallOptions options;

  private Caller(Server server, Context context, Metadata headers, CallOptions options) {
    this.server = server;
    this.context = context;
    this.headers = headers;
    this.options = options;
  }

  /** Gives each call a caller, which {@link #current} returns. */
  public static ServerInterceptor interceptor(Channel channel, Clock clock, IdSource ids) {
    var server = new Server(channel, clock, ids);
    return new ServerInterceptor() {
      @Override
      public <Q, A> ServerCall.Listener<Q> interceptCall(
          ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        Context context = Context.current();
        var caller = new Caller(server, context, headers, CallOptions.DEFAULT);
        return Contexts.interceptCall(context.withValue(CURRENT, caller), call, headers, next);
      }
    };
  }

  /** Returns the caller of the call being served. Valid only within a service method. */
  public static Caller current() {
    return CURRENT.get();
  }

  /** Returns a copy with this deadline. The client's deadline still applies if it is earlier. */
  public Caller withDeadline(Deadline deadline) {
    return new Caller(server, context, headers, options.withDeadline(deadline));
  }

  /** The server's wall-clock time. */
  public Timestamp now() {
    Instant now = server.clock().wallTime();
    return Timestamp.newBuilder().setSeconds(now.getEpochSecond()).setNanos(now.getNano()).build();
  }

  public UUID newId() {
    return server.ids().next();
  }

  public String policy() {
    return Objects.requireNonNullElse(headers.get(POLICY), "");
  }

  public boolean isPython() {
    return Objects.requireNonNullElse(headers.get(USER_AGENT), "").contains("grpc-python");
  }

  public String connectionName() {
    return Objects.requireNonNullElse(headers.get(CONNECTION_NAME), "");
  }

  /** Makes a unary call, which fails as {@link NativeCallException#from} says. */
  public <Q, A> CompletableFuture<A> callUnary(MethodDescriptor<Q, A> method, Q request) {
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
              answer.completeExceptionally(NativeCallException.from(status, trailers));
            }
          }
        },
        new Metadata());
    call.request(1);
    call.sendMessage(request);
    call.halfClose();
    return answer;
  }

  /**
   * Shows the events of a read to the visitor, holding one page at a time. Gives false if the
   * visitor has ended the read by returning false.
   */
  public CompletableFuture<Boolean> read(ReadRequest.Builder request, Predicate<Event> visitor) {
    var whole = new CompletableFuture<Boolean>();
    ClientCall<ReadRequest, ReadResponse> call = open(StreamsGrpc.getReadMethod());
    call.start(
        new ClientCall.Listener<>() {
          @Override
          public void onMessage(ReadResponse page) {
            if (StreamRelay.parsed(page).getEventsList().stream().allMatch(visitor)) {
              call.request(1);
            } else {
              whole.complete(false);
              call.cancel("enough has been read", null);
            }
          }

          @Override
          public void onClose(Status status, Metadata trailers) {
            if (status.isOk()) {
              whole.complete(true);
            } else {
              whole.completeExceptionally(NativeCallException.from(status, trailers));
            }
          }
        },
        new Metadata());
    call.request(1);
    call.sendMessage(request.build());
    call.halfClose();
    return whole;
  }

  public CompletableFuture<StreamInfo> describe(String stream) {
    return callUnary(
        RetentionGrpc.getDescribeStreamMethod(),
        DescribeStreamRequest.newBuilder().setStream(stream).build());
  }

  public <Q, A> ClientCall<Q, A> open(MethodDescriptor<Q, A> method) {
    Context previous = context.attach();
    try {
      return new SimpleForwardingClientCall<>(server.channel().newCall(method, options)) {
        @Override
        public void start(Listener<A> listener, Metadata sent) {
          sent.merge(headers, Set.of(AUTHORIZATION, LOG));
          super.start(listener, sent);
        }
      };
    } finally {
      context.detach(previous);
    }
  }
}

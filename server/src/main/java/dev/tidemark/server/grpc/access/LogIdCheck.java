package dev.tidemark.server.grpc.access;

import dev.tidemark.node.api.ApiException;
import dev.tidemark.node.api.Errors;
import dev.tidemark.policy.catalog.LogRules;
import dev.tidemark.server.grpc.status.Statuses;
import dev.tidemark.v1.Error.Reason;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCall.Listener;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.StatusRuntimeException;
import java.util.Objects;
import java.util.function.Predicate;

/** Refuses a call whose header says that it is meant for another cluster. */
public final class LogIdCheck implements ServerInterceptor {
  public static final Metadata.Key<String> LOG_ID =
      Metadata.Key.of("tidemark-log-id", Metadata.ASCII_STRING_MARSHALLER);

  private final String name;
  private final Predicate<String> mayServe;

  /** Judges only the calls for the log of this name. */
  public LogIdCheck(String name, Predicate<String> mayServe) {
    this.name = name;
    this.mayServe = mayServe;
  }

  @Override
  public <Q, A> Listener<Q> interceptCall(
      ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
    String wanted = headers.get(LOG_ID);
    String log = Objects.requireNonNullElse(headers.get(LogHeader.KEY), LogRules.DEFAULT);
    if (wanted == null || !log.equals(name) || mayServe.test(wanted)) {
      return next.startCall(call, headers);
    }
    String message =
        "the node belongs to another cluster than the one that this client has been using";
    StatusRuntimeException refusal =
        Statuses.of(new ApiException(Errors.error(Reason.UNAVAILABLE, message).setName("log_id")));
    call.close(refusal.getStatus(), Objects.requireNonNull(refusal.getTrailers()));
    return new Listener<>() {};
  }
}

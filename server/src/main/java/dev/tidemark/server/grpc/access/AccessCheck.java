package dev.tidemark.server.grpc.access;

import dev.tidemark.node.api.ApiException;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.api.Grants;
import dev.tidemark.policy.catalog.LogRules;
import dev.tidemark.policy.proto.User;
import dev.tidemark.server.grpc.status.RefusableCall;
import dev.tidemark.server.grpc.status.Statuses;
import dev.tidemark.server.security.Authenticator;
import dev.tidemark.server.security.Authenticator.Session;
import dev.tidemark.v1.Error.Reason;
import io.grpc.BindableService;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCall.Listener;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerInterceptors;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Lets a call reach its service only once its caller is known and has the method's role, and ends
 * it when that caller's credentials or roles change.
 */
public final class AccessCheck implements ServerInterceptor {
  private static final Metadata.Key<String> AUTHORIZATION =
      Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
  private static final Metadata.Key<String> KURRENT_KIND =
      Metadata.Key.of("exception", Metadata.ASCII_STRING_MARSHALLER);
  private static final Context.Key<Grants> GRANTS = Context.key("grants");
  private static final Context.Key<Boolean> ANONYMOUS = Context.keyWithDefault("anonymous", false);

  private static final Context.Key<String> LOG = Context.keyWithDefault("log", LogRules.DEFAULT);

  private final Authenticator authenticator;
  private final boolean inProcess;

  public AccessCheck(Authenticator authenticator, boolean inProcess) {
    this.authenticator = authenticator;
    this.inProcess = inProcess;
  }

  /** The grants of the caller that this thread is serving. */
  public static Grants grants() {
    return Objects.requireNonNull(GRANTS.get(), "the call has not come through the access check");
  }

  /** The log that the call which this thread is serving names. */
  public static String log() {
    return LOG.get();
  }

  /** The name of the caller that this thread is serving. It is empty if authentication is off. */
  public static String userName() {
    return ANONYMOUS.get() ? "" : grants().user().getName();
  }

  public BindableService guard(BindableService service) {
    return () -> ServerInterceptors.intercept(service, this);
  }

  @Override
  public <Q, A> Listener<Q> interceptCall(
      ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
    Context context;
    try {
      context = Context.current().withValue(LOG, LogHeader.of(headers));
    } catch (ApiException malformed) {
      refuse(call, malformed);
      return new Listener<>() {};
    }
    if (!authenticator.isOn()) {
      return Contexts.interceptCall(
          context.withValues(GRANTS, Grants.ALL, ANONYMOUS, true), call, headers, next);
    } else if (MethodRoles.isOpen(
        call.getMethodDescriptor().getFullMethodName(),
        inProcess && !headers.containsKey(LogHeader.KEY))) {
      return next.startCall(call, headers);
    }
    CompletableFuture<Session> session = authenticator.authenticate(headers.get(AUTHORIZATION));
    Supplier<Listener<Q>> start = () -> startIfAllowed(call, headers, next, context, session);
    return session.isDone()
        ? start.get()
        : new DeferredListener<>(session, start, failure -> refuse(call, failure));
  }

  private static <Q, A> Listener<Q> startIfAllowed(
      ServerCall<Q, A> call,
      Metadata headers,
      ServerCallHandler<Q, A> next,
      Context context,
      CompletableFuture<Session> checked) {
    String method = call.getMethodDescriptor().getFullMethodName();
    Session session;
    Grants grants;
    try {
      session = checked.join();
      User user = session.grants().user();
      if (MethodRoles.isKurrent(method)
          && user.hasDefaultLog()
          && !headers.containsKey(LogHeader.KEY)) {
        headers.put(LogHeader.KEY, user.getDefaultLog()); // The native calls that follow carry it.
      }
      grants = MethodRoles.require(method, session.grants(), LogHeader.of(headers));
    } catch (CompletionException | ApiException refusal) {
      refuse(call, refusal);
      return new Listener<>() {};
    }
    var refusable = new RefusableCall<>(call);
    BooleanSupplier stillValid =
        () -> {
          boolean valid = session.isValid().getAsBoolean();
          if (!valid) {
            refusable.refuse(
                new ApiException(
                    Errors.error(
                            Reason.UNAUTHENTICATED, "the user's credentials or roles have changed")
                        .setProvisional(true)));
          }
          return valid;
        };
    var watched =
        new SimpleForwardingServerCall<>(refusable) {
          @Override
          public void sendMessage(A message) {
            // A call's single answer is always sent, since its request was allowed. That request
            // may even be the one that changed the user.
            if (getMethodDescriptor().getType().serverSendsOneMessage()
                || stillValid.getAsBoolean()) {
              super.sendMessage(message);
            }
          }
        };
    Listener<Q> service =
        Contexts.interceptCall(context.withValue(GRANTS, grants), watched, headers, next);
    return refusable.listen(
        new SimpleForwardingServerCallListener<>(service) {
          @Override
          public void onMessage(Q request) {
            if (stillValid.getAsBoolean()) {
              super.onMessage(request);
            }
          }
        },
        () -> Errors.invalid("request", "the request is missing"));
  }

  /** Ends a call that has not reached its service. */
  public static void refuse(ServerCall<?, ?> call, Throwable why) {
    StatusRuntimeException status = Statuses.of(why);
    Metadata trailers = Objects.requireNonNull(status.getTrailers());
    if (status.getStatus().getCode() == Status.Code.PERMISSION_DENIED
        && MethodRoles.isKurrent(call.getMethodDescriptor().getFullMethodName())) {
      trailers.put(KURRENT_KIND, "access-denied");
    }
    call.close(status.getStatus(), trailers);
  }
}

package dev.tidemark.server.grpc.route;

import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.node.logs.LogHost;
import dev.tidemark.node.logs.LogSurvey;
import dev.tidemark.node.logs.LogSurvey.Holder;
import dev.tidemark.policy.catalog.LogRules;
import dev.tidemark.server.grpc.access.AccessCheck;
import dev.tidemark.server.grpc.access.DeferredListener;
import dev.tidemark.server.grpc.access.MethodRoles;
import io.grpc.BindableService;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCall.Listener;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerInterceptors;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Stands before the services of "default", after the access check. It takes a call for another log
 * to that log's services here, or forwards it to a node that holds the log.
 */
public final class LogRouter implements ServerInterceptor {
  private final LogHost<? extends RoutedLog> host;
  private final Forwarder forwarder;

  public LogRouter(LogHost<? extends RoutedLog> host, Forwarder forwarder) {
    this.host = host;
    this.forwarder = forwarder;
  }

  public BindableService route(BindableService ofDefault) {
    return () -> ServerInterceptors.intercept(ofDefault, this);
  }

  @Override
  public <Q, A> Listener<Q> interceptCall(
      ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> ofDefault) {
    String name = AccessCheck.log();
    if (LogRules.isDefault(name)
        || MethodRoles.isClusterWide(call.getMethodDescriptor().getFullMethodName())) {
      return ofDefault.startCall(call, headers);
    }
    RoutedLog here = memberHere(name);
    if (here != null) {
      return here.services().start(call, headers);
    }
    Context context = Context.current();
    CompletableFuture<Optional<Holder>> holder = host.survey().find(name);
    Supplier<Listener<Q>> start =
        () ->
            Contexts.interceptCall(
                context, call, headers, (found, same) -> startAt(holder, name, call, headers));
    return holder.isDone()
        ? start.get()
        : new DeferredListener<>(holder, start, failure -> AccessCheck.refuse(call, failure));
  }

  private @Nullable RoutedLog memberHere(String name) {
    RoutedLog here = host.find(name);
    return here != null && LogSurvey.isMember(here.node()) ? here : null;
  }

  /** Finding a holder may have brought this node's catalog up to date, so it looks here again. */
  private <Q, A> Listener<Q> startAt(
      CompletableFuture<Optional<Holder>> found,
      String name,
      ServerCall<Q, A> call,
      Metadata headers) {
    try {
      Optional<Holder> holder = found.join().filter(other -> !Forwarder.hasForwarded(headers));
      RoutedLog here = host.find(name);
      if (here != null && (holder.isEmpty() || LogSurvey.isMember(here.node()))) {
        return here.services().start(call, headers);
      } else if (holder.isPresent()) {
        return forwarder.forward(
            call,
            headers,
            holder.get(),
            () -> host.survey().doubt(holder.get()),
            () -> memberHere(name) != null);
      }
      throw new NodeUnavailableException(
          "no node that holds log \"" + name + "\" can take its calls; `log list` says why");
    } catch (CompletionException | NodeUnavailableException refusal) {
      AccessCheck.refuse(call, refusal);
      return new Listener<>() {};
    }
  }
}

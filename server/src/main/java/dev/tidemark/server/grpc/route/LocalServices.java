package dev.tidemark.server.grpc.route;

import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.node.LogOperations;
import dev.tidemark.server.grpc.access.LogIdCheck;
import dev.tidemark.server.grpc.status.RefusableCall;
import io.grpc.BindableService;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCall.Listener;
import io.grpc.ServerInterceptors;
import io.grpc.ServerMethodDefinition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The services of one log other than "default", with the calls that are open on them. */
public final class LocalServices implements AutoCloseable {
  private final Map<String, ServerMethodDefinition<?, ?>> methods = new HashMap<>();
  private final Set<RefusableCall<?, ?>> open = ConcurrentHashMap.newKeySet();
  private final String name;
  private volatile boolean closed;

  public LocalServices(String name, LogOperations log, List<BindableService> services) {
    this.name = name;
    var idCheck = new LogIdCheck(name, log.discovery()::mayServe);
    for (BindableService service : services) {
      ServerInterceptors.intercept(service, idCheck)
          .getMethods()
          .forEach(method -> methods.put(method.getMethodDescriptor().getFullMethodName(), method));
    }
  }

  @SuppressWarnings("unchecked") // Every log has the same methods.
  <Q, A> Listener<Q> start(ServerCall<Q, A> call, Metadata headers) {
    var method =
        (ServerMethodDefinition<Q, A>)
            Objects.requireNonNull(methods.get(call.getMethodDescriptor().getFullMethodName()));
    var refusable = new RefusableCall<>(call);
    open.add(refusable);
    Context.current().addListener(ended -> open.remove(refusable), Runnable::run);
    if (closed) {
      refusable.refuse(closedHere());
    }
    return refusable.listen(
        method.getServerCallHandler().startCall(refusable, headers), IllegalStateException::new);
  }

  private NodeUnavailableException closedHere() {
    return new NodeUnavailableException("this node has closed log \"" + name + '"');
  }

  /** Ends the open calls, so that their clients repeat them where the log is now. */
  @Override
  public void close() {
    closed = true;
    open.forEach(call -> call.refuse(closedHere()));
  }
}

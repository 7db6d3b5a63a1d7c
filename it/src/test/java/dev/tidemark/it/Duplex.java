package dev.tidemark.it;

import dev.tidemark.it.rig.NodeProcess;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** A streaming gRPC call that a test drives one message at a time. */
final class Duplex<Q, A> implements AutoCloseable {
  private final BlockingQueue<Supplier<A>> arrivals = new LinkedBlockingQueue<>();
  private final ClientCall<Q, A> call;

  Duplex(NodeProcess node, MethodDescriptor<Q, A> method) {
    this(node, method, Duration.ofMinutes(1));
  }

  Duplex(NodeProcess node, MethodDescriptor<Q, A> method, Duration deadline) {
    var options = CallOptions.DEFAULT.withDeadlineAfter(deadline);
    call = node.grpc().channel().newCall(method, options);
    call.start(
        new ClientCall.Listener<>() {
          @Override
          public void onMessage(A message) {
            arrivals.add(() -> message);
          }

          @Override
          public void onClose(Status status, Metadata trailers) {
            arrivals.add(
                () -> {
                  throw status.asRuntimeException(trailers);
                });
          }
        },
        new Metadata());
  }

  Duplex<Q, A> send(Q request) {
    call.sendMessage(request);
    return this;
  }

  Duplex<Q, A> halfClose() {
    call.halfClose();
    return this;
  }

  /** Asks for one message. Throws the call's status if it ends instead. */
  A next() throws InterruptedException {
    call.request(1);
    return arrivals.take().get();
  }

  /** Drops messages until one is wanted. */
  A next(Predicate<A> wanted) throws InterruptedException {
    A message = next();
    while (!wanted.test(message)) {
      message = next();
    }
    return message;
  }

  @Override
  public void close() {
    call.cancel("the test is over", null);
  }
}

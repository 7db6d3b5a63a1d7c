package dev.tidemark.client;

import io.grpc.CallOptions;
import io.grpc.MethodDescriptor;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A call with one answer, repeated on other nodes until it is answered, is refused, meets its
 * deadline or is given up. Owned by the loop, which also completes {@link #result}.
 */
final class Unary<Q, A> implements Transport.Operation, Call.Listener<A> {
  final CompletableFuture<A> result = new CompletableFuture<>();

  /** Some attempt ended unknown, and may have had its effect. */
  volatile boolean repeated;

  private final Transport transport;
  private final MethodDescriptor<Q, A> method;
  private final Q request;
  private final long deadlineNanos;
  private final Supplier<Endpoint> node;
  private @Nullable Call<Q, A> call;
  private @Nullable A answer;
  private @Nullable Failure lastFailure;
  private int failures;

  private Unary(
      Transport transport,
      MethodDescriptor<Q, A> method,
      Q request,
      long withinNanos,
      Supplier<Endpoint> node) {
    this.transport = transport;
    this.node = node;
    this.method = method;
    this.request = request;
    this.deadlineNanos = System.nanoTime() + withinNanos;
  }

  static <Q, A> Unary<Q, A> call(Transport transport, MethodDescriptor<Q, A> method, Q request) {
    return call(transport, method, request, transport.deadlineNanos);
  }

  static <Q, A> Unary<Q, A> call(
      Transport transport, MethodDescriptor<Q, A> method, Q request, long withinNanos) {
    return start(new Unary<>(transport, method, request, withinNanos, transport.nodes::current));
  }

  /** Every attempt goes to one node. */
  static <Q, A> Unary<Q, A> callAt(
      Endpoint node, Transport transport, MethodDescriptor<Q, A> method, Q request) {
    return start(new Unary<>(transport, method, request, transport.deadlineNanos, () -> node));
  }

  private static <Q, A> Unary<Q, A> start(Unary<Q, A> unary) {
    unary.transport.start(unary);
    return unary;
  }

  /**
   * Blocks for the answer. A provisional refusal says nothing of an earlier attempt that went
   * unanswered, so after one it is no rejection.
   */
  A join() {
    try {
      return Transport.join(result);
    } catch (RejectedException rejected) {
      if (repeated && rejected.error().getProvisional()) {
        throw new UnavailableException(
            "an earlier attempt may have had its effect, and a repeat was refused: "
                + rejected.getMessage());
      }
      throw rejected;
    }
  }

  @Override
  public void start() {
    if (result.isDone()) {
      return;
    }
    long remaining = deadlineNanos - System.nanoTime();
    var options = CallOptions.DEFAULT.withDeadlineAfter(remaining, TimeUnit.NANOSECONDS);
    call = new Call<>(node.get(), method, options, this);
    call.request(2);
    call.send(request);
    call.halfClose();
  }

  @Override
  public void onMessage(A message) {
    answer = message;
  }

  @Override
  public void onEnd(@Nullable Failure ending) {
    if (result.isDone() || call == null) {
      return;
    }
    if (answer != null) {
      transport.finished(this);
      result.complete(answer);
      return;
    }
    Failure failure = ending != null ? ending : Failure.unavailable("the answer was empty");
    if (failure.isUnknown()) {
      if (call.mayHaveArrived()) {
        repeated = true;
      }
      transport.nodes.failed(call.endpoint, failure);
    }
    long delay = failure.retryDelayNanos(failures++);
    long remaining = deadlineNanos - System.nanoTime();
    if (failure.isWorthRepeating() && remaining > delay) {
      lastFailure = failure;
      transport.repeat(this, delay);
    } else if (failure.isUnknown()) {
      // When the deadline cut an attempt short, the one before it says more.
      Failure cause = remaining <= 0 && lastFailure != null ? lastFailure : failure;
      giveUp("no answer within the deadline (" + cause.message() + ")");
    } else {
      transport.finished(this);
      result.completeExceptionally(failure.toException());
    }
  }

  @Override
  public void tick(long nowNanos) {
    // gRPC keeps each attempt's deadline.
  }

  @Override
  public void giveUp(String why) {
    transport.finished(this);
    result.completeExceptionally(new UnavailableException(why));
    if (call != null) {
      call.abort(Failure.unavailable(why));
    }
  }
}

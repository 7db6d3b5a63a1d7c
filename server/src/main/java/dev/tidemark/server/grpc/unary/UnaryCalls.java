package dev.tidemark.server.grpc.unary;

import com.google.protobuf.Duration;
import com.google.protobuf.MessageLite;
import dev.tidemark.node.api.ApiMessages;
import dev.tidemark.node.api.Deadlines;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Futures;
import dev.tidemark.server.grpc.budget.CallMemory;
import dev.tidemark.server.grpc.status.Statuses;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Answers unary calls from futures. */
public final class UnaryCalls {
  private static final int SMALL_ANSWER_BYTES = 4 << 10;

  private final Clock clock;

  public UnaryCalls(Clock clock) {
    this.clock = clock;
  }

  /**
   * The operation is given the time by which it must answer, and may throw.
   *
   * <p>A failure or a small answer is written on the call's network thread, which keeps that work
   * off the threads that apply the log and release acknowledgements. A large answer is written by
   * the thread that made it. In the network thread's queue it would take memory that the budget has
   * not counted yet, and encoding it there would delay other connections.
   */
  public <R extends MessageLite> void answer(
      StreamObserver<R> caller, LongFunction<CompletableFuture<R>> operation) {
    // With a handler set, answering a caller who has gone is no error.
    ((ServerCallStreamObserver<R>) caller).setOnCancelHandler(() -> {});
    long deadlineNanos = deadline();
    CompletableFuture<R> outcome = Futures.attempt(() -> operation.apply(deadlineNanos));
    if (outcome.isDone()) {
      write(caller, outcome);
      return;
    }
    CallMemory call = CallMemory.current();
    var unused =
        outcome.whenComplete(
            (response, failure) -> {
              if (failure == null && response.getSerializedSize() > SMALL_ANSWER_BYTES) {
                write(caller, outcome);
              } else {
                call.runOnNetworkThread(() -> write(caller, outcome));
              }
            });
  }

  private static <R> void write(StreamObserver<R> caller, CompletableFuture<R> outcome) {
    Futures.then(
        outcome,
        response -> {
          caller.onNext(response);
          caller.onCompleted();
        },
        failure ->
            caller.onError(
                failure instanceof StatusRuntimeException ? failure : Statuses.of(failure)));
  }

  /** Shortly before the current call's own deadline. */
  public long deadline() {
    return shortlyBefore(Context.current().getDeadline());
  }

  /** For one request of a pipeline, which may have a time limit of its own. */
  public long shortlyBefore(@Nullable Deadline ofCall, @Nullable Duration ofRequest) {
    long callNanos = shortlyBefore(ofCall);
    return ofRequest == null
        ? callNanos
        : Clock.earlier(callNanos, Deadlines.shortlyBefore(clock, ApiMessages.nanos(ofRequest)));
  }

  private long shortlyBefore(@Nullable Deadline deadline) {
    return deadline == null
        ? Deadlines.distant(clock)
        : Deadlines.shortlyBefore(clock, deadline.timeRemaining(TimeUnit.NANOSECONDS));
  }
}

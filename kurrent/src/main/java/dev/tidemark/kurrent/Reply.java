package dev.tidemark.kurrent;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** The sending half of a client's call. Any thread may use it, and nothing follows its end. */
final class Reply<T> {
  private final ServerCallStreamObserver<T> client;
  private volatile Runnable onReady = () -> {};
  private volatile Runnable onCancel = () -> {};
  private boolean ended;

  /** Must be made before the service method returns. */
  Reply(StreamObserver<T> observer) {
    client = (ServerCallStreamObserver<T>) observer;
    client.setOnReadyHandler(() -> onReady.run());
    client.setOnCancelHandler(() -> onCancel.run());
  }

  /** Answers a unary call. The work may throw. */
  static <T> void answer(StreamObserver<T> observer, Function<Caller, CompletableFuture<T>> work) {
    new Reply<>(observer).finishWith(() -> work.apply(Caller.current()));
  }

  static <T> CompletableFuture<T> attempt(Supplier<CompletableFuture<T>> work) {
    try {
      return work.get();
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  void finishWith(Supplier<CompletableFuture<T>> work) {
    when(
        work,
        response -> {
          send(response);
          complete();
        });
  }

  /** Goes on with the work's result. If either fails or throws, so does the call. */
  <R> void when(Supplier<CompletableFuture<R>> work, Consumer<R> next) {
    var unused =
        attempt(work)
            .thenAccept(next)
            .whenComplete(
                (done, failure) -> {
                  if (failure != null) {
                    fail(failure);
                  }
                });
  }

  void onReady(Runnable action) {
    onReady = action;
  }

  void onCancel(Runnable action) {
    onCancel = action;
  }

  boolean isReady() {
    return client.isReady();
  }

  synchronized void send(T message) {
    if (!ended) {
      client.onNext(message);
    }
  }

  synchronized void fail(Throwable failure) {
    if (!ended) {
      ended = true;
      client.onError(Failures.of(failure));
    }
  }

  synchronized void complete() {
    if (!ended) {
      ended = true;
      client.onCompleted();
    }
  }
}

package dev.tidemark.kurrent.call;

import dev.tidemark.kurrent.convert.KurrentErrors;
import dev.tidemark.runtime.Futures;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** The sending half of a client's call. Any thread may use it. After its end, sends are ignored. */
public final class Reply<T> {
  private final ServerCallStreamObserver<T> client;
  private volatile Runnable onReady = () -> {};
  private volatile Runnable onCancel = () -> {};
  private boolean ended;

  /** Must be made before the service method returns. */
  public Reply(StreamObserver<T> observer) {
    client = (ServerCallStreamObserver<T>) observer;
    client.setOnReadyHandler(() -> onReady.run());
    client.setOnCancelHandler(() -> onCancel.run());
  }

  /** Answers a unary call. The work may throw. */
  public static <T> void answer(
      StreamObserver<T> observer, Function<Caller, CompletableFuture<T>> work) {
    new Reply<>(observer).finishWith(() -> work.apply(Caller.current()));
  }

  public void finishWith(Supplier<CompletableFuture<T>> work) {
    when(
        work,
        response -> {
          send(response);
          complete();
        });
  }

  /** Passes the work's result to {@code next}. If either fails or throws, the call fails. */
  public <R> void when(Supplier<CompletableFuture<R>> work, Consumer<R> next) {
    var unused =
        Futures.attempt(work)
            .thenAccept(next)
            .whenComplete(
                (done, failure) -> {
                  if (failure != null) {
                    fail(failure);
                  }
                });
  }

  public void onReady(Runnable action) {
    onReady = action;
  }

  public void onCancel(Runnable action) {
    onCancel = action;
  }

  /** Completes once the client can take more. It replaces the action of {@link #onReady}. */
  public CompletableFuture<Boolean> whenReady() {
    var ready = new CompletableFuture<Boolean>();
    onReady(() -> ready.complete(true));
    if (isReady()) {
      ready.complete(true);
    }
    return ready;
  }

  public boolean isReady() {
    return client.isReady();
  }

  public synchronized void send(T message) {
    if (!ended) {
      client.onNext(message);
    }
  }

  public synchronized void fail(Throwable failure) {
    if (!ended) {
      ended = true;
      client.onError(KurrentErrors.of(failure));
    }
  }

  public synchronized void complete() {
    if (!ended) {
      ended = true;
      client.onCompleted();
    }
  }
}

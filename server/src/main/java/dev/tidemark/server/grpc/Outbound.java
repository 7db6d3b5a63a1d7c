package dev.tidemark.server.grpc;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;

/** The sending half of a streaming call. Any thread may use it, and nothing follows its end. */
final class Outbound<T> {
  private final ServerCallStreamObserver<T> caller;
  private boolean ended;

  /** Must be made before the service method returns. */
  Outbound(StreamObserver<T> observer, Runnable onReady, Runnable onCancel) {
    caller = (ServerCallStreamObserver<T>) observer;
    caller.setOnReadyHandler(onReady);
    caller.setOnCancelHandler(onCancel);
  }

  boolean isReady() {
    return caller.isReady();
  }

  synchronized void send(T message) {
    if (!ended) {
      caller.onNext(message);
    }
  }

  synchronized void fail(Throwable failure) {
    if (!ended) {
      ended = true;
      caller.onError(Statuses.of(failure));
    }
  }

  synchronized void complete() {
    if (!ended) {
      ended = true;
      caller.onCompleted();
    }
  }
}

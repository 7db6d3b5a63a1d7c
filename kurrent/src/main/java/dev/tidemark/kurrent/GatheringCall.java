package dev.tidemark.kurrent;

import io.grpc.stub.StreamObserver;
import java.util.concurrent.CompletableFuture;

/** A call whose messages make up one append, which half-closing commits. */
abstract class GatheringCall<Q, A> implements StreamObserver<Q> {
  final Caller caller = Caller.current();
  final Draft draft;
  private final Reply<A> reply;
  private boolean failed;

  GatheringCall(Room room, StreamObserver<A> observer) {
    draft = new Draft(room);
    reply = new Reply<>(observer);
    reply.onCancel(draft::release);
  }

  abstract void gather(Q message);

  abstract CompletableFuture<A> commit();

  /** Puts a failure into the form that this call's clients look for. */
  Throwable explain(Throwable failure) {
    return failure;
  }

  @Override
  public final void onNext(Q message) {
    try {
      if (!failed) {
        gather(message);
      }
    } catch (RuntimeException refused) {
      onError(refused);
      reply.fail(explain(refused));
    }
  }

  @Override
  public final void onError(Throwable failure) {
    failed = true;
    draft.release();
  }

  @Override
  public final void onCompleted() {
    if (!failed) {
      reply.finishWith(this::commit);
    }
  }
}

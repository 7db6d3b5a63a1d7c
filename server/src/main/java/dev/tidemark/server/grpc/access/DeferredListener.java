package dev.tidemark.server.grpc.access;

import io.grpc.ServerCall.Listener;
import io.grpc.SynchronizationContext;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Queues a call's events until its real listener can be made, and then passes them on in order. */
public final class DeferredListener<Q> extends Listener<Q> {
  private final SynchronizationContext inOrder;

  // Only tasks of that context touch these. No message comes before it is asked for, so few wait.
  private final List<Consumer<Listener<Q>>> missed = new ArrayList<>();
  private @Nullable Listener<Q> real;

  public DeferredListener(
      CompletableFuture<?> when, Supplier<Listener<Q>> start, Consumer<Throwable> onFailure) {
    inOrder = new SynchronizationContext((thread, failure) -> onFailure.accept(failure));
    var unused = when.whenComplete((done, failure) -> inOrder.execute(() -> begin(start.get())));
  }

  private void begin(Listener<Q> started) {
    real = started;
    missed.forEach(event -> event.accept(started));
    missed.clear();
  }

  private void pass(Consumer<Listener<Q>> event) {
    inOrder.execute(
        () -> {
          if (real == null) {
            missed.add(event);
          } else {
            event.accept(real);
          }
        });
  }

  @Override
  public void onMessage(Q request) {
    pass(listener -> listener.onMessage(request));
  }

  @Override
  public void onHalfClose() {
    pass(Listener::onHalfClose);
  }

  @Override
  public void onCancel() {
    pass(Listener::onCancel);
  }

  @Override
  public void onComplete() {
    pass(Listener::onComplete);
  }

  @Override
  public void onReady() {
    pass(Listener::onReady);
  }
}

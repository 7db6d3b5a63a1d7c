package dev.tidemark.client;

import dev.tidemark.v1.AppendRequest;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Receipt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;

/** Takes appends from users' threads to the {@link Pipeline}, with one wake-up for a burst. */
final class Appender {
  private static final int MAX_APPEND_BYTES = 3 << 20;

  /** Anything larger would make the server break the stream that other appends share. */
  private static final int MAX_SENDABLE_BYTES = Loop.MAX_MESSAGE_BYTES - 1024;

  private final Transport transport;
  private final PolicyWaits policyWaits;
  private final Admission admission = new Admission();
  private final Pipeline pipeline;
  private final AtomicBoolean wakeQueued = new AtomicBoolean();

  Appender(Transport transport, PolicyWaits policyWaits) {
    this.transport = transport;
    this.policyWaits = policyWaits;
    this.pipeline = new Pipeline(transport, admission, this::unsatisfied);
    transport.start(pipeline);
  }

  /** The loop wakes the caller directly, since nothing else hangs on this future. */
  Receipt append(Append append) {
    PendingAppend pending = admit(append, Runnable::run);
    try {
      return Transport.get(pending.result);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw pending.unknown("interrupted while waiting for the answer");
    }
  }

  CompletableFuture<Receipt> appendAsync(Append append) {
    return admit(append, transport.callbacks).result;
  }

  private PendingAppend admit(Append append, Executor completer) {
    AppendRequest request = append.message;
    String handler = Subscription.handlerOnThisThread();
    if (!handler.isEmpty() && request.getCausedBy().isEmpty()) {
      request = request.toBuilder().setCausedBy(handler).build();
    }
    PendingAppend pending = pending(append, request, completer);
    try {
      if (request.getSerializedSize() > MAX_SENDABLE_BYTES) {
        pending.result.completeExceptionally(tooLarge(request));
      } else if (admission.awaitRoom(pending)) {
        submit(pending);
      } else {
        pending.result.completeExceptionally(pending.outcomeOf(Admission.noRoom()));
      }
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      pending.result.completeExceptionally(pending.outcomeOf(Admission.noRoom()));
    }
    return pending;
  }

  private PendingAppend pending(Append append, AppendRequest request, Executor completer) {
    long withinNanos = transport.deadlineNanosFor(request.getTimeout());
    return new PendingAppend(append, request, withinNanos, completer);
  }

  private void submit(PendingAppend pending) {
    admission.submit(pending);
    if (transport.isClosed()) {
      // The loop may have looked for the last time.
      for (PendingAppend late = admission.poll(); late != null; late = admission.poll()) {
        admission.freeRoom(late);
        late.settle(null, late.unknown(Transport.CLOSED));
      }
    } else if (!wakeQueued.get() && wakeQueued.compareAndSet(false, true)) {
      transport.loop.execute(this::wake);
    }
  }

  private void wake() {
    wakeQueued.set(false);
    pipeline.start();
  }

  /** On the loop. */
  private void unsatisfied(PendingAppend pending, Receipt receipt) {
    if (pending.request.hasTimeout() || !policyWaits.wasCutShort(receipt, pending.deadlineNanos)) {
      pending.settle(null, new UnsatisfiedException(receipt));
      return;
    }
    var unused =
        policyWaits
            .resume(
                receipt,
                timeout -> {
                  var request = pending.request.toBuilder().setTimeout(timeout).build();
                  PendingAppend repeat = pending(pending.append, request, Runnable::run);
                  submit(repeat);
                  return repeat.result;
                })
            .whenComplete(
                (last, error) -> pending.settle(last, error == null ? null : error.getCause()));
  }

  private static RejectedException tooLarge(AppendRequest request) {
    return RejectedException.of(
        Error.newBuilder()
            .setReason(Error.Reason.LIMIT_EXCEEDED)
            .setName("append")
            .setLimit(MAX_APPEND_BYTES)
            .setMessage(
                "the append takes "
                    + request.getSerializedSize()
                    + " bytes, but the limit is "
                    + MAX_APPEND_BYTES)
            .build());
  }
}

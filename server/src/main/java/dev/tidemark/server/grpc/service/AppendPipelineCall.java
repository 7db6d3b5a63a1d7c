package dev.tidemark.server.grpc.service;

import dev.tidemark.node.api.ApiException;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.api.Grants;
import dev.tidemark.node.append.Appends;
import dev.tidemark.node.status.ClusterDiscovery;
import dev.tidemark.server.grpc.access.AccessCheck;
import dev.tidemark.server.grpc.budget.CallMemory;
import dev.tidemark.server.grpc.budget.ResponseStream;
import dev.tidemark.server.grpc.unary.UnaryCalls;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.PipelineRequest;
import dev.tidemark.v1.PipelineResponse;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * One AppendPipeline call. It stops reading while too much is uncommitted or the caller is not
 * reading its outcomes. A held acknowledgement takes no slot, so it blocks no other append.
 *
 * <p>Outcomes arrive on many threads, which only queue them. The call's network thread writes all
 * that are queued as one message.
 */
final class AppendPipelineCall implements StreamObserver<PipelineRequest> {
  private static final int MAX_ENTRIES = 8192;
  private static final int MAX_UNCOMMITTED = 8192;
  private static final long MAX_UNCOMMITTED_BYTES = 8 << 20;
  private static final int MAX_RESPONSE_BYTES = 1 << 20;
  private static final int OUTCOME_HEAP_BYTES = 256;

  private final Appends appends;
  private final ClusterDiscovery discovery;
  private final UnaryCalls unary;
  private final CallMemory call = CallMemory.current();
  private final ServerCallStreamObserver<PipelineResponse> caller;
  private final ResponseStream<PipelineResponse> out;
  private final ArrayDeque<PipelineResponse.Entry> outcomes = new ArrayDeque<>();
  private final @Nullable Deadline callDeadline = Context.current().getDeadline();
  private final Grants grants = AccessCheck.grants();
  private int uncommitted;
  private long uncommittedBytes;
  private long unanswered;
  private boolean reading;
  private boolean flushScheduled;

  /** Whether outcomes are left over because the caller has not read earlier ones. */
  private boolean unread;

  private boolean halfClosed;
  private boolean cancelled;

  AppendPipelineCall(
      Appends appends,
      ClusterDiscovery discovery,
      UnaryCalls unary,
      StreamObserver<PipelineResponse> observer) {
    this.appends = appends;
    this.discovery = discovery;
    this.unary = unary;
    caller = (ServerCallStreamObserver<PipelineResponse>) observer;
    caller.disableAutoRequest();
    out = new ResponseStream<>(observer, this::flush, this::cancel);
  }

  @Override
  public void onNext(PipelineRequest request) {
    if (request.getEntriesCount() > MAX_ENTRIES) {
      out.fail(tooManyEntries(request.getEntriesCount(), MAX_ENTRIES));
      cancel();
      return;
    }
    synchronized (this) {
      reading = false;
      uncommitted += request.getEntriesCount();
      unanswered += request.getEntriesCount();
      for (PipelineRequest.Entry entry : request.getEntriesList()) {
        uncommittedBytes += entry.getAppend().getSerializedSize();
      }
    }
    appends.together(() -> request.getEntriesList().forEach(this::append));
    flush();
  }

  static ApiException tooManyEntries(int count, int limit) {
    return new ApiException(
        Errors.error(
                Reason.LIMIT_EXCEEDED,
                "a pipeline message has " + count + " entries, and the limit is " + limit)
            .setLimit(limit));
  }

  private void append(PipelineRequest.Entry entry) {
    long id = entry.getCorrelationId();
    int bytes = entry.getAppend().getSerializedSize();
    long deadlineNanos =
        unary.shortlyBefore(callDeadline, entry.hasDeadline() ? entry.getDeadline() : null);
    var unused =
        appends
            .append(entry.getAppend(), grants, deadlineNanos, () -> committed(bytes))
            .whenComplete(
                (receipt, failure) -> {
                  var outcome = PipelineResponse.Entry.newBuilder().setCorrelationId(id);
                  answer(
                      (failure == null
                              ? outcome.setReceipt(receipt)
                              : outcome.setError(Errors.describe(failure)))
                          .build());
                });
  }

  private synchronized void committed(int bytes) {
    uncommitted--;
    uncommittedBytes -= bytes;
    requestNextIfRoom();
  }

  private void answer(PipelineResponse.Entry outcome) {
    synchronized (this) {
      if (cancelled) {
        return;
      }
      outcomes.add(outcome);
      // Rows make an outcome large, so it counts at once, and later ones are cut if room runs out.
      if (unread || outcome.getReceipt().getRowsCount() > 0) {
        out.countUnsent(OUTCOME_HEAP_BYTES + outcome.getSerializedSize());
      }
      if (flushScheduled) {
        return;
      }
      flushScheduled = true;
    }
    appends.afterAnswers(() -> call.runOnNetworkThread(this::flush));
  }

  private synchronized void flush() {
    flushScheduled = false;
    while (!outcomes.isEmpty() && out.isReady()) {
      var response = PipelineResponse.newBuilder().setLeaderAddress(discovery.otherLeaderAddress());
      for (int bytes = 0; bytes < MAX_RESPONSE_BYTES && !outcomes.isEmpty(); unanswered--) {
        bytes += outcomes.element().getSerializedSize();
        response.addEntries(outcomes.remove());
      }
      out.send(response.build());
    }
    if (!unread && !outcomes.isEmpty()) {
      out.countUnsent((long) OUTCOME_HEAP_BYTES * outcomes.size());
    }
    unread = !outcomes.isEmpty();
    if (halfClosed && unanswered == 0) {
      out.complete();
    }
    requestNextIfRoom();
  }

  private void requestNextIfRoom() {
    if (!reading
        && !cancelled
        && uncommitted < MAX_UNCOMMITTED
        && uncommittedBytes < MAX_UNCOMMITTED_BYTES
        && outcomes.size() < MAX_UNCOMMITTED) {
      reading = true;
      caller.request(1);
    }
  }

  private synchronized void cancel() {
    cancelled = true;
    outcomes.clear();
  }

  @Override
  public void onError(Throwable failure) {
    cancel();
  }

  @Override
  public synchronized void onCompleted() {
    halfClosed = true;
    flush();
  }
}

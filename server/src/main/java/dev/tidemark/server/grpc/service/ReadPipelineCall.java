package dev.tidemark.server.grpc.service;

import dev.tidemark.node.LogOperations;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.api.Grants;
import dev.tidemark.node.append.Appends;
import dev.tidemark.node.query.Queries;
import dev.tidemark.node.read.Reads;
import dev.tidemark.runtime.Futures;
import dev.tidemark.server.grpc.access.AccessCheck;
import dev.tidemark.server.grpc.budget.CallMemory;
import dev.tidemark.server.grpc.budget.ResponseStream;
import dev.tidemark.server.grpc.unary.UnaryCalls;
import dev.tidemark.v1.ReadPipelineRequest;
import dev.tidemark.v1.ReadPipelineResponse;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One ReadPipeline call. A request counts against the call's memory until its outcome is sent. One
 * that has no room, or is not small, is declined, and its caller makes a call of its own for it.
 *
 * <p>Outcomes arrive on many threads, which only queue them. The call's network thread writes all
 * that are queued as one message, and reads on only when the caller has taken them.
 */
final class ReadPipelineCall implements StreamObserver<ReadPipelineRequest> {
  private static final int MAX_ENTRIES = 256;
  private static final int DECLINED_HEAP_BYTES = 128;
  private static final int MAX_REQUEST_BYTES = 4 << 10;

  /** An answer of this size is sent even if the connection has no room for more. */
  private static final int SMALL_ANSWER_BYTES = 4 << 10;

  /** Once this much has been read for one message, the rest is left to the pool of readers. */
  private static final int IN_PLACE_BYTES = 256 << 10;

  /** What a request takes while it waits, apart from its own bytes. */
  private static final int WAITING_BYTES = 2 << 10;

  /** The heap that a parsed message takes for each byte on the wire. */
  private static final int HEAP_FACTOR = 4;

  /** The most that one call holds, so that a caller who does not read leaves room for others. */
  private static final int MAX_HELD_BYTES = 8 << 20;

  private record Outcome(ReadPipelineResponse.Entry entry, int heldBytes) {}

  private final Reads reads;
  private final Queries queries;
  private final Appends appends;
  private final UnaryCalls unary;
  private final CallMemory call = CallMemory.current();
  private final ServerCallStreamObserver<ReadPipelineResponse> caller;
  private final ResponseStream<ReadPipelineResponse> out;
  private final @Nullable Deadline callDeadline = Context.current().getDeadline();
  private final Grants grants = AccessCheck.grants();

  private final AtomicLong answeredBytes = new AtomicLong();

  // Guarded by this.
  private final ArrayDeque<Outcome> outcomes = new ArrayDeque<>();
  private long unanswered;
  private long heldBytes;
  private boolean reading;
  private boolean flushDue;
  private boolean unread;
  private boolean halfClosed;
  private boolean cancelled;

  ReadPipelineCall(
      LogOperations log, UnaryCalls unary, StreamObserver<ReadPipelineResponse> observer) {
    reads = log.reads();
    queries = log.queries();
    appends = log.appends();
    this.unary = unary;
    caller = (ServerCallStreamObserver<ReadPipelineResponse>) observer;
    caller.disableAutoRequest();
    out = new ResponseStream<>(observer, this::flush, this::cancel);
  }

  @Override
  public void onNext(ReadPipelineRequest request) {
    if (request.getEntriesCount() > MAX_ENTRIES) {
      out.fail(AppendPipelineCall.tooManyEntries(request.getEntriesCount(), MAX_ENTRIES));
      cancel();
      return;
    }
    synchronized (this) {
      reading = false;
      flushDue = true;
      unanswered += request.getEntriesCount();
    }
    long before = answeredBytes.get();
    for (ReadPipelineRequest.Entry entry : request.getEntriesList()) {
      start(entry, answeredBytes.get() - before < IN_PLACE_BYTES);
    }
    flush();
  }

  private void start(ReadPipelineRequest.Entry entry, boolean inPlace) {
    var outcome =
        ReadPipelineResponse.Entry.newBuilder().setCorrelationId(entry.getCorrelationId());
    int bytes = WAITING_BYTES + HEAP_FACTOR * entry.getSerializedSize();
    if (entry.getSerializedSize() > MAX_REQUEST_BYTES || !tryHold(bytes)) {
      queue(new Outcome(outcome.build(), 0));
      return;
    }
    Futures.then(
        Futures.attempt(() -> run(entry, outcome, inPlace)),
        answered -> finish(answered.build(), bytes),
        failure -> finish(outcome.setError(Errors.describe(failure)).build(), bytes));
  }

  private CompletableFuture<ReadPipelineResponse.Entry.Builder> run(
      ReadPipelineRequest.Entry entry,
      ReadPipelineResponse.Entry.Builder outcome,
      boolean inPlace) {
    long deadlineNanos =
        unary.shortlyBefore(callDeadline, entry.hasDeadline() ? entry.getDeadline() : null);
    if (Reads.isPlain(entry.getRead())) {
      return reads
          .firstPage(entry.getRead(), grants, deadlineNanos, out::pageBytes, inPlace)
          .thenApply(first -> outcome.setRead(first.page()).setMore(!first.whole()));
    }
    return entry.getQuery().hasKey()
        ? queries.query(entry.getQuery(), grants, deadlineNanos).thenApply(outcome::setQuery)
        : CompletableFuture.completedFuture(outcome);
  }

  private void finish(ReadPipelineResponse.Entry answer, int requestBytes) {
    int bytes =
        2 * answer.getSerializedSize(); // Events are encoded into an array with room to spare.
    answeredBytes.addAndGet(answer.getSerializedSize());
    if ((answer.getSerializedSize() <= SMALL_ANSWER_BYTES || call.buffer().hasRoomNow())
        && tryHold(bytes)) {
      queue(new Outcome(answer, requestBytes + bytes));
    } else {
      queue(new Outcome(answer.toBuilder().clearOutcome().clearMore().build(), requestBytes));
    }
  }

  private synchronized boolean tryHold(int bytes) {
    boolean taken = heldBytes + bytes <= MAX_HELD_BYTES && call.tryTakeSpare(bytes);
    heldBytes += taken ? bytes : 0;
    return taken;
  }

  private void queue(Outcome outcome) {
    synchronized (this) {
      if (cancelled) {
        return;
      }
      outcomes.add(outcome);
      if (flushDue) {
        return;
      }
      flushDue = true;
    }
    appends.afterAnswers(() -> call.runOnNetworkThread(this::flush));
  }

  private synchronized void flush() {
    flushDue = false;
    while (!outcomes.isEmpty() && out.isReady()) {
      sendSome();
    }
    if (!unread && !outcomes.isEmpty()) {
      out.countUnsent(MAX_ENTRIES * DECLINED_HEAP_BYTES); // Declined requests hold nothing else.
    }
    unread = !outcomes.isEmpty();
    if (halfClosed && unanswered == 0) {
      out.complete();
    } else if (!reading && !cancelled && !unread) {
      reading = true;
      caller.request(1);
    }
  }

  private void sendSome() {
    var response = ReadPipelineResponse.newBuilder();
    long freed = 0;
    int most = out.pageBytes();
    for (int bytes = 0; bytes < most && !outcomes.isEmpty(); unanswered--) {
      Outcome next = outcomes.remove();
      bytes += next.entry().getSerializedSize();
      freed += next.heldBytes();
      response.addEntries(next.entry());
    }
    out.send(response.build());
    heldBytes -= freed;
    call.giveBack(freed);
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

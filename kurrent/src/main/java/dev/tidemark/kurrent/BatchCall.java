package dev.tidemark.kurrent;

import com.google.protobuf.Timestamp;
import dev.tidemark.v1.Receipt;
import io.grpc.Deadline;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.BatchAppendReq;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.BatchAppendResp;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One BatchAppend call, which carries many appends, each in chunks. */
final class BatchCall implements StreamObserver<BatchAppendReq> {
  /** At this many unanswered appends, no more is read. */
  private static final int MAX_UNANSWERED = 8192;

  private static final int MAX_UNFINISHED = 1024;

  private final Caller caller = Caller.current();
  private final ServerCallStreamObserver<BatchAppendResp> client;
  private final Reply<BatchAppendResp> reply;
  private final Room room;

  /** Only the call's own callbacks use it, and they come one at a time. */
  private final Map<UUID, Unfinished> unfinished = new HashMap<>();

  private final AtomicInteger unanswered = new AtomicInteger();
  private final AtomicBoolean hungry = new AtomicBoolean();
  private volatile boolean halfClosed;
  private boolean failed;

  private static final class Unfinished {
    final Draft draft;
    final BatchAppendResp.Builder response;
    final Caller caller;
    @Nullable RuntimeException failure;

    Unfinished(Draft draft, BatchAppendResp.Builder response, Caller caller) {
      this.draft = draft;
      this.response = response;
      this.caller = caller;
    }
  }

  BatchCall(Room shared, StreamObserver<BatchAppendResp> observer) {
    room = shared.forOneCall();
    client = (ServerCallStreamObserver<BatchAppendResp>) observer;
    reply = new Reply<>(observer);
    reply.onReady(this::pull);
    reply.onCancel(this::abandon);
    client.disableAutoRequest();
    client.request(1);
  }

  @Override
  public void onNext(BatchAppendReq chunk) {
    if (failed) {
      return;
    }
    try {
      take(chunk);
    } catch (StatusRuntimeException broken) {
      abandon();
      reply.fail(broken);
      return;
    }
    hungry.set(true);
    pull();
  }

  private void take(BatchAppendReq chunk) {
    UUID id = Events.uuid(chunk.getCorrelationId());
    Unfinished append = unfinished.get(id);
    if (append == null) {
      if (unfinished.size() == MAX_UNFINISHED) {
        throw Failures.invalid("more than " + MAX_UNFINISHED + " appends lack their final chunk");
      }
      append = begin(chunk);
      unfinished.put(id, append);
    }
    if (append.failure == null) {
      gather(append, chunk);
    }
    if (chunk.getIsFinal()) {
      unfinished.remove(id);
      commit(append);
    }
  }

  private Unfinished begin(BatchAppendReq chunk) {
    BatchAppendReq.Options options = chunk.getOptions();
    Caller timed = caller;
    if (options.hasDeadline()) {
      timed = until(options.getDeadline().getSeconds(), options.getDeadline().getNanos());
    } else if (options.hasDeadline21100()) {
      Timestamp end = options.getDeadline21100();
      Timestamp now = Events.now();
      timed = until(end.getSeconds() - now.getSeconds(), end.getNanos() - now.getNanos());
    }
    return new Unfinished(new Draft(room), BatchReplies.to(chunk), timed);
  }

  private Caller until(long seconds, int nanos) {
    long bounded = Math.max(-1, Math.min(seconds, Integer.MAX_VALUE));
    return caller.until(
        Deadline.after(TimeUnit.SECONDS.toNanos(bounded) + nanos, TimeUnit.NANOSECONDS));
  }

  private static void gather(Unfinished append, BatchAppendReq chunk) {
    try {
      if (append.draft.isEmpty()) {
        BatchAppendReq.Options o = chunk.getOptions();
        append.draft.begin(
            StreamNames.writable(StreamNames.of(o.getStreamIdentifier())),
            Expected.of(
                o.hasStreamPosition(),
                o.getStreamPosition(),
                o.hasNoStream(),
                o.hasStreamExists()));
      }
      for (BatchAppendReq.ProposedMessage event : chunk.getProposedMessagesList()) {
        append.draft.add(
            Events.proposed(
                event.getId(), event.getMetadataMap(), event.getCustomMetadata(), event.getData()));
      }
    } catch (RuntimeException refused) {
      append.failure = refused;
      append.draft.release();
    }
  }

  private void commit(Unfinished append) {
    unanswered.incrementAndGet();
    CompletableFuture<Receipt> outcome =
        append.failure == null
            ? Writes.commit(append.caller, append.draft)
            : CompletableFuture.failedFuture(append.failure);
    reply.when(
        () ->
            outcome.handle(
                (receipt, failure) ->
                    failure == null
                        ? append.response.setSuccess(BatchReplies.success(receipt))
                        : append.response.setError(BatchReplies.error(failure))),
        response -> {
          reply.send(response.build());
          unanswered.decrementAndGet();
          pull();
          completeIfDone();
        });
  }

  private void pull() {
    if (reply.isReady() && unanswered.get() < MAX_UNANSWERED && hungry.compareAndSet(true, false)) {
      client.request(1);
    }
  }

  private void completeIfDone() {
    if (halfClosed && unanswered.get() == 0) {
      reply.complete();
    }
  }

  private void abandon() {
    failed = true;
    unfinished.values().forEach(append -> append.draft.release());
    unfinished.clear();
  }

  @Override
  public void onError(Throwable failure) {
    abandon();
  }

  @Override
  public void onCompleted() {
    abandon();
    halfClosed = true;
    completeIfDone();
  }
}

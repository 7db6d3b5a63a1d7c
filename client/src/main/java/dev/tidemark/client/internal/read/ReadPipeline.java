package dev.tidemark.client.internal.read;

import dev.tidemark.client.internal.Durations;
import dev.tidemark.client.internal.transport.AttemptFailure;
import dev.tidemark.client.internal.transport.Endpoint;
import dev.tidemark.client.internal.transport.NodeCall;
import dev.tidemark.client.internal.transport.Transport;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.QueryRequest;
import dev.tidemark.v1.QueryResponse;
import dev.tidemark.v1.ReadPipelineRequest;
import dev.tidemark.v1.ReadPipelineResponse;
import dev.tidemark.v1.ReadRequest;
import dev.tidemark.v1.StreamsGrpc;
import io.grpc.CallOptions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Sends reads of one stream and queries for one key over a shared gRPC stream, which costs both
 * sides far less than a call for each. It makes one attempt and never repeats it: after any
 * trouble, and with a node whose release lacks the method, a request goes on as a call of its own.
 *
 * <p>Any thread may submit. The I/O thread owns the rest, and completes the futures.
 */
public final class ReadPipeline implements Transport.Operation {
  private static final int MAX_REQUEST_BYTES = 2 << 10;
  private static final int MAX_ENTRIES = 256;

  /** After a stream has failed, requests go alone for this long. */
  private static final long PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Transport transport;
  private final Queue<SmallRead<?>> submitted = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean wakeQueued = new AtomicBoolean();
  private final List<Pipe> pipes = new ArrayList<>();

  /** The pipe that takes new requests. The others only wait for answers. */
  private @Nullable Pipe open;

  private long pausedUntilNanos = System.nanoTime();

  public ReadPipeline(Transport transport) {
    this.transport = transport;
    transport.start(this);
  }

  public CompletableFuture<List<Event>> read(ReadRequest request) {
    boolean small =
        !request.getStream().isEmpty()
            && !request.getStream().startsWith("$")
            && !request.getResolveLinks()
            && request.getSerializedSize() <= MAX_REQUEST_BYTES;
    return submit(SmallRead.of(request), small);
  }

  public CompletableFuture<QueryResponse> query(QueryRequest request) {
    return submit(
        SmallRead.of(request),
        request.hasKey() && request.getSerializedSize() <= MAX_REQUEST_BYTES);
  }

  private <T> CompletableFuture<T> submit(SmallRead<T> read, boolean small) {
    if (!small) {
      return read.callAlone(transport);
    }
    submitted.add(read);
    if (transport.isClosed()) {
      failSubmitted(
          Transport.CLOSED); // The I/O thread may have emptied the queue for the last time.
    } else if (!wakeQueued.get() && wakeQueued.compareAndSet(false, true)) {
      transport.ioThread.execute(this::start);
    }
    return read.result;
  }

  /** Takes all that callers have submitted, so concurrent requests share a message. */
  @Override
  public void start() {
    wakeQueued.set(false);
    while (!submitted.isEmpty()) {
      Pipe pipe = pipeToUse();
      if (pipe != null) {
        pipe.sendSome();
      } else {
        for (SmallRead<?> next; (next = submitted.poll()) != null; ) {
          next.goAlone(transport);
        }
      }
    }
  }

  private @Nullable Pipe pipeToUse() {
    retireIfStale();
    if (open == null && System.nanoTime() - pausedUntilNanos >= 0 && !transport.isClosed()) {
      try {
        open = new Pipe(transport.nodes.current());
        pipes.add(open);
      } catch (RuntimeException | LinkageError notStarted) {
        pausedUntilNanos = System.nanoTime() + PAUSE_NANOS; // Each call will say what is wrong.
      }
    }
    return open;
  }

  private void retireIfStale() {
    Pipe pipe = open;
    if (pipe != null
        && (pipe.call.endpoint != transport.nodes.current()
            || transport.isIdleSince(pipe.usedNanos, System.nanoTime()))) {
      open = null;
      pipe.endIfDrained();
    }
  }

  @Override
  public void tick(long nowNanos) {
    retireIfStale();
    for (Pipe pipe : List.copyOf(pipes)) {
      pipe.failStartedBy(nowNanos - transport.deadlineNanos, "no answer within the deadline");
    }
  }

  @Override
  public void giveUp(String why) {
    failSubmitted(why);
    List.copyOf(pipes).forEach(pipe -> pipe.failStartedBy(System.nanoTime(), why));
  }

  private void failSubmitted(String why) {
    for (SmallRead<?> next; (next = submitted.poll()) != null; ) {
      next.result.completeExceptionally(transport.api.unavailable(why));
    }
  }

  /** One gRPC stream, and the requests that it has yet to answer. */
  private final class Pipe implements NodeCall.Listener<ReadPipelineResponse> {
    private final NodeCall<ReadPipelineRequest, ReadPipelineResponse> call;
    private final Map<Long, SmallRead<?>> unanswered = new LinkedHashMap<>();
    private long lastId;
    private long usedNanos = System.nanoTime();

    Pipe(Endpoint endpoint) {
      call =
          new NodeCall<>(endpoint, StreamsGrpc.getReadPipelineMethod(), CallOptions.DEFAULT, this);
      call.request(Integer.MAX_VALUE);
    }

    void sendSome() {
      var request = ReadPipelineRequest.newBuilder();
      long now = System.nanoTime();
      usedNanos = now;
      for (SmallRead<?> next;
          request.getEntriesCount() < MAX_ENTRIES && (next = submitted.poll()) != null; ) {
        unanswered.put(++lastId, next);
        long leftNanos = Math.max(1, next.startNanos + transport.deadlineNanos - now);
        request.addEntries(
            next.request().setCorrelationId(lastId).setDeadline(Durations.toMessage(leftNanos)));
      }
      call.send(request.build());
    }

    @Override
    public void onMessage(ReadPipelineResponse response) {
      for (ReadPipelineResponse.Entry outcome : response.getEntriesList()) {
        SmallRead<?> read = unanswered.remove(outcome.getCorrelationId());
        if (read != null && outcome.hasError()) {
          failed(read, AttemptFailure.of(outcome.getError()));
        } else if (read != null) {
          read.answered(outcome, transport);
        }
      }
      endIfDrained();
    }

    private void failed(SmallRead<?> read, AttemptFailure failure) {
      if (failure.isUnknown()) {
        transport.nodes.failed(call.endpoint, failure);
      }
      if (failure.isWorthRepeating()) {
        read.goAlone(transport);
      } else {
        read.result.completeExceptionally(failure.toException(transport.api));
      }
    }

    void failStartedBy(long nanos, String why) {
      var late = new ArrayList<SmallRead<?>>();
      unanswered.values().removeIf(read -> nanos - read.startNanos >= 0 && late.add(read));
      late.forEach(read -> read.result.completeExceptionally(transport.api.unavailable(why)));
      endIfDrained();
    }

    void endIfDrained() {
      if (this != open && unanswered.isEmpty()) {
        call.abort(AttemptFailure.unavailable("the stream is no longer needed"));
      }
    }

    @Override
    public void onEnd(@Nullable AttemptFailure failure) {
      pipes.remove(this);
      if (this == open) {
        open = null;
        pausedUntilNanos = System.nanoTime() + PAUSE_NANOS;
      }
      if (failure != null && failure.isUnknown() && !unanswered.isEmpty()) {
        transport.nodes.failed(call.endpoint, failure);
      }
      List<SmallRead<?>> lost = List.copyOf(unanswered.values());
      unanswered.clear();
      lost.forEach(read -> read.goAlone(transport));
    }
  }
}

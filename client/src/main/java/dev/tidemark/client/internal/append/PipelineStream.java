package dev.tidemark.client.internal.append;

import dev.tidemark.client.internal.Durations;
import dev.tidemark.client.internal.transport.AttemptFailure;
import dev.tidemark.client.internal.transport.Endpoint;
import dev.tidemark.client.internal.transport.NodeCall;
import dev.tidemark.v1.PipelineRequest;
import dev.tidemark.v1.PipelineResponse;
import dev.tidemark.v1.StreamsGrpc;
import io.grpc.CallOptions;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * One AppendPipeline stream, and the appends that it has yet to answer. Owned by the I/O thread.
 */
final class PipelineStream implements NodeCall.Listener<PipelineResponse> {
  /**
   * Small enough for the server to start on one request while the next is written. An append weighs
   * over 512 bytes, so this also keeps a request under the server's 8,192 entries.
   */
  private static final int BATCH_BYTES = 1 << 20;

  final Endpoint endpoint;
  private final AppendPipeline pipeline;
  private final NodeCall<PipelineRequest, PipelineResponse> call;
  private final Map<Long, PendingAppend> unanswered = new LinkedHashMap<>();
  long usedNanos = System.nanoTime();
  private long nextId;
  private boolean retired;

  PipelineStream(AppendPipeline pipeline, Endpoint endpoint) {
    this.pipeline = pipeline;
    this.endpoint = endpoint;
    call =
        new NodeCall<>(endpoint, StreamsGrpc.getAppendPipelineMethod(), CallOptions.DEFAULT, this);
    call.request(Integer.MAX_VALUE);
  }

  /** Sends from the queue for as long as gRPC takes more. An oversized append travels alone. */
  void send(Queue<PendingAppend> queue) {
    while (!queue.isEmpty() && call.isReady()) {
      var request = PipelineRequest.newBuilder();
      long now = System.nanoTime();
      usedNanos = now;
      int bytes = 0;
      for (PendingAppend next = queue.peek(); next != null; next = queue.peek()) {
        if (bytes > 0 && bytes + next.weightBytes > BATCH_BYTES) {
          break;
        }
        queue.remove();
        bytes += next.weightBytes;
        pipeline.freeRoom(next);
        unanswered.put(++nextId, next);
        request.addEntries(
            PipelineRequest.Entry.newBuilder()
                .setCorrelationId(nextId)
                .setAppend(next.request)
                .setDeadline(Durations.toMessage(Math.max(1, next.deadlineNanos - now))));
      }
      call.send(request.build());
    }
  }

  /** A live view, in the order of sending. */
  Collection<PendingAppend> unanswered() {
    return unanswered.values();
  }

  /** Takes no more appends, and ends once it has answered those that it has. */
  void retire() {
    retired = true;
    endIfDrained();
  }

  void endIfDrained() {
    if (retired && unanswered.isEmpty()) {
      call.abort(AttemptFailure.unavailable("the stream is no longer needed"));
    }
  }

  @Override
  public void onReady() {
    pipeline.send();
  }

  @Override
  public void onMessage(PipelineResponse response) {
    for (PipelineResponse.Entry entry : response.getEntriesList()) {
      PendingAppend pending = unanswered.remove(entry.getCorrelationId());
      if (pending == null) {
        continue; // Its deadline passed before this answer came.
      }
      switch (entry.getOutcomeCase()) {
        case RECEIPT -> pipeline.written(pending, entry.getReceipt());
        case ERROR -> pipeline.failed(this, pending, AttemptFailure.of(entry.getError()));
        case OUTCOME_NOT_SET ->
            pipeline.failed(
                this, pending, AttemptFailure.unavailable("an outcome was not understood"));
      }
    }
    if (!response.getLeaderAddress().isEmpty() && !retired) {
      pipeline.leaderIsElsewhere();
    }
    endIfDrained();
  }

  @Override
  public void onEnd(@Nullable AttemptFailure failure) {
    var lost = new ArrayList<>(unanswered.values());
    unanswered.clear();
    pipeline.ended(
        this,
        failure != null
            ? failure
            : AttemptFailure.unavailable(endpoint.address + " ended the stream"),
        lost);
  }
}

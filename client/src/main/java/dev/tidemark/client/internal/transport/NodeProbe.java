package dev.tidemark.client.internal.transport;

import dev.tidemark.v1.FindLeaderRequest;
import dev.tidemark.v1.FindLeaderResponse;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Asks one node for the leader, again and again, to learn whether it can serve calls. On the I/O
 * thread.
 */
final class NodeProbe implements NodeCall.Listener<FindLeaderResponse> {
  private static final long INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(400);
  private static final long HEALTHY_FOR_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final long RECENT_NANOS = TimeUnit.MILLISECONDS.toNanos(1_500);

  final Endpoint endpoint;
  private final Consumer<NodeProbe> onEnd;

  /** Null before the first answer, and after a probe that failed. */
  @Nullable FindLeaderResponse answer;

  private @Nullable NodeCall<FindLeaderRequest, FindLeaderResponse> call;
  private long sentNanos = System.nanoTime() - INTERVAL_NANOS;
  private long answeredNanos;
  private long failedNanos = System.nanoTime() - RECENT_NANOS;
  private long leaderlessSinceNanos;
  private long silentSinceNanos;
  private long heardBefore;

  NodeProbe(Endpoint endpoint, Consumer<NodeProbe> onEnd) {
    this.endpoint = endpoint;
    this.onEnd = onEnd;
  }

  /** Sends a probe, unless one is unanswered or the last is recent. */
  void ask(long now) {
    if (call != null || now - sentNanos < INTERVAL_NANOS) {
      return;
    }
    try {
      call = NodeCall.findLeader(endpoint, this);
    } catch (RuntimeException | LinkageError thrown) {
      sentNanos = now;
      onEnd(AttemptFailure.unavailable(endpoint.address + ": " + Transport.notStarted(thrown)));
      return;
    }

    // Not `now`: making the first channel is slow, and must not count as the node's silence.
    sentNanos = System.nanoTime();
    silentSinceNanos = sentNanos;
    heardBefore = endpoint.messagesReceived;
  }

  /** How long a probe has gone unanswered while nothing else came from the node either. */
  long silentNanos(long now) {
    if (heardBefore != endpoint.messagesReceived) {
      heardBefore = endpoint.messagesReceived;
      silentSinceNanos = now;
    }
    return call == null ? 0 : now - silentSinceNanos;
  }

  /** How long the node has been saying that it knows no leader. */
  long leaderlessNanos() {
    return answer != null && answer.getLeader().isEmpty()
        ? answeredNanos - leaderlessSinceNanos
        : -1;
  }

  boolean isWaiting() {
    return call != null;
  }

  @Nullable FindLeaderResponse recentAnswer(long now) {
    return now - answeredNanos < RECENT_NANOS ? answer : null;
  }

  /** A probe has just failed, or has gone unanswered for long. */
  boolean isDown(long now) {
    return (answer == null && now - failedNanos < RECENT_NANOS) || silentNanos(now) > RECENT_NANOS;
  }

  /** It has just answered, and knows a leader. */
  boolean isHealthy(long now) {
    return answer != null
        && !answer.getLeader().isEmpty()
        && now - answeredNanos < HEALTHY_FOR_NANOS;
  }

  /** Gives up on the node's connection, and on every call on it. */
  void abandon(String why) {
    if (call != null) {
      call.abort(AttemptFailure.unavailable(why));
    }
    answer = null;
    endpoint.abandon(why);
  }

  @Override
  public void onMessage(FindLeaderResponse message) {
    if (!endpoint.isAboutLog(message)) {
      endpoint.doubt();
      Objects.requireNonNull(call).abort(LogCheck.tooOld(endpoint));
      return;
    }
    long now = System.nanoTime();
    boolean afterGap = recentAnswer(now) == null;
    answeredNanos = now;
    if (afterGap || answer == null || !answer.getLeader().isEmpty()) {
      leaderlessSinceNanos = answeredNanos;
    }
    answer = message;
  }

  @Override
  public void onEnd(@Nullable AttemptFailure failure) {
    call = null;
    if (failure != null) {
      answer = null;
      endpoint.failure = failure;
      failedNanos = System.nanoTime();
    }
    onEnd.accept(this);
  }
}

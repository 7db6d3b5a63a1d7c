package dev.tidemark.projections.run;

import dev.tidemark.log.event.Event;
import dev.tidemark.policy.catalog.Refusal;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.tracker.Coordinator;
import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.runtime.Clock;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Gets a handler's failure recorded in the catalog. The runner handles no further event meanwhile.
 */
final class FailureReport {
  private static final long REPEAT_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  private final Coordinator coordinator;
  private final Clock clock;
  private final Change change;
  private final Runnable wake;
  private @Nullable CompletableFuture<Optional<Refusal>> proposal;
  private long proposedNanos;

  FailureReport(
      Coordinator coordinator,
      Clock clock,
      Propagator projection,
      Event event,
      ScriptFailure failure,
      Runnable wake) {
    this.coordinator = coordinator;
    this.clock = clock;
    this.wake = wake;
    var poison =
        Poison.newBuilder()
            .setPosition(event.position())
            .setStream(event.stream())
            .setType(event.body().type())
            .setError(failure.getMessage());
    change =
        Change.newBuilder()
            .setHandlerFailed(
                Change.HandlerFailed.newBuilder()
                    .setName(projection.getName())
                    .setGeneration(projection.getGeneration())
                    .setPoison(poison)
                    .setLocal(failure.isLocal()))
            .build();
  }

  /**
   * Proposes the failure, and does so again after a refusal or an unknown outcome. Never blocks.
   *
   * @return true once the settings say what to do with the event
   */
  boolean settle(ProjectionSettings settings) {
    long position = change.getHandlerFailed().getPoison().getPosition();
    if (settings.limit() < position || settings.isUnapplied(position, Long.MAX_VALUE)) {
      return true;
    }
    if (proposal != null) {
      if (!proposal.isDone() || clock.nanoTime() - proposedNanos < REPEAT_NANOS) {
        return false;
      }
      if (!proposal.isCompletedExceptionally()
          && proposal.join().isEmpty()
          && !settings.projection().hasFault()) {
        // It was recorded. If these settings are the latest, an operator has already resumed.
        return settings.isUnchangedIn(coordinator.catalog());
      }
    }
    proposedNanos = clock.nanoTime();
    proposal = coordinator.propose(change);
    var unused = proposal.whenComplete((refusal, unknown) -> wake.run());
    return false;
  }
}

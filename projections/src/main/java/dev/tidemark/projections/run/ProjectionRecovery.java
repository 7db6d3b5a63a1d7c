package dev.tidemark.projections.run;

import dev.tidemark.policy.catalog.repair.Repairs;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Horizon;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.projections.query.QueryModel;
import dev.tidemark.projections.store.ModelCheckpoint;
import dev.tidemark.projections.store.StateSender;
import dev.tidemark.projections.store.StateTransfer;
import dev.tidemark.runtime.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Recovers a projection that cannot be built from this node's log, because an event's payload has *
 * been removed, or had better not be, because its events are in the archive. It belongs to the
 * runner's thread.
 *
 * <p>It never skips an event by its own decision, since another node may have applied that event.
 * It copies the state of such a node. If every node is stuck too, it proposes a rebase, by which
 * the catalog says from which state all nodes go on.
 */
final class ProjectionRecovery {
  private static final Logger LOG = LoggerFactory.getLogger(ProjectionRecovery.class);
  private static final long REPEAT_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  /** A model that has begun reads fewer events than this from the archive, and copies no state. */
  private static final long FEW_EVENTS = 100_000;

  private final RunnerContext context;
  private final QueryModel model;
  private final BooleanSupplier stopped;
  private final Clock clock;
  private long nextNanos;
  private long nextSkipNanos;

  /**
   * The sequence number of the horizon under which the projection is stuck, or -1. Any thread may
   * read this field and the next.
   */
  private volatile long stuckUnder = -1;

  private volatile String obstacle = "";

  ProjectionRecovery(RunnerContext context, QueryModel model, BooleanSupplier stopped) {
    this.context = context;
    this.model = model;
    this.stopped = stopped;
    clock = context.clock();
    nextNanos = clock.nanoTime();
    nextSkipNanos = nextNanos;
  }

  /** A sentence that says what the projection waits for, or empty if it is not stuck. */
  String obstacle() {
    return obstacle;
  }

  /** Answers another node's first request for this model's state. Any thread may call. */
  StateTransfer.Part answerFirstRequest(StateTransfer.Request request) {
    StateSender sender = context.store().sender();
    if (sender.isFull() || !model.id().equals(request.model())) {
      return StateTransfer.Part.later();
    }
    // Read before the progress: a model that is stuck now cannot move on before that is read.
    boolean stuck = stuckUnder == request.horizon();
    ModelCheckpoint at = model.progress();
    if (at.horizon() != request.horizon() || at.position() <= request.beyond()) {
      return stuck
          ? new StateTransfer.Part(StateTransfer.NEVER, List.of())
          : StateTransfer.Part.later();
    }
    model.storeProgress();
    return sender.firstPart(request);
  }

  void clearObstacle() {
    stuckUnder = -1;
    obstacle = "";
  }

  /**
   * Brings a model under the horizon that the settings name, by a rebase, a rebuild or a copy.
   * Returns whether that has succeeded.
   */
  boolean alignWithHorizon(ProjectionSettings settings) {
    Horizon horizon = settings.projection().getHorizon();
    ModelCheckpoint at = model.progress();
    if (at.horizon() > horizon.getSequence()) {
      return false; // The catalog is still being replayed.
    }
    if (!at.isBaseOf(horizon) && !at.equals(ModelCheckpoint.START)) {
      model.rebuild(Long.MAX_VALUE);
    }
    if (model.progress().isBaseOf(horizon)) {
      model.rebase(horizon, settings.catalogVersion());
    } else if (Repairs.firstSequence(horizon) > 0) {
      copyOrRebase(settings, -1);
    }
    return model.progress().canFollow(horizon);
  }

  /**
   * Makes one attempt to get past the next event or repair, which needs a payload that has been
   * removed.
   */
  void recoverFromRemovedEvent(ProjectionSettings settings) {
    ModelCheckpoint at = model.progress();
    copyOrRebase(settings, settings.isRepaired(at.horizon()) ? at.position() : -1);
  }

  /**
   * Whether the model's next events are in the archive, and another node's state is worth asking
   * for.
   *
   * @param unreadable says that the archive has just failed to give them
   */
  boolean shouldSkipArchive(boolean unreadable) {
    long position = model.progress().position();
    long archived = context.log().archive().state().droppedThrough() - position;
    return archived > (position == 0 || unreadable ? 0 : FEW_EVENTS)
        && clock.hasReached(nextSkipNanos);
  }

  /**
   * Copies the state of a node that has passed the archived events, if there is one. Returns
   * whether it has begun to, which makes the model another one.
   */
  boolean skipArchive(ProjectionSettings settings) {
    long began = clock.nanoTime();
    long beyond = context.log().archive().state().droppedThrough() - 1;
    var request =
        new StateTransfer.Request(
            model.id(),
            settings.projection().getHorizon().getSequence(),
            beyond,
            0,
            model.id().checkpointKey());
    for (String node : context.peers().ids()) {
      StateTransfer.Part first = ask(node, request);
      if (first.ticket() > 0) {
        copy(node, request, first, settings.projection().getName());
        return true;
      }
    }
    // A node that is down takes seconds not to answer, and the build must go on.
    nextSkipNanos = clock.nanoTime() + Math.max(5 * REPEAT_NANOS, 10 * (clock.nanoTime() - began));
    return false;
  }

  private void copyOrRebase(ProjectionSettings settings, long beyond) {
    Propagator version = settings.projection();
    long horizon = version.getHorizon().getSequence();
    stuckUnder = horizon;
    if (!clock.hasReached(nextNanos)) {
      return;
    }
    var undecided = new ArrayList<String>();
    for (String node : context.peers().ids()) {
      var request =
          new StateTransfer.Request(model.id(), horizon, beyond, 0, model.id().checkpointKey());
      StateTransfer.Part first = ask(node, request);
      if (first.ticket() > 0) {
        stuckUnder = -1;
        copy(node, request, first, version.getName());
        return;
      } else if (first.ticket() != StateTransfer.NEVER) {
        undecided.add(node);
      }
    }
    if (undecided.isEmpty()) {
      rebase(version);
    } else {
      obstacle =
          "projection \"%s\" needs removed events, and waits for the state of %s"
              .formatted(version.getName(), String.join(", ", undecided));
    }
    nextNanos = clock.nanoTime() + REPEAT_NANOS;
  }

  private StateTransfer.Part ask(String node, StateTransfer.Request request) {
    try {
      return StateTransfer.Part.decode(context.peers().ask(node, request.encode()));
    } catch (RuntimeException e) {
      LOG.debug("No state from {}", node, e);
      return StateTransfer.Part.later();
    }
  }

  /**
   * Copies another node's model. If that breaks off, the model is left {@link
   * ModelCheckpoint#PARTIAL}, and {@link #alignWithHorizon} discards it.
   */
  private void copy(
      String node, StateTransfer.Request request, StateTransfer.Part first, String name) {
    List<byte[]> entries = first.entries();
    if (entries.isEmpty()) {
      return; // The model was erased there just then.
    }
    ModelCheckpoint theirs = ModelCheckpoint.decode(entries.get(1));
    if (theirs.horizon() != request.horizon()) {
      return;
    }
    int build = model.beginCopy(theirs.position());
    model.copy(build, entries.subList(2, entries.size()));
    for (StateTransfer.Part part = first; !part.entries().isEmpty(); ) {
      part = ask(node, part.next(request));
      if (part.ticket() <= 0 || stopped.getAsBoolean()) {
        return;
      }
      model.copy(build, part.entries());
    }
    model.endCopy(build, theirs);
    LOG.info(
        "Copied {} at position {} from {}, since events have been removed or archived",
        name,
        theirs.position(),
        node);
  }

  private void rebase(Propagator version) {
    // The other nodes will copy this state, so it must be durable first.
    model.storeProgress();
    context.store().flush();
    long after = model.progress().position();
    var rebase =
        Change.Rebase.newBuilder()
            .setName(version.getName())
            .setGeneration(version.getGeneration())
            .setSequence(version.getHorizon().getSequence())
            .setAfter(after);
    CompletableFuture<Boolean> accepted =
        context
            .coordinator()
            .propose(Change.newBuilder().setRebase(rebase).build())
            .handle((refusal, unknown) -> unknown == null && refusal.isEmpty());
    if (context.scheduler().await(accepted)) {
      LOG.warn(
          "{} goes on from position {} without the events that have been removed",
          version.getName(),
          after);
    }
  }
}

package dev.tidemark.projections.run;

import dev.tidemark.log.append.Append;
import dev.tidemark.policy.catalog.repair.Repairs;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.proto.Repair;
import dev.tidemark.projections.query.QueryModel;
import dev.tidemark.projections.repair.RepairOutcome;
import dev.tidemark.projections.repair.RepairScript;
import dev.tidemark.projections.repair.RepairWork;
import dev.tidemark.projections.store.ModelCheckpoint;
import dev.tidemark.projections.store.PendingChanges;
import dev.tidemark.projections.store.StateCache;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes one runner through its repairs. Every node works each one out for itself. The leader also
 * says where the copies stop for it, and then that it is finished. It belongs to the runner's
 * thread.
 */
final class RepairDriver implements AutoCloseable {
  private static final Duration REPEAT = Duration.ofMillis(200);

  /** Only one repair on a node may hold more than this, so that their number does not matter. */
  private static final long SMALL_CHARS = 256 << 10;

  /** What a step has come to. */
  enum Step {
    IDLE,
    MORE,
    /** The model has changed beneath its builder. */
    REPAIRED,
    /** This node cannot make a repair that the leader has made. */
    STUCK
  }

  private final RunnerContext context;
  private final QueryModel model;
  private final RetriedProposal proposals;
  private @Nullable RepairWork work;
  private int build;
  private long lastPosition;
  private boolean mayBeLarge;
  private LongPredicate isUnapplied = position -> false;

  RepairDriver(RunnerContext context, QueryModel model, Runnable wake) {
    this.context = context;
    this.model = model;
    proposals = new RetriedProposal(context.clock(), REPEAT, wake);
  }

  /** The approximate heap that its work takes. */
  long heapBytes() {
    return work == null ? 0 : 2 * work.chars();
  }

  Step step(ProjectionSettings settings, EmissionMark mark, ReloadingScript loaded) {
    ModelCheckpoint at = model.progress();
    Repair repair = Repairs.next(settings.projection(), at.horizon());
    boolean finished = !settings.isRepaired(at.horizon());
    if (repair == null
        || at.position() < RepairWork.readyAt(repair)
        || (!finished
            && Repairs.isHalted(settings.projection(), settings.projection().getPaused()))) {
      close();
      return Step.IDLE;
    }
    isUnapplied = position -> settings.isUnapplied(position, at.horizon());
    RepairWork current = workOn(repair, settings.projection(), at.position());
    RepairScript script = loaded.forRepair(settings);
    if (!current.isMoot() && current.through() < at.position()) {
      if (!advance(current, script, at.position())) {
        return Step.IDLE;
      } else if (!current.isMoot() && current.through() < at.position()) {
        return Step.MORE;
      }
    }
    if (current.isMoot() || (repair.hasAt() && at.position() == repair.getAt())) {
      RepairOutcome outcome = current.outcome(script, model.base(new StateCache()), at.position());
      if (finished) {
        return takeOver(outcome, repair, settings);
      } else if (context.publisher().isLeading()) {
        finish(current, outcome, repair, settings.projection(), mark);
      }
    } else if (context.publisher().isLeading()
        && !finished
        && (!repair.hasAt() || at.position() > repair.getAt())) {
      hold(repair, settings.projection());
    }
    return Step.IDLE;
  }

  private RepairWork workOn(Repair repair, Propagator version, long position) {
    if (work == null || work.id() != repair.getId() || build != model.build()) {
      close();
      build = model.build();
      lastPosition = position;
      work =
          new RepairWork(
              context.log(),
              version,
              repair,
              horizon -> new LogEventLookup(context.log(), () -> horizon),
              event -> isUnapplied.test(event),
              position);
    }
    return work;
  }

  /**
   * It does twice as much as the model has done since the last time, so that it catches up. False
   * if it must wait.
   */
  private boolean advance(RepairWork current, RepairScript script, long position) {
    long pages = 1 + 2 * Math.min(position - lastPosition, 1024) / 128;
    lastPosition = position;
    for (; pages > 0 && !current.isMoot() && current.through() < position; pages--) {
      mayBeLarge =
          mayBeLarge
              || (current.chars() > SMALL_CHARS
                  && context.largeRepair().compareAndSet(false, true));
      if (current.chars() > SMALL_CHARS && !mayBeLarge) {
        return false;
      }
      current.step(script, position);
    }
    return true;
  }

  private Step takeOver(RepairOutcome outcome, Repair repair, ProjectionSettings settings) {
    PendingChanges changes = outcome.changes();
    if (changes == null
        || !outcome.applied().keySet().equals(Set.copyOf(repair.getAppliedList()))) {
      return Step.STUCK;
    }
    model.repair(changes, repair.getAppliedCount(), settings.catalogVersion());
    close();
    return Step.REPAIRED;
  }

  private void hold(Repair repair, Propagator version) {
    var hold =
        Change.HoldForRepair.newBuilder()
            .setName(version.getName())
            .setGeneration(version.getGeneration())
            .setRepair(repair.getId());
    Change change = Change.newBuilder().setHoldForRepair(hold).build();
    proposals.offer(change, () -> context.publisher().commit(change, List.of()));
  }

  private void finish(
      RepairWork current,
      RepairOutcome outcome,
      Repair repair,
      Propagator version,
      EmissionMark mark) {
    var finish =
        Change.FinishRepair.newBuilder()
            .setName(version.getName())
            .setGeneration(version.getGeneration())
            .setRepair(repair.getId())
            .addAllApplied(outcome.applied().keySet())
            .addAllFailed(outcome.failed())
            .addAllUncleaned(outcome.uncleaned());
    if (outcome.changes() != null) {
      finish.setAt(repair.getAt());
    }
    Change change = Change.newBuilder().setFinishRepair(finish).build();
    proposals.offer(change, () -> commit(change, current, outcome, mark));
  }

  private CompletableFuture<?> commit(
      Change finish, RepairWork current, RepairOutcome outcome, EmissionMark mark) {
    var appends = new ArrayList<Append>();
    outcome
        .applied()
        .forEach((position, derived) -> appends.addAll(mark.isDue(position) ? derived : List.of()));
    current
        .followUps()
        .forEach(order -> appends.add(Append.of(order, context.environment().ids().next())));
    if (outcome.changes() != null) {
      // The catalog keeps only the latest repairs, so a restart must not take this copy further
      // back.
      model.storeProgress();
      context.store().flush();
    }
    return context.publisher().commit(finish, appends);
  }

  @Override
  public void close() {
    if (work != null) {
      work.close();
      work = null;
    }
    if (mayBeLarge) {
      mayBeLarge = false;
      context.largeRepair().set(false);
    }
  }
}

package dev.tidemark.projections.repair;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.event.ErasureOrder;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.index.ErasureIndex.Order;
import dev.tidemark.log.retention.RemovedException;
import dev.tidemark.policy.proto.Horizon;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.proto.Repair;
import dev.tidemark.policy.proto.Uncleaned;
import dev.tidemark.projections.js.EventLookup;
import dev.tidemark.projections.js.ScriptDeclaration;
import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.projections.store.PendingChanges;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * One node's work on one repair. It goes in small steps between the projection's batches, and
 * follows the model until that stops for the repair. It belongs to the runner's thread.
 */
public final class RepairWork implements AutoCloseable {
  /** The most that both folds together may hold. */
  private static final long MAX_CHARS = 8 << 20;

  private static final int KEY_CHARS = 64;

  private final RepairViews views;
  private final Propagator version;
  private final LongPredicate isUnapplied;
  private final long startedAt;

  private @Nullable AffectedKeys affected;
  private @Nullable Refold refold;

  /** The streams that have yet to be folded through {@link #startedAt}, each from the index. */
  private final Deque<String> streams = new ArrayDeque<>();

  private @Nullable LogWalk walk;
  private @Nullable RepairOutcome outcome;
  private long outcomeAt;

  /**
   * @param isUnapplied whether the model has gone past an event without applying it
   * @param position where the model is, which must be past the repair's events
   */
  public RepairWork(
      EventLog log,
      Propagator version,
      Repair repair,
      Function<Horizon, EventLookup> lookupAsOf,
      LongPredicate isUnapplied,
      long position) {
    views = new RepairViews(log, repair, lookupAsOf);
    this.version = version;
    this.isUnapplied = isUnapplied;
    startedAt = position;
  }

  /** The position that a model must have passed before it begins a repair. */
  public static long readyAt(Repair repair) {
    return repair.getRetriedList().stream().reduce(repair.getErasedThrough(), Math::max);
  }

  public long id() {
    return views.repair.getId();
  }

  /** About how much it holds. */
  public long chars() {
    return (affected == null ? 0L : (long) KEY_CHARS * affected.keys.size())
        + (refold == null ? 0 : refold.chars());
  }

  /** Whether it is over without the model having to stop, since it will change nothing. */
  public boolean isMoot() {
    return outcome != null && outcomeAt < 0;
  }

  /** The position through which both folds are done, or 0 until they follow the whole log. */
  public long through() {
    return walk == null || !streams.isEmpty() ? 0 : walk.through();
  }

  /** Does one page of work towards the model's position. */
  public void step(RepairScript script, long position) {
    try {
      if (affected == null) {
        affected = new AffectedKeys(views, script.declaration(), version, isUnapplied, startedAt);
      }
      if (refold != null) {
        fold(refold, script, position);
      } else if (!affected.step(script)) {
        begin(affected, script.declaration());
      }
      if (chars() > MAX_CHARS) {
        giveUp(
            Uncleaned.Reason.TOO_LARGE,
            "its keys hold too much to be folded again on their own: rebuild the projection");
      }
    } catch (ScriptFailure local) {
      giveUp(Uncleaned.Reason.HANDLER_FAILS, local.getMessage());
    } catch (RemovedException removed) {
      giveUp(Uncleaned.Reason.UNKNOWN_KEYS, null); // A retry begins again, without what has gone.
    }
  }

  private void begin(AffectedKeys found, ScriptDeclaration declaration) {
    found.close();
    if (found.keys.isEmpty() && views.erases()) {
      end(RepairOutcome.unchanged(List.of(), unknownKeys(found)));
      return;
    }
    boolean byStream = AffectedKeys.isByStream(declaration) && !found.hasLinks;
    refold =
        new Refold(
            views, declaration, isUnapplied, found.keys, byStream ? found.whollyErased : Set.of());
    if (byStream) {
      streams.addAll(found.keys);
      walk = nextWalk(found, declaration);
    } else {
      walk = new LogWalk(views.log, declaration.filter(), 0, views.beforeView);
    }
  }

  private LogWalk nextWalk(AffectedKeys found, ScriptDeclaration declaration) {
    String stream = streams.peek();
    if (stream == null) {
      return new LogWalk(views.log, declaration.filter(), startedAt, views.beforeView);
    }
    var own =
        new Filter(
            List.of(stream, SystemEvents.METADATA_PREFIX + stream),
            List.of(),
            declaration.filter().types());
    return new LogWalk(
        views.log,
        own,
        0,
        found.whollyErased.contains(stream) ? views.afterView : views.beforeView);
  }

  private void fold(Refold folds, RepairScript script, long position) throws ScriptFailure {
    LogWalk current = Objects.requireNonNull(walk);
    for (Event event : current.next(streams.isEmpty() ? position : startedAt)) {
      if (chars() <= MAX_CHARS) {
        folds.fold(event, script);
      }
    }
    if (!streams.isEmpty() && current.through() >= startedAt) {
      current.close();
      streams.remove();
      walk = nextWalk(Objects.requireNonNull(affected), script.declaration());
    }
  }

  /**
   * The outcome for a model that has stopped at a position, which {@link #through} must have
   * reached.
   */
  public RepairOutcome outcome(RepairScript script, PendingChanges.Base stored, long position) {
    if (outcome == null || (outcomeAt >= 0 && outcomeAt != position)) {
      try {
        Refold folds = Objects.requireNonNull(refold);
        outcome =
            views.erases()
                ? erased(folds, script.declaration(), stored, position)
                : retried(folds, script.declaration(), stored, position);
        outcomeAt = position;
      } catch (ScriptFailure failure) {
        giveUp(Uncleaned.Reason.HANDLER_FAILS, failure.getMessage());
      }
    }
    return Objects.requireNonNull(outcome);
  }

  private RepairOutcome erased(
      Refold folds, ScriptDeclaration declaration, PendingChanges.Base stored, long position)
      throws ScriptFailure {
    AffectedKeys found = Objects.requireNonNull(affected);
    var splice =
        new Splice(
            folds,
            declaration,
            stored,
            position,
            withShared(found.keys, declaration),
            found.whollyErased);
    var uncleaned = new ArrayList<>(unknownKeys(found));
    if (!splice.mixed.isEmpty()) {
      uncleaned.add(RepairOutcome.uncleaned(Uncleaned.Reason.MIXED, splice.mixed));
    }
    if (!splice.failing.isEmpty()) {
      uncleaned.add(RepairOutcome.uncleaned(Uncleaned.Reason.HANDLER_FAILS, splice.failing));
    }
    return new RepairOutcome(splice.changes, Map.of(), List.of(), uncleaned);
  }

  private RepairOutcome retried(
      Refold folds, ScriptDeclaration declaration, PendingChanges.Base stored, long position)
      throws ScriptFailure {
    var splice =
        new Splice(
            folds,
            declaration,
            stored,
            position,
            Set.of(),
            withShared(folds.retriedKeys, declaration));
    var failed = new ArrayList<>(folds.stillFailing);
    if (!Collections.disjoint(folds.failedAfter, folds.retriedKeys)) {
      folds
          .applied
          .keySet()
          .forEach(
              at ->
                  failed.add(
                      views.poison(at, "it works now, but then a later event of its key fails")));
      return RepairOutcome.unchanged(failed, List.of());
    }
    folds.passRemoved();
    return folds.applied.isEmpty()
        ? RepairOutcome.unchanged(failed, List.of())
        : new RepairOutcome(
            folds.retriedKeys.isEmpty() ? new PendingChanges(stored) : splice.changes,
            folds.applied,
            failed,
            List.of());
  }

  private static Set<String> withShared(Set<String> keys, ScriptDeclaration declaration) {
    var all = new HashSet<>(keys);
    if (declaration.shared() && !keys.isEmpty()) {
      all.add(ScriptDeclaration.SHARED_KEY);
    }
    return all;
  }

  private static List<Uncleaned> unknownKeys(AffectedKeys found) {
    return found.someUnknown
        ? List.of(RepairOutcome.uncleaned(Uncleaned.Reason.UNKNOWN_KEYS, List.of()))
        : List.of();
  }

  /** The follow-ups that erase what the projection has derived from erased data. */
  public List<ErasureOrder> followUps() {
    List<Long> tainted =
        refold == null ? List.of() : refold.tainted.find(version.getName(), views.log.head());
    long root = Long.MAX_VALUE;
    boolean keepFacts = true;
    for (Order order :
        views.erased.orders(views.repair.getAsOf(), views.repair.getErasedThrough())) {
      if (order.body().everywhere()) {
        root = Math.min(root, order.root());
        keepFacts &= order.body().keepFacts();
      }
    }
    return ErasureOrder.followUps(root, keepFacts, tainted);
  }

  /** Retried events stay parked with the error. Without one, they wait for the next repair. */
  private void giveUp(Uncleaned.Reason reason, @Nullable String error) {
    List<Poison> failed =
        error == null
            ? List.of()
            : views.repair.getRetriedList().stream().map(at -> views.poison(at, error)).toList();
    Collection<String> keys = affected == null ? List.of() : affected.keys;
    end(
        RepairOutcome.unchanged(
            failed, views.erases() ? List.of(RepairOutcome.uncleaned(reason, keys)) : List.of()));
  }

  private void end(RepairOutcome unchanged) {
    close();
    affected = null;
    refold = null;
    outcome = unchanged;
    outcomeAt = -1;
  }

  @Override
  public void close() {
    if (affected != null) {
      affected.close();
    }
    if (walk != null) {
      walk.close();
    }
  }
}

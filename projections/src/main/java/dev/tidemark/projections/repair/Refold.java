package dev.tidemark.projections.repair;

import dev.tidemark.log.append.Append;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.read.LinkTarget;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.projections.js.DerivedEvents;
import dev.tidemark.projections.js.EventLookup;
import dev.tidemark.projections.js.ScriptDeclaration;
import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.projections.store.PendingChanges;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.LongPredicate;
import java.util.function.Predicate;

/**
 * Folds the affected keys twice, event by event: as the projection has had them, and as the repair
 * wants them.
 */
final class Refold {
  /** Few enough that the events derived from retried ones fit in one Raft entry. */
  private static final int MAX_EMITTED_BYTES = 1 << 20;

  final ScratchModel before = new ScratchModel();
  final ScratchModel after = new ScratchModel();

  /** The keys on which a handler failed in the first fold, and in the second. */
  final Set<String> failedBefore = new HashSet<>();

  final Set<String> failedAfter = new HashSet<>();

  /** The retried events that worked, each with what it derives, and the keys that they went to. */
  final SortedMap<Long, List<Append>> applied = new TreeMap<>();

  final Set<String> retriedKeys = new HashSet<>();
  final List<Poison> stillFailing = new ArrayList<>();
  final TaintedEvents tainted;
  final Set<String> affected;

  private final RepairViews views;
  private final ScriptDeclaration declaration;
  private final LongPredicate isUnapplied;
  private final Predicate<String> wanted;

  private final Set<String> foldedOnce;
  private final SortedSet<Long> untried;
  private long emittedBytes;

  /** The keys in {@code foldedOnce} get only the second fold, which needs no erased payload. */
  Refold(
      RepairViews views,
      ScriptDeclaration declaration,
      LongPredicate isUnapplied,
      Set<String> affected,
      Set<String> foldedOnce) {
    this.views = views;
    this.declaration = declaration;
    this.isUnapplied = isUnapplied;
    this.affected = affected;
    this.foldedOnce = foldedOnce;
    // Any key may have read what the events did to the shared state.
    wanted = declaration.shared() ? key -> true : affected::contains;
    untried = new TreeSet<>(views.repair.getRetriedList());
    tainted = new TaintedEvents(views.erased);
  }

  /** An event for which {@code partitionBy} fails goes to no key. */
  static List<String> keysOrNone(RepairScript script, Event event, EventLookup seen)
      throws ScriptFailure {
    try {
      return script.keysOf(event, seen);
    } catch (ScriptFailure failure) {
      throwIfLocal(failure);
      return List.of();
    }
  }

  long chars() {
    return before.chars() + after.chars() + tainted.chars();
  }

  /** Throws only for a failure that another node might not have. */
  void fold(Event event, RepairScript script) throws ScriptFailure {
    if (untried.contains(event.position())) {
      retry(event, script);
    } else if (!isUnapplied.test(event.position())) {
      foldTwice(event, script);
    }
  }

  private void retry(Event event, RepairScript script) throws ScriptFailure {
    if (emittedBytes > MAX_EMITTED_BYTES) {
      return;
    }
    untried.remove(event.position());
    try {
      DerivedEvents derived = apply(script, event, views.after, after, wanted);
      applied.put(event.position(), derived.appends());
      emittedBytes += derived.bytes();
      retriedKeys.addAll(script.keysOf(event, views.after));
    } catch (ScriptFailure failure) {
      throwIfLocal(failure);
      stillFailing.add(views.poison(event.position(), failure.getMessage()));
    }
  }

  /**
   * Counts the retried events that it has not met as applied. They have been removed, so nothing is
   * left to apply.
   */
  void passRemoved() {
    if (emittedBytes <= MAX_EMITTED_BYTES) {
      untried.forEach(position -> applied.put(position, List.of()));
    }
  }

  private void foldTwice(Event event, RepairScript script) throws ScriptFailure {
    boolean isLink = LinkTarget.of(event) != null;
    var keys = new HashSet<>(keysOrNone(script, event, views.before));
    Event left = views.leftOf(event);
    boolean differs = views.erases() && (isLink || !event.equals(left));
    if (differs && left != null) {
      keys.addAll(keysOrNone(script, left, views.after));
    }
    boolean partly = keys.removeIf(wanted.negate());
    if (keys.isEmpty() && declaration.windows() == null) {
      return;
    }
    boolean once = !keys.isEmpty() && foldedOnce.containsAll(keys);
    List<Append> was =
        once ? List.of() : attempt(script, event, views.before, before, keys, failedBefore);
    var is = new ArrayList<Append>();
    if (left != null) {
      is.addAll(attempt(script, left, views.after, after, keys, failedAfter));
    }
    if (differs && declaration.windows() != null) {
      // Other keys' windows have been closed by this event's time, which therefore still counts.
      is.addAll(attempt(script, event, views.before, after, Set.of(), failedAfter));
    }
    if (!views.erases()) {
      return;
    } else if (declaration.windows() != null) {
      tainted.addResults(was, is);
    } else if (once || (!partly && !was.equals(is))) {
      tainted.addAllBut(event, is);
    } else {
      tainted.addChanged(event, was, is);
    }
  }

  private List<Append> attempt(
      RepairScript script,
      Event event,
      EventLookup seen,
      ScratchModel model,
      Set<String> keys,
      Set<String> failed)
      throws ScriptFailure {
    try {
      return apply(script, event, seen, model, keys::contains).appends();
    } catch (ScriptFailure failure) {
      throwIfLocal(failure);
      failed.addAll(declaration.shared() || declaration.windows() != null ? affected : keys);
      return List.of();
    }
  }

  private static DerivedEvents apply(
      RepairScript script,
      Event event,
      EventLookup seen,
      ScratchModel model,
      Predicate<String> keys)
      throws ScriptFailure {
    var changes = new PendingChanges(model);
    DerivedEvents derived = script.apply(event, seen, changes, keys);
    model.take(changes);
    return derived;
  }

  private static void throwIfLocal(ScriptFailure failure) throws ScriptFailure {
    if (failure.isLocal()) {
      throw failure;
    }
  }
}

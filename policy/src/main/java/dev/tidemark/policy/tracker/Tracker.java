package dev.tidemark.policy.tracker;

import dev.tidemark.policy.catalog.PolicyLookup;
import dev.tidemark.policy.catalog.Refusal;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Policy;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.tracker.HeldWaits.Held;
import dev.tidemark.policy.tracker.HeldWaits.Queue;
import dev.tidemark.policy.tracker.WaitCondition.Outcome;
import dev.tidemark.policy.tracker.WaitResult.Reason;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Holds acknowledgements until their policies are decided. Each new leader makes its own. It is not
 * thread-safe, and returns what it releases, so no caller's code runs inside it.
 *
 * <p>A wait ends exactly once: satisfied; unsatisfied once only propagators that are down or did
 * not apply the append are missing; at the first {@link #tick} at or after its deadline; at once if
 * its policy holds too many; or by {@link #drain}.
 *
 * @param <T> the caller's handle for a wait
 */
public final class Tracker<T> {
  /** A wait that has ended. */
  public record Release<T>(T handle, WaitResult verdict) {}

  /**
   * Waits with a scope of their own need a queue each, and every report looks at every queue.
   * Beyond this many queues, a wait is for the whole log.
   */
  private static final int MAX_QUEUES = 8192;

  /** No stream has the empty name, so it stands for one that has nothing unfinished. */
  private static final WaitScope ANOTHER_STREAM = new WaitScope(Set.of(""), 0);

  private final int maxHeldPerPolicy;

  /** Times are kept relative to this, so that they can be compared although the clock may wrap. */
  private final long originNanos;

  private final Map<String, TrackedPropagator> propagators = new LinkedHashMap<>();
  private final TrackedPropagator deleted = new TrackedPropagator();
  private final ReplicaPositions replicas = new ReplicaPositions();
  private final HeldWaits<T> waits = new HeldWaits<>();
  private final Map<String, WaitCounter> counters = new HashMap<>();
  private long catalogVersion;

  public Tracker(Catalog catalog, int maxHeldPerPolicy, long nowNanos) {
    this.maxHeldPerPolicy = maxHeldPerPolicy;
    this.originNanos = nowNanos;
    this.catalogVersion = catalog.getVersion();
    catalog
        .getPropagatorsMap()
        .forEach(
            (name, entry) ->
                propagators
                    .computeIfAbsent(name, unused -> new TrackedPropagator())
                    .update(entry, 0));
    updateCounters(catalog);
  }

  /** Begins a wait, which may end at once. */
  public List<Release<T>> hold(PolicyWait wait, T handle, long nowNanos) {
    long now = nowNanos - originNanos;
    long start = wait.startNanos() - originNanos;
    long deadline = wait.deadlineNanos() - originNanos;
    WaitCondition condition =
        WaitCondition.of(
            wait.policies(),
            wait.causedBy(),
            wait.waitsForDown(),
            wait.first(),
            wait.last(),
            waits.queues().size() < MAX_QUEUES ? wait.scope() : WaitScope.PLAIN,
            this::status);
    Outcome outcome = condition.evaluate(wait.last(), this::status, replicas, now);
    Reason reason = outcome.reason();
    if (outcome == Outcome.PENDING && now < deadline) {
      if (fullPolicy(wait.policies()) == null) {
        waits.add(
                    condition,
                    handle,
                    wait.first(),
                    wait.last(),
                    start,
                    deadline,
                    passedSoFar(wait, now))
                .reviewAt =
            now;
        return List.of();
      }
      reason = Reason.TOO_MANY_HELD;
    }
    WaitResult verdict = verdict(condition, wait.first(), wait.last(), reason, start, null, now);
    count(condition, verdict, WaitCounter.NOBODY);
    return List.of(new Release<>(handle, verdict));
  }

  /** Null for a wait that one propagator alone decides. */
  private long @Nullable [] passedSoFar(PolicyWait wait, long now) {
    List<String> names = WaitCondition.namedBy(wait.policies());
    if (names.size() < 2 && wait.policies().stream().noneMatch(PolicyLookup::countsReplicas)) {
      return null;
    }
    return names.stream()
        .mapToLong(name -> status(name).position() >= wait.last() ? now : TrackedPropagator.NEVER)
        .toArray();
  }

  /** Takes a report, unless it is from another generation or epoch, or from a newer catalog. */
  public List<Release<T>> progress(Progress progress, long nowNanos) {
    long now = nowNanos - originNanos;
    long before = status(progress.name()).position();
    boolean moved =
        progress.catalogVersion() <= catalogVersion
            && status(progress.name()).accept(progress, now);
    if (!moved) {
      return List.of();
    }
    Collection<Queue<T>> queues = waits.naming(progress.name());
    long reached = status(progress.name()).position();
    for (Queue<T> queue : queues) {
      queue.notePassed(progress.name(), before, reached, now);
    }
    if (status(progress.name()).canBeStuck()) {
      queues.forEach(queue -> queue.reviewAt = now); // Another event may be in the way now.
    }
    return review(queues, progress.name(), now);
  }

  /** Takes a newer catalog. Versions may be left out, and older ones are ignored. */
  public List<Release<T>> catalogChanged(Catalog catalog, long nowNanos) {
    if (catalog.getVersion() <= catalogVersion) {
      return List.of();
    }
    catalogVersion = catalog.getVersion();
    updateCounters(catalog);
    long now = nowNanos - originNanos;
    var before = new LinkedHashMap<String, Propagator>();
    propagators.forEach(
        (name, status) -> {
          if (!catalog.containsPropagators(name)) {
            before.put(name, status.entry());
          }
        });
    propagators.keySet().removeAll(before.keySet());
    for (Propagator entry : catalog.getPropagatorsMap().values()) {
      TrackedPropagator status =
          propagators.computeIfAbsent(entry.getName(), unused -> new TrackedPropagator());
      if (!entry.equals(status.entry())) {
        before.put(entry.getName(), status.entry());
        status.update(entry, now);
      }
    }
    before.forEach(this::requeue);
    var affected = new LinkedHashSet<Queue<T>>();
    before.keySet().forEach(name -> affected.addAll(waits.naming(name)));
    affected.forEach(queue -> queue.reviewAt = now);
    return review(affected, WaitCounter.NOBODY, now);
  }

  public List<Release<T>> nodeApplied(String node, long position, long nowNanos) {
    replicas.applied(node, position);
    return review(waits.countingReplicas(), WaitCounter.REPLICAS, nowNanos - originNanos);
  }

  /** Until this is first called, no node counts as a replica. */
  public List<Release<T>> membersChanged(Set<String> voters, Set<String> allNodes, long nowNanos) {
    replicas.membersChanged(voters, allNodes);
    return review(waits.countingReplicas(), WaitCounter.REPLICAS, nowNanos - originNanos);
  }

  /** Ends the waits that time has decided. Its cost does not depend on how many stay held. */
  public List<Release<T>> tick(long nowNanos) {
    long now = nowNanos - originNanos;
    List<Queue<T>> due = waits.queues().stream().filter(queue -> queue.reviewAt <= now).toList();
    var released = new ArrayList<>(review(due, WaitCounter.NOBODY, now));
    for (Queue<T> queue : due) {
      Held<T> lowest = queue.lowest();
      if (lowest != null) {
        queue.reviewAt = queue.condition.nextDown(lowest.last, this::status, now);
      }
    }
    for (Held<T> held = waits.soonest();
        held != null && held.deadline <= now;
        held = waits.soonest()) {
      released.add(release(held, Reason.TIMED_OUT, WaitCounter.NOBODY, now));
    }
    return released;
  }

  /** The changes that detach holders not heard from for 3 s. Each is repeated once a second. */
  public List<Change> expiries(long nowNanos) {
    return propagators.values().stream()
        .map(status -> status.expiry(nowNanos - originNanos))
        .filter(Objects::nonNull)
        .toList();
  }

  /** Gives up every wait, undecided, because leadership is lost. */
  public List<T> drain() {
    return waits.removeAll();
  }

  /** Why an append under these policies must be refused before it is written, if it must. */
  public @Nullable Refusal checkAppend(
      List<Policy> policies, String causedBy, WaitScope scope, long nowNanos) {
    long now = nowNanos - originNanos;
    for (Policy policy : policies) {
      String blocker = policy.getRejectWhenDown() ? blocker(policy, causedBy, scope, now) : null;
      if (blocker != null) {
        String message =
            "policy \"%s\" refuses appends while %s %s"
                .formatted(
                    policy.getName(),
                    blocker,
                    status(blocker).whyDown(scope.streamsUnder(policy), now));
        return new Refusal(Refusal.Kind.PROPAGATOR_DOWN, blocker, message, 0);
      }
    }
    String fullPolicy = fullPolicy(policies);
    if (fullPolicy == null) {
      return null;
    }
    String message =
        "policy \""
            + fullPolicy
            + "\" already holds "
            + maxHeldPerPolicy
            + " acknowledgements, which is its limit";
    return new Refusal(Refusal.Kind.OVERLOADED, fullPolicy, message, maxHeldPerPolicy);
  }

  /** Those of the policies that refuse such an append because a propagator is down. */
  public List<Policy> rejecting(
      List<Policy> policies, String causedBy, WaitScope scope, long nowNanos) {
    long now = nowNanos - originNanos;
    return policies.stream()
        .filter(
            policy -> policy.getRejectWhenDown() && blocker(policy, causedBy, scope, now) != null)
        .toList();
  }

  /** Apart from {@link #checkAppend}, since a repeat is answered even if that refuses it. */
  public void countRefusal(Policy policy) {
    WaitCounter counter = counters.get(policy.getName());
    if (counter != null) {
      counter.countRefusal();
    }
  }

  /** The version of the catalog that it has been given last. */
  public long catalogVersion() {
    return catalogVersion;
  }

  public boolean holdsWaits() {
    return waits.soonest() != null;
  }

  /** Whether some held wait counts replicas. */
  public boolean awaitsReplicas() {
    return !waits.countingReplicas().isEmpty();
  }

  /** An unknown propagator is offline at 0. */
  public PropagatorPosition positionOf(String propagator) {
    TrackedPropagator status = status(propagator);
    return new PropagatorPosition(status.state(), status.position());
  }

  /** The propagator's oldest unfinished event, if it has reported one. */
  public @Nullable HeldEvent heldBy(String propagator, long nowNanos) {
    return status(propagator).inTheWay(Long.MAX_VALUE, Set.of(), nowNanos - originNanos);
  }

  public int held(String policy) {
    return waits.count(policy);
  }

  /** An unknown policy has had no waits. */
  public WaitTotals totals(String policy) {
    return counters.getOrDefault(policy, new WaitCounter()).totals();
  }

  /** The wait at the lowest position among those held under a policy, if there is one. */
  public @Nullable OldestWait oldest(Policy policy, long nowNanos) {
    Held<T> oldest = null;
    for (Queue<T> queue : waits.queues()) {
      Held<T> lowest = queue.lowest();
      if (lowest != null
          && (oldest == null || lowest.last < oldest.last)
          && queue.condition.policies().stream()
              .anyMatch(p -> p.getName().equals(policy.getName()))) {
        oldest = lowest;
      }
    }
    long now = nowNanos - originNanos;
    return oldest == null
        ? null
        : new OldestWait(
            Math.max(0, now - oldest.start),
            oldest.queue.condition.pending(oldest.last, this::status, now));
  }

  /** The policy's propagators that are down, whichever stream is appended to next. */
  public List<String> down(Policy policy, long nowNanos) {
    return down(policy, ANOTHER_STREAM, nowNanos - originNanos);
  }

  private List<String> down(Policy policy, WaitScope scope, long now) {
    return WaitCondition.namedBy(List.of(policy)).stream()
        .filter(name -> now >= status(name).downFrom(policy, Long.MAX_VALUE, scope))
        .toList();
  }

  private TrackedPropagator status(String propagator) {
    return propagators.getOrDefault(propagator, deleted);
  }

  private @Nullable String fullPolicy(List<Policy> policies) {
    for (Policy policy : policies) {
      if (waits.count(policy.getName()) >= maxHeldPerPolicy) {
        return policy.getName();
      }
    }
    return null;
  }

  /** A propagator that is down, and without which the policy cannot be met. */
  private @Nullable String blocker(Policy policy, String causedBy, WaitScope scope, long now) {
    int spare =
        policy.getAnyOfCount()
            - WaitCondition.anyNeeded(policy, causedBy)
            - (policy.getAnyOfList().contains(causedBy) ? 1 : 0);
    for (String name : down(policy, scope, now)) {
      if (!name.equals(causedBy) && (policy.getAllList().contains(name) || --spare < 0)) {
        return name;
      }
    }
    return null;
  }

  /**
   * Moves the waits whose events a propagator has parked or resolved to the queues they now fit.
   */
  private void requeue(String name, Propagator before) {
    List<Poison> was = before.getUnappliedList();
    List<Poison> is = status(name).entry().getUnappliedList();
    if (waits.naming(name).isEmpty() || was.equals(is)) {
      return;
    }
    var same = new HashSet<>(was);
    same.retainAll(new HashSet<>(is));
    var positions = new TreeSet<Long>();
    for (List<Poison> list : List.of(was, is)) {
      list.stream()
          .filter(poison -> !same.contains(poison))
          .forEach(poison -> positions.add(poison.getPosition()));
    }
    var moving = new LinkedHashSet<Held<T>>();
    for (Queue<T> queue : waits.naming(name)) {
      positions.forEach(position -> moving.addAll(queue.covering(position)));
    }
    for (Held<T> held : moving) {
      WaitCondition old = held.queue.condition;
      WaitCondition condition =
          WaitCondition.of(
              old.policies(),
              old.exempt(),
              old.waitsForDown(),
              held.first,
              held.last,
              old.scope(),
              this::status);
      waits.remove(held);
      waits.add(
          condition, held.handle, held.first, held.last, held.start, held.deadline, held.passedAt);
    }
  }

  /** Releases from the low end of each queue, up to its first wait that is still undecided. */
  private List<Release<T>> review(Collection<Queue<T>> queues, String endedBy, long now) {
    if (queues.isEmpty()) {
      return List.of();
    }
    var released = new ArrayList<Release<T>>();
    for (Queue<T> queue : List.copyOf(queues)) {
      for (Held<T> held = queue.lowest(); held != null; held = queue.lowest()) {
        Outcome outcome = queue.condition.evaluate(held.last, this::status, replicas, now);
        if (outcome == Outcome.PENDING) {
          break;
        }
        released.add(release(held, outcome.reason(), endedBy, now));
      }
    }
    return released;
  }

  private Release<T> release(Held<T> held, @Nullable Reason reason, String endedBy, long now) {
    waits.remove(held);
    WaitResult verdict =
        verdict(
            held.queue.condition, held.first, held.last, reason, held.start, held.passedAt, now);
    count(held.queue.condition, verdict, endedBy);
    return new Release<>(held.handle, verdict);
  }

  private void count(WaitCondition condition, WaitResult verdict, String endedBy) {
    for (Policy policy : condition.policies()) {
      WaitCounter counter = counters.get(policy.getName());
      if (counter != null) {
        counter.count(verdict, endedBy);
      }
    }
  }

  private void updateCounters(Catalog catalog) {
    counters.keySet().retainAll(catalog.getPoliciesMap().keySet());
    catalog
        .getPoliciesMap()
        .forEach(
            (name, policy) ->
                counters.computeIfAbsent(name, unused -> new WaitCounter()).follow(policy));
  }

  private WaitResult verdict(
      WaitCondition condition,
      long first,
      long last,
      @Nullable Reason reason,
      long start,
      long @Nullable [] passedAt,
      long now) {
    var lines = new ArrayList<WaitResult.PropagatorResult>();
    for (String name : WaitCondition.namedBy(condition.policies())) {
      long passed = passedAt == null ? now : Math.min(now, passedAt[lines.size()]);
      lines.add(
          status(name)
              .line(
                  name,
                  first,
                  last,
                  condition.streamsFor(name),
                  name.equals(condition.exempt()),
                  Math.max(0, passed - start),
                  now));
    }
    int needed = 0;
    boolean onlyVoters = true;
    for (Policy policy : condition.policies()) {
      needed = Math.max(needed, replicas.needed(policy));
      onlyVoters &= policy.getReplicas() == 0;
    }
    List<String> applied = needed == 0 ? List.of() : replicas.having(last, onlyVoters);
    return new WaitResult(
        reason == null, reason, Math.max(0, now - start), List.copyOf(lines), needed, applied);
  }
}

package dev.tidemark.node.leader;

import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.policy.catalog.Refusal;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Policy;
import dev.tidemark.policy.tracker.HeldEvent;
import dev.tidemark.policy.tracker.PolicyWait;
import dev.tidemark.policy.tracker.ReplacementSteps;
import dev.tidemark.policy.tracker.Tracker;
import dev.tidemark.policy.tracker.WaitResult;
import dev.tidemark.policy.tracker.WaitScope;
import dev.tidemark.projections.query.BuildProgress;
import dev.tidemark.runtime.AnswerBatching;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.memory.MemoryPool;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One period in which this node leads, with the tracker for that period. No state here has to
 * outlive it, because the node that has a caller's connection repeats the wait with the next
 * leader.
 */
public final class LeaderTerm {
  /** What a held acknowledgement takes, apart from its revisions and its own copy of a policy. */
  public static final int HELD_BYTES = 1280;

  private static final int MAX_HELD_PER_POLICY = 131_072;

  /** A policy may always hold this many, however little memory the others leave. */
  private static final int MIN_HELD_PER_POLICY = 32;

  /** One policy may hold up to this many times the free memory, so some is left for the others. */
  private static final int FREE_MEMORY_RATIO = 8;

  /** A refusal, and the policies that reject the append because a propagator is down. */
  public record Refused(Refusal why, List<Policy> rejecting) {}

  private final MemoryPool heldMemory;
  private final AnswerBatching answers;
  private final Clock clock;
  private final long startHead;
  private final Tracker<CompletableFuture<WaitResult>> tracker;
  private final ReplacementSteps replacements = new ReplacementSteps();
  private final CatchUpRates rates;
  private boolean ended;

  LeaderTerm(
      Catalog catalog, long startHead, MemoryPool heldMemory, AnswerBatching answers, Clock clock) {
    this.answers = answers;
    this.clock = clock;
    this.heldMemory = heldMemory;
    this.startHead = startHead;
    rates = new CatchUpRates(clock);
    tracker = new Tracker<>(catalog, MAX_HELD_PER_POLICY, clock.nanoTime());
  }

  /** Earlier leaders may have acknowledged anything through this position. */
  public long startHead() {
    return startHead;
  }

  /** Completes by the wait's deadline, or fails if the term ends first. */
  CompletableFuture<WaitResult> hold(PolicyWait wait) {
    var result = new CompletableFuture<WaitResult>();
    if (!update(held -> held.hold(wait, result, clock.nanoTime()))) {
      result.completeExceptionally(steppedDown());
    }
    return result;
  }

  /**
   * Changes the tracker under its lock. The waits that the change released are completed
   * afterwards, outside the lock. Returns false if the term has ended.
   */
  boolean update(
      Function<
              Tracker<CompletableFuture<WaitResult>>,
              List<Tracker.Release<CompletableFuture<WaitResult>>>>
          change) {
    List<Tracker.Release<CompletableFuture<WaitResult>>> released;
    synchronized (this) {
      if (ended) {
        return false;
      }
      released = change.apply(tracker);
    }
    if (!released.isEmpty()) {
      answers.batch(
          () -> released.forEach(release -> release.handle().complete(release.verdict())));
    }
    return true;
  }

  /** Why an append under these policies must be refused, if it must. */
  public synchronized @Nullable Refused refusalUnder(
      List<Policy> policies, String causedBy, WaitScope scope) {
    long now = clock.nanoTime();
    Refusal refusal = tracker.checkAppend(policies, causedBy, scope, now);
    refusal = refusal != null ? refusal : lackOfMemory(policies);
    return refusal == null
        ? null
        : new Refused(refusal, tracker.rejecting(policies, causedBy, scope, now));
  }

  /** The append has turned out to be no repeat, so the refusal stands. */
  public synchronized void count(Refused refused) {
    refused.rejecting().forEach(tracker::countRefusal);
  }

  private @Nullable Refusal lackOfMemory(List<Policy> policies) {
    long most =
        Math.max(MIN_HELD_PER_POLICY, FREE_MEMORY_RATIO * heldMemory.freeBytes() / HELD_BYTES);
    for (Policy policy : policies) {
      int held = tracker.held(policy.getName());
      if (held >= most) {
        String message =
            "policy \"%s\" holds %d acknowledgements, and the node has no memory for more";
        return new Refusal(
            Refusal.Kind.OVERLOADED,
            policy.getName(),
            message.formatted(policy.getName(), held),
            held);
      }
    }
    return null;
  }

  /** What the leader is to propose now: the expiry of leases, and the steps of replacements. */
  synchronized List<Change> changesDue(Catalog catalog) {
    long now = clock.nanoTime();
    var due = new ArrayList<>(tracker.expiries(now));
    // A step rests on the catalog and on progress together, so the two must be of one moment.
    if (catalog.getVersion() == tracker.catalogVersion()) {
      due.addAll(replacements.due(catalog, tracker::positionOf, now));
    }
    return due;
  }

  synchronized void sampleRates(Catalog catalog, long head) {
    rates.sample(catalog, tracker::positionOf, head);
  }

  /** Null unless the propagator runs and is behind. */
  public synchronized @Nullable BuildProgress catchUpOf(String propagator, long head) {
    return rates.of(propagator, tracker.positionOf(propagator), head);
  }

  /** Null unless the propagator has reported an unfinished event. */
  public synchronized @Nullable HeldEvent heldBy(String propagator) {
    return tracker.heldBy(propagator, clock.nanoTime());
  }

  public synchronized <T> T inspect(Function<Tracker<?>, T> question) {
    return question.apply(tracker);
  }

  synchronized boolean hasEnded() {
    return ended;
  }

  void end() {
    List<CompletableFuture<WaitResult>> held;
    synchronized (this) {
      ended = true;
      held = tracker.drain();
    }
    NodeUnavailableException failure = steppedDown();
    held.forEach(result -> result.completeExceptionally(failure));
  }

  private static NodeUnavailableException steppedDown() {
    return new NodeUnavailableException("the leader stepped down");
  }
}

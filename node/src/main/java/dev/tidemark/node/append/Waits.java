package dev.tidemark.node.append;

import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.commit.LeaderCall;
import dev.tidemark.cluster.commit.ReadBarrier;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.append.AppendResult;
import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.node.api.ApiException;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.api.Grants;
import dev.tidemark.node.api.Receipts;
import dev.tidemark.node.leader.ApiLeaderCalls;
import dev.tidemark.node.leader.LeaderTerm;
import dev.tidemark.node.leader.Leadership;
import dev.tidemark.node.proto.HoldRequest;
import dev.tidemark.node.proto.RowsRequest;
import dev.tidemark.node.query.ReturnedRows;
import dev.tidemark.node.read.ReadPool;
import dev.tidemark.policy.catalog.PolicyLookup;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Policy;
import dev.tidemark.policy.tracker.PolicyWait;
import dev.tidemark.policy.tracker.WaitResult;
import dev.tidemark.policy.tracker.WaitScope;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Futures;
import dev.tidemark.v1.AwaitRequest;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.Receipt;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * An append's third step: has the leader's tracker hold the acknowledgement until its policies are
 * met. A wait carries its policies with it, so it can go on under the next leader.
 */
public final class Waits {
  /** What a parsed request takes for each byte on the wire. */
  private static final int REQUEST_FACTOR = 4;

  /** What the tracker keeps for each stream of a wait with stream scope, beside its name. */
  private static final int STREAM_BYTES = 512;

  /** How long past a wait's deadline the leader's result may take to arrive. */
  private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private static final long MIN_GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(30);

  /** {@code copyBytes} is the memory of the leader's copy of a forwarded wait, and otherwise 0. */
  private record Hold(PolicyWait policyWait, long copyBytes) {}

  private final Ledger ledger;
  private final ReadBarrier barrier;
  private final ReadPool readPool;
  private final Clock clock;
  private final EventLog log;
  private final Leadership leadership;
  private final ReturnedRows rows;
  private final AppendObserver observer;
  private final LeaderCall<Hold, Receipt.Builder> call;

  public Waits(
      EventLog log,
      Leadership leadership,
      ReturnedRows rows,
      AppendObserver observer,
      Ledger ledger,
      ReadBarrier barrier,
      ApiLeaderCalls leaderCalls,
      ReadPool readPool,
      Clock clock) {
    this.ledger = ledger;
    this.barrier = barrier;
    this.readPool = readPool;
    this.clock = clock;
    this.log = log;
    this.leadership = leadership;
    this.rows = rows;
    this.observer = observer;
    call =
        leaderCalls.define(
            PeerCall.HOLD,
            new ApiLeaderCalls.Codec<>(
                this::toMessage, bytes -> fromMessage(HoldRequest.parseFrom(bytes))),
            new ApiLeaderCalls.Codec<>(
                Receipt.Builder::build, bytes -> Receipt.parseFrom(bytes).toBuilder()),
            this::holdAsLeader);
  }

  /**
   * Completes when the policies are met or the wait gives up, or at once if there is no policy. It
   * fails, with an unknown outcome, only if this node has been without a leader for a while and the
   * caller still has time to ask another node.
   */
  CompletableFuture<Receipt> waitForPolicies(CommittedAppend committed, WaitRequest asked) {
    AppendResult.Written written = committed.written();
    List<Policy> policies = committed.policies();
    if (policies == null) {
      var deleted = WaitResult.unsatisfied(WaitResult.Reason.POLICY_DELETED, 0);
      return CompletableFuture.completedFuture(
          Receipts.of(
              Receipts.ofWait(deleted, written.last(), List.of(asked.namedPolicy())), written));
    } else if (policies.isEmpty() && asked.returning().isEmpty()) {
      return CompletableFuture.completedFuture(
          Receipts.of(Receipt.newBuilder().setOutcome(Receipt.Outcome.COMMITTED), written));
    }
    var scope = new WaitScope(committed.streams(), Math.max(0, asked.timeoutNanos()));
    PolicyWait wait =
        beginWait(written, ReturnPolicies.addTo(policies, asked.returning()), scope, asked);
    CompletableFuture<Receipt> receipt = hold(wait, written, asked);
    return asked.returning().isEmpty()
        ? receipt
        : receipt.thenCompose(ended -> withRows(ended, written, asked));
  }

  private CompletableFuture<Receipt> withRows(
      Receipt receipt, AppendResult.Written written, WaitRequest asked) {
    if (receipt.getOutcome() != Receipt.Outcome.SATISFIED) {
      return CompletableFuture.completedFuture(receipt);
    }
    var request =
        RowsRequest.newBuilder()
            .addAllProjections(asked.returning())
            .setFirst(written.first())
            .setLast(written.last())
            .build();
    leadership.heldMemory().take(LeaderTerm.HELD_BYTES);
    return rows.addTo(receipt, request, asked.grants(), asked.deadlineNanos())
        .whenComplete((full, failure) -> leadership.heldMemory().release(LeaderTerm.HELD_BYTES));
  }

  /** Waits for a policy on an append that was made earlier. The receipt may be unsatisfied. */
  public CompletableFuture<Receipt> await(AwaitRequest request, Grants grants, long deadlineNanos) {
    long position = request.getPosition();
    if (position < 1) {
      throw Errors.invalid(
          "position", "positions start at 1, so there is nothing to await at " + position);
    }
    var asked = WaitRequest.of(request, grants, deadlineNanos);
    return barrier
        .catchUp(deadlineNanos)
        .thenCompose(
            applied -> {
              // The head is read first, so that the catalog is no older than the append.
              long head = log.head();
              Catalog catalog = ledger.catalog();
              Policy policy = catalog.getPoliciesMap().get(request.getPolicy());
              if (policy == null) {
                throw Errors.unknownPolicy(request.getPolicy());
              }
              if (position > head) {
                throw Errors.pastHead(position, head);
              }
              return readPool
                  .submit(() -> appendAt(position, PolicyLookup.inForce(catalog, policy)))
                  .thenCompose(stored -> waitForPolicies(stored, asked));
            });
  }

  private CommittedAppend appendAt(long position, Policy policy) {
    AppendResult.Written stored = log.appendAt(position);
    Set<String> streams =
        policy.getStreamScope() ? log.streamsOf(stored.first(), stored.last()) : Set.of();
    return new CommittedAppend(
        stored,
        List.of(policy),
        streams.stream().anyMatch(ErasureEvents::isOwn) ? Set.of() : streams);
  }

  private PolicyWait beginWait(
      AppendResult.Written written, List<Policy> policies, WaitScope scope, WaitRequest asked) {
    long timeout = asked.timeoutNanos();
    if (timeout < 0) {
      for (Policy policy : policies) {
        timeout = Math.max(timeout, TimeUnit.MILLISECONDS.toNanos(policy.getTimeoutMillis()));
      }
    }
    long now = clock.nanoTime();
    return new PolicyWait(
        written.first(),
        written.last(),
        policies,
        asked.causedBy(),
        asked.waitsForDown(),
        now,
        Clock.earlier(asked.deadlineNanos(), now + timeout),
        scope);
  }

  private CompletableFuture<Receipt> hold(
      PolicyWait wait, AppendResult.Written written, WaitRequest asked) {
    long lastNanos =
        Clock.earlier(asked.deadlineNanos() + MIN_GRACE_NANOS, wait.deadlineNanos() + GRACE_NANOS);
    CompletableFuture<Receipt.Builder> held = call.run(new Hold(wait, 0), lastNanos);
    long bytes =
        LeaderTerm.HELD_BYTES + (long) Long.BYTES * written.revisions().length + scopeBytes(wait);
    leadership.heldMemory().take(bytes);
    return held.handle(
        (receipt, failure) -> {
          leadership.heldMemory().release(bytes);
          observer.waited(
              wait.policies(),
              failure == null ? receipt.getReason() : Receipt.Reason.NO_LEADER,
              clock.nanoTime() - wait.startNanos());
          return Receipts.of(
              failure == null
                  ? Receipts.forCaller(receipt, asked.grants())
                  : receiptWithoutLeader(wait, failure),
              written);
        });
  }

  private static long scopeBytes(PolicyWait wait) {
    long bytes = 0;
    for (String stream : wait.scope().streams()) {
      bytes += STREAM_BYTES + stream.length();
    }
    return bytes;
  }

  private Receipt.Builder receiptWithoutLeader(PolicyWait wait, Throwable failure) {
    long now = clock.nanoTime();
    if (wait.deadlineNanos() - now > GRACE_NANOS) {
      throw new ApiException(
          Errors.error(
                  Reason.UNAVAILABLE,
                  "committed at position "
                      + wait.last()
                      + ", but this node cannot tell whether the policy is met ("
                      + Futures.cause(failure).getMessage()
                      + "). Repeat the call at another node, with the same ids.")
              .setPosition(wait.last()));
    }
    return receipt(
        WaitResult.unsatisfied(WaitResult.Reason.NO_LEADER, now - wait.startNanos()), wait);
  }

  private CompletableFuture<Receipt.Builder> holdAsLeader(Hold hold, long deadlineNanos) {
    PolicyWait wait = endingBy(deadlineNanos, hold.policyWait());
    CompletableFuture<WaitResult> held = leadership.hold(wait);
    for (Policy policy : wait.policies()) {
      if (ReturnPolicies.isOne(policy) && !held.isDone()) {
        rows.hurry(policy.getAll(0));
      }
    }
    if (hold.copyBytes() > 0) {
      leadership.heldMemory().take(hold.copyBytes());
      held =
          held.whenComplete((result, failure) -> leadership.heldMemory().release(hold.copyBytes()));
    }
    return held.thenApply(result -> receipt(result, wait));
  }

  private static PolicyWait endingBy(long deadlineNanos, PolicyWait wait) {
    return wait.deadlineNanos() - deadlineNanos <= 0
        ? wait
        : new PolicyWait(
            wait.first(),
            wait.last(),
            wait.policies(),
            wait.causedBy(),
            wait.waitsForDown(),
            wait.startNanos(),
            deadlineNanos,
            wait.scope());
  }

  /** Times travel as durations, since each node's monotonic clock has its own origin. */
  private HoldRequest toMessage(Hold hold) {
    PolicyWait wait = hold.policyWait();
    long now = clock.nanoTime();
    return HoldRequest.newBuilder()
        .setFirst(wait.first())
        .setLast(wait.last())
        .addAllPolicies(wait.policies())
        .setCausedBy(wait.causedBy())
        .setWaitsForDown(wait.waitsForDown())
        .setWaitedNanos(now - wait.startNanos())
        .setRemainingNanos(wait.deadlineNanos() - now)
        .addAllStreams(new TreeSet<>(wait.scope().streams()))
        .setTimeoutNanos(wait.scope().timeoutNanos())
        .build();
  }

  private Hold fromMessage(HoldRequest request) {
    long now = clock.nanoTime();
    var wait =
        new PolicyWait(
            request.getFirst(),
            request.getLast(),
            request.getPoliciesList(),
            request.getCausedBy(),
            request.getWaitsForDown(),
            now - request.getWaitedNanos(),
            now + request.getRemainingNanos(),
            new WaitScope(Set.copyOf(request.getStreamsList()), request.getTimeoutNanos()));
    return new Hold(
        wait,
        LeaderTerm.HELD_BYTES / 2
            + (long) REQUEST_FACTOR * request.getSerializedSize()
            + scopeBytes(wait));
  }

  private static Receipt.Builder receipt(WaitResult result, PolicyWait wait) {
    return Receipts.ofWait(result, wait.last(), ReturnPolicies.ownNames(wait.policies()));
  }
}

package dev.tidemark.node.append;

import dev.tidemark.cluster.OverloadedException;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.commit.Committer;
import dev.tidemark.cluster.commit.LeaderCall;
import dev.tidemark.cluster.commit.ReadBarrier;
import dev.tidemark.cluster.disk.DiskSpace;
import dev.tidemark.cluster.ledger.AppendOutcome;
import dev.tidemark.cluster.ledger.Command;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.AppendResult;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.segment.ArchiveUnavailableException;
import dev.tidemark.node.api.ApiException;
import dev.tidemark.node.api.ApiMessages;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.leader.ApiLeaderCalls;
import dev.tidemark.node.leader.LeaderTerm;
import dev.tidemark.node.leader.Leadership;
import dev.tidemark.node.proto.CommitReply;
import dev.tidemark.node.read.ReadPool;
import dev.tidemark.policy.proto.Policy;
import dev.tidemark.policy.tracker.WaitScope;
import dev.tidemark.runtime.Clock;
import dev.tidemark.v1.AppendRequest;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Error.Reason;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** An append's second step: has the leader put it in the log. */
public final class Commits {
  private final Ledger ledger;
  private final Committer committer;
  private final ReadBarrier barrier;
  private final DiskSpace disk;
  private final ReadPool readPool;
  private final Clock clock;
  private final EventLog log;
  private final Leadership leadership;
  private final LeaderCall<CheckedAppend, CommittedAppend> call;

  public Commits(
      EventLog log,
      Leadership leadership,
      Ledger ledger,
      Committer committer,
      ReadBarrier barrier,
      DiskSpace disk,
      ApiLeaderCalls leaderCalls,
      ReadPool readPool,
      Clock clock) {
    this.ledger = ledger;
    this.committer = committer;
    this.barrier = barrier;
    this.disk = disk;
    this.readPool = readPool;
    this.clock = clock;
    this.log = log;
    this.leadership = leadership;
    call =
        leaderCalls.define(
            PeerCall.COMMIT,
            // The forwarding node has already checked whether it may write to a system stream.
            new ApiLeaderCalls.Codec<>(
                CheckedAppend::request,
                bytes -> CheckedAppend.ofSystem(AppendRequest.parseFrom(bytes))),
            new ApiLeaderCalls.Codec<>(
                CommittedAppend::toMessage,
                bytes -> CommittedAppend.of(CommitReply.parseFrom(bytes))),
            this::commitAsLeader);
  }

  /** On any node. It fails with an {@link ApiException}, for a rejection or an unknown outcome. */
  CompletableFuture<CommittedAppend> commit(CheckedAppend append, long deadlineNanos) {
    var attempts = new AtomicInteger();
    return call.run(
            append, clock.atMost(deadlineNanos, Committer.COMMIT_TIME), attempts::incrementAndGet)
        .handle(
            (committed, failure) -> {
              if (failure != null) {
                throw rejectedOrUnknown(Errors.describe(failure), attempts.get());
              }
              return committed.completedBy(append);
            });
  }

  /**
   * A provisional refusal says only that the last attempt wrote nothing. If there was an earlier
   * attempt, that one may have committed, so the outcome is unknown.
   */
  private static ApiException rejectedOrUnknown(Error error, int attempts) {
    boolean unknown =
        error.getReason() == Reason.UNAVAILABLE
            || error.getReason() == Reason.DAMAGED
            || (error.getProvisional() && attempts > 1);
    return new ApiException(
        unknown
            ? Errors.error(
                Reason.UNAVAILABLE,
                "the append may or may not have been written ("
                    + error.getMessage()
                    + "). Repeat it with the same ids.")
            : error.toBuilder());
  }

  void together(Runnable commits) {
    committer.together(commits);
  }

  void afterAnswers(Runnable action) {
    committer.answers().afterBatch(action);
  }

  private CompletableFuture<CommittedAppend> commitAsLeader(
      CheckedAppend append, long deadlineNanos) {
    LeaderTerm term = leadership.require();
    if (disk.isBelowReserve() && !freesSpace(append.append())) {
      return refuseUnlessRepeat(append, diskFull(), () -> {}, deadlineNanos);
    }
    LeaderTerm.Refused refused = refusalOf(append, term);
    if (refused != null) {
      return refuseUnlessRepeat(
          append, Errors.of(refused.why()), () -> term.count(refused), deadlineNanos);
    }
    try {
      return committer
          .commit(
              new Command.Write(append.within(ledger.lineage()), append.policy()), deadlineNanos)
          .thenCompose(outcome -> interpret(outcome, append));
    } catch (OverloadedException e) {
      return CompletableFuture.completedFuture(
          repeatOrThrow(append, Errors.describe(e).toBuilder()));
    }
  }

  /**
   * A repeat must be answered, not refused. This node catches up first, since it may have been
   * deposed, and its successor may have committed the original.
   */
  private CompletableFuture<CommittedAppend> refuseUnlessRepeat(
      CheckedAppend append, Error.Builder refusal, Runnable onRefused, long deadlineNanos) {
    return barrier
        .catchUp(deadlineNanos)
        .thenApply(
            applied -> {
              try {
                return repeatOrThrow(append, refusal);
              } catch (ApiException refused) {
                onRefused.run();
                throw refused;
              }
            });
  }

  /** Why its policies take no such append at the moment, or null if they do. */
  private LeaderTerm.@Nullable Refused refusalOf(CheckedAppend append, LeaderTerm term) {
    List<Policy> policies = ledger.policiesFor(append.policy(), append.append());
    AppendRequest request = append.request();
    if (policies == null || (policies.isEmpty() && request.getReturningCount() == 0)) {
      return null;
    }
    return term.refusalUnder(
        ReturnPolicies.addTo(policies, WaitRequest.returningOf(request)),
        request.getCausedBy(),
        new WaitScope(append.streamsUnder(policies), ApiMessages.nanos(request.getTimeout())));
  }

  static Error.Builder diskFull() {
    return Errors.error(
        Reason.DISK_FULL,
        "the leader's free disk space is below its reserve: appends are refused until there is more");
  }

  /** Deletions and limits are appends too, to control streams. */
  private static boolean freesSpace(Append append) {
    return append.writes().stream().anyMatch(write -> SystemEvents.isControl(write.stream()));
  }

  private CompletableFuture<CommittedAppend> interpret(
      AppendOutcome outcome, CheckedAppend append) {
    AppendResult result = outcome.result();
    if (result instanceof AppendResult.Written written) {
      return CompletableFuture.completedFuture(new CommittedAppend(written, outcome.policies()));
    } else if (result instanceof AppendResult.Unmet unmet) {
      return failNamingEvent(unmet);
    } else if (result instanceof AppendResult.PartialRepeat partial) {
      AppendResult.Written repeat = findInexactRepeat(append);
      if (repeat == null) {
        throw Errors.of(partial);
      }
      return CompletableFuture.completedFuture(new CommittedAppend(repeat, outcome.policies()));
    } else if (result instanceof AppendResult.Conflict conflict) {
      throw Errors.of(conflict);
    } else if (result instanceof AppendResult.Deleted deleted) {
      throw Errors.of(deleted);
    } else if (result instanceof AppendResult.PastHead past) {
      throw Errors.pastHead(past.after(), past.head());
    } else if (result instanceof AppendResult.NotIntact) {
      throw Errors.notIntact();
    } else if (result instanceof AppendResult.NameTaken taken) {
      throw Errors.of(taken);
    } else if (result instanceof AppendResult.NothingToErase) {
      throw new ApiException(
          Errors.error(Reason.CONFLICT, "no event has that tag, so nothing was erased"));
    } else if (result instanceof AppendResult.TooMuchToErase excess) {
      throw Errors.of(excess);
    }
    throw Errors.unknownPolicy(append.policy());
  }

  /** An event's position never changes, so this lookup need not be made in log order. */
  private AppendResult.@Nullable Written findInexactRepeat(CheckedAppend append) {
    if (append.request().getRepeatsById()) {
      return log.findRepeatByIds(append.append());
    }
    return append.request().getLooseRepeats() ? log.findLooseRepeat(append.append()) : null;
  }

  /** Reads the event that made a condition fail, so that the error can name it. */
  private CompletableFuture<CommittedAppend> failNamingEvent(AppendResult.Unmet unmet) {
    return readPool
        .submit(() -> eventAtHand(unmet.position()))
        .handle(
            (event, unreadable) -> {
              throw Errors.of(unmet, unreadable == null ? event.orElse(null) : null);
            });
  }

  /** A condition's answer does not wait for the archive. */
  private Optional<Event> eventAtHand(long position) {
    try {
      return Optional.ofNullable(log.eventAt(position));
    } catch (ArchiveUnavailableException e) {
      return Optional.empty();
    }
  }

  /**
   * On any node: returns the original if the append is a repeat, and otherwise throws. It does not
   * catch up first, because the read barrier would wait in the queue that is full.
   */
  CommittedAppend repeatOrRefuse(CheckedAppend append, OverloadedException overload) {
    return repeatOrThrow(append, Errors.describe(overload).toBuilder()).completedBy(append);
  }

  private CommittedAppend repeatOrThrow(CheckedAppend append, Error.Builder refusal) {
    AppendResult.Written earlier =
        append.request().getRepeatsById()
            ? log.findRepeatByIds(append.append())
            : log.findRepeat(append.append());
    if (earlier == null) {
      throw new ApiException(refusal.setProvisional(true));
    }
    return new CommittedAppend(earlier, ledger.policiesFor(append.policy(), append.append()));
  }
}

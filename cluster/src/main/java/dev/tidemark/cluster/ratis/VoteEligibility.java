package dev.tidemark.cluster.ratis;

import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.cluster.Peers;
import dev.tidemark.cluster.StateMachine;
import dev.tidemark.cluster.member.NodeStatusProbe;
import dev.tidemark.cluster.proto.Description;
import dev.tidemark.cluster.proto.Memory;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Futures;
import dev.tidemark.runtime.Loop;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.server.protocol.TermIndex;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides whether this node may vote and stand for election.
 *
 * <p>Raft is safe only if voters remember their votes and their entries. A node whose disk is
 * blank, or whose log was cut, therefore abstains until it has applied an entry that was committed
 * after it started. The exceptions:
 *
 * <ul>
 *   <li>No peer has ever had a term either. Together they found the cluster.
 *   <li>It is the only voter.
 *   <li>Every other voter answers, and has lost nothing. Whatever was committed is then in one of
 *       their logs, so it may vote for the longest. A cluster of two could not otherwise recover.
 *   <li>The operator forces it. It then votes for the longest log that it has seen since it
 *       started, and never for an empty one.
 * </ul>
 */
final class VoteEligibility {
  private static final Logger LOG = LoggerFactory.getLogger(VoteEligibility.class);
  private static final Duration RETRY = Duration.ofMillis(100);
  private static final long FIRST_WARNING_NANOS = TimeUnit.SECONDS.toNanos(3);
  private static final long WARNING_NANOS = TimeUnit.SECONDS.toNanos(20);
  private static final TermIndex FIRST_ENTRY = TermIndex.valueOf(1, 0);

  /**
   * What a candidate needs to get the vote of a node that may have forgotten.
   *
   * @param lastEntry its log must reach this far
   * @param afterTerm this node may have voted already in any term through this one
   */
  private record CandidateMinimum(TermIndex lastEntry, long afterTerm) {}

  private final ClusterConfig config;
  private final NodeIdentity identity;
  private final Divergence divergence;
  private final boolean startedAsOnlyVoter;
  private final Scheduler scheduler;

  /** A blank node may have promised, before it was wiped, to refuse terms below this one. */
  private volatile long lowestAcceptableTerm;

  private volatile @Nullable CandidateMinimum minimum;
  private volatile boolean candidateWithDataSeen;
  private volatile boolean closed;

  /** The voters that other nodes have named. Only the thread that catches up uses it. */
  private final Set<String> reportedVoters = new TreeSet<>();

  VoteEligibility(
      ClusterConfig config,
      NodeIdentity identity,
      Divergence divergence,
      boolean startedAsOnlyVoter,
      Scheduler scheduler) {
    this.scheduler = scheduler;
    this.config = config;
    this.identity = identity;
    this.divergence = divergence;
    this.startedAsOnlyVoter = startedAsOnlyVoter;
    lowestAcceptableTerm =
        identity.memory() == Memory.BLANK && !config.forceVote() ? Long.MAX_VALUE : 0;
  }

  boolean hasLostNothing() {
    return identity.memory() == Memory.WHOLE;
  }

  /** Also judges this node's own requests, since a candidate votes for itself. */
  boolean mayVoteFor(RequestVoteRequestProto request) {
    if (divergence.isFound()) {
      return false;
    }
    CandidateMinimum needed = minimum;
    return hasLostNothing()
        || (needed != null
            && TermIndex.valueOf(request.getCandidateLastEntry()).compareTo(needed.lastEntry()) >= 0
            && (request.getPreVote() || request.getCandidateTerm() > needed.afterTerm()));
  }

  /** A blank node that has applied nothing would begin a second, empty history if it led. */
  boolean mayStand(Supplier<TermIndex> ownLastEntry) {
    if (divergence.isFound()) {
      return false;
    }
    CandidateMinimum needed = minimum;
    return hasLostNothing()
        || startedAsOnlyVoter
        || (needed != null
            && (identity.memory() != Memory.BLANK || !identity.logId().isEmpty())
            && ownLastEntry.get().compareTo(needed.lastEntry()) >= 0);
  }

  boolean mayFollow(long term) {
    return term >= lowestAcceptableTerm;
  }

  /** A candidate that has more than this node shows that the cluster has been founded already. */
  void candidateSeen(TermIndex itsLastEntry, TermIndex ownLastEntry) {
    if (itsLastEntry.compareTo(ownLastEntry) > 0) {
      candidateWithDataSeen = true;
    }
  }

  /**
   * If this node may have lost votes or entries, tries in the background to catch up until it has.
   */
  void startCatchingUp(
      RatisStatus status, Peers peers, StateMachine machine, Consumer<Throwable> onFailure) {
    new CatchUpLoop(() -> tryToCatchUp(status, peers, machine), onFailure).loop.start();
  }

  /** Repeats the attempt until this node may vote, has diverged, or is closed. */
  private final class CatchUpLoop implements Loop.Body {
    private final Supplier<String> attempt;
    private final Consumer<Throwable> onFailure;
    private final Clock clock = scheduler.clock();
    private final Loop loop = scheduler.loop(NodeThread.VOTE_ELIGIBILITY, "", this);
    private long warnNanos = clock.nanoTime() + FIRST_WARNING_NANOS;

    CatchUpLoop(Supplier<String> attempt, Consumer<Throwable> onFailure) {
      this.attempt = attempt;
      this.onFailure = onFailure;
    }

    @Override
    public long step() {
      try {
        if (closed || hasLostNothing() || divergence.isFound()) {
          loop.stop();
        } else {
          tryOnce();
        }
      } catch (RuntimeException e) {
        loop.stop();
        onFailure.accept(e);
      }
      return RETRY.toNanos();
    }

    private void tryOnce() {
      String obstacle = attempt.get();
      if (obstacle.isEmpty()) {
        markCaughtUp();
      } else if (clock.hasReached(warnNanos)) {
        warnNanos = clock.nanoTime() + WARNING_NANOS;
        LOG.warn(
            "Not voting yet{}: {}",
            config.inLog(),
            config.isDefault()
                ? obstacle
                : obstacle.replace("--force-vote", "--force-vote-in " + config.log()));
      }
    }
  }

  private synchronized void markCaughtUp() {
    if (!closed) {
      lowestAcceptableTerm = 0;
      identity.storeMemory(Memory.WHOLE);
    }
  }

  /** Returns why this node may not vote yet, or an empty string if it may. */
  private String tryToCatchUp(RatisStatus status, Peers peers, StateMachine machine) {
    var others = new TreeSet<>(reportedVoters);
    others.addAll(status.describe().getVotersList());
    others.addAll(config.peers().keySet());
    others.remove(config.nodeId());
    Map<String, Description> answers =
        scheduler.await(NodeStatusProbe.describeOthers(peers, others));
    answers.values().forEach(answer -> reportedVoters.addAll(answer.getVotersList()));
    Description own = status.describe();
    if (config.forceVote()) {
      raiseMinimumToLongestLog(answers);
    } else if (lowestAcceptableTerm == Long.MAX_VALUE && foundsCluster(own, others, answers)) {
      return "";
    } else if (minimum == null) {
      minimum = minimumIfAllOthersRemember(answers);
    }
    if (lowestAcceptableTerm == Long.MAX_VALUE) {
      // This many other nodes include one from every majority that this node was part of.
      int needed = Math.min(others.size(), (others.size() + 2) / 2);
      long term = highestTerm(answers.values());
      if (minimum == null && (answers.size() < needed || term == 0)) {
        others.removeAll(answers.keySet());
        return whyBlankNodeWaits(others);
      }
      lowestAcceptableTerm = term;
    }
    try {
      scheduler.await(machine.catchUp(scheduler.clock().deadlineIn(Duration.ofSeconds(1))));
      return "";
    } catch (CompletionException e) {
      return config.forceVote() && !mayStand(status::lastEntry)
          ? whyForcedNodeWaits()
          : "this node may have lost entries, and has not caught up ("
              + Futures.cause(e).getMessage()
              + (config.forceVote()
                  ? ")"
                  : "). If no quorum remains, restart it with --force-vote");
    }
  }

  private boolean foundsCluster(
      Description own, Set<String> others, Map<String, Description> answers) {
    return !config.join()
        && !candidateWithDataSeen
        && own.getTerm() == 0
        && answers.size() == others.size()
        && answers.values().stream()
            .allMatch(other -> other.getTerm() == 0 && other.getLogId().equals(own.getLogId()));
  }

  /**
   * Null unless every other voter has answered and has lost nothing. The voters are taken from the
   * node with the longest log, since a later change would have left a longer log on one of them.
   * Null also if that node runs a release that does not report its voters.
   */
  private @Nullable CandidateMinimum minimumIfAllOthersRemember(Map<String, Description> answers) {
    Description longest =
        answers.values().stream().max(Comparator.comparing(RatisStatus::lastEntryOf)).orElse(null);
    if (longest == null) {
      return null;
    }
    List<String> voters =
        longest.getVotersList().stream().filter(id -> !id.equals(config.nodeId())).toList();
    boolean allRemember =
        voters.stream()
            .map(answers::get)
            .allMatch(voter -> voter != null && voter.getMemory() == Memory.WHOLE);
    return allRemember && !voters.isEmpty()
        ? new CandidateMinimum(
            // A replica may be further on than any of them, with entries that were never committed.
            voters.stream()
                .map(answers::get)
                .map(RatisStatus::lastEntryOf)
                .max(Comparator.naturalOrder())
                .orElseThrow(),
            highestTerm(answers.values()))
        : null;
  }

  /**
   * The minimum never falls, so that the node with the longest log can be restarted while the
   * others copy it.
   */
  private void raiseMinimumToLongestLog(Map<String, Description> answers) {
    CandidateMinimum earlier = minimum;
    TermIndex longest = earlier == null ? FIRST_ENTRY : earlier.lastEntry();
    for (var answer : answers.entrySet()) {
      Description other = answer.getValue();
      boolean couldLead =
          other.getDivergence().isEmpty()
              && (other.getVotersCount() == 0 || other.getVotersList().contains(answer.getKey()));
      if (couldLead && RatisStatus.lastEntryOf(other).compareTo(longest) > 0) {
        longest = RatisStatus.lastEntryOf(other);
      }
    }
    minimum = new CandidateMinimum(longest, 0);
  }

  private static long highestTerm(Collection<Description> answers) {
    return answers.stream().mapToLong(Description::getTerm).max().orElse(0);
  }

  private String whyBlankNodeWaits(Set<String> silent) {
    if (candidateWithDataSeen && silent.isEmpty()) {
      return "this node is new or wiped, and a node that has data has asked for its vote."
          + " If no quorum remains, restart it with --force-vote";
    }
    return silent.isEmpty()
        ? "the nodes of a new cluster must all start blank, or all from copies of one restored directory"
        : "this node is new or wiped, and waits to hear from " + String.join(", ", silent);
  }

  private String whyForcedNodeWaits() {
    return identity.logId().isEmpty()
        ? "--force-vote waits for a node that has data. To found a new, empty cluster, start without it"
        : "--force-vote waits for a node that was seen with a longer log."
            + " If that node is lost, restart this one";
  }

  synchronized void close() {
    closed = true;
  }
}

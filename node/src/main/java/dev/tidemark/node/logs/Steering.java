package dev.tidemark.node.logs;

import dev.tidemark.cluster.ClusterMember;
import dev.tidemark.cluster.ConsensusStatus;
import dev.tidemark.cluster.Membership;
import dev.tidemark.cluster.proto.Description;
import dev.tidemark.cluster.proto.Memory;
import dev.tidemark.cluster.replica.Replica;
import dev.tidemark.node.LogNode;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Placement;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Futures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * On the leader of a log, makes its Raft group agree with its placement: it adds nodes, then
 * removes nodes, then reports that it is done, and passes the lead to the preferred node. Each step
 * can be repeated, so a new leader just goes on. One thread calls.
 */
final class Steering {
  private static final Logger LOG = LoggerFactory.getLogger(Steering.class);
  private static final Duration RETRY = Duration.ofMillis(500);

  /** A node that has just come back, or keeps failing, is not given the lead at once. */
  private static final int SOUND_CHECKS = 10;

  private static final long MAX_ENTRIES_BEHIND = 100;

  private static final class Attempts {
    long version;
    long nextNanos;
    CompletableFuture<?> latest = CompletableFuture.completedFuture(true);

    /** How many more times the preferred leader must be found ready. */
    volatile int checksLeft = SOUND_CHECKS;
  }

  private final DefaultLog cluster;
  private final Clock clock;
  private final Map<LogNode, Attempts> attempts = new WeakHashMap<>();

  Steering(DefaultLog cluster) {
    this.cluster = cluster;
    clock = cluster.scheduler().clock();
  }

  void review(Placement placement, LogNode log) {
    Attempts made = attempts.computeIfAbsent(log, first -> new Attempts());
    if (made.version != placement.getVersion()) {
      made.checksLeft = made.version == 0 && !placement.getChanging() ? SOUND_CHECKS : 1;
      made.version = placement.getVersion();
      made.nextNanos = clock.nanoTime();
    }
    Replica.Parts replica = log.replica();
    if (replica.consensus().status().role() != ConsensusStatus.Role.LEADING) {
      made.checksLeft = placement.getChanging() ? 1 : SOUND_CHECKS;
    } else if (made.latest.isDone()
        && clock.hasReached(made.nextNanos)
        && isAstray(placement, replica)) {
      made.nextNanos = clock.deadlineIn(RETRY);
      made.latest =
          Futures.attempt(
                  () ->
                      placement.getChanging() || !hasItsMembers(placement, replica)
                          ? changeMembers(placement, log)
                          : passLead(placement, replica, made))
              .whenComplete(
                  (done, failure) -> LOG.debug("Steered log {}", placement.getName(), failure));
    }
  }

  private boolean isAstray(Placement placement, Replica.Parts replica) {
    return placement.getChanging()
        || !placement.getPreferredLeader().equals(cluster.self())
        || !hasItsMembers(placement, replica);
  }

  private static boolean hasItsMembers(Placement placement, Replica.Parts replica) {
    List<String> voters = replica.consensus().membership().settledVoterIds();
    return voters.size() == placement.getSeatsCount()
        && voters.stream().allMatch(placement::containsSeats);
  }

  /** Neither an outdated catalog nor a deposed leader may decide anything. */
  private CompletableFuture<Boolean> changeMembers(Placement known, LogNode log) {
    return cluster
        .current()
        .thenCompose(
            catalog ->
                known.equals(catalog.getLogsMap().get(known.getName()))
                    ? log.replica()
                        .barrier()
                        .confirmLeadership(cluster.promptDeadline())
                        .thenCompose(leads -> nextChange(known, log))
                    : CompletableFuture.completedFuture(false));
  }

  private CompletableFuture<Boolean> nextChange(Placement placement, LogNode log) {
    Membership membership = log.replica().consensus().membership();
    List<ClusterMember> members = membership.members();
    List<String> ids = ClusterMember.voterIds(members);
    for (String node : new TreeSet<>(placement.getSeatsMap().keySet())) {
      if (!ids.contains(node)) {
        return add(
            new ClusterMember(node, cluster.raftAddressOf(node), true), members, log.replica());
      }
    }
    for (String node : ids) {
      if (!placement.containsSeats(node)) {
        return log.operations()
            .membership()
            .remove(node, cluster.promptDeadline())
            .thenApply(removed -> true);
      }
    }
    var settle =
        Change.Log.Settle.newBuilder()
            .setVersion(placement.getVersion())
            .setLogId(log.replica().ledger().logId());
    // Ratis answers this only once a change that is under way has committed.
    return membership
        .change(members, members)
        .thenCompose(
            committed ->
                cluster.change(
                    Change.Log.newBuilder().setName(placement.getName()).setSettle(settle),
                    cluster.promptDeadline()))
        .thenApply(settled -> true);
  }

  private static CompletableFuture<Boolean> add(
      ClusterMember added, List<ClusterMember> members, Replica.Parts replica) {
    var wanted = new ArrayList<>(members);
    wanted.add(added);
    return replica
        .probe()
        .describe(List.of(added.id()))
        .thenCompose(
            answers -> {
              Description node = answers.get(added.id());
              return node == null
                  ? CompletableFuture.completedFuture(false)
                  : replica
                      .upgrades()
                      .whileJoining(
                          added.id(),
                          node,
                          () -> replica.consensus().membership().change(members, wanted));
            });
  }

  private CompletableFuture<Boolean> passLead(
      Placement placement, Replica.Parts replica, Attempts made) {
    String preferred = placement.getPreferredLeader();
    long committed = replica.consensus().status().commitIndex();
    return replica
        .probe()
        .describe(List.of(preferred))
        .thenCompose(
            answers -> {
              Description node = answers.get(preferred);
              boolean ready =
                  node != null
                      && node.getMemory() == Memory.WHOLE
                      && !node.getShortOfDisk()
                      && node.getLastEntryIndex() >= committed - MAX_ENTRIES_BEHIND;
              int left = ready ? made.checksLeft - 1 : SOUND_CHECKS;
              made.checksLeft = left > 0 ? left : SOUND_CHECKS;
              return left > 0
                  ? CompletableFuture.completedFuture(false)
                  : replica.consensus().membership().transfer(preferred);
            });
  }
}

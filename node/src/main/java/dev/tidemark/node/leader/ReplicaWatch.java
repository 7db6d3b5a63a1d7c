package dev.tidemark.node.leader;

import com.google.protobuf.Int64Value;
import dev.tidemark.cluster.ClusterMember;
import dev.tidemark.cluster.ConsensusStatus;
import dev.tidemark.cluster.Membership;
import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.Peers;
import dev.tidemark.log.EventLog;
import dev.tidemark.policy.tracker.Tracker;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Futures;
import dev.tidemark.runtime.Scheduler;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;

/**
 * Tells a term's tracker how far each node has applied, for as long as some wait counts replicas.
 */
final class ReplicaWatch {
  private static final Duration POLL = Duration.ofSeconds(1);

  private final ConsensusStatus consensus;
  private final Membership membership;
  private final Peers peers;
  private final Clock clock;
  private final EventLog log;
  private final Set<String> asked = ConcurrentHashMap.newKeySet();
  private final Map<String, Long> heads = new ConcurrentHashMap<>();

  ReplicaWatch(
      EventLog log,
      ConsensusStatus consensus,
      Membership membership,
      Peers peers,
      Scheduler scheduler) {
    this.consensus = consensus;
    this.membership = membership;
    this.peers = peers;
    clock = scheduler.clock();
    this.log = log;
    // Answers as soon as this node's head is past the given position.
    peers.handle(
        PeerCall.HEAD_AFTER,
        Int64Value.parser(),
        known ->
            scheduler
                .failAt(
                    log.whenHeadReaches(known.getValue() + 1),
                    clock.deadlineIn(POLL),
                    TimeoutException::new)
                .handle((reached, late) -> Int64Value.of(headAsMember())));
  }

  /** Until a joiner knows that it is one, it forwards its reads, and so is no replica yet. */
  private long headAsMember() {
    if (!membership.memberIds().contains(consensus.self())) {
      throw new NodeUnavailableException("node " + consensus.self() + " is still joining");
    }
    return log.head();
  }

  /** Call it for each new term, whose tracker has not been told any node's position. */
  void forget() {
    heads.clear();
  }

  void watch(LeaderTerm term) {
    for (ClusterMember member : membership.members()) {
      if (consensus.isSelf(member.id())) {
        term.update(tracker -> tracker.nodeApplied(member.id(), log.head(), clock.nanoTime()));
      } else if (asked.add(member.id())) {
        ask(term, member.id());
      }
    }
  }

  private void ask(LeaderTerm term, String node) {
    if (!term.inspect(Tracker::awaitsReplicas)) {
      asked.remove(node);
      return;
    }
    Futures.then(
        peers.call(
            node,
            PeerCall.HEAD_AFTER,
            Int64Value.of(heads.getOrDefault(node, 0L)),
            Int64Value.parser(),
            POLL.multipliedBy(3)),
        head -> {
          if (term.update(
              tracker -> tracker.nodeApplied(node, head.getValue(), clock.nanoTime()))) {
            heads.put(node, head.getValue());
          }
          ask(term, node);
        },
        // The leader's tick asks again.
        failure -> asked.remove(node));
  }
}

package dev.tidemark.cluster;

import dev.tidemark.cluster.peer.Threads;
import dev.tidemark.cluster.proto.Description;
import dev.tidemark.cluster.proto.Memory;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides whether this node may vote and stand for election.
 *
 * <p>Raft is safe only if voters remember their votes and their entries. A node whose disk is
 * blank, or whose log was cut, therefore abstains until it has applied an entry that was committed
 * after it started. The exceptions: every peer is as new as it is, which founds the cluster; it is
 * the only voter; or the operator forces it.
 */
final class Suffrage {
  private static final Logger LOG = LoggerFactory.getLogger(Suffrage.class);
  private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long FIRST_WARNING_NANOS = TimeUnit.SECONDS.toNanos(3);
  private static final long WARNING_NANOS = TimeUnit.SECONDS.toNanos(20);

  private final ClusterConfig config;
  private final Identity identity;

  /** A blank node may have promised, before it was wiped, to refuse terms below this one. */
  private volatile long lowestAcceptableTerm;

  private volatile boolean hasLongestLog;
  private volatile boolean closed;

  Suffrage(ClusterConfig config, Identity identity) {
    this.config = config;
    this.identity = identity;
    lowestAcceptableTerm =
        identity.memory() == Memory.BLANK && !config.forceVote() ? Long.MAX_VALUE : 0;
  }

  boolean mayVote() {
    return identity.memory() == Memory.WHOLE || config.forceVote();
  }

  /**
   * A forced node leaves the lead to any reachable peer that has more, so that the least is lost.
   */
  boolean mayStand() {
    return identity.memory() == Memory.WHOLE || (config.forceVote() && hasLongestLog);
  }

  boolean mayFollow(long term) {
    return term >= lowestAcceptableTerm;
  }

  /** Works in the background until this node's memory is whole. */
  void regain(Cluster cluster, Consumer<Throwable> onFailure) {
    Threads.start(
        "suffrage",
        () -> {
          try {
            long warnNanos = System.nanoTime() + FIRST_WARNING_NANOS;
            while (!closed && identity.memory() != Memory.WHOLE) {
              String obstacle = tryToRegain(cluster);
              if (obstacle.isEmpty()) {
                lowestAcceptableTerm = 0;
                identity.remember(Memory.WHOLE);
              } else if (System.nanoTime() - warnNanos >= 0) {
                warnNanos = System.nanoTime() + WARNING_NANOS;
                LOG.warn("Not voting yet: {}", obstacle);
              }
              LockSupport.parkNanos(RETRY_NANOS);
            }
          } catch (RuntimeException e) {
            onFailure.accept(e);
          }
        });
  }

  /** Returns what is in the way, or nothing. */
  private String tryToRegain(Cluster cluster) {
    var others = new TreeSet<String>();
    cluster.members().stream().filter(Member::voter).forEach(member -> others.add(member.id()));
    if (config.join()) {
      others.addAll(config.peers().keySet());
    }
    others.remove(config.nodeId());
    Map<String, Description> answers = cluster.census().describe(others).join();
    Description own = cluster.census().description();
    hasLongestLog = answers.values().stream().noneMatch(other -> hasLongerLog(other, own));
    if (lowestAcceptableTerm == Long.MAX_VALUE) {
      if (!config.join()
          && answers.size() == others.size()
          && answers.values().stream()
              .allMatch(other -> other.getTerm() == 0 && other.getLogId().equals(own.getLogId()))) {
        return "";
      }
      // Enough of the others to meet every majority that this node was part of.
      int needed = (others.size() + 2) / 2;
      long term = answers.values().stream().mapToLong(Description::getTerm).max().orElse(0);
      if (answers.size() < Math.min(needed, others.size()) || term == 0) {
        others.removeAll(answers.keySet());
        return others.isEmpty()
            ? "the nodes of a new cluster must all start blank, or all from copies of one restored directory"
            : "this node is new or wiped, and waits to hear from " + String.join(", ", others);
      }
      lowestAcceptableTerm = term;
    }
    try {
      cluster.catchUp(System.nanoTime() + TimeUnit.SECONDS.toNanos(1)).join();
      return "";
    } catch (CompletionException e) {
      return "this node may have lost entries, and has not caught up ("
          + Futures.cause(e).getMessage()
          + "). If no quorum remains, restart it with --force-vote";
    }
  }

  private static boolean hasLongerLog(Description a, Description b) {
    return a.getLastEntryTerm() != b.getLastEntryTerm()
        ? a.getLastEntryTerm() > b.getLastEntryTerm()
        : a.getLastEntryIndex() > b.getLastEntryIndex();
  }

  void close() {
    closed = true;
  }
}

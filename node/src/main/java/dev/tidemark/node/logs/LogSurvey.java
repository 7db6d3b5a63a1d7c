package dev.tidemark.node.logs;

import com.google.protobuf.Empty;
import dev.tidemark.cluster.Consensus;
import dev.tidemark.cluster.ConsensusStatus;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.Peers;
import dev.tidemark.node.LogNode;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.proto.LogStates;
import dev.tidemark.node.status.NodeMonitor;
import dev.tidemark.policy.catalog.LogRules;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Placement;
import dev.tidemark.runtime.Clock;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Asks nodes about their copies, when somebody needs to know. Any thread may call. */
public final class LogSurvey {
  static final Duration TIMEOUT = Duration.ofMillis(700);

  /** An older answer is asked for again, and used meanwhile until it is too old. */
  private static final long FRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private static final long USABLE_NANOS = TimeUnit.SECONDS.toNanos(3);

  /** A node that can take a log's calls, and where clients reach it. */
  public record Holder(String node, String address) {}

  /** {@code states} is null if the node did not answer. */
  private record Answer(@Nullable LogStates states, long atNanos) {}

  private final DefaultLog cluster;
  private final Supplier<LogStates.Builder> own;
  private final Peers peers;
  private final Clock clock;
  private final Map<String, Answer> answers = new ConcurrentHashMap<>();

  // Guarded by this.
  private final Map<String, CompletableFuture<Void>> asking = new HashMap<>();

  LogSurvey(DefaultLog cluster, Supplier<LogStates.Builder> own) {
    this.cluster = cluster;
    this.own = own;
    clock = cluster.scheduler().clock();
    peers = cluster.node().replica().consensus().peers();
    peers.handle(
        PeerCall.LOG_STATES,
        Empty.parser(),
        request -> CompletableFuture.completedFuture(describeSelf()));
  }

  private LogStates describeSelf() {
    return own.get()
        .setClientAddress(cluster.node().replica().probe().clientAddress())
        .putLogs(LogRules.DEFAULT, stateOf(cluster.node()).build())
        .build();
  }

  boolean hasOwnCopies() {
    LogStates.Builder states = own.get();
    return states.getLogsCount() + states.getStraysCount() > 0;
  }

  static LogStates.State.Builder stateOf(LogNode log) {
    ConsensusStatus status = log.replica().consensus().status();
    NodeMonitor monitor = log.operations().monitor();
    return LogStates.State.newBuilder()
        .setMember(isMember(log))
        .setLeader(monitor.isServing() ? Objects.requireNonNullElse(status.leader(), "") : "")
        .setHead(monitor.head())
        .setLogId(status.logId());
  }

  /** False while a new or wiped copy has yet to learn that it is one. */
  public static boolean isMember(LogNode log) {
    Consensus consensus = log.replica().consensus();
    return !consensus.status().logId().isEmpty()
        && consensus.membership().memberIds().contains(consensus.status().self());
  }

  /** Never fails. The nodes that do not answer promptly are left out. */
  CompletableFuture<Map<String, LogStates>> ask(Collection<String> nodes) {
    return CompletableFuture.allOf(
            nodes.stream().map(this::ask).toArray(CompletableFuture<?>[]::new))
        .thenApply(all -> usable(nodes));
  }

  private synchronized CompletableFuture<Void> ask(String node) {
    CompletableFuture<Void> underWay = asking.get(node);
    if (underWay == null || underWay.isDone()) {
      CompletableFuture<LogStates> reply =
          node.equals(cluster.self())
              ? CompletableFuture.completedFuture(describeSelf())
              : peers.call(
                  node,
                  PeerCall.LOG_STATES,
                  Empty.getDefaultInstance(),
                  LogStates.parser(),
                  TIMEOUT);
      underWay =
          reply
              .handle((states, failure) -> new Answer(states, clock.nanoTime()))
              .thenAccept(answer -> answers.put(node, answer));
      asking.put(node, underWay);
    }
    return underWay;
  }

  private Map<String, LogStates> usable(Collection<String> nodes) {
    var usable = new TreeMap<String, LogStates>();
    for (String node : nodes) {
      Answer answer = answers.get(node);
      LogStates states = answer == null ? null : answer.states();
      if (answer != null && states != null && clock.nanoTime() - answer.atNanos() < USABLE_NANOS) {
        usable.put(node, states);
      }
    }
    return usable;
  }

  /**
   * The best other node for a log's calls: its leader if that is known. Empty if none can take
   * them. It is complete at once while calls for that log keep coming, and fails if there is no
   * such log.
   */
  public CompletableFuture<Optional<Holder>> find(String name) {
    Placement known = cluster.lastKnown().getLogsMap().get(name);
    Optional<Holder> holder = known == null ? Optional.empty() : best(known);
    if (known != null && holder.isPresent()) {
      others(known).stream()
          .filter(this::isStale)
          .forEach(
              node -> {
                var unused = ask(node);
              });
      return CompletableFuture.completedFuture(holder);
    }
    CompletableFuture<Catalog> catalog =
        known != null && !known.getLogId().isEmpty()
            ? CompletableFuture.completedFuture(cluster.lastKnown())
            : cluster.current();
    return catalog.thenCompose(
        current -> {
          Placement log = current.getLogsMap().get(name);
          if (log == null) {
            throw Errors.unknownLog(name);
          }
          return ask(others(log)).thenApply(asked -> best(log));
        });
  }

  /** A call to that node has failed, so the next should not rely on what it said. */
  public void doubt(Holder holder) {
    answers.remove(holder.node());
  }

  private boolean isStale(String node) {
    Answer answer = answers.get(node);
    return answer == null || clock.nanoTime() - answer.atNanos() > FRESH_NANOS;
  }

  private List<String> others(Placement log) {
    return LogRules.holders(log).keySet().stream()
        .filter(node -> !node.equals(cluster.self()))
        .toList();
  }

  /** A log takes no calls until the catalog has it as founded, since it might be founded again. */
  private Optional<Holder> best(Placement log) {
    Holder best = null;
    int bestRank = 0;
    for (var answer : usable(others(log)).entrySet()) {
      LogStates.State state = stateIn(answer.getValue(), log);
      int rank =
          !state.getMember() || log.getLogId().isEmpty()
              ? 0
              : state.getLeader().isEmpty() ? 1 : state.getLeader().equals(answer.getKey()) ? 3 : 2;
      if (rank > bestRank) {
        best = new Holder(answer.getKey(), answer.getValue().getClientAddress());
        bestRank = rank;
      }
    }
    return Optional.ofNullable(best);
  }

  /** The default instance if the node has no copy of this very log. */
  static LogStates.State stateIn(LogStates states, Placement log) {
    LogStates.State state =
        states.getLogsOrDefault(log.getName(), LogStates.State.getDefaultInstance());
    return state.getLog().equals(log.getId()) ? state : LogStates.State.getDefaultInstance();
  }
}

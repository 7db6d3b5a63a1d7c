package dev.tidemark.cluster.peer;

import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.Peers;
import dev.tidemark.cluster.proto.HeartbeatAnswers;
import dev.tidemark.cluster.proto.Heartbeats;
import dev.tidemark.cluster.proto.Route;
import dev.tidemark.runtime.IdSource;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/**
 * Carries the calls of a node's other logs through the Raft port of its log "default", over
 * connections that they share. That log's members are the cluster's, so it knows every address.
 */
public final class SharedPort implements AutoCloseable {
  /** For calls that have arrived and wait for their logs. */
  private static final long MAX_WAITING_BYTES = 48 << 20;

  private final TcpPeers port;
  private final Scheduler scheduler;
  private final IdSource ids;
  private final Map<String, LogPeers> logs = new ConcurrentHashMap<>();
  private final Map<String, Neighbour> neighbours = new ConcurrentHashMap<>();
  private final AtomicLong waitingBytes = new AtomicLong();

  /**
   * {@code ofDefault} are the peers of the log "default", on Ratis. {@code scheduler} runs the
   * other logs' handlers.
   */
  public SharedPort(Peers ofDefault, Scheduler scheduler, IdSource ids) {
    port = (TcpPeers) ofDefault;
    this.scheduler = scheduler;
    this.ids = ids;
    port.handleBytes(PeerCall.LOG_CALL, this::answerInTurn);
    port.handleBytes(PeerCall.LOG_LINE, this::answerAtOnce);
    port.handle(PeerCall.HEARTBEATS, Heartbeats.parser(), this::answerHeartbeats);
  }

  /** The calls of the log whose placement has this id. {@code logId} is empty until it has one. */
  public RaftPeers open(String placementId, Supplier<String> logId) {
    long opening = ids.next().getLeastSignificantBits() | 1;
    return new LogPeers(this, placementId, logId, opening, scheduler.worker(NodeThread.LOG_CALLS));
  }

  String self() {
    return port.self();
  }

  Neighbour neighbour(String nodeId) {
    return neighbours.computeIfAbsent(nodeId, id -> new Neighbour(port, id));
  }

  void register(String placementId, LogPeers log) {
    logs.put(placementId, log);
  }

  void unregister(String placementId, LogPeers log) {
    logs.remove(placementId, log);
  }

  private LogPeers find(Route route) {
    LogPeers log = logs.get(route.getLog());
    if (log == null) {
      throw new NodeUnavailableException("it does not have the log open");
    }
    return log;
  }

  /** The caller has the connection to itself, so the answer may block it. */
  private CompletableFuture<byte[]> answerAtOnce(byte[] request) throws IOException {
    Routed call = Routed.decode(request);
    return find(call.route()).answer(call);
  }

  /** Each log has a queue, so one that is stuck or flooded holds up no other's calls. */
  private CompletableFuture<byte[]> answerInTurn(byte[] request) throws IOException {
    Routed call = Routed.decode(request);
    LogPeers log = find(call.route());
    int bytes = request.length;
    if (log.waitingBytes.get() + bytes > MAX_WAITING_BYTES - waitingBytes.get()) {
      throw new NodeUnavailableException("too many calls are waiting for the log");
    }
    count(log, bytes);
    var turn = new CompletableFuture<Routed>();
    CompletableFuture<byte[]> answer = turn.thenCompose(log::answer);
    try {
      log.inbox.execute(
          () -> {
            count(log, -bytes);
            turn.complete(call);
          });
    } catch (RejectedExecutionException e) {
      count(log, -bytes);
      throw new NodeUnavailableException("it has closed the log, or too many calls wait for it");
    }
    return answer;
  }

  private void count(LogPeers log, int bytes) {
    log.waitingBytes.addAndGet(bytes);
    waitingBytes.addAndGet(bytes);
  }

  private CompletableFuture<HeartbeatAnswers> answerHeartbeats(Heartbeats heartbeats) {
    var answers = HeartbeatAnswers.newBuilder();
    for (Heartbeats.Beat beat : heartbeats.getBeatsList()) {
      LogPeers log = logs.get(beat.getLog());
      answers.addFollows(log != null && log.follows(beat));
    }
    return CompletableFuture.completedFuture(answers.build());
  }

  /** Close the logs first. */
  @Override
  public void close() {
    neighbours.values().forEach(Neighbour::close);
  }
}

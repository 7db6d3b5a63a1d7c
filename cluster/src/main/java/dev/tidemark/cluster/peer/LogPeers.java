package dev.tidemark.cluster.peer;

import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.proto.Heartbeats;
import dev.tidemark.cluster.proto.Route;
import dev.tidemark.runtime.Worker;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongPredicate;
import java.util.function.Supplier;

/** The calls of one log on a {@link SharedPort}, for as long as that log stays open. */
final class LogPeers implements RaftPeers {
  private record Awaited(String nodeId, CompletableFuture<byte[]> reply) {}

  private final SharedPort port;
  private final String placementId;
  private final Supplier<String> logId;
  private final long opening;
  private final Map<Integer, Handler<byte[], byte[]>> handlers = new ConcurrentHashMap<>();

  private final Set<Awaited> replies = ConcurrentHashMap.newKeySet();

  final Worker inbox;
  final AtomicLong waitingBytes = new AtomicLong();
  private volatile LongPredicate onHeartbeat = term -> false;
  private volatile boolean closed;

  LogPeers(
      SharedPort port, String placementId, Supplier<String> logId, long opening, Worker inbox) {
    this.port = port;
    this.placementId = placementId;
    this.logId = logId;
    this.opening = opening;
    this.inbox = inbox;
  }

  @Override
  public void start(LongPredicate onHeartbeat) {
    this.onHeartbeat = onHeartbeat;
    port.register(placementId, this);
  }

  @Override
  public String self() {
    return port.self();
  }

  /** Only the log "default" says where nodes are. */
  @Override
  public void learn(String nodeId, InetSocketAddress address) {}

  @Override
  public void handleBytes(PeerCall call, Handler<byte[], byte[]> handler) {
    handlers.put(call.code, handler);
  }

  CompletableFuture<byte[]> answer(Routed call) {
    Route route = call.route();
    String own = logId.get();
    var handler = handlers.get(route.getCall());
    try {
      if (closed || (route.getOpening() != 0 && route.getOpening() != opening)) {
        throw new NodeUnavailableException("it has closed the log");
      } else if (!own.isEmpty() && !route.getLogId().isEmpty() && !own.equals(route.getLogId())) {
        throw new NodeUnavailableException(
            "its copy has log id " + own + ", not " + route.getLogId());
      } else if (route.getCall() == 0) {
        return CompletableFuture.completedFuture(
            ByteBuffer.allocate(Long.BYTES).putLong(opening).array());
      } else if (handler == null) {
        throw new NodeUnavailableException("it does not answer calls of kind " + route.getCall());
      }
      return handler.answer(call.body());
    } catch (IOException | RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  boolean follows(Heartbeats.Beat beat) {
    return beat.getOpening() == opening && onHeartbeat.test(beat.getTerm());
  }

  private Route.Builder route() {
    return Route.newBuilder().setLog(placementId).setLogId(logId.get());
  }

  @Override
  public CompletableFuture<byte[]> callBytes(
      String nodeId, PeerCall call, byte[] request, Duration timeout) {
    var reply = new CompletableFuture<byte[]>();
    var awaited = new Awaited(nodeId, reply);
    replies.add(awaited);
    if (closed) {
      abandonCalls(nodeId, "this node has closed the log");
    }
    byte[] routed = new Routed(route().setCall(call.code).build(), request).encode();
    return port.neighbour(nodeId)
        .link
        .call(PeerCall.LOG_CALL, call, routed, timeout, reply)
        .whenComplete((body, failure) -> replies.remove(awaited));
  }

  @Override
  public void abandonCalls(String nodeId, String reason) {
    var failure = new NodeUnavailableException("node " + nodeId + ": " + reason);
    List.copyOf(replies).stream()
        .filter(awaited -> awaited.nodeId().equals(nodeId))
        .forEach(awaited -> awaited.reply().completeExceptionally(failure));
  }

  @Override
  public Line line(String nodeId) {
    return new SharedLine(port.neighbour(nodeId), this::route);
  }

  @Override
  public void close() {
    closed = true;
    port.unregister(placementId, this);
    inbox.stop();
    replies.stream()
        .map(Awaited::nodeId)
        .distinct()
        .toList()
        .forEach(nodeId -> abandonCalls(nodeId, "this node has closed the log"));
  }
}

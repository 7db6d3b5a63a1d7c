package dev.tidemark.cluster.peer;

import dev.tidemark.cluster.Addresses;
import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.peer.PeerConnection.Frame;
import dev.tidemark.runtime.Scheduler;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Calls between nodes over TCP, optionally under mutual TLS. All of them share one port. */
public final class TcpPeers implements RaftPeers {
  private static final Logger LOG = LoggerFactory.getLogger(TcpPeers.class);

  /** For a node that needs to know whether another cluster lists it as a member. */
  public interface OtherClusters {
    /** Whether nodes of other clusters may connect at present. Every call of theirs still fails. */
    boolean mayConnect();

    /** A node of another cluster has made a call that a cluster makes only to its members. */
    void calledAsMember(String logId, String host);
  }

  private final String self;
  private final Supplier<String> logId;
  private final Map<String, InetSocketAddress> configured;
  private final Map<String, InetSocketAddress> learned = new ConcurrentHashMap<>();
  private final Map<String, PeerLink> links = new ConcurrentHashMap<>();
  private final Map<String, String> objections = new ConcurrentHashMap<>();
  private final Map<Integer, Handler<byte[], byte[]>> handlers = new ConcurrentHashMap<>();
  final Scheduler scheduler;
  final @Nullable SSLContext tls;
  @Nullable OtherClusters otherClusters;
  private @Nullable PeerListener listener;

  /** A configured address wins over one learned from the cluster, so a node can be moved. */
  public TcpPeers(
      String self,
      Map<String, InetSocketAddress> configured,
      Supplier<String> logId,
      @Nullable SSLContext tls,
      Scheduler scheduler) {
    this.scheduler = scheduler;
    this.tls = tls;
    this.self = self;
    this.configured = Map.copyOf(configured);
    this.logId = logId;
  }

  /** Takes the port. Calls are answered from {@link #start} on. */
  public void bind(InetSocketAddress address) throws IOException {
    listener = new PeerListener(this, address);
  }

  /** Before {@link #start}. By default the nodes of other clusters are refused as they connect. */
  public void listenFor(OtherClusters otherClusters) {
    this.otherClusters = otherClusters;
  }

  @Override
  public void start(LongPredicate onHeartbeat) {
    start();
  }

  public void start() {
    if (listener != null) {
      listener.start();
    }
  }

  @Override
  public String self() {
    return self;
  }

  String logId() {
    return logId.get();
  }

  @Override
  public void learn(String nodeId, InetSocketAddress address) {
    learned.put(nodeId, address);
  }

  @Override
  public void handleBytes(PeerCall call, Handler<byte[], byte[]> handler) {
    handlers.put(call.code, handler);
  }

  CompletableFuture<byte[]> dispatch(Frame request) {
    var handler = handlers.get(request.kind());
    try {
      if (handler == null) {
        throw new NodeUnavailableException("it does not answer calls of kind " + request.kind());
      }
      return handler.answer(request.body());
    } catch (IOException | RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  @Override
  public CompletableFuture<byte[]> callBytes(
      String nodeId, PeerCall call, byte[] request, Duration timeout) {
    return links.computeIfAbsent(nodeId, id -> new PeerLink(this, id)).call(call, request, timeout);
  }

  @Override
  public void abandonCalls(String nodeId, String reason) {
    PeerLink link = links.get(nodeId);
    if (link != null) {
      link.abandonCalls(reason);
    }
  }

  @Override
  public Line line(String nodeId) {
    return new OwnLine(this, nodeId);
  }

  /** Opens a connection for the caller alone. Closing the socket interrupts the attempt. */
  public PeerConnection dial(String nodeId, Socket socket) throws IOException {
    InetSocketAddress address = configured.getOrDefault(nodeId, learned.get(nodeId));
    if (address == null) {
      throw new IOException("its address is unknown");
    }
    try {
      return PeerConnection.dial(socket, address, nodeId, logId(), tls, scheduler);
    } catch (java.net.ProtocolException | SSLException e) {
      String objection = String.valueOf(e.getMessage());
      if (!objection.equals(objections.put(nodeId, objection))) {
        LOG.warn("Cannot use node {} at {}: {}", nodeId, Addresses.format(address), objection);
      }
      throw e;
    }
  }

  @Override
  public void close() {
    if (listener != null) {
      listener.close();
    }
    links.values().forEach(PeerLink::close);
  }
}

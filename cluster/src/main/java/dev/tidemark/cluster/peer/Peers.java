package dev.tidemark.cluster.peer;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import dev.tidemark.cluster.peer.Connection.Frame;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This node's way to the other nodes, and theirs to it. */
public final class Peers implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(Peers.class);

  /**
   * Answers one kind of call. It runs on the connection's thread, ahead of the caller's later
   * calls.
   */
  public interface Handler<Q, R> {
    CompletableFuture<R> answer(Q request) throws IOException;
  }

  /** For a node that needs to know whether another cluster lists it as a member. */
  public interface OtherClusters {
    /** If so, their nodes are let in, though every call of theirs fails. */
    boolean areHeard();

    /** One has made a call that a cluster makes only to its members. */
    void calledAsMember(String logId, String host);
  }

  private final String self;
  private final Supplier<String> logId;
  private final Map<String, InetSocketAddress> configured;
  private final Map<String, InetSocketAddress> learned = new ConcurrentHashMap<>();
  private final Map<String, Link> links = new ConcurrentHashMap<>();
  private final Map<String, String> objections = new ConcurrentHashMap<>();
  private final Map<Integer, Handler<byte[], byte[]>> handlers = new ConcurrentHashMap<>();
  final @Nullable SSLContext tls;
  @Nullable OtherClusters otherClusters;
  private @Nullable Listener listener;

  /** A configured address wins over one learned from the cluster, so a node can be moved. */
  public Peers(
      String self,
      Map<String, InetSocketAddress> configured,
      Supplier<String> logId,
      @Nullable SSLContext tls) {
    this.tls = tls;
    this.self = self;
    this.configured = Map.copyOf(configured);
    this.logId = logId;
  }

  /** Takes the port. Calls are answered from {@link #start} on. */
  public void bind(InetSocketAddress address) throws IOException {
    listener = new Listener(this, address);
  }

  /** Before {@link #start}. By default the nodes of other clusters are refused as they connect. */
  public void listenFor(OtherClusters otherClusters) {
    this.otherClusters = otherClusters;
  }

  public void start() {
    if (listener != null) {
      listener.start();
    }
  }

  public String self() {
    return self;
  }

  String logId() {
    return logId.get();
  }

  public void learn(String nodeId, InetSocketAddress address) {
    learned.put(nodeId, address);
  }

  public void handleBytes(Call call, Handler<byte[], byte[]> handler) {
    handlers.put(call.code, handler);
  }

  public <Q, R extends MessageLite> void handle(
      Call call, Parser<Q> parser, Handler<Q, R> handler) {
    handleBytes(
        call, body -> handler.answer(parser.parseFrom(body)).thenApply(MessageLite::toByteArray));
  }

  CompletableFuture<byte[]> dispatch(Frame request) {
    var handler = handlers.get(request.kind());
    try {
      if (handler == null) {
        throw new UnavailableException("it does not answer calls of kind " + request.kind());
      }
      return handler.answer(request.body());
    } catch (IOException | RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /** Never blocks. Fails with {@link UnavailableException}, also if the handler there failed. */
  public CompletableFuture<byte[]> callBytes(
      String nodeId, Call call, byte[] request, Duration timeout) {
    return links.computeIfAbsent(nodeId, id -> new Link(this, id)).call(call, request, timeout);
  }

  /** Like {@link #callBytes}, for Protobuf messages. */
  public <R> CompletableFuture<R> call(
      String nodeId, Call call, MessageLite request, Parser<R> parser, Duration timeout) {
    return callBytes(nodeId, call, request.toByteArray(), timeout)
        .thenApply(
            body -> {
              try {
                return parser.parseFrom(body);
              } catch (InvalidProtocolBufferException e) {
                throw new UncheckedIOException(e);
              }
            });
  }

  /** Fails the calls that are waiting for a node, so that they can be made elsewhere. */
  public void abandonCalls(String nodeId, String reason) {
    Link link = links.get(nodeId);
    if (link != null) {
      link.abandonCalls(reason);
    }
  }

  /** Opens a connection for the caller alone. Closing the socket interrupts the attempt. */
  public Connection dial(String nodeId, Socket socket) throws IOException {
    InetSocketAddress address = configured.getOrDefault(nodeId, learned.get(nodeId));
    if (address == null) {
      throw new IOException("its address is unknown");
    }
    try {
      return Connection.dial(socket, address, nodeId, logId(), tls);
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
    links.values().forEach(Link::close);
  }
}

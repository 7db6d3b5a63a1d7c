package dev.tidemark.cluster.peer;

import dev.tidemark.cluster.Addresses;
import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.peer.PeerConnection.Frame;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Worker;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Accepts other nodes' connections and answers their calls, with a thread for each connection. */
final class PeerListener implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(PeerListener.class);
  private static final int MAX_CONNECTIONS = 1024;

  /** With more than this waiting for one socket, a large reply is replaced by a failure. */
  private static final long MAX_QUEUED_REPLY_BYTES = 16 << 20;

  private static final int SMALL_REPLY_BYTES = 32 << 10;

  private final TcpPeers peers;
  private final ServerSocket server = new ServerSocket();
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();

  PeerListener(TcpPeers peers, InetSocketAddress address) throws IOException {
    this.peers = peers;
    try {
      server.setReuseAddress(true);
      server.bind(Addresses.resolve(address));
    } catch (IOException e) {
      server.close();
      throw e;
    }
  }

  void start() {
    peers.scheduler.thread(NodeThread.PEER_ACCEPTOR, "", this::acceptAll).start();
  }

  private void acceptAll() {
    while (!server.isClosed()) {
      try {
        Socket socket = server.accept();
        if (sockets.size() < MAX_CONNECTIONS) {
          sockets.add(socket);
          peers.scheduler.thread(NodeThread.PEER_READER, "", () -> serve(socket)).start();
        } else {
          socket.close();
        }
      } catch (IOException e) {
        LOG.debug("Could not accept a connection", e);
      }
    }
  }

  private void serve(Socket socket) {
    Worker writer = peers.scheduler.worker(NodeThread.PEER_WRITER);
    var queuedBytes = new AtomicLong();
    try (socket) {
      TcpPeers.OtherClusters others = peers.otherClusters;
      boolean othersMayConnect = others != null && others.mayConnect();
      PeerConnection connection =
          PeerConnection.accept(
              socket,
              peers.self(),
              othersMayConnect ? "" : peers.logId(),
              peers.tls,
              peers.scheduler);
      String objection = othersMayConnect ? connection.objectionToCaller(peers.logId()) : "";
      if (others != null && !objection.isEmpty()) {
        refuseAll(connection, objection, others, socket.getInetAddress().getHostAddress());
      }
      while (!server.isClosed()) {
        Frame request = connection.read();
        long id = request.id();
        CompletableFuture<Frame> reply =
            peers.dispatch(request).handle((body, failure) -> reply(id, body, failure));
        if (reply.isDone()) {
          connection.write(reply.join());
        } else {
          // The completing thread may be the one that applies the log, which must not block.
          var unused =
              reply
                  .thenApply(frame -> countOrRefuse(frame, queuedBytes))
                  .thenAcceptAsync(
                      frame -> {
                        write(connection, frame);
                        queuedBytes.addAndGet(-frame.body().length);
                      },
                      writer);
        }
      }
    } catch (IOException e) {
      LOG.debug("A node's connection ended", e);
    } finally {
      sockets.remove(socket);
      writer.abort();
    }
  }

  /** Fails the calls of another cluster's node, until the connection or this listener ends. */
  private void refuseAll(
      PeerConnection connection, String objection, TcpPeers.OtherClusters others, String host)
      throws IOException {
    LOG.warn("A node of another cluster (log {}) calls from {}", connection.callerLogId(), host);
    while (!server.isClosed()) {
      Frame request = connection.read();
      // A cluster that is told to add a node sends it an empty request to describe itself.
      if (request.kind() != PeerCall.DESCRIBE.code || request.body().length > 0) {
        others.calledAsMember(connection.callerLogId(), host);
      }
      connection.write(reply(request.id(), new byte[0], new NodeUnavailableException(objection)));
    }
  }

  /**
   * Counts a reply as queued, or replaces a large one by a failure if too much is queued. Answers
   * to forwarded queries can be made faster than they are sent. The caller repeats a failed call.
   */
  private static Frame countOrRefuse(Frame reply, AtomicLong queuedBytes) {
    Frame queued =
        reply.body().length > SMALL_REPLY_BYTES && queuedBytes.get() > MAX_QUEUED_REPLY_BYTES
            ? reply(
                reply.id(),
                reply.body(),
                new NodeUnavailableException("too many large replies are waiting to be sent"))
            : reply;
    queuedBytes.addAndGet(queued.body().length);
    return queued;
  }

  private static Frame reply(long id, byte[] body, @Nullable Throwable failure) {
    if (failure == null) {
      return new Frame(id, PeerConnection.RESULT, body);
    }
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    String text =
        cause instanceof NodeUnavailableException ? cause.getMessage() : String.valueOf(cause);
    return new Frame(
        id, PeerConnection.FAILURE, String.valueOf(text).getBytes(StandardCharsets.UTF_8));
  }

  private static void write(PeerConnection connection, Frame frame) {
    try {
      connection.write(frame);
    } catch (IOException e) {
      connection.close();
    }
  }

  @Override
  public void close() {
    PeerConnection.close(server);
    sockets.forEach(PeerConnection::close);
  }
}

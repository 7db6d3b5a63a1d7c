package dev.tidemark.cluster.peer;

import dev.tidemark.cluster.peer.Connection.Frame;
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
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Accepts other nodes' connections and answers their calls, with a thread for each connection. */
final class Listener implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(Listener.class);
  private static final int MAX_CONNECTIONS = 256;
  private static final int MAX_QUEUED_REPLIES = 262_144;

  /** With more than this waiting for one socket, a large reply is replaced by a failure. */
  private static final long MAX_QUEUED_REPLY_BYTES = 16 << 20;

  private static final int SMALL_REPLY_BYTES = 32 << 10;

  private final Peers peers;
  private final ServerSocket server = new ServerSocket();
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();

  Listener(Peers peers, InetSocketAddress address) throws IOException {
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
    Threads.start("peer-acceptor", this::acceptAll);
  }

  private void acceptAll() {
    while (!server.isClosed()) {
      try {
        Socket socket = server.accept();
        if (sockets.size() < MAX_CONNECTIONS) {
          sockets.add(socket);
          Threads.start("peer", () -> serve(socket));
        } else {
          socket.close();
        }
      } catch (IOException e) {
        LOG.debug("Could not accept a connection", e);
      }
    }
  }

  private void serve(Socket socket) {
    ExecutorService writer = Threads.pool("peer-writer", 1, MAX_QUEUED_REPLIES);
    var queuedBytes = new AtomicLong();
    try (socket) {
      Peers.OtherClusters others = peers.otherClusters;
      boolean hearsOthers = others != null && others.areHeard();
      Connection connection =
          Connection.accept(socket, peers.self(), hearsOthers ? "" : peers.logId(), peers.tls);
      String objection = hearsOthers ? connection.objectionToCaller(peers.logId()) : "";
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
                  .thenApply(frame -> counted(frame, queuedBytes))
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
      writer.shutdownNow();
    }
  }

  /** Fails the calls of another cluster's node, until the connection or this listener ends. */
  private void refuseAll(
      Connection connection, String objection, Peers.OtherClusters others, String host)
      throws IOException {
    LOG.warn("A node of another cluster (log {}) calls from {}", connection.callerLogId(), host);
    while (!server.isClosed()) {
      Frame request = connection.read();
      // A cluster that is told to add a node sends it an empty request to describe itself.
      if (request.kind() != Call.DESCRIBE.code || request.body().length > 0) {
        others.calledAsMember(connection.callerLogId(), host);
      }
      connection.write(reply(request.id(), new byte[0], new UnavailableException(objection)));
    }
  }

  /** Answers to forwarded queries can be made faster than sent. The caller repeats the call. */
  private static Frame counted(Frame reply, AtomicLong queuedBytes) {
    Frame queued =
        reply.body().length > SMALL_REPLY_BYTES && queuedBytes.get() > MAX_QUEUED_REPLY_BYTES
            ? reply(
                reply.id(),
                reply.body(),
                new UnavailableException("too many large replies are waiting to be sent"))
            : reply;
    queuedBytes.addAndGet(queued.body().length);
    return queued;
  }

  private static Frame reply(long id, byte[] body, @Nullable Throwable failure) {
    if (failure == null) {
      return new Frame(id, Connection.RESULT, body);
    }
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    String text =
        cause instanceof UnavailableException ? cause.getMessage() : String.valueOf(cause);
    return new Frame(id, Connection.FAILURE, String.valueOf(text).getBytes(StandardCharsets.UTF_8));
  }

  private static void write(Connection connection, Frame frame) {
    try {
      connection.write(frame);
    } catch (IOException e) {
      connection.close();
    }
  }

  @Override
  public void close() {
    Connection.close(server);
    sockets.forEach(Connection::close);
  }
}

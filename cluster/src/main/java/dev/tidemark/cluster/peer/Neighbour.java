package dev.tidemark.cluster.peer;

import dev.tidemark.runtime.Clock;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** The connections to one other node that all logs but "default" share. Any thread. */
final class Neighbour {
  /** All logs would otherwise dial a node that is down, each many times a second. */
  private static final Duration REDIAL = Duration.ofMillis(100);

  private static final long MAX_IDLE_NANOS = TimeUnit.SECONDS.toNanos(30);

  private record Idle(PeerConnection connection, long sinceNanos) {}

  final PeerLink link;
  final SharedHeartbeats heartbeats;
  private final TcpPeers port;
  private final String nodeId;
  private final Clock clock;

  // Guarded by this.
  private final Deque<Idle> latestFirst = new ArrayDeque<>();
  private long redialNanos;
  private boolean closed;

  Neighbour(TcpPeers port, String nodeId) {
    this.port = port;
    this.nodeId = nodeId;
    clock = port.scheduler.clock();
    redialNanos = clock.nanoTime();
    link = new PeerLink(port, nodeId);
    heartbeats = new SharedHeartbeats(port, nodeId, this::closeIdle);
  }

  /** A connection for the caller alone. Closing what {@code onDial} is given ends the dialling. */
  PeerConnection borrow(Consumer<Socket> onDial) throws IOException {
    synchronized (this) {
      if (!latestFirst.isEmpty()) {
        return latestFirst.removeFirst().connection();
      } else if (!clock.hasReached(redialNanos)) {
        throw new IOException("it has just been found unreachable");
      }
    }
    var socket = new Socket();
    onDial.accept(socket);
    try {
      return port.dial(nodeId, socket);
    } catch (IOException e) {
      synchronized (this) {
        redialNanos = clock.deadlineIn(REDIAL);
      }
      throw e;
    }
  }

  synchronized void giveBack(PeerConnection connection) {
    long now = clock.nanoTime();
    latestFirst.addFirst(new Idle(connection, now));
    while (!latestFirst.isEmpty()
        && (closed || now - latestFirst.getLast().sinceNanos() > MAX_IDLE_NANOS)) {
      latestFirst.removeLast().connection().close();
    }
  }

  /** When the node has not answered, they are probably broken too. */
  private synchronized void closeIdle() {
    latestFirst.forEach(idle -> idle.connection().close());
    latestFirst.clear();
  }

  synchronized void close() {
    closed = true;
    closeIdle();
    heartbeats.close();
    link.close();
  }
}

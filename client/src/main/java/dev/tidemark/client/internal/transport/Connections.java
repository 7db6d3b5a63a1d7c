package dev.tidemark.client.internal.transport;

import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** One connection to each node, which the clients of all logs share. Owned by the I/O thread. */
final class Connections {
  private static final long ALIVE_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** A channel, and when its node was last heard on it. */
  static final class Connection {
    final ManagedChannel channel;
    long heardNanos = System.nanoTime() - ALIVE_NANOS;

    private Connection(ManagedChannel channel) {
      this.channel = channel;
    }
  }

  final IoThread ioThread;
  private final Map<String, Connection> byAddress = new HashMap<>();

  Connections(IoThread ioThread) {
    this.ioThread = ioThread;
  }

  Connection to(String address) {
    Connection known = byAddress.get(address);
    // gRPC backs off for up to two minutes. A new channel finds a restarted node at once.
    if (known != null && known.channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE) {
      known.channel.shutdown();
      byAddress.remove(address);
    }
    return byAddress.computeIfAbsent(address, first -> new Connection(ioThread.channelTo(address)));
  }

  /**
   * Drops a connection that may be dead without a sign. One that has just carried a message stays,
   * so that the trouble of one log does not end the calls of the others.
   */
  void dropIfSilent(String address, Connection suspect) {
    if (System.nanoTime() - suspect.heardNanos >= ALIVE_NANOS) {
      byAddress.remove(address, suspect);
      suspect.channel.shutdownNow();
    }
  }

  void close() {
    byAddress.values().forEach(connection -> connection.channel.shutdownNow());
    byAddress.clear();
  }
}

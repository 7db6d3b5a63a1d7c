package dev.tidemark.cluster.peer;

import dev.tidemark.cluster.PeerCall;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A line with a connection to itself, as the log "default" has. Every release understands it. */
final class OwnLine implements Line {
  private final TcpPeers peers;
  private final String nodeId;
  private final Socket socket = new Socket();
  private @Nullable PeerConnection connection;

  OwnLine(TcpPeers peers, String nodeId) {
    this.peers = peers;
    this.nodeId = nodeId;
  }

  @Override
  public byte[] call(PeerCall call, byte[] request, Duration timeout) throws IOException {
    if (connection == null) {
      connection = peers.dial(nodeId, socket);
    }
    return connection.call(call, request, timeout);
  }

  @Override
  public @Nullable Rest rest(long term, Runnable onAnswer, Runnable onOver) {
    return null;
  }

  @Override
  public void close() {
    PeerConnection.close(socket);
  }
}

package dev.tidemark.cluster.peer;

import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.proto.Heartbeats;
import dev.tidemark.cluster.proto.Route;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A line that borrows a connection for each call, so that an idle log holds none. */
final class SharedLine implements Line {
  private final Neighbour neighbour;
  private final Supplier<Route.Builder> route;

  /** The socket of the call that is under way. Whoever takes it out of here owns it. */
  private final AtomicReference<@Nullable Closeable> inUse = new AtomicReference<>();

  private volatile boolean closed;

  /** Which run of the log the first call reached. */
  private long opening;

  SharedLine(Neighbour neighbour, Supplier<Route.Builder> route) {
    this.neighbour = neighbour;
    this.route = route;
  }

  @Override
  public byte[] call(PeerCall call, byte[] request, Duration timeout) throws IOException {
    if (opening == 0) {
      opening = ByteBuffer.wrap(send(0, new byte[0], timeout)).getLong();
    }
    return send(call.code, request, timeout);
  }

  private byte[] send(int call, byte[] request, Duration timeout) throws IOException {
    PeerConnection connection = neighbour.borrow(this::use);
    use(connection);
    boolean sound = false;
    try {
      byte[] routed =
          new Routed(route.get().setCall(call).setOpening(opening).build(), request).encode();
      PeerConnection.Frame reply = connection.exchange(PeerCall.LOG_LINE, routed, timeout);
      sound = true;
      return reply.result();
    } finally {
      if (inUse.getAndSet(null) != null && sound) {
        neighbour.giveBack(connection);
      } else {
        connection.close();
      }
    }
  }

  private void use(Closeable socket) {
    inUse.set(socket);
    if (closed) {
      close();
    }
  }

  @Override
  public Rest rest(long term, Runnable onAnswer, Runnable onOver) {
    var beat =
        Heartbeats.Beat.newBuilder().setLog(route.get().getLog()).setOpening(opening).setTerm(term);
    return neighbour.heartbeats.add(beat.build(), onAnswer, onOver);
  }

  @Override
  public void close() {
    closed = true;
    Closeable socket = inUse.getAndSet(null);
    if (socket != null) {
      PeerConnection.close(socket);
    }
  }
}

package dev.tidemark.cluster.peer;

import dev.tidemark.cluster.Addresses;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Scheduler;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import javax.net.ssl.SSLContext;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/**
 * A socket that carries frames: a length, a call id, a kind and a body. A request's kind is its
 * {@link PeerCall}; a reply's says whether the body is a result or the text of a failure.
 *
 * <p>No wait is endless. A {@link StallWatch} ends a frame that has stopped moving, and TCP's
 * keepalive ends an idle connection whose other end has gone. A sender cannot see its bytes leave
 * the buffers on the way, so an end that has been receiving for a while and has sent nothing sends
 * an empty frame to say that they still arrive.
 */
public final class PeerConnection implements Closeable {
  static final int RESULT = 0;
  static final int FAILURE = 1;

  private static final int MAGIC = 0x544d5052;
  private static final int VERSION = 1;
  private static final int MAX_FRAME_BYTES = 128 << 20;
  private static final int BUFFER_BYTES = 64 << 10;
  private static final int GREETING_MILLIS = 2000;

  private static final int KEEPALIVE_IDLE_SECONDS = 5;
  private static final int KEEPALIVE_PROBES = 5;
  private static final long STILL_RECEIVING_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  /**
   * Release 0.1.0 ignores this frame, or answers it with a failure under the same id. But its
   * replicator, whose calls have this id, would take it for the reply, so it is not sent there.
   */
  private static final Frame STILL_RECEIVING = new Frame(0, 255, new byte[0]);

  /** The body is handed over, not shared. */
  @SuppressWarnings("ArrayRecordComponent")
  record Frame(long id, int kind, byte[] body) {
    String text() {
      return new String(body, StandardCharsets.UTF_8);
    }

    /** A reply's body. Throws if it tells of a failure. */
    byte[] result() throws IOException {
      if (kind == FAILURE) {
        throw new IOException(text());
      }
      return body;
    }
  }

  private final Socket socket;
  private final DataInputStream in;
  private final DataOutputStream out;

  private final StallWatch watch;
  private final ReentrantLock writeLock = new ReentrantLock();
  private volatile boolean wroteSinceHeard = true;

  // Owned by the thread that reads.
  private String callerLogId = "";
  private boolean reportsReceiving;
  private long receivingSinceNanos;

  /** Frames go through {@code layer}. It is the socket below that is closed, which never blocks. */
  private PeerConnection(Socket socket, Socket layer, Scheduler scheduler) throws IOException {

    this.socket = socket;
    socket.setTcpNoDelay(true);
    socket.setKeepAlive(true);
    socket.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS);
    socket.setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, 1);
    socket.setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, KEEPALIVE_PROBES);
    socket.setSoTimeout(GREETING_MILLIS);
    watch = new StallWatch(socket, scheduler);
    InputStream source = watch.watch(layer.getInputStream(), this::reportReceiving);
    in = new DataInputStream(new BufferedInputStream(source, BUFFER_BYTES));
    out =
        new DataOutputStream(
            new BufferedOutputStream(watch.watch(layer.getOutputStream()), BUFFER_BYTES));
  }

  /** Connects to a node, and has it confirm that it is the one meant. Closes the socket if not. */
  static PeerConnection dial(
      Socket socket,
      InetSocketAddress address,
      String nodeId,
      String logId,
      @Nullable SSLContext tls,
      Scheduler scheduler)
      throws IOException {
    try {
      socket.connect(Addresses.resolve(address), GREETING_MILLIS);
      Socket layer =
          tls == null ? socket : MutualTls.asCaller(tls, socket, nodeId, GREETING_MILLIS);
      var connection = new PeerConnection(socket, layer, scheduler);
      connection.out.writeInt(MAGIC);
      connection.out.writeInt(VERSION);
      connection.out.writeUTF(nodeId);
      connection.out.writeUTF(logId);
      connection.out.flush();
      if (connection.in.readInt() != MAGIC) {
        throw new java.net.ProtocolException(
            "that is not the Raft port of a Tidemark node, or it needs TLS");
      }
      String objection = connection.in.readUTF();
      if (!objection.isEmpty()) {
        throw new java.net.ProtocolException(objection);
      }
      socket.setSoTimeout(0);
      return connection;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  /** Answers a caller's greeting. */
  static PeerConnection accept(
      Socket socket, String nodeId, String logId, @Nullable SSLContext tls, Scheduler scheduler)
      throws IOException {
    var connection =
        new PeerConnection(
            socket,
            tls == null ? socket : MutualTls.asCallee(tls, socket, GREETING_MILLIS),
            scheduler);
    if (connection.in.readInt() != MAGIC) {
      throw new IOException("the caller is not a Tidemark node");
    }
    String objection = connection.objectionToGreeting(nodeId, logId);
    connection.out.writeInt(MAGIC);
    connection.out.writeUTF(objection);
    connection.out.flush();
    if (!objection.isEmpty()) {
      throw new IOException(objection);
    }
    socket.setSoTimeout(0);
    return connection;
  }

  private String objectionToGreeting(String nodeId, String logId) throws IOException {
    int version = in.readInt();
    if (version != VERSION) {
      return "it speaks version " + VERSION + " of the node protocol, not " + version;
    }
    String wanted = in.readUTF();
    callerLogId = in.readUTF();
    if (!wanted.equals(nodeId)) {
      return "the node there is " + nodeId + ", not " + wanted;
    }
    return logId.isEmpty() ? "" : objectionToCaller(logId);
  }

  /** Empty, unless the caller's greeting named a log other than this one. */
  String objectionToCaller(String logId) {
    return callerLogId.isEmpty() || callerLogId.equals(logId)
        ? ""
        : "it belongs to another cluster (log id " + logId + ", not " + callerLogId + ")";
  }

  String callerLogId() {
    return callerLogId;
  }

  /**
   * Makes one call on the caller's thread. Only for a connection that nobody else uses. The timeout
   * bounds each silence of the other end, not the whole call.
   */
  public byte[] call(PeerCall call, byte[] request, Duration timeout) throws IOException {
    return exchange(call, request, timeout).result();
  }

  /** The same, but it throws only if the connection is of no more use. */
  Frame exchange(PeerCall call, byte[] request, Duration timeout) throws IOException {
    socket.setSoTimeout((int) timeout.toMillis());
    long id = STILL_RECEIVING.id() + 1;
    write(new Frame(id, call.code, request));
    Frame reply = read();
    while (reply.id() != id) {
      reply = read();
    }
    return reply;
  }

  /** When bytes last came from the other end, as a {@link Clock#nanoTime} value. */
  long heardNanos() {
    return watch.heardNanos();
  }

  /** Part of a frame has come, and the rest is awaited. */
  boolean isReceiving() {
    return watch.reading;
  }

  /** Waits for the next request or reply. */
  Frame read() throws IOException {
    try {
      Frame frame = readFrame();
      while (frame.kind() == STILL_RECEIVING.kind()) {
        frame = readFrame();
      }
      return frame;
    } catch (IOException e) {
      throw watch.explain(e);
    } finally {
      watch.reading = false;
    }
  }

  private Frame readFrame() throws IOException {
    int highByte = in.readUnsignedByte();
    watch.reading = true;
    int length = (highByte << 24) | (in.readUnsignedByte() << 16) | in.readUnsignedShort();
    if (length < 0 || length > MAX_FRAME_BYTES) {
      throw new IOException("a frame claims " + length + " bytes");
    }
    var frame = new Frame(in.readLong(), in.readUnsignedByte(), new byte[length]);
    reportsReceiving |= frame.id() != STILL_RECEIVING.id();
    in.readFully(frame.body());
    watch.reading = false;
    return frame;
  }

  /**
   * Runs whenever bytes have arrived, and sends {@link #STILL_RECEIVING} if it is due. It is not
   * needed while another frame is being written, which shows as well that this end is alive.
   */
  private void reportReceiving() {
    if (wroteSinceHeard) {
      wroteSinceHeard = false;
      receivingSinceNanos = heardNanos();
    } else if (reportsReceiving
        && heardNanos() - receivingSinceNanos > STILL_RECEIVING_NANOS
        && writeLock.tryLock()) {
      try {
        write(STILL_RECEIVING);
      } catch (IOException e) {
        close();
      } finally {
        writeLock.unlock();
      }
    }
  }

  void write(Frame frame) throws IOException {
    writeLock.lock();
    try {
      watch.writing = true;
      wroteSinceHeard = true;
      out.writeInt(frame.body().length);
      out.writeLong(frame.id());
      out.writeByte(frame.kind());
      out.write(frame.body());
      out.flush();
    } catch (IOException e) {
      throw watch.explain(e);
    } finally {
      watch.writing = false;
      writeLock.unlock();
    }
  }

  /** Also frees a thread that is blocked on this connection. */
  @Override
  public void close() {
    close(socket);
  }

  public static void close(Closeable socket) {
    try {
      socket.close();
    } catch (IOException e) {
      // The descriptor is released all the same.
    }
  }
}

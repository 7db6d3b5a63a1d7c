package dev.tidemark.cluster.peer;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * A socket that carries frames: a length, a call id, a kind and a body. A request's kind is its
 * {@link Call}; a reply's says whether the body is a result or the text of a failure.
 */
public final class Connection implements Closeable {
  static final int RESULT = 0;
  static final int FAILURE = 1;

  private static final int MAGIC = 0x544d5052;
  private static final int VERSION = 1;
  private static final int MAX_FRAME_BYTES = 128 << 20;
  private static final int BUFFER_BYTES = 64 << 10;
  private static final int GREETING_MILLIS = 2000;

  /** The body is handed over, not shared. */
  @SuppressWarnings("ArrayRecordComponent")
  record Frame(long id, int kind, byte[] body) {
    String text() {
      return new String(body, StandardCharsets.UTF_8);
    }
  }

  private final Socket socket;
  private final DataInputStream in;
  private final DataOutputStream out;

  /** Frames go through {@code layer}. It is the socket below that is closed, which never blocks. */
  private Connection(Socket socket, Socket layer) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    socket.setKeepAlive(true);
    socket.setSoTimeout(GREETING_MILLIS);
    in = new DataInputStream(new BufferedInputStream(layer.getInputStream(), BUFFER_BYTES));
    out = new DataOutputStream(new BufferedOutputStream(layer.getOutputStream(), BUFFER_BYTES));
  }

  /** Connects to a node, and has it confirm that it is the one meant. Closes the socket if not. */
  static Connection dial(
      Socket socket,
      InetSocketAddress address,
      String nodeId,
      String logId,
      @Nullable SSLContext tls)
      throws IOException {
    try {
      socket.connect(Addresses.resolve(address), GREETING_MILLIS);
      Socket layer =
          tls == null ? socket : MutualTls.asCaller(tls, socket, nodeId, GREETING_MILLIS);
      var connection = new Connection(socket, layer);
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
  static Connection accept(Socket socket, String nodeId, String logId, @Nullable SSLContext tls)
      throws IOException {
    var connection =
        new Connection(
            socket, tls == null ? socket : MutualTls.asCallee(tls, socket, GREETING_MILLIS));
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
    String theirLogId = in.readUTF();
    if (!wanted.equals(nodeId)) {
      return "the node there is " + nodeId + ", not " + wanted;
    }
    if (!theirLogId.isEmpty() && !logId.isEmpty() && !theirLogId.equals(logId)) {
      return "it belongs to another cluster (log id " + logId + ", not " + theirLogId + ")";
    }
    return "";
  }

  /** Makes one call on the caller's thread. Only for a connection that nobody else uses. */
  public byte[] call(Call call, byte[] request, Duration timeout) throws IOException {
    socket.setSoTimeout((int) timeout.toMillis());
    write(new Frame(0, call.code, request));
    Frame reply = read();
    if (reply.kind() == FAILURE) {
      throw new IOException(reply.text());
    }
    return reply.body();
  }

  Frame read() throws IOException {
    int length = in.readInt();
    if (length < 0 || length > MAX_FRAME_BYTES) {
      throw new IOException("a frame claims " + length + " bytes");
    }
    var frame = new Frame(in.readLong(), in.readUnsignedByte(), new byte[length]);
    in.readFully(frame.body());
    return frame;
  }

  synchronized void write(Frame frame) throws IOException {
    out.writeInt(frame.body().length);
    out.writeLong(frame.id());
    out.writeByte(frame.kind());
    out.write(frame.body());
    out.flush();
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

package dev.tidemark.server.http;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.concurrent.Semaphore;

/**
 * Bounds the request bodies in memory, since one takes many times its size while it is parsed. A
 * body counts for what has arrived of it, so a slow sender keeps no room that it does not use.
 */
final class Bodies {
  private static final int MAX_BODY_BYTES = 5 << 20;
  private static final int MAX_BYTES_IN_HAND = 12 << 20;

  private final Semaphore room = new Semaphore(MAX_BYTES_IN_HAND);

  /** Holds its room until it is closed. */
  final class Body implements AutoCloseable {
    private final ByteArrayOutputStream received = new ByteArrayOutputStream();

    ByteBuffer bytes() {
      return ByteBuffer.wrap(received.toByteArray());
    }

    private void add(byte[] piece, int length) {
      if (received.size() + length > MAX_BODY_BYTES) {
        throw new HttpFailure(413, "a request has at most " + (MAX_BODY_BYTES >> 20) + " MiB");
      } else if (!room.tryAcquire(length)) {
        throw new HttpFailure(429, "too many large requests are being received; try again");
      }
      received.write(piece, 0, length);
    }

    @Override
    public void close() {
      room.release(received.size());
    }
  }

  Body receive(InputStream in) throws IOException {
    var body = new Body();
    try {
      var piece = new byte[8192];
      for (int length; (length = in.read(piece)) >= 0; ) {
        body.add(piece, length);
      }
      return body;
    } catch (IOException | RuntimeException e) {
      body.close();
      throw e;
    }
  }
}

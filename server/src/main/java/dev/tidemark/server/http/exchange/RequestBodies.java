package dev.tidemark.server.http.exchange;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import dev.tidemark.runtime.memory.MemoryClaim;
import dev.tidemark.runtime.memory.MemoryPool;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;

/**
 * Bounds the request bodies in memory, since one takes many times its size while it is parsed. A
 * body counts for what has arrived of it, so a slow sender keeps no room that it does not use.
 */
public final class RequestBodies {
  private static final int MAX_BODY_BYTES = 5 << 20;

  /** A body this small is never refused here, so that a flood starves no other kind of call. */
  private static final int SMALL_BYTES = 8 << 10;

  /** A body is in memory as bytes, as text, as a tree and as a message. */
  private static final int COST_FACTOR = 8;

  private final MemoryPool pool;

  public RequestBodies(MemoryPool pool) {
    this.pool = pool;
  }

  /** Holds its room until it is closed. */
  public final class Body implements AutoCloseable {
    private final ByteArrayOutputStream received = new ByteArrayOutputStream();
    private final MemoryClaim memory = new MemoryClaim(pool);

    ByteBuffer bytes() {
      return ByteBuffer.wrap(received.toByteArray());
    }

    /** Without a byte order mark. */
    public String text() {
      try {
        return UTF_8.newDecoder().decode(bytes()).toString().replaceFirst("^\ufeff", "");
      } catch (CharacterCodingException e) {
        throw new HttpFailure(400, "the request is not UTF-8");
      }
    }

    private void add(byte[] piece, int length) {
      long size = received.size() + (long) length;
      if (size > MAX_BODY_BYTES) {
        throw new HttpFailure(413, "a request has at most " + (MAX_BODY_BYTES >> 20) + " MiB");
      } else if (size > SMALL_BYTES && !memory.trySet(COST_FACTOR * size)) {
        throw new HttpFailure(429, "too many large requests are being received; try again");
      }
      received.write(piece, 0, length);
    }

    @Override
    public void close() {
      memory.release();
    }
  }

  /** Refuses a request whose body is of none of these media types. */
  public static void requireType(HttpExchange exchange, String... types) {
    String header =
        Objects.requireNonNullElse(exchange.getRequestHeaders().getFirst("Content-Type"), "");
    if (!List.of(types).contains(header.split(";", 2)[0].strip().toLowerCase(Locale.ROOT))) {
      // A browser sends only forms and plain text to another origin without asking first.
      throw new HttpFailure(415, "send the header Content-Type: " + types[0]);
    }
  }

  public Body receive(InputStream in) throws IOException {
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

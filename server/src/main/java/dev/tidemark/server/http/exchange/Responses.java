package dev.tidemark.server.http.exchange;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import dev.tidemark.node.json.JsonObject;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.util.List;

/** Sends a complete response, as opposed to a stream. */
public final class Responses {
  public static final String JSON = "application/json";

  /** The JDK keeps a buffer as large as the largest write, for each connection and each thread. */
  private static final int SLICE_BYTES = 32 << 10;

  private Responses() {}

  public static void send(HttpExchange exchange, int status, String type, byte[] body)
      throws IOException {
    send(exchange, status, type, List.of(body));
  }

  /** The body is the parts, one after another. */
  public static void send(HttpExchange exchange, int status, String type, List<byte[]> parts)
      throws IOException {
    boolean head = exchange.getRequestMethod().equals("HEAD");
    exchange.getResponseHeaders().set("Content-Type", type);
    if (status == 401) {
      // Not Basic, which would have a browser keep the password and send it by itself.
      exchange.getResponseHeaders().set("WWW-Authenticate", "Bearer");
    }
    exchange.sendResponseHeaders(
        status, head ? -1 : parts.stream().mapToLong(part -> part.length).sum());
    for (byte[] body : head ? List.<byte[]>of() : parts) {
      for (int at = 0; at < body.length; at += SLICE_BYTES) {
        exchange.getResponseBody().write(body, at, Math.min(SLICE_BYTES, body.length - at));
      }
    }
  }

  /** The HTTP status that stands for a failed call's. */
  public static int statusOf(StatusRuntimeException failure) {
    return switch (failure.getStatus().getCode()) {
      case INVALID_ARGUMENT, OUT_OF_RANGE -> 400;
      case UNAUTHENTICATED -> 401;
      case PERMISSION_DENIED -> 403;
      case NOT_FOUND -> 404;
      case ABORTED, ALREADY_EXISTS -> 409;
      case FAILED_PRECONDITION -> 412;
      case RESOURCE_EXHAUSTED -> 429;
      case UNAVAILABLE -> 503;
      default -> 500;
    };
  }

  public static void json(HttpExchange exchange, int status, JsonObject body) throws IOException {
    send(exchange, status, JSON, (body + "\n").getBytes(UTF_8));
  }

  public static void message(HttpExchange exchange, int status, String message) throws IOException {
    json(exchange, status, new JsonObject().put("message", message));
  }
}

package dev.tidemark.it;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.function.ToIntFunction;

/** A webhook's other end, on loopback. It records each request, and answers as it is told. */
final class Receiver {
  record Request(String path, String key, String signature, String text, JsonNode body) {
    long position() {
      return body.get("position").asLong();
    }

    boolean possibleDuplicate() {
      return body.get("possible_duplicate").asBoolean();
    }
  }

  /** The shared cluster may post to it, below /hooks. */
  static final Receiver SHARED = new Receiver();

  final List<Request> requests = new CopyOnWriteArrayList<>();
  volatile ToIntFunction<Request> status = request -> 204;

  private final HttpServer server;

  private Receiver() {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext("/", this::answer);
    server.setExecutor(Executors.newCachedThreadPool());
    server.start();
  }

  String url(String path) {
    return "http://127.0.0.1:" + server.getAddress().getPort() + path;
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      String text = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      var request =
          new Request(
              exchange.getRequestURI().getPath(),
              exchange.getRequestHeaders().getFirst("Idempotency-Key"),
              exchange.getRequestHeaders().getFirst("Tidemark-Signature"),
              text,
              new ObjectMapper().readTree(text));
      requests.add(request);
      exchange.getResponseHeaders().set("Location", url("/hooks/elsewhere"));
      exchange.sendResponseHeaders(status.applyAsInt(request), -1);
    }
  }

  void reset() {
    status = request -> 204;
    requests.clear();
  }
}

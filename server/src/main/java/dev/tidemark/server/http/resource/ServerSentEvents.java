package dev.tidemark.server.http.resource;

import com.sun.net.httpserver.HttpExchange;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.server.http.exchange.ApiCall;
import java.io.IOException;
import java.util.function.BiConsumer;

/** The text of a {@code text/event-stream}. */
final class ServerSentEvents {
  /** A comment. A write is also the only way to learn that the client has gone. */
  private static final String HEARTBEAT = ":\n\n";

  private final StringBuilder text = new StringBuilder();

  /** Sends what {@code printer} adds for each answer, until the call or the connection ends. */
  static <A> void send(
      HttpExchange exchange, ApiCall<?, A> call, BiConsumer<A, ServerSentEvents> printer)
      throws IOException {
    call.stream(
        exchange,
        "text/event-stream",
        answer -> {
          var events = new ServerSentEvents();
          printer.accept(answer, events);
          return events.text.isEmpty() ? HEARTBEAT : events.text.toString();
        },
        // Not "error", which a browser's EventSource fires by itself.
        failure -> new ServerSentEvents().named("failure", Outcomes.of(failure)).text.toString());
  }

  /** The id of the next event: what a client that reconnects sends as {@code Last-Event-ID}. */
  ServerSentEvents id(String id) {
    text.append("id: ").append(id).append('\n');
    return this;
  }

  /** Moves the client's last id, and gives it no event. */
  void empty() {
    text.append('\n');
  }

  ServerSentEvents message(JsonObject data) {
    text.append("data: ").append(data).append("\n\n");
    return this;
  }

  ServerSentEvents named(String name, JsonObject data) {
    text.append("event: ").append(name).append('\n');
    return message(data);
  }
}

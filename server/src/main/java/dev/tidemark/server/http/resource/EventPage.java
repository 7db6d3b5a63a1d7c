package dev.tidemark.server.http.resource;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import dev.tidemark.node.json.EventJson;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.server.http.exchange.ApiCalls;
import dev.tidemark.server.http.exchange.Responses;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.ReadRequest;
import dev.tidemark.v1.ReadResponse;
import dev.tidemark.v1.StreamsGrpc;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One page of a read, gathered from the messages of a call that asked for one event more. */
final class EventPage {
  private static final int MAX_BYTES = 1 << 20;

  private final ReadRequest request;
  private final JsonObject summary = new JsonObject();
  private int events;
  private long bytes;
  private @Nullable Long next;

  private EventPage(ReadRequest request) {
    this.request = request;
  }

  /** The page is whole before its status is sent, so a failure is never half an answer. */
  static Reply of(ApiCalls calls, ReadRequest request) {
    return exchange -> new EventPage(request).send(calls, exchange);
  }

  static JsonObject json(Event event) {
    JsonObject json = EventJson.of(event);
    return event.hasTarget() ? json.put("target", EventJson.of(event.getTarget())) : json;
  }

  private void send(ApiCalls calls, HttpExchange exchange) throws IOException {
    ReadRequest oneMore = request.toBuilder().setLimit(request.getLimit() + 1).build();
    try (var call = calls.startBrief(exchange, StreamsGrpc.getReadMethod(), oneMore)) {
      var parts = new ArrayList<byte[]>(List.of("{\"events\":[".getBytes(UTF_8)));
      while (next == null && call.hasNext()) {
        parts.add(call.printNext(this::add));
      }
      String rest = summary.putNullable("next", next).toString().substring("{".length());
      parts.add(("]," + rest + "\n").getBytes(UTF_8));
      call.write(() -> Responses.send(exchange, 200, Responses.JSON, parts));
    }
  }

  private String add(ReadResponse message) {
    boolean wholeLog = request.getStream().isEmpty();
    summary.put("head", message.getHead()).put("log_id", message.getLogId());
    if (!wholeLog) {
      summary.putNullable(
          "last_revision", message.hasLastRevision() ? message.getLastRevision() : null);
    }
    var text = new StringBuilder();
    for (Event event : message.getEventsList()) {
      if (events == request.getLimit() || bytes >= MAX_BYTES) {
        next = wholeLog ? event.getPosition() : event.getRevision();
        break;
      }
      text.append(events++ == 0 ? "" : ",").append(json(event));
      bytes += event.getSerializedSize();
    }
    return text.toString();
  }
}

package dev.tidemark.server.http.resource;

import dev.tidemark.node.api.Errors;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.server.http.exchange.ApiCalls;
import dev.tidemark.v1.Delivery;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.Filter;
import dev.tidemark.v1.ReadRequest;
import dev.tidemark.v1.Start;
import dev.tidemark.v1.SubscribeRequest;
import dev.tidemark.v1.SubscriptionsGrpc;
import java.util.Optional;

/** Reads and follows one stream or the whole log. */
final class EventRoutes {
  private static final String LAST_ID_HEADER = "Last-Event-ID";

  private final ApiCalls calls;

  EventRoutes(ApiCalls calls) {
    this.calls = calls;
  }

  Reply readStream(Request request) {
    return read(
        request.query, request.variable(0), ReadParameters.withinStream(request.query).build());
  }

  Reply readLog(Request request) {
    return read(request.query, "", ReadParameters.acrossStreams(request.query).build());
  }

  private Reply read(Fields query, String stream, Filter filter) {
    var read =
        ReadRequest.newBuilder()
            .setStream(stream)
            .setBackwards(query.flag("backwards"))
            .setLimit(ReadParameters.limit(query))
            .setFreshness(ReadParameters.freshness(query))
            .setResolveLinks(query.flag("resolve_links"));
    if (!filter.equals(Filter.getDefaultInstance())) {
      read.setFilter(filter);
    }
    query.number("from").ifPresent(read::setFrom);
    query.number("through").ifPresent(read::setThrough);
    query.time("since").ifPresent(read::setSince);
    query.time("until").ifPresent(read::setUntil);
    query.name("correlation").ifPresent(read::setCorrelationId);
    return EventPage.of(calls, read.build());
  }

  Reply subscribeToStream(Request request) {
    return subscribe(request, SubscribeRequest.newBuilder().setStream(request.variable(0)));
  }

  Reply subscribeToLog(Request request) {
    Filter.Builder filter =
        ReadParameters.acrossStreams(request.query).setErasures(request.query.flag("erasures"));
    return subscribe(request, SubscribeRequest.newBuilder().setFilter(filter));
  }

  private Reply subscribe(Request request, SubscribeRequest.Builder subscribe) {
    Fields query = request.query;
    subscribe.setResolveLinks(query.flag("resolve_links"));
    String after = query.text("after").orElse("0");
    boolean fromEnd = after.equals("end");
    Start start =
        ReadParameters.start(
            query, fromEnd ? 0 : Fields.number("after", after, "a position or end"));
    // A client that reconnects sends its first URL again, so the header has to win.
    Optional<Start> resumed =
        request.header(LAST_ID_HEADER).filter(id -> !id.isEmpty()).map(EventRoutes::startAfter);
    if (fromEnd && !start.getLogId().isEmpty()) {
      throw Errors.invalid("log_id", "log_id goes with a position, and not with after=end");
    } else if (fromEnd && resumed.isEmpty()) {
      subscribe.setFromEnd(true);
    } else {
      subscribe.setStart(resumed.orElse(start));
    }
    return exchange -> {
      try (var call =
          calls.start(exchange, SubscriptionsGrpc.getSubscribeMethod(), subscribe.build())) {
        ServerSentEvents.send(exchange, call, new DeliveryPrinter()::print);
      }
    };
  }

  private static Start startAfter(String id) {
    String[] parts = id.split("@", 2);
    return Start.newBuilder()
        .setAfter(Fields.number(LAST_ID_HEADER, parts[0], "an id that the server has sent"))
        .setLogId(parts.length == 2 ? parts[1] : "")
        .build();
  }

  /** Prints one subscription's deliveries. */
  private static final class DeliveryPrinter {
    private boolean caughtUp;
    private long resumeAfter = -1;

    void print(Delivery delivery, ServerSentEvents out) {
      for (Event event : delivery.getEventsList()) {
        moveTo(event.getPosition(), delivery, out).message(EventPage.json(event));
      }
      if (delivery.getCaughtUp() && !caughtUp) {
        caughtUp = true;
        moveTo(delivery.getThrough(), delivery, out)
            .named("caught_up", new JsonObject().put("position", delivery.getThrough()));
      } else if (delivery.getThrough() > resumeAfter) {
        moveTo(delivery.getThrough(), delivery, out).empty();
      }
    }

    private ServerSentEvents moveTo(long position, Delivery delivery, ServerSentEvents out) {
      resumeAfter = position;
      return out.id(position + "@" + delivery.getLogId());
    }
  }
}

package dev.tidemark.server.http.resource;

import com.google.protobuf.util.Durations;
import dev.tidemark.node.api.Errors;
import dev.tidemark.runtime.IdSource;
import dev.tidemark.server.http.exchange.ApiCalls;
import dev.tidemark.server.http.exchange.HttpFailure;
import dev.tidemark.v1.ConsumeRequest;
import dev.tidemark.v1.Start;
import dev.tidemark.v1.SubscriptionsGrpc;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Consumes named subscriptions. A consumer lasts as long as the request that streams its events.
 */
final class ConsumerRoutes {
  private final ApiCalls calls;
  private final IdSource ids;

  /** Bounded by the limit on streams. */
  private final Map<String, ConnectedConsumer> consumers = new ConcurrentHashMap<>();

  ConsumerRoutes(ApiCalls calls, IdSource ids) {
    this.calls = calls;
    this.ids = ids;
  }

  Reply consume(Request request) {
    var attach = ConsumeRequest.Attach.newBuilder().setName(request.variable(0));
    Optional<Long> after = request.query.number("after");
    Start start = ReadParameters.start(request.query, after.orElse(0L));
    if (after.isPresent()) {
      attach.setStart(start);
    } else if (!start.getLogId().isEmpty()) {
      throw Errors.invalid("log_id", "log_id needs after, the position that was stored with it");
    }
    ConsumeRequest first = ConsumeRequest.newBuilder().setAttach(attach).build();
    String user = request.user;
    String log = request.log;
    return exchange -> {
      String id = ids.next().toString();
      try (var call = calls.start(exchange, SubscriptionsGrpc.getConsumeMethod(), first)) {
        var consumer = new ConnectedConsumer(id, user, log, call);
        consumers.put(id, consumer);
        ServerSentEvents.send(exchange, call, consumer::print);
      } finally {
        consumers.remove(id);
      }
    };
  }

  Reply acknowledge(Request request) {
    long position = position(request.query);
    return tell(request, consumer -> consumer.finish(position));
  }

  Reply fail(Request request) {
    Fields query = request.query;
    var failure = ConsumeRequest.Failure.newBuilder();
    failure.setError(query.text("error").orElse("the consumer reported a failure"));
    query
        .choice(
            "retry",
            List.of(ConsumeRequest.Failure.Retry.LATER, ConsumeRequest.Failure.Retry.NEVER))
        .ifPresent(failure::setRetry);
    query.duration("retry_after").ifPresent(failure::setRetryAfter);
    if (failure.hasRetryAfter()
        && (failure.getRetry() != ConsumeRequest.Failure.Retry.LATER
            || Durations.compare(failure.getRetryAfter(), Durations.fromHours(1)) > 0)) {
      throw Errors.invalid("retry_after", "retry_after needs retry=later, and is at most 1h");
    }
    failure.setPosition(position(query));
    return tell(request, consumer -> consumer.fail(failure.build()));
  }

  Reply leave(Request request) {
    return tell(request, ConnectedConsumer::leave);
  }

  private static long position(Fields query) {
    long position = query.number("position").orElseThrow(() -> Fields.missing("position"));
    if (position == 0) {
      throw Errors.invalid("position", "position must be an event's, and the first is 1");
    }
    return position;
  }

  private Reply tell(Request request, Consumer<ConnectedConsumer> report) {
    String id = request.variable(0);
    String user = request.user;
    String log = request.log;
    return exchange -> {
      ConnectedConsumer consumer = consumers.get(id);
      if (consumer == null || !consumer.user.equals(user)) {
        throw ConnectedConsumer.gone();
      } else if (!consumer.log.equals(log)) {
        throw new HttpFailure(
            404,
            "that consumer is in log \"%s\", and this request is for \"%s\""
                .formatted(consumer.log, log));
      }
      report.accept(consumer);
      exchange.sendResponseHeaders(204, -1);
    };
  }
}

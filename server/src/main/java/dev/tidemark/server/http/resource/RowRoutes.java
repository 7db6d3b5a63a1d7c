package dev.tidemark.server.http.resource;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Value;
import com.google.protobuf.util.JsonFormat;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.node.json.JsonText;
import dev.tidemark.server.http.exchange.ApiCalls;
import dev.tidemark.v1.IndexSelector;
import dev.tidemark.v1.ProjectionsGrpc;
import dev.tidemark.v1.QueryRequest;
import dev.tidemark.v1.QueryResponse;
import dev.tidemark.v1.WatchRequest;
import dev.tidemark.v1.WatchResponse;
import java.util.Optional;

/** Queries and watches the rows of a projection. */
final class RowRoutes {
  private final ApiCalls calls;

  RowRoutes(ApiCalls calls) {
    this.calls = calls;
  }

  Reply row(Request request) {
    String key = request.variable(1);
    var query =
        QueryRequest.newBuilder()
            .setProjection(request.variable(0))
            .setKey(key)
            .setFreshness(ReadParameters.freshness(request.query));
    return Reply.of(
        calls,
        ProjectionsGrpc.getQueryMethod(),
        query.build(),
        answer ->
            json(key, answer.getRowsCount() == 0 ? "null" : answer.getRows(0).getState())
                .put("position", answer.getPosition()));
  }

  Reply rows(Request request) {
    Fields parameters = request.query;
    var query =
        QueryRequest.newBuilder()
            .setProjection(request.variable(0))
            .setPageSize(ReadParameters.limit(parameters))
            .setDescending(parameters.flag("descending"))
            .setCount(parameters.flag("count"))
            .setFreshness(ReadParameters.freshness(parameters));
    parameters.text("from").ifPresent(query::setPageToken);
    parameters.atMostOneOf("key", "prefix", "index");
    parameters.text("key").ifPresent(query::setKey);
    parameters.text("prefix").ifPresent(query::setKeyPrefix);
    IndexSelector.Builder condition = condition(parameters);
    parameters.name("index").map(condition::setField).ifPresent(query::setIndex);
    if (!query.hasIndex()
        && (condition.hasEqualTo() || condition.hasPrefix() || condition.hasRange())) {
      throw Errors.invalid("index", "a condition needs index, the field that it is about");
    }
    return Reply.of(calls, ProjectionsGrpc.getQueryMethod(), query.build(), RowRoutes::json);
  }

  Reply watch(Request request) {
    Fields query = request.query;
    var watch =
        WatchRequest.newBuilder()
            .setProjection(request.variable(0))
            .setFreshness(ReadParameters.freshness(query));
    query.atMostOneOf("key", "prefix");
    query.text("key").ifPresent(watch::setKey);
    query.text("prefix").ifPresent(watch::setKeyPrefix);
    return exchange -> {
      try (var call = calls.start(exchange, ProjectionsGrpc.getWatchMethod(), watch.build())) {
        ServerSentEvents.send(exchange, call, new ChangePrinter()::print);
      }
    };
  }

  private static IndexSelector.Builder condition(Fields query) {
    query.atMostOneOf("eq", "starts_with", "gte", "gt");
    query.atMostOneOf("eq", "starts_with", "lte", "lt");
    var index = IndexSelector.newBuilder();
    query.text("starts_with").ifPresent(index::setPrefix);
    value(query, "eq").ifPresent(index::setEqualTo);
    value(query, "gte").ifPresent(value -> index.getRangeBuilder().setAtLeast(value));
    value(query, "gt").ifPresent(value -> index.getRangeBuilder().setAbove(value));
    value(query, "lte").ifPresent(value -> index.getRangeBuilder().setAtMost(value));
    value(query, "lt").ifPresent(value -> index.getRangeBuilder().setBelow(value));
    return index;
  }

  /** A value is JSON if it can be, and otherwise a string. */
  private static Optional<Value> value(Fields query, String name) {
    return query
        .text(name)
        .map(
            text -> {
              var value = Value.newBuilder();
              if (!JsonText.isOneValue(text)) {
                return value.setStringValue(text).build();
              }
              try {
                JsonFormat.parser().merge(text, value);
              } catch (InvalidProtocolBufferException e) {
                throw Errors.invalid(name, name + " cannot be looked up: " + e.getMessage());
              }
              return value.build();
            });
  }

  private static JsonObject json(QueryResponse answer) {
    var json =
        new JsonObject()
            .put(
                "rows",
                answer.getRowsList().stream()
                    .map(row -> json(row.getKey(), row.getState()))
                    .toList())
            .put("position", answer.getPosition())
            .putOrNull("next", answer.getNextPageToken());
    return answer.hasCount() ? json.put("count", answer.getCount()) : json;
  }

  private static JsonObject json(String key, String state) {
    return new JsonObject().put("key", key).putCompacted("state", state);
  }

  /** Prints one watch's messages. */
  private static final class ChangePrinter {
    private boolean caughtUp;

    void print(WatchResponse message, ServerSentEvents out) {
      if (message.getFirst()) {
        out.named("restart", new JsonObject());
      }
      for (WatchResponse.Change change : message.getChangesList()) {
        out.message(
            json(change.getKey(), change.hasState() ? change.getState() : "null")
                .put("position", change.getPosition())
                .put("removed", !change.hasState()));
      }
      if (message.getComplete() && !caughtUp) {
        caughtUp = true;
        out.named("caught_up", new JsonObject().put("position", message.getPosition()));
      }
    }
  }
}

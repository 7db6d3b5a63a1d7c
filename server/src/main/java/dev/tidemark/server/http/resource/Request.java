package dev.tidemark.server.http.resource;

import com.sun.net.httpserver.HttpExchange;
import dev.tidemark.node.api.Errors;
import dev.tidemark.policy.catalog.LogRules;
import dev.tidemark.server.http.exchange.ApiCalls;
import dev.tidemark.server.http.exchange.RequestBodies;
import dev.tidemark.server.http.exchange.Responses;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** One request to a resource route, while its body is in memory. */
final class Request {
  final Fields query;
  final String user;
  final String log;

  private final HttpExchange exchange;
  private final List<String> variables;
  private final String body;
  private final List<Fields> objects = new ArrayList<>();
  private boolean bodyTaken;

  Request(HttpExchange exchange, String user, List<String> variables, String body) {
    this.exchange = exchange;
    this.user = user;
    this.variables = variables;
    this.body = body;
    query = Fields.ofQuery(exchange.getRequestURI().getRawQuery());
    var unused = query.text("log"); // Every route takes it, and ApiCalls passes it on.
    log = ApiCalls.logOf(exchange).orElse(LogRules.DEFAULT);
  }

  /** What stands at the path's first, or a later, pair of braces. */
  String variable(int index) {
    return variables.get(index);
  }

  Optional<String> header(String name) {
    List<String> given = exchange.getRequestHeaders().getOrDefault(name, List.of());
    if (given.size() > 1) {
      throw Errors.invalid(name, "the header " + name + " is given more than once");
    }
    return given.stream().findFirst();
  }

  String body(String... types) {
    RequestBodies.requireType(exchange, types);
    bodyTaken = true;
    return body;
  }

  /** The body's fields. No body is as good as an empty object. */
  Fields json() {
    return object("the body", body.isBlank() ? "{}" : body(Responses.JSON));
  }

  /** An object within the body. */
  Fields object(String what, String json) {
    Fields fields = Fields.ofJson(what, json);
    objects.add(fields);
    return fields;
  }

  /** Refuses whatever the route has not asked for. */
  void refuseUnknown() {
    for (String condition : List.of("If-Match", "If-None-Match", "If-Unmodified-Since")) {
      if (!exchange.getRequestMethod().equals("GET") && header(condition).isPresent()) {
        throw Errors.invalid(
            condition,
            condition
                + " is not supported. An append takes the parameter expect, and the methods PutPolicy and PutProjection take create_only and expected");
      }
    }
    query.refuseUnknown();
    objects.forEach(Fields::refuseUnknown);
    if (!bodyTaken && !body.isBlank()) {
      throw Errors.invalid("the body", "this route takes no body, only parameters in its URL");
    }
  }
}

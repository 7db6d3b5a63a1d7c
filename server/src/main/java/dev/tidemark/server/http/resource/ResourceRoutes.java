package dev.tidemark.server.http.resource;

import com.sun.net.httpserver.HttpExchange;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.runtime.IdSource;
import dev.tidemark.server.http.exchange.ApiCalls;
import dev.tidemark.server.http.exchange.HttpFailure;
import dev.tidemark.server.http.exchange.RequestBodies;
import dev.tidemark.server.http.exchange.Responses;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

/** Finds the route of a request, and answers its failures. {@code openapi.json} describes each. */
public final class ResourceRoutes {
  /** A part of the path in braces stands for any one segment that is not empty. */
  private record Route(String method, String path, Function<Request, Reply> handler) {
    /** The segments that stand at its braces, still escaped, if the path is this route's. */
    Optional<List<String>> match(String[] segments) {
      String[] pattern = path.split("/", -1);
      if (pattern.length != segments.length) {
        return Optional.empty();
      }
      var variables = new ArrayList<String>();
      for (int i = 0; i < pattern.length; i++) {
        if (pattern[i].startsWith("{") && !segments[i].isEmpty()) {
          variables.add(segments[i]);
        } else if (!pattern[i].equals(segments[i])) {
          return Optional.empty();
        }
      }
      return Optional.of(variables);
    }
  }

  private final RequestBodies bodies;
  private final List<Route> routes;

  /** {@code methods} describes the gRPC methods, for the list at {@code /v1/}. */
  public ResourceRoutes(
      ApiCalls calls, RequestBodies bodies, IdSource ids, List<JsonObject> methods) {
    this.bodies = bodies;
    var appends = new AppendRoutes(calls, ids);
    var events = new EventRoutes(calls);
    var rows = new RowRoutes(calls);
    var definitions = new DefinitionRoutes(calls);
    var consumers = new ConsumerRoutes(calls, ids);
    routes =
        List.of(
            new Route("GET", "/v1/", request -> exchange -> list(exchange, methods)),
            new Route("GET", "/v1/openapi.json", request -> ResourceRoutes::describe),
            new Route("POST", "/v1/streams/{stream}", appends::append),
            new Route("GET", "/v1/streams/{stream}", events::readStream),
            new Route("GET", "/v1/streams/{stream}/subscribe", events::subscribeToStream),
            new Route("GET", "/v1/events", events::readLog),
            new Route("GET", "/v1/events/subscribe", events::subscribeToLog),
            new Route("PUT", "/v1/policies/{name}", definitions::putPolicy),
            new Route("GET", "/v1/policies/{name}/await", appends::await),
            new Route("PUT", "/v1/projections/{name}", definitions::putProjection),
            new Route("GET", "/v1/projections/{name}/rows", rows::rows),
            new Route("GET", "/v1/projections/{name}/rows/{key}", rows::row),
            new Route("GET", "/v1/projections/{name}/watch", rows::watch),
            new Route("PUT", "/v1/subscriptions/{name}", definitions::putSubscription),
            new Route("POST", "/v1/subscriptions/{name}/consume", consumers::consume),
            new Route("POST", "/v1/consumers/{consumer}/ack", consumers::acknowledge),
            new Route("POST", "/v1/consumers/{consumer}/fail", consumers::fail),
            new Route("DELETE", "/v1/consumers/{consumer}", consumers::leave));
  }

  /** Throws {@link HttpFailure} or {@link ApiException} for a request that is refused here. */
  public void handle(HttpExchange exchange, String user) throws IOException {
    Reply reply = parse(exchange, user);
    try {
      reply.send(exchange);
    } catch (StatusRuntimeException failure) {
      fail(exchange, failure);
    }
  }

  public static void fail(HttpExchange exchange, StatusRuntimeException failure)
      throws IOException {
    Responses.json(exchange, Responses.statusOf(failure), Outcomes.of(failure));
  }

  /** The body's memory is given back before the reply begins to wait. */
  private Reply parse(HttpExchange exchange, String user) throws IOException {
    String path = exchange.getRequestURI().getRawPath();
    String[] segments = (path.equals("/v1") ? "/v1/" : path).split("/", -1);
    Route route = find(exchange, segments);
    List<String> variables =
        route.match(segments).orElseThrow().stream()
            // A plus sign means a space only after the path.
            .map(segment -> Fields.decode(segment.replace("+", "%2B")))
            .toList();
    try (RequestBodies.Body body = bodies.receive(exchange.getRequestBody())) {
      var request = new Request(exchange, user, variables, body.text());
      Reply reply = route.handler().apply(request);
      request.refuseUnknown();
      return reply;
    }
  }

  private Route find(HttpExchange exchange, String[] segments) {
    List<Route> onPath =
        routes.stream().filter(route -> route.match(segments).isPresent()).toList();
    if (onPath.isEmpty()) {
      throw new HttpFailure(
          404, "there is no such route; GET /v1/ lists them. In a name, write / as %2F");
    }
    for (Route route : onPath) {
      if (route.method().equals(exchange.getRequestMethod())) {
        return route;
      }
    }
    List<String> allowed = onPath.stream().map(Route::method).toList();
    exchange.getResponseHeaders().set("Allow", String.join(", ", allowed));
    throw new HttpFailure(405, "use " + String.join(" or ", allowed));
  }

  private void list(HttpExchange exchange, List<JsonObject> methods) throws IOException {
    List<String> names = routes.stream().map(route -> route.method() + " " + route.path()).toList();
    Responses.json(exchange, 200, new JsonObject().put("routes", names).put("methods", methods));
  }

  private static void describe(HttpExchange exchange) throws IOException {
    try (InputStream in =
        Objects.requireNonNull(ResourceRoutes.class.getResourceAsStream("openapi.json"))) {
      Responses.send(exchange, 200, Responses.JSON, in.readAllBytes());
    }
  }
}

package dev.tidemark.server.http.resource;

import com.sun.net.httpserver.HttpExchange;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.server.http.exchange.ApiCall;
import dev.tidemark.server.http.exchange.ApiCalls;
import io.grpc.MethodDescriptor;
import java.io.IOException;
import java.util.function.Function;

/** What a route does once its whole request is known to be well formed. */
interface Reply {
  void send(HttpExchange exchange) throws IOException;

  /** Makes a call that has one answer. */
  static <Q, A> Reply of(
      ApiCalls calls, MethodDescriptor<Q, A> method, Q request, Function<A, JsonObject> json) {
    return exchange -> {
      try (ApiCall<Q, A> call = calls.start(exchange, method, request)) {
        call.answer(exchange, answer -> json.apply(answer).toString());
      }
    };
  }
}

package dev.tidemark.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import com.sun.net.httpserver.HttpExchange;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.server.http.exchange.ApiCall;
import dev.tidemark.server.http.exchange.ApiCalls;
import dev.tidemark.server.http.exchange.HttpFailure;
import dev.tidemark.server.http.exchange.RequestBodies;
import dev.tidemark.server.http.exchange.Responses;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Receipt;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.PrototypeMarshaller;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * {@code POST /v1/SERVICE/METHOD}: a call of the gRPC API, with its messages in Protobuf's JSON
 * mapping. A stream of answers comes as one object a line.
 */
final class JsonGateway {
  static final String PATH = "/v1/";

  private static final JsonFormat.Printer PRINTER =
      JsonFormat.printer()
          .omittingInsignificantWhitespace()
          .alwaysPrintFieldsWithNoPresence()
          .usingTypeRegistry(
              JsonFormat.TypeRegistry.newBuilder()
                  .add(List.of(Error.getDescriptor(), Receipt.getDescriptor()))
                  .build());

  private final ApiCalls calls;
  private final RequestBodies bodies;
  private final Map<String, MethodDescriptor<?, ?>> methods = new TreeMap<>();

  JsonGateway(ApiCalls calls, RequestBodies bodies, List<MethodDescriptor<?, ?>> methods) {
    this.calls = calls;
    this.bodies = bodies;
    methods.forEach(
        method ->
            this.methods.put(
                PATH + method.getFullMethodName().substring("tidemark.v1.".length()), method));
  }

  /** Whether the path has the form of a method's, whose service begins with a capital. */
  static boolean owns(String path) {
    return path.length() > PATH.length() && Character.isUpperCase(path.charAt(PATH.length()));
  }

  /** Each method that can be called here, with the fields of its request. */
  List<JsonObject> describe() {
    return methods.entrySet().stream()
        .filter(entry -> entry.getValue().getType().clientSendsOneMessage())
        .map(
            entry ->
                new JsonObject()
                    .put("path", entry.getKey())
                    .put(
                        "fields",
                        prototype(entry.getValue()).getDescriptorForType().getFields().stream()
                            .map(FieldDescriptor::getJsonName)
                            .toList())
                    .put("streams", !entry.getValue().getType().serverSendsOneMessage()))
        .toList();
  }

  void handle(HttpExchange exchange) throws IOException {
    MethodDescriptor<?, ?> method = methods.get(exchange.getRequestURI().getPath());
    if (method == null) {
      throw new HttpFailure(404, "there is no such method; GET /v1/ lists them");
    } else if (!exchange.getRequestMethod().equals("POST")) {
      throw new HttpFailure(405, "use POST");
    }
    RequestBodies.requireType(exchange, Responses.JSON);
    if (!method.getType().clientSendsOneMessage()) {
      throw new HttpFailure(501, "this method takes a stream of requests, which needs gRPC");
    }
    call(method, exchange);
  }

  private <Q, A> void call(MethodDescriptor<Q, A> method, HttpExchange exchange)
      throws IOException {
    try (ApiCall<Q, A> call = calls.start(exchange, method, parse(method, exchange))) {
      if (method.getType().serverSendsOneMessage()) {
        call.answer(exchange, answer -> PRINTER.print((Message) answer));
      } else {
        call.stream(
            exchange,
            "application/x-ndjson",
            answer -> PRINTER.print((Message) answer) + "\n",
            failure -> new JsonObject().putRaw("error", json(failure)) + "\n");
      }
    } catch (StatusRuntimeException failure) {
      fail(exchange, failure);
    }
  }

  @SuppressWarnings("unchecked") // The builder is the prototype's own.
  private <Q> Q parse(MethodDescriptor<Q, ?> method, HttpExchange exchange) throws IOException {
    try (RequestBodies.Body body = bodies.receive(exchange.getRequestBody())) {
      String text = body.text();
      Message.Builder request = prototype(method).newBuilderForType();
      if (!text.isBlank()) {
        JsonLimits.check(text);
        JsonFormat.parser().merge(text, request);
      }
      return (Q) request.build();
    } catch (InvalidProtocolBufferException e) {
      throw new HttpFailure(
          400,
          "the request does not fit the method: " + Errors.cut(String.valueOf(e.getMessage())));
    }
  }

  private static Message prototype(MethodDescriptor<?, ?> method) {
    return (Message)
        Objects.requireNonNull(
            ((PrototypeMarshaller<?>) method.getRequestMarshaller()).getMessagePrototype());
  }

  static void fail(HttpExchange exchange, StatusRuntimeException failure) throws IOException {
    Responses.send(
        exchange,
        Responses.statusOf(failure),
        Responses.JSON,
        (json(failure) + "\n").getBytes(UTF_8));
  }

  private static String json(StatusRuntimeException failure) throws InvalidProtocolBufferException {
    return PRINTER.print(
        StatusProto.fromStatusAndTrailers(failure.getStatus(), failure.getTrailers()));
  }
}

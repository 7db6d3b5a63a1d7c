package dev.tidemark.server.http.exchange;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import dev.tidemark.node.api.Errors;
import dev.tidemark.server.grpc.access.LogHeader;
import dev.tidemark.server.memory.SendBuffers;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptors;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;

/** Calls the gRPC services of this node for HTTP requests, with their callers' credentials. */
public final class ApiCalls {
  private static final Metadata.Key<String> AUTHORIZATION =
      Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
  private static final Set<String> POLICY_WAITS =
      Set.of("tidemark.v1.Streams/Append", "tidemark.v1.Policies/Await");

  private final Channel channel;
  private final SendBuffers sendBuffers;
  private final RequestThreads threads;

  /** Printing takes several times a message's size, so few large ones are printed at once. */
  private final Semaphore printers = new Semaphore(2, true);

  public ApiCalls(Channel channel, SendBuffers sendBuffers, int threads) {
    this.channel = channel;
    this.sendBuffers = sendBuffers;
    this.threads = new RequestThreads(threads);
  }

  /** A call whose answers are passed on for as long as they come. */
  public <Q, A> ApiCall<Q, A> start(
      HttpExchange exchange, MethodDescriptor<Q, A> method, Q request) {
    RequestThreads.Use use =
        switch (method.getType()) {
          case UNARY ->
              POLICY_WAITS.contains(method.getFullMethodName())
                  ? RequestThreads.Use.POLICY_WAIT
                  : RequestThreads.Use.BRIEF;
          case SERVER_STREAMING -> RequestThreads.Use.STREAM;
          default -> RequestThreads.Use.CONSUMER;
        };
    return start(exchange, method, request, use);
  }

  /** A call of which only the first answers are taken, so that it does not count as a stream. */
  public <Q, A> ApiCall<Q, A> startBrief(
      HttpExchange exchange, MethodDescriptor<Q, A> method, Q request) {
    return start(exchange, method, request, RequestThreads.Use.BRIEF);
  }

  private <Q, A> ApiCall<Q, A> start(
      HttpExchange exchange, MethodDescriptor<Q, A> method, Q request, RequestThreads.Use use) {
    var headers = new Metadata();
    Optional.ofNullable(exchange.getRequestHeaders().getFirst("Authorization"))
        .ifPresent(credentials -> headers.put(AUTHORIZATION, credentials));
    logOf(exchange).ifPresent(log -> headers.put(LogHeader.KEY, log));
    ClientCall<Q, A> call =
        ClientInterceptors.intercept(channel, MetadataUtils.newAttachHeadersInterceptor(headers))
            .newCall(method, CallOptions.DEFAULT);
    threads.take(use);
    try {
      Iterator<A> answers =
          ClientCalls.blockingServerStreamingCall(
              method.getType().clientSendsOneMessage() ? call : leftOpen(call), request);
      return new ApiCall<>(
          call, answers, new ResponseMemory(sendBuffers), printers, () -> threads.release(use));
    } catch (RuntimeException e) {
      threads.release(use);
      throw e;
    }
  }

  /** The log that a request names, by the parameter {@code log} or the header. Throws INVALID. */
  public static Optional<String> logOf(HttpExchange exchange) {
    var names = new ArrayList<String>();
    for (String parameter :
        Objects.requireNonNullElse(exchange.getRequestURI().getRawQuery(), "").split("&", -1)) {
      String[] parts = parameter.split("=", 2);
      if (URLDecoder.decode(parts[0], UTF_8).equals("log")) {
        names.add(parts.length == 2 ? URLDecoder.decode(parts[1], UTF_8) : "");
      }
    }
    if (names.size() > 1) {
      throw Errors.invalid("log", "log is given more than once");
    }
    names.addAll(exchange.getRequestHeaders().getOrDefault(LogHeader.KEY.name(), List.of()));
    if (names.contains("")) {
      throw Errors.invalid("log", "log is empty: give it a value, or leave it out");
    }
    return names.isEmpty() ? Optional.empty() : Optional.of(LogHeader.checked(names));
  }

  /** Keeps gRPC's blocking iterator from ending the requests after the first. */
  private static <Q, A> ClientCall<Q, A> leftOpen(ClientCall<Q, A> call) {
    return new SimpleForwardingClientCall<>(call) {
      @Override
      public void halfClose() {}
    };
  }
}

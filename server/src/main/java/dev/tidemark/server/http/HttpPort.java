package dev.tidemark.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.tidemark.cluster.Addresses;
import dev.tidemark.cluster.StartException;
import dev.tidemark.node.api.ApiException;
import dev.tidemark.node.api.Grants;
import dev.tidemark.node.status.NodeMonitor;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Worker;
import dev.tidemark.runtime.memory.MemoryUse;
import dev.tidemark.server.grpc.GrpcServer;
import dev.tidemark.server.grpc.PortResources;
import dev.tidemark.server.grpc.status.Statuses;
import dev.tidemark.server.http.exchange.ApiCalls;
import dev.tidemark.server.http.exchange.HttpFailure;
import dev.tidemark.server.http.exchange.RequestBodies;
import dev.tidemark.server.http.exchange.Responses;
import dev.tidemark.server.http.resource.ResourceRoutes;
import dev.tidemark.server.security.Tls;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The HTTP port: the API as JSON, metrics, probes and the console. */
public final class HttpPort implements AutoCloseable {
  static {
    // The JDK's server reads these once. Without them a silent caller would keep a thread for ever.
    System.getProperties().putIfAbsent("sun.net.httpserver.maxReqTime", "30");
    System.getProperties().putIfAbsent("sun.net.httpserver.nodelay", "true");
  }

  private final HttpServer server;
  private final Worker threads;
  private final PortResources resources;
  private final NodeMonitor monitor;
  private final Supplier<String> metrics;
  private final OriginCheck origins;
  private final JsonGateway gateway;
  private final ResourceRoutes routes;

  /** Takes requests from here on. {@code ownNames} are the host names that the node was given. */
  public HttpPort(
      InetSocketAddress address,
      List<String> ownNames,
      @Nullable Tls tls,
      PortResources resources,
      NodeMonitor monitor,
      GrpcServer grpc,
      Supplier<String> metrics) {
    this.resources = resources;
    this.monitor = monitor;
    this.metrics = metrics;
    threads = resources.environment().scheduler().worker(NodeThread.HTTP);

    origins = new OriginCheck(ownNames, resources.authenticator().isOn());
    var calls = new ApiCalls(grpc.channel(), resources.sendBuffers(), NodeThread.HTTP.threads());
    var bodies = new RequestBodies(resources.environment().memory().pool(MemoryUse.REQUESTS));
    gateway = new JsonGateway(calls, bodies, grpc.nativeMethods());
    routes = new ResourceRoutes(calls, bodies, resources.environment().ids(), gateway.describe());
    try {
      server = tls == null ? HttpServer.create() : secure(tls);
      server.bind(Addresses.resolve(address), 0);
    } catch (IOException e) {
      throw new StartException(
          "cannot listen for HTTP on " + Addresses.format(address) + ": " + e.getMessage(), e);
    }
    server.setExecutor(threads);
    server.createContext("/", this::handle);
    server.start();
  }

  private static HttpServer secure(Tls tls) throws IOException {
    HttpsServer secure = HttpsServer.create();
    secure.setHttpsConfigurator(new HttpsConfigurator(tls.context()));
    return secure;
  }

  public int port() {
    return server.getAddress().getPort();
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      Headers headers = exchange.getResponseHeaders();
      headers.set(
          "Content-Security-Policy",
          "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'");
      headers.set("Cross-Origin-Resource-Policy", "same-origin");
      headers.set("X-Content-Type-Options", "nosniff");
      headers.set("Cache-Control", "no-store");
      try {
        route(exchange);
      } catch (HttpFailure e) {
        // The body is unread. Under TLS the JDK's server, in skipping it, can swallow the next
        // request.
        headers.set("Connection", "close");
        Responses.message(exchange, e.status, String.valueOf(e.getMessage()));
      } catch (ApiException | CompletionException e) {
        headers.set("Connection", "close");
        String path = exchange.getRequestURI().getPath();
        if (isApi(path) && !JsonGateway.owns(path)) {
          ResourceRoutes.fail(exchange, Statuses.of(e));
        } else {
          JsonGateway.fail(exchange, Statuses.of(e));
        }
      }
    }
  }

  private void route(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath();
    if (path.equals("/livez")) {
      Responses.message(exchange, 200, "running");
    } else if (path.equals("/readyz") && resources.outOfMemory().isOutOfMemory()) {
      Responses.message(exchange, 503, "this node has run out of memory");
    } else if (path.equals("/readyz")) {
      boolean ready = resources.isServing().getAsBoolean();
      Responses.message(exchange, ready ? 200 : 503, ready ? "ready" : monitor.whyNotServing());
    } else if (path.equals("/metrics")) {
      // Scrapers use any name for a node, so the Host is not checked.
      caller(exchange).requireMonitor(path);

      Responses.send(
          exchange, 200, "text/plain; version=0.0.4; charset=utf-8", metrics.get().getBytes(UTF_8));
    } else if (isApi(path)) {
      origins.check(exchange.getRequestHeaders());
      // Authenticates before the body is read. The service checks the roles.
      Grants caller = caller(exchange);
      if (JsonGateway.owns(path)) {
        gateway.handle(exchange);
      } else {
        routes.handle(exchange, caller.user().getName());
      }
    } else {
      Console.handle(exchange);
    }
  }

  private static boolean isApi(String path) {
    return (path + "/").startsWith(JsonGateway.PATH);
  }

  private Grants caller(HttpExchange exchange) {
    return resources
        .authenticator()
        .authenticate(exchange.getRequestHeaders().getFirst("Authorization"))
        .join()
        .grants();
  }

  @Override
  public void close() {
    server.stop(0);
    threads.abort();
  }
}

package dev.tidemark.server;

import com.sun.net.httpserver.HttpServer;
import dev.tidemark.cluster.StartException;
import dev.tidemark.cluster.peer.Addresses;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;

/** Serves {@code /metrics} in Prometheus's text format. */
final class MetricsServer implements AutoCloseable {
  private final HttpServer server;

  MetricsServer(InetSocketAddress address, PrometheusMeterRegistry meters) {
    try {
      server = HttpServer.create(Addresses.resolve(address), 0);
    } catch (IOException e) {
      throw new StartException(
          "cannot listen for HTTP on " + Addresses.format(address) + ": " + e.getMessage(), e);
    }
    server.createContext(
        "/metrics",
        exchange -> {
          try (exchange) {
            exchange
                .getResponseHeaders()
                .set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
            exchange.sendResponseHeaders(200, 0);
            meters.scrape(exchange.getResponseBody());
          }
        });
    server.start();
  }

  @Override
  public void close() {
    server.stop(0);
  }
}

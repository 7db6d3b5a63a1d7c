package dev.tidemark.server;

import dev.tidemark.cluster.StartException;
import dev.tidemark.cluster.peer.Addresses;
import dev.tidemark.server.grpc.GrpcServer;
import dev.tidemark.server.ops.Operations;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A running Tidemark node. */
public final class Node implements AutoCloseable {
  private final Operations operations;
  private final GrpcServer grpc;
  private final @Nullable MetricsServer http;
  private final InetSocketAddress address;

  private Node(
      Operations operations,
      GrpcServer grpc,
      @Nullable MetricsServer http,
      InetSocketAddress address) {
    this.operations = operations;
    this.grpc = grpc;
    this.http = http;
    this.address = address;
  }

  /**
   * Returns once the node takes calls, which may be before there is a leader. Throws {@link
   * StartException} if it cannot. {@code onFailure} must stop the node, which has met a storage
   * error or has been removed from its cluster.
   */
  public static Node start(NodeConfig config, Consumer<Throwable> onFailure) {
    var meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    Operations operations = null;
    GrpcServer grpc = null;
    MetricsServer http = null;
    try {
      operations = new Operations(config, meters, onFailure);
      grpc = new GrpcServer(config.listen(), operations);
      http = config.http() == null ? null : new MetricsServer(config.http(), meters);
      var address =
          InetSocketAddress.createUnresolved(config.listen().getHostString(), grpc.port());
      operations.start(Addresses.format(Objects.requireNonNullElse(config.advertise(), address)));
      return new Node(operations, grpc, http, address);
    } catch (IOException | RuntimeException e) {
      close(http, grpc, operations);
      throw e instanceof StartException known
          ? known
          : new StartException(
              "cannot start on " + config.cluster().dataDir() + ": " + reason(e), e);
    }
  }

  /** The JDK's file exceptions say only the path, and leave the cause to their type. */
  private static String reason(Exception e) {
    return e instanceof java.nio.file.FileSystemException || e.getMessage() == null
        ? e.toString()
        : e.getMessage();
  }

  public InetSocketAddress address() {
    return address;
  }

  /** Hands leadership over first, so that writes go on without an election. */
  @Override
  public void close() {
    operations.withdraw();
    close(http, grpc, operations);
  }

  private static void close(
      @Nullable MetricsServer http, @Nullable GrpcServer grpc, @Nullable Operations operations) {
    if (http != null) {
      http.close();
    }
    if (grpc != null) {
      grpc.close();
    }
    if (operations != null) {
      operations.close();
    }
  }
}

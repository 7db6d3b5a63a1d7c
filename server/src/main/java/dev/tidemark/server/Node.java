package dev.tidemark.server;

import dev.tidemark.cluster.StartException;
import dev.tidemark.cluster.peer.Addresses;
import dev.tidemark.server.grpc.GrpcServer;
import dev.tidemark.server.http.HttpPort;
import dev.tidemark.server.ops.Errors;
import dev.tidemark.server.ops.Operations;
import io.grpc.MethodDescriptor;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A running Tidemark node. */
public final class Node implements AutoCloseable {
  private final Operations operations;
  private final GrpcServer grpc;
  private final @Nullable HttpPort http;
  private final InetSocketAddress address;

  private Node(
      Operations operations, GrpcServer grpc, @Nullable HttpPort http, InetSocketAddress address) {
    this.operations = operations;
    this.grpc = grpc;
    this.http = http;
    this.address = address;
  }

  /**
   * Returns once the node takes calls, which may be before there is a leader. Throws {@link
   * StartException} if it cannot. {@code onFailure} must stop the node, which has met a storage
   * error, has run out of memory, or has been removed from its cluster.
   */
  public static Node start(NodeConfig config, Consumer<Throwable> onFailure) {
    var meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    Operations operations = null;
    GrpcServer grpc = null;
    HttpPort http = null;
    try {
      operations = new Operations(config, meters, onFailure);
      grpc = new GrpcServer(config.listen(), config.security().tls(), operations);
      http =
          config.http() == null
              ? null
              : new HttpPort(
                  config.http(),
                  ownNames(config),
                  config.security().tls(),
                  operations,
                  grpc,
                  meters);
      var address =
          InetSocketAddress.createUnresolved(config.listen().getHostString(), grpc.port());
      operations.start(Addresses.format(Objects.requireNonNullElse(config.advertise(), address)));
      return new Node(operations, grpc, http, address);
    } catch (IOException | RuntimeException e) {
      close(http, grpc, operations);
      throw e instanceof StartException known
          ? known
          : new StartException(
              "cannot start on " + config.cluster().dataDir() + ": " + Errors.reason(e), e);
    }
  }

  private static List<String> ownNames(NodeConfig config) {
    return Stream.of(config.listen(), config.advertise(), config.http())
        .filter(Objects::nonNull)
        .map(InetSocketAddress::getHostString)
        .toList();
  }

  /** Also stops it when any thread of this JVM runs out of heap, and hides the error. */
  public void watchWholeJvm() {
    operations.outOfMemory().watchWholeJvm();
  }

  public InetSocketAddress address() {
    return address;
  }

  /** Null if it serves no HTTP. */
  public @Nullable InetSocketAddress httpAddress() {
    return http == null
        ? null
        : InetSocketAddress.createUnresolved(address.getHostString(), http.port());
  }

  /** Every gRPC method on its port. */
  public List<MethodDescriptor<?, ?>> methods() {
    return grpc.methods();
  }

  /** Hands leadership over first, so that writes go on without an election. */
  @Override
  public void close() {
    operations.withdraw();
    close(http, grpc, operations);
  }

  private static void close(
      @Nullable HttpPort http, @Nullable GrpcServer grpc, @Nullable Operations operations) {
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

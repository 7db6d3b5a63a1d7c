package dev.tidemark.server.grpc;

import dev.tidemark.cluster.StartException;
import dev.tidemark.cluster.peer.Addresses;
import dev.tidemark.cluster.peer.Threads;
import dev.tidemark.server.ops.Operations;
import io.grpc.Server;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The clients' port. Services run on the network's threads, so none of them may block. */
public final class GrpcServer implements AutoCloseable {
  /**
   * Above any valid append, so that one just over the limit gets an error that states the limit.
   */
  private static final int MAX_MESSAGE_BYTES = 8 << 20;

  private static final long HEALTH_MILLIS = 100;
  private static final long DRAIN_MILLIS = 500;

  private final Server server;
  private final HealthStatusManager health = new HealthStatusManager();
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(Threads.named("health"));

  /** Takes calls from here on. */
  @SuppressWarnings("deprecation") // Many tools still ask for the alpha version of reflection.
  public GrpcServer(InetSocketAddress address, Operations operations) {
    server =
        NettyServerBuilder.forAddress(Addresses.resolve(address))
            .directExecutor()
            .addStreamTracerFactory(Receiving.forOneServer())
            .maxInboundMessageSize(MAX_MESSAGE_BYTES)
            .permitKeepAliveTime(4, TimeUnit.SECONDS)
            .permitKeepAliveWithoutCalls(true)
            // A consumer whose machine has gone must not keep its subscription for long.
            .keepAliveTime(5, TimeUnit.SECONDS)
            .keepAliveTimeout(5, TimeUnit.SECONDS)
            .addService(Inbound.bounded(new StreamsService(operations)))
            .addService(Inbound.bounded(new SubscriptionsService(operations)))
            .addService(Inbound.bounded(new ProjectionsService(operations)))
            .addService(Inbound.bounded(new PoliciesService(operations)))
            .addService(Inbound.bounded(new PropagatorsService(operations)))
            .addService(Inbound.bounded(new ClusterService(operations)))
            .addService(Inbound.bounded(new BackupsService(operations)))
            .addService(Inbound.bounded(new RetentionService(operations)))
            .addService(Inbound.bounded(new GroupsService(operations)))
            .addService(health.getHealthService())
            .addService(ProtoReflectionServiceV1.newInstance())
            .addService(io.grpc.protobuf.services.ProtoReflectionService.newInstance())
            .build();
    health.setStatus(HealthStatusManager.SERVICE_NAME_ALL_SERVICES, ServingStatus.NOT_SERVING);
    try {
      server.start();
    } catch (IOException e) {
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      throw new StartException(
          "cannot listen for clients on "
              + Addresses.format(address)
              + ": "
              + Objects.requireNonNullElse(cause.getMessage(), "unknown host"),
          e);
    }
    var unused =
        timer.scheduleWithFixedDelay(
            () ->
                health.setStatus(
                    HealthStatusManager.SERVICE_NAME_ALL_SERVICES,
                    operations.isServing() ? ServingStatus.SERVING : ServingStatus.NOT_SERVING),
            0,
            HEALTH_MILLIS,
            TimeUnit.MILLISECONDS);
  }

  public int port() {
    return server.getPort();
  }

  /** Lets short calls finish. Longer ones break, and are repeated elsewhere by their clients. */
  @Override
  public void close() {
    Threads.finish(timer);
    health.enterTerminalState();
    server.shutdown();
    try {
      server.awaitTermination(DRAIN_MILLIS, TimeUnit.MILLISECONDS);
      server.shutdownNow().awaitTermination(10, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}

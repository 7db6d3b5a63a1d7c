package dev.tidemark.server.grpc;

import dev.tidemark.cluster.Addresses;
import dev.tidemark.cluster.StartException;
import dev.tidemark.kurrent.KurrentProtocol;
import dev.tidemark.node.LogOperations;
import dev.tidemark.node.logs.LogHost;
import dev.tidemark.policy.catalog.LogRules;
import dev.tidemark.runtime.Environment;
import dev.tidemark.runtime.Loop;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.memory.MemoryBudget;
import dev.tidemark.runtime.memory.MemoryPool;
import dev.tidemark.runtime.memory.MemoryUse;
import dev.tidemark.server.grpc.access.AccessCheck;
import dev.tidemark.server.grpc.access.LogHeader;
import dev.tidemark.server.grpc.access.LogIdCheck;
import dev.tidemark.server.grpc.budget.BudgetedCall;
import dev.tidemark.server.grpc.budget.CallMemory;
import dev.tidemark.server.grpc.budget.PartialRequestMeter;
import dev.tidemark.server.grpc.budget.RequestLimits;
import dev.tidemark.server.grpc.route.Forwarder;
import dev.tidemark.server.grpc.route.LogRouter;
import dev.tidemark.server.grpc.route.RoutedLog;
import dev.tidemark.server.grpc.service.ApiServices;
import dev.tidemark.server.memory.SendBuffers;
import dev.tidemark.server.security.Tls;
import io.grpc.BindableService;
import io.grpc.Channel;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerCredentials;
import io.grpc.ServerInterceptors;
import io.grpc.TlsServerCredentials;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.inprocess.AnonymousInProcessSocketAddress;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The clients' port. Services run on the network's threads, so none of them may block. */
public final class GrpcServer implements AutoCloseable {
  /**
   * Larger than any valid append. An append just over its limit therefore reaches the service,
   * whose error states that limit.
   */
  private static final int MAX_MESSAGE_BYTES = 8 << 20;

  private static final long DRAIN_MILLIS = 500;

  private final NettyTransport transport;
  private final Server server;

  /** The native services again, for KurrentDB's protocol and HTTP to call. */
  private final Server inProcessServer;

  private final ManagedChannel inProcessChannel;
  private final HealthStatusManager health = new HealthStatusManager();
  private final Forwarder forwarder;
  private final Loop timer;

  /** The port takes calls as soon as this returns. */
  public GrpcServer(
      InetSocketAddress address,
      @Nullable Tls tls,
      LogOperations operations,
      LogHost<? extends RoutedLog> logs,
      PortResources resources) {
    Environment environment = resources.environment();
    forwarder = new Forwarder(operations.discovery().findLeader().getNode(), tls);
    List<BindableService> services =
        ApiServices.of(operations, logs.admin(), environment.clock()).stream()
            .map(new LogRouter(logs, forwarder)::route)
            .toList();
    var callMemory =
        CallMemory.factory(callPools(environment.memory(), logs), resources.sendBuffers());

    var inProcessAddress = new AnonymousInProcessSocketAddress();
    var inProcess =
        InProcessServerBuilder.forAddress(inProcessAddress)
            .directExecutor()
            .addStreamTracerFactory(callMemory);
    services.stream()
        .<BindableService>map(
            service -> () -> ServerInterceptors.intercept(service, BudgetedCall.IN_PROCESS))
        .map(new AccessCheck(resources.authenticator(), true)::guard)
        .forEach(inProcess::addService);
    inProcessServer = inProcess.build();
    inProcessChannel =
        InProcessChannelBuilder.forAddress(inProcessAddress)
            .directExecutor()
            .disableRetry()
            .build();

    transport = new NettyTransport(resources.sendBuffers(), resources.outOfMemory()::report);
    NettyServerBuilder builder =
        KeepAlive.configure(
                transport.configure(
                    NettyServerBuilder.forAddress(Addresses.resolve(address), credentials(tls))))
            .intercept(new LogIdCheck(LogRules.DEFAULT, operations.discovery()::mayServe))
            .directExecutor()
            .addStreamTracerFactory(
                PartialRequestMeter.factory(environment.memory().pool(MemoryUse.REQUESTS)))
            .addStreamTracerFactory(callMemory)
            .maxInboundMessageSize(MAX_MESSAGE_BYTES);
    addServices(builder, services, resources);
    server = builder.build();

    setServing(false);
    listen(address);
    timer =
        environment
            .scheduler()
            .every(
                NodeThread.GRPC_TIMER,
                Duration.ofMillis(SendBuffers.REVIEW_MILLIS),
                () -> {
                  resources.sendBuffers().review();
                  setServing(resources.isServing().getAsBoolean());
                });
    timer.start();
  }

  /**
   * Each log that is here has a share of the memory for calls, and those that are not have one
   * together.
   */
  private static Function<Metadata, MemoryPool> callPools(
      MemoryBudget budget, LogHost<? extends RoutedLog> logs) {
    MemoryPool ofDefault = budget.share(logs::hasLogs).pool(MemoryUse.CALLS);
    MemoryPool forwarded = budget.share(() -> true).pool(MemoryUse.CALLS);
    return headers -> {
      String name = Objects.requireNonNullElse(headers.get(LogHeader.KEY), LogRules.DEFAULT);
      if (LogRules.isDefault(name)) {
        return ofDefault;
      }
      RoutedLog log = logs.find(name);
      return log == null ? forwarded : log.calls();
    };
  }

  private static ServerCredentials credentials(@Nullable Tls tls) {
    return tls == null
        ? InsecureServerCredentials.create()
        : TlsServerCredentials.newBuilder().keyManager(tls.keys().getKeyManagers()).build();
  }

  @SuppressWarnings("deprecation") // Many tools still ask for the alpha version of reflection.
  private void addServices(
      NettyServerBuilder builder, List<BindableService> nativeServices, PortResources resources) {
    Environment environment = resources.environment();
    var access = new AccessCheck(resources.authenticator(), false);
    var kurrentServices =
        KurrentProtocol.services(
            inProcessChannel,
            environment.memory().pool(MemoryUse.REQUESTS),
            environment.clock(),
            environment.ids());
    builder
        .addServices(
            nativeServices.stream().map(access::guard).map(RequestLimits::applyTo).toList())
        .addServices(
            kurrentServices.stream().map(access::guard).map(RequestLimits::applyTo).toList())
        .fallbackHandlerRegistry(KurrentProtocol.otherMethods())
        .addService(health.getHealthService())
        .addService(access.guard(ProtoReflectionServiceV1.newInstance()))
        .addService(access.guard(io.grpc.protobuf.services.ProtoReflectionService.newInstance()));
  }

  private void setServing(boolean serving) {
    health.setStatus(
        HealthStatusManager.SERVICE_NAME_ALL_SERVICES,
        serving ? ServingStatus.SERVING : ServingStatus.NOT_SERVING);
  }

  private void listen(InetSocketAddress address) {
    try {
      inProcessServer.start();
      server.start();
    } catch (IOException e) {
      closeInProcess();
      transport.close();
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      throw new StartException(
          "cannot listen for clients on "
              + Addresses.format(address)
              + ": "
              + Objects.requireNonNullElse(cause.getMessage(), "unknown host"),
          e);
    }
  }

  /** Reaches the native services. Credentials and roles are checked as they are for a client. */
  public Channel channel() {
    return inProcessChannel;
  }

  /** The native services' methods. */
  public List<MethodDescriptor<?, ?>> nativeMethods() {
    return methodsOf(inProcessServer);
  }

  /** Every method on the port. */
  public List<MethodDescriptor<?, ?>> methods() {
    return methodsOf(server);
  }

  private static List<MethodDescriptor<?, ?>> methodsOf(Server of) {
    return of.getServices().stream()
        .flatMap(service -> service.getServiceDescriptor().getMethods().stream())
        .toList();
  }

  public int port() {
    return server.getPort();
  }

  /** Lets short calls finish. Longer ones break, and are repeated elsewhere by their clients. */
  @Override
  public void close() {
    timer.close();
    health.enterTerminalState();
    server.shutdown();
    try {
      server.awaitTermination(DRAIN_MILLIS, TimeUnit.MILLISECONDS);
      server.shutdownNow().awaitTermination(10, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    closeInProcess();
    transport.close();
  }

  private void closeInProcess() {
    inProcessChannel.shutdownNow();
    inProcessServer.shutdownNow();
    forwarder.close();
  }
}

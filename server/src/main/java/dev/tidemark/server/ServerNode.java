package dev.tidemark.server;

import dev.tidemark.cluster.Addresses;
import dev.tidemark.cluster.StartException;
import dev.tidemark.cluster.ratis.RatisFactory;
import dev.tidemark.node.LogNode;
import dev.tidemark.node.LogOperations;
import dev.tidemark.node.LogSettings;
import dev.tidemark.node.OpenParts;
import dev.tidemark.node.admin.UserAccounts;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.archive.Archive;
import dev.tidemark.node.status.NodeMonitor;
import dev.tidemark.runtime.Environment;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.runtime.memory.MemoryUse;
import dev.tidemark.server.grpc.GrpcServer;
import dev.tidemark.server.grpc.PortResources;
import dev.tidemark.server.http.HttpPort;
import dev.tidemark.server.memory.OutOfMemoryMonitor;
import dev.tidemark.server.memory.SendBuffers;
import dev.tidemark.server.metrics.AppendMeters;
import dev.tidemark.server.metrics.MemoryMeters;
import dev.tidemark.server.metrics.Metrics;
import dev.tidemark.server.security.Authenticator;
import dev.tidemark.server.security.Tls;
import io.grpc.MethodDescriptor;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A running Tidemark node: one log, and the ports that serve it. */
public final class ServerNode implements AutoCloseable {
  private final OpenParts opened = new OpenParts();
  private final Scheduler scheduler;
  private final LogNode log;
  private final OutOfMemoryMonitor outOfMemory;
  private final GrpcServer grpc;
  private final @Nullable HttpPort http;
  private final InetSocketAddress address;

  private ServerNode(NodeConfig config, Consumer<Throwable> onFailure) throws IOException {
    Environment environment = Environment.system();
    scheduler = environment.scheduler();
    var meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    var appendMeters = new AppendMeters(meters);
    try {
      Archive archive =
          config.archive() == null ? null : opened.add(new Archive(config.archive(), scheduler));
      var settings =
          new LogSettings(
              config.cluster(),
              config.webhookTargets(),
              config.security().secretKey(),
              config.sweep(),
              config.spool(),
              config.slowAppend(),
              archive);
      log =
          opened.add(
              new LogNode(
                  settings,
                  environment,
                  new RatisFactory(config.cluster(), scheduler),
                  appendMeters,
                  onFailure));
      LogOperations operations = log.operations();
      NodeMonitor monitor = operations.monitor();

      outOfMemory =
          opened.add(new OutOfMemoryMonitor(monitor::isScriptFillingHeap, onFailure, scheduler));
      BooleanSupplier isServing = () -> !isOutOfMemory() && monitor.isServing();
      var sendBuffers =
          new SendBuffers(
              environment.memory().pool(MemoryUse.ANSWERS), environment.clock()::nanoTime);
      MemoryMeters.register(meters, environment.memory(), sendBuffers);
      Metrics metrics =
          opened.add(new Metrics(meters, monitor, appendMeters, isServing, environment.clock()));
      Authenticator authenticator = opened.add(authenticator(config, operations.users()));
      var resources =
          new PortResources(environment, authenticator, sendBuffers, outOfMemory, isServing);

      Tls tls = config.security().tls();
      grpc = opened.add(new GrpcServer(config.listen(), tls, operations, resources));
      http =
          config.http() == null
              ? null
              : opened.add(
                  new HttpPort(
                      config.http(),
                      ownNames(config),
                      tls,
                      resources,
                      monitor,
                      grpc,
                      metrics,
                      meters));
      address = InetSocketAddress.createUnresolved(config.listen().getHostString(), grpc.port());
      InetSocketAddress advertised = Objects.requireNonNullElse(config.advertise(), address);
      if (http != null) {
        String bound = Objects.requireNonNull(config.http()).getHostString();
        log.setConsoleUrl(
            ConsoleUrl.of(bound, advertised.getHostString(), http.port(), tls != null));
      }
      log.start(Addresses.format(advertised));
    } catch (IOException | RuntimeException e) {
      opened.close();
      throw e;
    }
  }

  /**
   * Returns once the node takes calls, which may be before there is a leader. Throws {@link
   * StartException} if it cannot. {@code onFailure} must stop the node, which has met a storage
   * error, has run out of memory, or has been removed from its cluster.
   */
  public static ServerNode start(NodeConfig config, Consumer<Throwable> onFailure) {
    try {
      return new ServerNode(config, onFailure);
    } catch (IOException | RuntimeException e) {
      throw e instanceof StartException known
          ? known
          : new StartException(
              "cannot start on " + config.cluster().dataDir() + ": " + Errors.reason(e), e);
    }
  }

  private Authenticator authenticator(NodeConfig config, UserAccounts users) {
    return new Authenticator(
        config.security().adminPassword(),
        users::lastKnownCatalog,
        users::nowMicros,
        users::refresh,
        scheduler);
  }

  private static List<String> ownNames(NodeConfig config) {
    return Stream.of(config.listen(), config.advertise(), config.http())
        .filter(Objects::nonNull)
        .map(InetSocketAddress::getHostString)
        .toList();
  }

  private boolean isOutOfMemory() {
    return outOfMemory.isOutOfMemory();
  }

  /** Also stops it when any thread of this JVM runs out of heap, and hides the error. */
  public void watchWholeJvm() {
    outOfMemory.watchWholeJvm();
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
    scheduler.await(log.handOver());
    log.endSubscriptions();
    opened.close();
  }
}

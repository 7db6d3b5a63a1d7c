package dev.tidemark.server;

import dev.tidemark.cluster.Addresses;
import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.cluster.StartException;
import dev.tidemark.cluster.peer.SharedPort;
import dev.tidemark.cluster.ratis.RatisFactory;
import dev.tidemark.node.LogNode;
import dev.tidemark.node.LogOperations;
import dev.tidemark.node.LogSettings;
import dev.tidemark.node.OpenParts;
import dev.tidemark.node.admin.UserAccounts;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.archive.Archive;
import dev.tidemark.node.logs.LogHost;
import dev.tidemark.node.logs.OpenLog;
import dev.tidemark.node.status.NodeMonitor;
import dev.tidemark.runtime.Environment;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.runtime.SharedScheduler;
import dev.tidemark.runtime.memory.MemoryUse;
import dev.tidemark.server.grpc.GrpcServer;
import dev.tidemark.server.grpc.PortResources;
import dev.tidemark.server.http.HttpPort;
import dev.tidemark.server.memory.OutOfMemoryMonitor;
import dev.tidemark.server.memory.SendBuffers;
import dev.tidemark.server.metrics.AppendMeters;
import dev.tidemark.server.metrics.MemoryMeters;
import dev.tidemark.server.metrics.Metrics;
import dev.tidemark.server.metrics.NodeMetrics;
import dev.tidemark.server.security.Authenticator;
import dev.tidemark.server.security.Tls;
import io.grpc.MethodDescriptor;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A running Tidemark node: its logs, and the ports that serve them. */
public final class ServerNode implements AutoCloseable {

  private final OpenParts opened = new OpenParts();
  private final Scheduler scheduler;
  private final LogNode log;
  private final LogHost<ServedLog> logs;

  /** Complete once the ports are open, which is before any other log is. */
  private final CompletableFuture<ServedLog.Shared> shared = new CompletableFuture<>();

  private final OutOfMemoryMonitor outOfMemory;
  private final GrpcServer grpc;
  private final @Nullable HttpPort http;
  private final InetSocketAddress address;

  private ServerNode(NodeConfig config, Consumer<Throwable> onFailure) throws IOException {
    Environment environment = Environment.system();
    scheduler = environment.scheduler();
    NodeMetrics nodeMetrics = opened.add(new NodeMetrics());
    MeterRegistry meters = nodeMetrics.registry();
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
                  environment.with(scheduler, environment.memory().share(this::hasOtherLogs)),
                  new RatisFactory(config.cluster(), scheduler),
                  appendMeters,
                  onFailure));
      SharedScheduler sharedScheduler = opened.add(new SharedScheduler(scheduler));
      SharedPort port =
          opened.add(
              new SharedPort(
                  log.replica().consensus().peers(), sharedScheduler, environment.ids()));
      logs = opened.add(new LogHost<>(log, config.cluster(), environment, new Opener(), onFailure));
      LogOperations operations = log.operations();
      NodeMonitor monitor = operations.monitor();

      outOfMemory =
          opened.add(new OutOfMemoryMonitor(logs::isScriptFillingHeap, onFailure, scheduler));
      BooleanSupplier isServing = () -> !isOutOfMemory() && monitor.isServing();
      var sendBuffers =
          new SendBuffers(
              environment.memory().pool(MemoryUse.ANSWERS), environment.clock()::nanoTime);
      MemoryMeters.register(meters, environment.memory(), sendBuffers);
      var metrics = new Metrics(meters, monitor, appendMeters, isServing, environment.clock());
      Authenticator authenticator = opened.add(authenticator(config, operations.users()));
      var resources =
          new PortResources(environment, authenticator, sendBuffers, outOfMemory, isServing);

      Tls tls = config.security().tls();
      grpc = opened.add(new GrpcServer(config.listen(), tls, operations, logs, resources));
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
                      () -> scrape(nodeMetrics, metrics)));
      address = InetSocketAddress.createUnresolved(config.listen().getHostString(), grpc.port());
      InetSocketAddress advertised = Objects.requireNonNullElse(config.advertise(), address);
      String consoleUrl =
          http == null
              ? ""
              : ConsoleUrl.of(
                  Objects.requireNonNull(config.http()).getHostString(),
                  advertised.getHostString(),
                  http.port(),
                  tls != null);
      log.setConsoleUrl(consoleUrl);
      log.start(Addresses.format(advertised));
      shared.complete(
          new ServedLog.Shared(
              settings,
              environment.with(sharedScheduler, environment.memory()),
              port,
              log.replica().time(),
              nodeMetrics,
              logs.admin(),
              Addresses.format(advertised),
              consoleUrl));
      logs.start();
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

  private boolean hasOtherLogs() {
    return shared.isDone() && logs.hasLogs();
  }

  private String scrape(NodeMetrics node, Metrics ofDefault) {
    return node.scrape(
        Stream.concat(Stream.of(ofDefault), logs.open().stream().map(ServedLog::metrics)).toList(),
        logs.broken());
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
    logs.stop();
    List<LogNode> all =
        Stream.concat(logs.open().stream().map(ServedLog::node), Stream.of(log)).toList();
    all.stream().map(LogNode::handOver).toList().forEach(scheduler::await);
    all.forEach(LogNode::endSubscriptions);
    opened.close();
  }

  private final class Opener implements OpenLog.Opener<ServedLog> {
    @Override
    public ServedLog open(String placementId, ClusterConfig config, Consumer<Throwable> onFailure)
        throws IOException {
      return new ServedLog(shared.join(), placementId, config, onFailure);
    }

    @Override
    public CompletableFuture<Void> forget(String logId) {
      Archive archive = shared.join().settings().archive();
      return archive == null ? CompletableFuture.completedFuture(null) : archive.delete(logId);
    }
  }
}

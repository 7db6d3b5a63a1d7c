package dev.tidemark.server;

import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.cluster.member.ClusterTime;
import dev.tidemark.cluster.peer.SharedPort;
import dev.tidemark.cluster.ratis.RatisFactory;
import dev.tidemark.node.LogNode;
import dev.tidemark.node.LogOperations;
import dev.tidemark.node.LogSettings;
import dev.tidemark.node.OpenParts;
import dev.tidemark.node.logs.LogAdmin;
import dev.tidemark.runtime.Environment;
import dev.tidemark.runtime.memory.MemoryPool;
import dev.tidemark.runtime.memory.MemoryUse;
import dev.tidemark.server.grpc.route.LocalServices;
import dev.tidemark.server.grpc.route.RoutedLog;
import dev.tidemark.server.grpc.service.ApiServices;
import dev.tidemark.server.metrics.AppendMeters;
import dev.tidemark.server.metrics.Metrics;
import dev.tidemark.server.metrics.NodeMetrics;
import java.io.IOException;
import java.util.function.Consumer;

/** A log other than "default" on this node, with its services and meters. */
final class ServedLog implements RoutedLog {
  /** What all of a node's logs share. {@code settings} are those of "default". */
  record Shared(
      LogSettings settings,
      Environment environment,
      SharedPort port,
      ClusterTime time,
      NodeMetrics metrics,
      LogAdmin admin,
      String address,
      String consoleUrl) {}

  private final OpenParts opened = new OpenParts();
  private final LogNode node;
  private final LocalServices services;
  private final Metrics metrics;
  private final MemoryPool calls;

  /** Opens and starts it. */
  ServedLog(Shared shared, String placementId, ClusterConfig config, Consumer<Throwable> onFailure)
      throws IOException {
    Environment whole = shared.environment();
    var environment = whole.with(whole.scheduler(), whole.memory().share(() -> true));
    calls = environment.memory().pool(MemoryUse.CALLS);
    try {
      var meters = shared.metrics().registryOf(config.log());
      opened.add(() -> shared.metrics().forget(meters));
      var appendMeters = new AppendMeters(meters);
      node =
          opened.add(
              new LogNode(
                  shared.settings().with(config),
                  environment,
                  RatisFactory.sharing(
                      shared.port(), shared.time(), placementId, config, environment.scheduler()),
                  appendMeters,
                  onFailure));
      LogOperations operations = node.operations();
      metrics =
          new Metrics(
              meters,
              operations.monitor(),
              appendMeters,
              operations.monitor()::isServing,
              environment.clock());
      services =
          opened.add(
              new LocalServices(
                  config.log(),
                  operations,
                  ApiServices.of(operations, shared.admin(), environment.clock())));
      node.setConsoleUrl(shared.consoleUrl());
      node.start(shared.address());
    } catch (IOException | RuntimeException e) {
      opened.close();
      throw e;
    }
  }

  @Override
  public LogNode node() {
    return node;
  }

  @Override
  public LocalServices services() {
    return services;
  }

  @Override
  public MemoryPool calls() {
    return calls;
  }

  Metrics metrics() {
    return metrics;
  }

  @Override
  public void close() {
    opened.close();
  }
}

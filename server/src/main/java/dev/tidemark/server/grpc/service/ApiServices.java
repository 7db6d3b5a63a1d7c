package dev.tidemark.server.grpc.service;

import dev.tidemark.node.LogOperations;
import dev.tidemark.node.logs.LogAdmin;
import dev.tidemark.runtime.Clock;
import dev.tidemark.server.grpc.unary.UnaryCalls;
import io.grpc.BindableService;
import java.util.List;

/** Makes the services of the {@code tidemark.v1} API for one log. */
public final class ApiServices {
  private ApiServices() {}

  /** Only the instances for "default" get the calls that are about the whole cluster. */
  public static List<BindableService> of(LogOperations log, LogAdmin logs, Clock clock) {
    var unary = new UnaryCalls(clock);
    return List.of(
        new StreamsService(log, unary),
        new SubscriptionsService(log.subscriptions(), log.catalog(), log.webhooks(), unary),
        new ProjectionsService(
            log.catalog(), log.rebuilds(), log.trials(), log.queries(), log.watches(), unary),
        new PoliciesService(log.catalog(), log.waits(), unary),
        new PropagatorsService(log.status(), log.catalog(), log.rebuilds(), unary),
        new ClusterService(
            log.discovery(),
            log.nodes(),
            log.status(),
            log.membership(),
            log.clockControl(),
            logs,
            unary),
        new SchedulesService(log.schedules(), unary),
        new BackupsService(log.backups(), log.models(), unary),
        new RetentionService(
            log.removals(), log.erasureOrders(), log.erasureReports(), log.storage(), unary),
        new GroupsService(log.groups(), log.subscriptions(), unary),
        new LogsService(logs, unary),
        new UsersService(log.users(), unary));
  }
}

package dev.tidemark.server.grpc.service;

import dev.tidemark.node.admin.ClockControl;
import dev.tidemark.node.admin.MembershipChanges;
import dev.tidemark.node.logs.LogAdmin;
import dev.tidemark.node.status.ClusterDiscovery;
import dev.tidemark.node.status.NodeReports;
import dev.tidemark.node.status.StatusReports;
import dev.tidemark.policy.catalog.LogRules;
import dev.tidemark.server.grpc.access.AccessCheck;
import dev.tidemark.server.grpc.unary.UnaryCalls;
import dev.tidemark.v1.AddNodeRequest;
import dev.tidemark.v1.ClockRequest;
import dev.tidemark.v1.ClockResponse;
import dev.tidemark.v1.ClusterGrpc;
import dev.tidemark.v1.FindLeaderRequest;
import dev.tidemark.v1.FindLeaderResponse;
import dev.tidemark.v1.ListNodesRequest;
import dev.tidemark.v1.ListNodesResponse;
import dev.tidemark.v1.NodeRequest;
import dev.tidemark.v1.NodeResponse;
import dev.tidemark.v1.StatusRequest;
import dev.tidemark.v1.StatusResponse;
import io.grpc.stub.StreamObserver;
import java.util.concurrent.CompletableFuture;

/** The cluster as a whole. */
final class ClusterService extends ClusterGrpc.ClusterImplBase {
  private final ClusterDiscovery discovery;
  private final NodeReports nodes;
  private final StatusReports reports;
  private final MembershipChanges membership;
  private final ClockControl clockControl;
  private final LogAdmin logs;
  private final UnaryCalls unary;

  ClusterService(
      ClusterDiscovery discovery,
      NodeReports nodes,
      StatusReports reports,
      MembershipChanges membership,
      ClockControl clockControl,
      LogAdmin logs,
      UnaryCalls unary) {
    this.logs = logs;
    this.discovery = discovery;
    this.nodes = nodes;
    this.reports = reports;
    this.membership = membership;
    this.clockControl = clockControl;
    this.unary = unary;
  }

  @Override
  public void findLeader(FindLeaderRequest request, StreamObserver<FindLeaderResponse> caller) {
    unary.answer(caller, deadline -> CompletableFuture.completedFuture(discovery.findLeader()));
  }

  @Override
  public void listNodes(ListNodesRequest request, StreamObserver<ListNodesResponse> caller) {
    unary.answer(caller, deadline -> nodes.listNodes());
  }

  @Override
  public void getStatus(StatusRequest request, StreamObserver<StatusResponse> caller) {
    String log = AccessCheck.log();
    unary.answer(
        caller,
        deadline ->
            reports
                .status(deadline)
                .thenCombine(
                    logs.warnings(log),
                    (status, warnings) -> status.toBuilder().addAllWarnings(warnings).build()));
  }

  @Override
  public void addNode(AddNodeRequest request, StreamObserver<NodeResponse> caller) {
    String log = AccessCheck.log();
    unary.answer(
        caller,
        deadline ->
            LogRules.isDefault(log)
                ? membership.add(request, deadline)
                : logs.addCopy(log, request, deadline));
  }

  @Override
  public void removeNode(NodeRequest request, StreamObserver<NodeResponse> caller) {
    String log = AccessCheck.log();
    String node = request.getId();
    unary.answer(
        caller,
        deadline ->
            LogRules.isDefault(log)
                ? logs.requireNoLogsOn(node, deadline)
                    .thenCompose(none -> membership.remove(node, deadline))
                : logs.removeCopy(log, node, deadline));
  }

  @Override
  public void confirmClock(ClockRequest request, StreamObserver<ClockResponse> caller) {
    unary.answer(caller, clockControl::confirm);
  }

  @Override
  public void resetClock(ClockRequest request, StreamObserver<ClockResponse> caller) {
    unary.answer(caller, clockControl::reset);
  }

  @Override
  public void transferLeadership(NodeRequest request, StreamObserver<NodeResponse> caller) {
    String log = AccessCheck.log();
    unary.answer(
        caller,
        deadline ->
            LogRules.isDefault(log)
                ? membership.transfer(request.getId(), deadline)
                : logs.preferLeader(log, request.getId(), deadline));
  }
}

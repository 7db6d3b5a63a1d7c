package dev.tidemark.server.grpc;

import dev.tidemark.server.ops.Operations;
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
  private final Operations operations;

  ClusterService(Operations operations) {
    this.operations = operations;
  }

  @Override
  public void findLeader(FindLeaderRequest request, StreamObserver<FindLeaderResponse> caller) {
    Unary.answer(
        caller, deadline -> CompletableFuture.completedFuture(operations.overview().findLeader()));
  }

  @Override
  public void listNodes(ListNodesRequest request, StreamObserver<ListNodesResponse> caller) {
    Unary.answer(caller, deadline -> operations.overview().listNodes());
  }

  @Override
  public void getStatus(StatusRequest request, StreamObserver<StatusResponse> caller) {
    Unary.answer(caller, operations.overview()::status);
  }

  @Override
  public void addNode(AddNodeRequest request, StreamObserver<NodeResponse> caller) {
    Unary.answer(caller, deadline -> operations.topology().add(request, deadline));
  }

  @Override
  public void removeNode(NodeRequest request, StreamObserver<NodeResponse> caller) {
    Unary.answer(caller, deadline -> operations.topology().remove(request.getId(), deadline));
  }

  @Override
  public void confirmClock(ClockRequest request, StreamObserver<ClockResponse> caller) {
    Unary.answer(caller, operations.clock()::confirm);
  }

  @Override
  public void resetClock(ClockRequest request, StreamObserver<ClockResponse> caller) {
    Unary.answer(caller, operations.clock()::reset);
  }

  @Override
  public void transferLeadership(NodeRequest request, StreamObserver<NodeResponse> caller) {
    Unary.answer(caller, deadline -> operations.topology().transfer(request.getId(), deadline));
  }
}

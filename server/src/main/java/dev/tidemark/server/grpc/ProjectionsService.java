package dev.tidemark.server.grpc;

import dev.tidemark.server.ops.Operations;
import dev.tidemark.v1.Projection;
import dev.tidemark.v1.ProjectionsGrpc;
import dev.tidemark.v1.PropagatorRequest;
import dev.tidemark.v1.PropagatorResponse;
import dev.tidemark.v1.QueryRequest;
import dev.tidemark.v1.QueryResponse;
import dev.tidemark.v1.WatchRequest;
import dev.tidemark.v1.WatchResponse;
import io.grpc.stub.StreamObserver;

/** Projections and their query models. */
final class ProjectionsService extends ProjectionsGrpc.ProjectionsImplBase {
  private final Operations operations;

  ProjectionsService(Operations operations) {
    this.operations = operations;
  }

  @Override
  public void putProjection(Projection request, StreamObserver<PropagatorResponse> caller) {
    Unary.answer(
        caller,
        deadline ->
            operations
                .administration()
                .putProjection(request, deadline)
                .thenApply(catalog -> PropagatorResponse.getDefaultInstance()));
  }

  @Override
  public void getProjection(PropagatorRequest request, StreamObserver<Projection> caller) {
    Unary.answer(
        caller, deadline -> operations.administration().getProjection(request.getName(), deadline));
  }

  @Override
  public void query(QueryRequest request, StreamObserver<QueryResponse> caller) {
    Unary.answer(caller, deadline -> operations.queries().query(request, Gate.grants(), deadline));
  }

  @Override
  public void watch(WatchRequest request, StreamObserver<WatchResponse> caller) {
    new WatchCall(caller).start(operations.watches(), request);
  }
}

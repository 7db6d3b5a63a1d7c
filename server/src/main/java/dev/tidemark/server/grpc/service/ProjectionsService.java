package dev.tidemark.server.grpc.service;

import dev.tidemark.node.admin.CatalogAdmin;
import dev.tidemark.node.admin.Rebuilds;
import dev.tidemark.node.admin.Trials;
import dev.tidemark.node.query.Queries;
import dev.tidemark.node.query.Watches;
import dev.tidemark.server.grpc.access.AccessCheck;
import dev.tidemark.server.grpc.unary.UnaryCalls;
import dev.tidemark.v1.PreviewRebuildRequest;
import dev.tidemark.v1.Projection;
import dev.tidemark.v1.ProjectionsGrpc;
import dev.tidemark.v1.PropagatorRequest;
import dev.tidemark.v1.PropagatorResponse;
import dev.tidemark.v1.QueryRequest;
import dev.tidemark.v1.QueryResponse;
import dev.tidemark.v1.TryProjectionRequest;
import dev.tidemark.v1.TryProjectionResponse;
import dev.tidemark.v1.WatchRequest;
import dev.tidemark.v1.WatchResponse;
import io.grpc.stub.StreamObserver;

/** Projections and their query models. */
final class ProjectionsService extends ProjectionsGrpc.ProjectionsImplBase {
  private final CatalogAdmin catalogAdmin;
  private final Rebuilds rebuilds;
  private final Trials trials;
  private final Queries queries;
  private final Watches watches;
  private final UnaryCalls unary;

  ProjectionsService(
      CatalogAdmin catalogAdmin,
      Rebuilds rebuilds,
      Trials trials,
      Queries queries,
      Watches watches,
      UnaryCalls unary) {
    this.catalogAdmin = catalogAdmin;
    this.rebuilds = rebuilds;
    this.trials = trials;
    this.queries = queries;
    this.watches = watches;
    this.unary = unary;
  }

  @Override
  public void putProjection(Projection request, StreamObserver<PropagatorResponse> caller) {
    unary.answer(caller, deadline -> rebuilds.put(request, deadline));
  }

  @Override
  public void rebuildProjection(
      PropagatorRequest request, StreamObserver<PropagatorResponse> caller) {
    unary.answer(caller, deadline -> rebuilds.rebuild(request.getName(), deadline));
  }

  @Override
  public void previewRebuild(
      PreviewRebuildRequest request, StreamObserver<PropagatorResponse> caller) {
    unary.answer(caller, deadline -> rebuilds.preview(request, deadline));
  }

  @Override
  public void tryProjection(
      TryProjectionRequest request, StreamObserver<TryProjectionResponse> caller) {
    unary.answer(caller, deadline -> trials.run(request, deadline));
  }

  @Override
  public void getProjection(PropagatorRequest request, StreamObserver<Projection> caller) {
    unary.answer(caller, deadline -> catalogAdmin.getProjection(request.getName(), deadline));
  }

  @Override
  public void query(QueryRequest request, StreamObserver<QueryResponse> caller) {
    unary.answer(caller, deadline -> queries.query(request, AccessCheck.grants(), deadline));
  }

  @Override
  public void watch(WatchRequest request, StreamObserver<WatchResponse> caller) {
    new WatchCall(caller).start(watches, request);
  }
}

package dev.tidemark.server.grpc.service;

import dev.tidemark.node.admin.CatalogAdmin;
import dev.tidemark.node.admin.Rebuilds;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.status.StatusReports;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.server.grpc.status.Statuses;
import dev.tidemark.server.grpc.unary.UnaryCalls;
import dev.tidemark.v1.ListPoisonResponse;
import dev.tidemark.v1.ListPropagatorsRequest;
import dev.tidemark.v1.ListPropagatorsResponse;
import dev.tidemark.v1.PoisonRequest;
import dev.tidemark.v1.PropagatorRequest;
import dev.tidemark.v1.PropagatorResponse;
import dev.tidemark.v1.PropagatorsGrpc;
import io.grpc.stub.StreamObserver;

/** What can be done to any propagator. */
final class PropagatorsService extends PropagatorsGrpc.PropagatorsImplBase {
  private final StatusReports reports;
  private final CatalogAdmin catalogAdmin;
  private final Rebuilds rebuilds;
  private final UnaryCalls unary;

  PropagatorsService(
      StatusReports reports, CatalogAdmin catalogAdmin, Rebuilds rebuilds, UnaryCalls unary) {
    this.reports = reports;
    this.catalogAdmin = catalogAdmin;
    this.rebuilds = rebuilds;
    this.unary = unary;
  }

  @Override
  public void listPropagators(
      ListPropagatorsRequest request, StreamObserver<ListPropagatorsResponse> caller) {
    unary.answer(
        caller,
        deadline ->
            reports
                .leaderStatus(deadline)
                .thenApply(
                    status ->
                        ListPropagatorsResponse.newBuilder()
                            .addAllPropagators(status.getPropagatorsList())
                            .build()));
  }

  @Override
  public void pause(PropagatorRequest request, StreamObserver<PropagatorResponse> caller) {
    change(Change.newBuilder().setPause(request.getName()), caller);
  }

  @Override
  public void resume(PropagatorRequest request, StreamObserver<PropagatorResponse> caller) {
    change(Change.newBuilder().setResume(request.getName()), caller);
  }

  @Override
  public void reset(PropagatorRequest request, StreamObserver<PropagatorResponse> caller) {
    unary.answer(caller, deadline -> rebuilds.reset(request.getName(), deadline));
  }

  @Override
  public void deletePropagator(
      PropagatorRequest request, StreamObserver<PropagatorResponse> caller) {
    change(Change.newBuilder().setDeletePropagator(request.getName()), caller);
  }

  @Override
  public void listPoison(PropagatorRequest request, StreamObserver<ListPoisonResponse> caller) {
    unary.answer(caller, deadline -> catalogAdmin.listPoison(request.getName(), deadline));
  }

  @Override
  public void retry(PoisonRequest request, StreamObserver<PropagatorResponse> caller) {
    unary.answer(caller, deadline -> rebuilds.retry(poisonDecision(request), deadline));
  }

  @Override
  public void skip(PoisonRequest request, StreamObserver<PropagatorResponse> caller) {
    if (request.hasPosition()) {
      change(Change.newBuilder().setSkip(poisonDecision(request)), caller);
    } else {
      caller.onError(Statuses.of(Errors.invalid("position", "say which event to skip")));
    }
  }

  private static Change.Verdict.Builder poisonDecision(PoisonRequest request) {
    var decision = Change.Verdict.newBuilder().setName(request.getName());
    if (request.hasAtMost()) {
      decision.setAtMost(request.getAtMost());
    }
    return request.hasPosition() ? decision.setPosition(request.getPosition()) : decision;
  }

  private void change(Change.Builder change, StreamObserver<PropagatorResponse> caller) {
    unary.answer(
        caller,
        deadline ->
            catalogAdmin
                .change(change, deadline)
                .thenApply(catalog -> PropagatorResponse.getDefaultInstance()));
  }
}

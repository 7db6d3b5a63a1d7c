package dev.tidemark.server.grpc.service;

import dev.tidemark.node.admin.CatalogAdmin;
import dev.tidemark.node.append.Waits;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.server.grpc.access.AccessCheck;
import dev.tidemark.server.grpc.status.Statuses;
import dev.tidemark.server.grpc.unary.UnaryCalls;
import dev.tidemark.v1.AwaitRequest;
import dev.tidemark.v1.DeletePolicyRequest;
import dev.tidemark.v1.DeletePolicyResponse;
import dev.tidemark.v1.ListPoliciesRequest;
import dev.tidemark.v1.ListPoliciesResponse;
import dev.tidemark.v1.PoliciesGrpc;
import dev.tidemark.v1.Policy;
import dev.tidemark.v1.Receipt;
import io.grpc.stub.StreamObserver;

/** Policies, and waiting on them. */
final class PoliciesService extends PoliciesGrpc.PoliciesImplBase {
  private final CatalogAdmin catalogAdmin;
  private final Waits waits;
  private final UnaryCalls unary;

  PoliciesService(CatalogAdmin catalogAdmin, Waits waits, UnaryCalls unary) {
    this.catalogAdmin = catalogAdmin;
    this.waits = waits;
    this.unary = unary;
  }

  @Override
  public void putPolicy(Policy request, StreamObserver<Policy> caller) {
    unary.answer(caller, deadline -> catalogAdmin.putPolicy(request, deadline));
  }

  @Override
  public void deletePolicy(
      DeletePolicyRequest request, StreamObserver<DeletePolicyResponse> caller) {
    unary.answer(
        caller,
        deadline ->
            catalogAdmin
                .change(Change.newBuilder().setDeletePolicy(request.getName()), deadline)
                .thenApply(catalog -> DeletePolicyResponse.getDefaultInstance()));
  }

  @Override
  public void listPolicies(
      ListPoliciesRequest request, StreamObserver<ListPoliciesResponse> caller) {
    unary.answer(caller, catalogAdmin::listPolicies);
  }

  @Override
  public void await(AwaitRequest request, StreamObserver<Receipt> caller) {
    unary.answer(
        caller,
        deadline -> {
          AccessCheck.grants().requireAnyStream();
          return waits
              .await(request, AccessCheck.grants(), deadline)
              .thenApply(Statuses::satisfied);
        });
  }
}

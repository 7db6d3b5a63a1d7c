package dev.tidemark.server.grpc;

import dev.tidemark.policy.proto.Change;
import dev.tidemark.server.ops.Operations;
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
  private final Operations operations;

  PoliciesService(Operations operations) {
    this.operations = operations;
  }

  @Override
  public void putPolicy(Policy request, StreamObserver<Policy> caller) {
    Unary.answer(caller, deadline -> operations.administration().putPolicy(request, deadline));
  }

  @Override
  public void deletePolicy(
      DeletePolicyRequest request, StreamObserver<DeletePolicyResponse> caller) {
    Unary.answer(
        caller,
        deadline ->
            operations
                .administration()
                .change(Change.newBuilder().setDeletePolicy(request.getName()), deadline)
                .thenApply(catalog -> DeletePolicyResponse.getDefaultInstance()));
  }

  @Override
  public void listPolicies(
      ListPoliciesRequest request, StreamObserver<ListPoliciesResponse> caller) {
    Unary.answer(caller, operations.administration()::listPolicies);
  }

  @Override
  public void await(AwaitRequest request, StreamObserver<Receipt> caller) {
    Unary.answer(
        caller,
        deadline -> {
          Gate.grants().requireAnyStream();
          return operations.appends().await(request, deadline).thenApply(Statuses::satisfied);
        });
  }
}

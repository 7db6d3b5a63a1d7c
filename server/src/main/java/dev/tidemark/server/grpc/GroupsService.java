package dev.tidemark.server.grpc;

import dev.tidemark.server.ops.Operations;
import dev.tidemark.v1.Group;
import dev.tidemark.v1.GroupsGrpc;
import dev.tidemark.v1.ListGroupsRequest;
import dev.tidemark.v1.ListGroupsResponse;
import dev.tidemark.v1.MemberRequest;
import dev.tidemark.v1.MemberResponse;
import dev.tidemark.v1.PropagatorResponse;
import io.grpc.stub.StreamObserver;

/** Consumer groups. */
final class GroupsService extends GroupsGrpc.GroupsImplBase {
  private final Operations operations;

  GroupsService(Operations operations) {
    this.operations = operations;
  }

  @Override
  public void createGroup(Group request, StreamObserver<PropagatorResponse> caller) {
    Unary.answer(caller, deadline -> operations.groups().put(request, false, deadline));
  }

  @Override
  public void updateGroup(Group request, StreamObserver<PropagatorResponse> caller) {
    Unary.answer(caller, deadline -> operations.groups().put(request, true, deadline));
  }

  @Override
  public void listGroups(ListGroupsRequest request, StreamObserver<ListGroupsResponse> caller) {
    Unary.answer(caller, deadline -> operations.groups().list(Gate.grants(), deadline));
  }

  @Override
  public StreamObserver<MemberRequest> join(StreamObserver<MemberResponse> caller) {
    return new JoinCall(operations, caller);
  }
}

package dev.tidemark.server.grpc.service;

import dev.tidemark.node.group.ConsumerGroups;
import dev.tidemark.node.read.SubscriptionStarter;
import dev.tidemark.server.grpc.access.AccessCheck;
import dev.tidemark.server.grpc.unary.UnaryCalls;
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
  private final ConsumerGroups groups;
  private final SubscriptionStarter subscriptions;
  private final UnaryCalls unary;

  GroupsService(ConsumerGroups groups, SubscriptionStarter subscriptions, UnaryCalls unary) {
    this.groups = groups;
    this.subscriptions = subscriptions;
    this.unary = unary;
  }

  @Override
  public void createGroup(Group request, StreamObserver<PropagatorResponse> caller) {
    unary.answer(caller, deadline -> groups.definitions().put(request, false, deadline));
  }

  @Override
  public void updateGroup(Group request, StreamObserver<PropagatorResponse> caller) {
    unary.answer(caller, deadline -> groups.definitions().put(request, true, deadline));
  }

  @Override
  public void listGroups(ListGroupsRequest request, StreamObserver<ListGroupsResponse> caller) {
    unary.answer(caller, deadline -> groups.reports().list(AccessCheck.grants(), deadline));
  }

  @Override
  public StreamObserver<MemberRequest> join(StreamObserver<MemberResponse> caller) {
    return new JoinCall(groups.members(), subscriptions, caller);
  }
}

package dev.tidemark.client;

import dev.tidemark.v1.GroupsGrpc;
import dev.tidemark.v1.MemberRequest;
import dev.tidemark.v1.MemberResponse;
import dev.tidemark.v1.Start;
import org.jspecify.annotations.Nullable;

/** Speaks Join. Only the leader serves it, so an attempt elsewhere moves on to the next node. */
final class GroupMember extends Subscriber<MemberRequest, MemberResponse> {
  private final MemberRequest join;
  private final GroupHandler handler;

  GroupMember(Transport transport, Subscribe options, int maxInFlight, GroupHandler handler) {
    super(transport, options);
    this.handler = handler;
    join =
        MemberRequest.newBuilder()
            .setJoin(
                MemberRequest.Join.newBuilder().setGroup(options.name).setMaxInFlight(maxInFlight))
            .build();
  }

  @Override
  Feed<MemberRequest, MemberResponse> open(@Nullable Start stored) {
    transport.loop.execute(transport.nodes::askForLeader);
    return Feed.eager(
        transport, GroupsGrpc.getJoinMethod(), join, (next, last) -> last.getItemsCount() == 0);
  }

  @Override
  boolean accept(Feed<MemberRequest, MemberResponse> from, MemberResponse response) {
    caughtUp();
    for (MemberResponse.Item item : response.getItemsList()) {
      if (isStopped() || from.failure() != null) {
        break; // The rest goes to other members.
      }
      var event = new GroupEvent(from, item);
      try {
        handler.handle(event);
      } catch (Exception failure) {
        options.onError.accept(failure);
        event.retry(failure.toString());
      }
    }
    return true;
  }

  @Override
  void leave(Feed<MemberRequest, MemberResponse> from) throws InterruptedException {
    from.leave();
  }
}

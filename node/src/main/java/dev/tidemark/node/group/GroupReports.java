package dev.tidemark.node.group;

import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.commit.Committer;
import dev.tidemark.cluster.commit.LeaderCall;
import dev.tidemark.cluster.commit.ReadBarrier;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.log.EventLog;
import dev.tidemark.node.api.ApiMessages;
import dev.tidemark.node.api.Grants;
import dev.tidemark.node.leader.ApiLeaderCalls;
import dev.tidemark.node.leader.LeaderTerm;
import dev.tidemark.node.leader.Leadership;
import dev.tidemark.node.read.ReadPool;
import dev.tidemark.node.status.PropagatorReports;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.tracker.PropagatorPosition;
import dev.tidemark.runtime.Clock;
import dev.tidemark.subscriptions.group.GroupActivity;
import dev.tidemark.subscriptions.group.RunningGroups;
import dev.tidemark.v1.Group;
import dev.tidemark.v1.GroupInfo;
import dev.tidemark.v1.ListGroupsRequest;
import dev.tidemark.v1.ListGroupsResponse;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

/** Lists the consumer groups with their members and progress, which only the leader knows. */
public final class GroupReports {
  private final EventLog log;
  private final Leadership leadership;
  private final RunningGroups groups;
  private final Ledger ledger;
  private final ReadBarrier barrier;
  private final ReadPool readPool;
  private final Clock clock;
  private final LeaderCall<ListGroupsRequest, ListGroupsResponse> listing;

  public GroupReports(
      EventLog log,
      Leadership leadership,
      RunningGroups groups,
      Ledger ledger,
      ReadBarrier barrier,
      ApiLeaderCalls leaderCalls,
      ReadPool readPool,
      Clock clock) {
    this.log = log;
    this.leadership = leadership;
    this.groups = groups;
    this.ledger = ledger;
    this.barrier = barrier;
    this.readPool = readPool;
    this.clock = clock;
    listing =
        leaderCalls.define(
            PeerCall.GROUPS,
            ListGroupsRequest.parser(),
            ListGroupsResponse.parser(),
            (request, deadline) -> listAsLeader(deadline));
  }

  public CompletableFuture<ListGroupsResponse> list(Grants grants, long deadlineNanos) {
    boolean seesAll = grants.user().getAdmin() || grants.user().getMonitor();
    if (grants.user().getConsumeCount() == 0) {
      grants.requireMonitor("the list of groups");
    }
    return listing
        .run(
            ListGroupsRequest.getDefaultInstance(),
            clock.atMost(deadlineNanos, Committer.COMMIT_TIME))
        .thenApply(
            all ->
                ListGroupsResponse.newBuilder()
                    .addAllGroups(
                        all.getGroupsList().stream()
                            .filter(
                                info ->
                                    seesAll
                                        || grants
                                            .user()
                                            .getConsumeList()
                                            .contains(info.getGroup().getName()))
                            .toList())
                    .build());
  }

  private CompletableFuture<ListGroupsResponse> listAsLeader(long deadlineNanos) {
    LeaderTerm term = leadership.require();
    return barrier
        .confirmLeadership(deadlineNanos)
        .thenCompose(
            confirmed ->
                readPool.submit(
                    () -> {
                      Catalog catalog = ledger.catalog();
                      var response = ListGroupsResponse.newBuilder();
                      new TreeMap<>(catalog.getPropagatorsMap())
                          .values().stream()
                              .filter(entry -> entry.getSubscription().hasGroup())
                              .forEach(entry -> response.addGroups(describe(catalog, entry, term)));
                      return response.build();
                    }));
  }

  private GroupInfo describe(Catalog catalog, Propagator entry, LeaderTerm term) {
    var rules = entry.getSubscription().getGroup();
    PropagatorPosition progress = term.inspect(tracker -> tracker.positionOf(entry.getName()));
    long head = log.head();
    GroupActivity activity = groups.activity(entry.getName());
    var info =
        GroupInfo.newBuilder()
            .setPropagator(PropagatorReports.describe(catalog, entry, term, head))
            .setWaiting(activity.waiting())
            .setDelivered(activity.delivered());
    Group.Builder group =
        info.getGroupBuilder()
            .setName(entry.getName())
            .setStream(rules.getStream())
            .setStrategyValue(rules.getStrategyValue())
            .setMessageTimeout(
                ApiMessages.duration(
                    TimeUnit.MILLISECONDS.toNanos(rules.getMessageTimeoutMillis())))
            .setMaxRetries(rules.getMaxRetries())
            .setMaxMembers(rules.getMaxMembers())
            .setResolveLinks(rules.getResolveLinks())
            .putAllLabels(rules.getLabelsMap());
    if (info.getPropagator().getOptions().hasRetryFor()) {
      group.setRetryFor(info.getPropagator().getOptions().getRetryFor());
    }
    if (rules.getFromEnd()) {
      group.setFromEnd(true);
    } else {
      group.setFrom(rules.getFrom());
    }
    LongUnaryOperator revisionAt = log.source(rules.getStream())::revisionAt;
    if (rules.getStream().isEmpty()) {
      group.setFilter(info.getPropagator().getFilter());
      revisionAt = position -> position == 0 ? -1 : position;
    } else if (info.getPropagator().getFilter().getErasures()) {
      group.getFilterBuilder().setErasures(true);
    }
    LongStream.of(revisionAt.applyAsLong(progress.position()))
        .filter(known -> known >= 0)
        .forEach(info::setPassed);
    LongStream.of(revisionAt.applyAsLong(head)).filter(known -> known >= 0).forEach(info::setLast);
    for (GroupActivity.MemberActivity member : activity.members()) {
      info.addMembersBuilder()
          .setName(member.name())
          .setInFlight(member.inFlight())
          .setMaxInFlight(member.maxInFlight())
          .setDelivered(member.delivered());
    }
    return info.build();
  }
}

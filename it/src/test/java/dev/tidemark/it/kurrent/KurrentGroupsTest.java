package dev.tidemark.it.kurrent;

import static dev.tidemark.it.fixture.Fixtures.unique;
import static dev.tidemark.it.kurrent.KurrentClients.event;
import static dev.tidemark.it.kurrent.KurrentClients.events;
import static dev.tidemark.it.kurrent.KurrentClients.failure;
import static dev.tidemark.it.kurrent.KurrentClients.get;
import static dev.tidemark.it.kurrent.KurrentClients.status;
import static dev.tidemark.it.kurrent.KurrentClients.types;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.util.Durations;
import dev.tidemark.it.fixture.Fixtures;
import dev.tidemark.it.fixture.OnOneAndThreeNodes;
import dev.tidemark.it.kurrent.KurrentClients.Member;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.v1.Policy;
import dev.tidemark.v1.Receipt;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.kurrent.dbclient.AppendStreamRequest;
import io.kurrent.dbclient.AppendToStreamOptions;
import io.kurrent.dbclient.CreatePersistentSubscriptionToAllOptions;
import io.kurrent.dbclient.CreatePersistentSubscriptionToStreamOptions;
import io.kurrent.dbclient.EventData;
import io.kurrent.dbclient.NackAction;
import io.kurrent.dbclient.NamedConsumerStrategy;
import io.kurrent.dbclient.NotLeaderException;
import io.kurrent.dbclient.PersistentSubscription;
import io.kurrent.dbclient.PersistentSubscriptionInfo;
import io.kurrent.dbclient.PersistentSubscriptionToAllInfo;
import io.kurrent.dbclient.PersistentSubscriptionToStreamInfo;
import io.kurrent.dbclient.ReplayParkedMessagesOptions;
import io.kurrent.dbclient.ResolvedEvent;
import io.kurrent.dbclient.StreamState;
import io.kurrent.dbclient.SubscriptionFilter;
import io.kurrent.dbclient.UpdatePersistentSubscriptionToAllOptions;
import io.kurrent.dbclient.UpdatePersistentSubscriptionToStreamOptions;
import io.kurrent.dbclient.WriteResult;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class KurrentGroupsTest extends KurrentContract {
  private final String category = unique("order");
  private final String stream = category + "-1";
  private final String group = unique("billing");

  private static CreatePersistentSubscriptionToStreamOptions fromStart() {
    return CreatePersistentSubscriptionToStreamOptions.get().fromStart();
  }

  private void create(String source, CreatePersistentSubscriptionToStreamOptions options) {
    KurrentClients.done(kurrent.groups.createToStream(source, group, options));
  }

  private PersistentSubscription join(String source, Member member) {
    return get(kurrent.groups.subscribeToStream(source, group, member));
  }

  private PersistentSubscriptionToStreamInfo info() {
    return get(kurrent.groups.getInfoToStream(stream, group)).orElseThrow();
  }

  private static String exception(Throwable failure) {
    return KurrentClients.trailer(failure, "exception");
  }

  @OnOneAndThreeNodes
  void anAppendReturnsOnlyAfterItsEventIsAcknowledged(int nodes) {
    connect(nodes);
    create(stream, fromStart());
    String policy = Fixtures.put(rig.client(), Fixtures.allOf(group).addStreamPrefixes(category));
    var member = new Member();
    PersistentSubscription subscription = join(stream, member);

    CompletableFuture<WriteResult> append = kurrent.streams.appendToStream(stream, event("Placed"));
    ResolvedEvent placed = member.next("Placed");
    Fixtures.awaitHeld(rig.client(), policy, 1);
    assertThat(append).isNotDone();
    subscription.ack(placed);

    assertThat(get(append).getLogPosition()).isEqualTo(placed.getEvent().getPosition());
  }

  @OnOneAndThreeNodes
  void reportsAnUnsatisfiedPolicyForEveryKindOfWrite(int nodes) {
    connect(nodes);
    create(stream, fromStart());
    join(stream, new Member());
    String named =
        Fixtures.put(rig.client(), Fixtures.allOf(group).setTimeout(Durations.fromMillis(50)));
    Fixtures.put(
        rig.client(),
        Fixtures.allOf(group).addStreamPrefixes(category).setTimeout(Durations.fromMillis(50)));

    StatusRuntimeException byHeader =
        unsatisfied(
            kurrent.streams.appendToStream(
                stream,
                AppendToStreamOptions.get().header("tidemark-policy", named),
                events("A", "B")));
    assertThat(byHeader).hasMessageContaining(named);
    assertThat(KurrentClients.trailer(byHeader, "tidemark-revision")).isEqualTo("1");
    assertThat(KurrentClients.trailer(byHeader, "tidemark-position"))
        .isEqualTo("" + kurrent.read(stream).get(1).getEvent().getPosition().getCommitUnsigned());
    get(
        kurrent.streams.appendToStream(
            stream, AppendToStreamOptions.get().header("tidemark-policy", "none"), event("C")));
    unsatisfied(
        kurrent.streams.multiStreamAppend(
            List.of(
                    new AppendStreamRequest(
                        stream, List.of(event("D")).iterator(), StreamState.any()))
                .iterator()));
    assertThat(types(kurrent.read(stream))).containsExactly("A", "B", "C", "D");
    unsatisfied(kurrent.streams.deleteStream(stream));
    unsatisfied(kurrent.streams.tombstoneStream(stream));
  }

  private StatusRuntimeException unsatisfied(CompletableFuture<?> write) {
    StatusRuntimeException failure = status(Status.Code.FAILED_PRECONDITION, write);
    assertThat(failure).hasMessageContainingAll("committed at position", group);
    return failure;
  }

  @OnOneAndThreeNodes
  void aLaterAcknowledgementDoesNotPassAStuckEvent(int nodes) {
    connect(nodes);
    create(stream, fromStart());
    String policy = Fixtures.put(rig.client(), Fixtures.allOf(group));
    long stuck = kurrent.append(stream, "Stuck");
    long later = kurrent.append(stream, "Done");
    var member = new Member();
    PersistentSubscription first = join(stream, member);
    member.next("Stuck");
    first.ack(member.next("Done"));
    await().until(() -> info().getStats().getTotalInFlightMessages() == 1);

    for (long position : List.of(stuck, later)) {
      Fixtures.unsatisfied(
          Receipt.Reason.TIMED_OUT, () -> awaitPolicy(policy, position, Fixtures.BRIEF));
    }
    first.stop();
    var restarted = new Member();
    join(stream, restarted).ack(restarted.next("Stuck"));
    assertThat(awaitPolicy(policy, stuck, Duration.ofMinutes(1)).getOutcome())
        .isEqualTo(Receipt.Outcome.SATISFIED);
  }

  @OnOneAndThreeNodes
  void underStreamScopeAStuckEventHoldsUpOnlyItsOwnStream(int nodes) {
    connect(nodes);
    String source = "$ce-" + category;
    create(source, fromStart().resolveLinkTos());
    kurrent.append(stream, "Stuck");
    String policy =
        Fixtures.put(
            rig.client(),
            Fixtures.allOf(group).addStreamPrefixes(category).setScope(Policy.Scope.STREAM));
    var member = new Member();
    PersistentSubscription subscription = join(source, member);
    ResolvedEvent stuck = member.next("Stuck");
    CompletableFuture<WriteResult> behind = kurrent.streams.appendToStream(stream, event("Behind"));
    subscription.ack(member.next("Behind"));

    CompletableFuture<WriteResult> beside =
        kurrent.streams.appendToStream(category + "-2", event("Beside"));
    subscription.ack(member.next("Beside"));

    get(beside);
    Fixtures.awaitHeld(rig.client(), policy, 1);
    assertThat(behind).isNotDone();
    subscription.ack(stuck);
    assertThat(get(behind).getNextExpectedRevision().toRawLong()).isOne();
  }

  private Receipt awaitPolicy(String policy, long position, Duration timeout) {
    return rig.node("n1")
        .client()
        .await(dev.tidemark.client.Await.of(policy, position).withTimeout(timeout));
  }

  @OnOneAndThreeNodes
  void retriesParksAndReplays(int nodes) {
    connect(nodes);
    create(stream, fromStart().maxRetryCount(1));
    KurrentClients.done(kurrent.groups.replayParkedMessagesToStream(stream, group));
    var member = new Member();
    PersistentSubscription subscription = join(stream, member);
    kurrent.append(stream, "A");
    subscription.nack(NackAction.Retry, "busy", member.next("A"));
    Member.Delivered again = member.nextDelivery("A");
    assertThat(again.retries()).isEqualTo(1);
    subscription.nack(NackAction.Retry, "busy", again.event());
    kurrent.append(stream, "B", "C");
    subscription.nack(NackAction.Park, "bad", member.next("B"));
    subscription.nack(NackAction.Skip, "odd", member.next("C"));
    await().until(() -> info().getStats().getParkedMessageCount() == 2);

    KurrentClients.done(
        kurrent.groups.replayParkedMessagesToStream(
            stream, group, ReplayParkedMessagesOptions.get().stopAt(1)));
    subscription.ack(member.next("A"));
    await().until(() -> info().getStats().getParkedMessageCount() == 1);
    assertThat(member.inbox).isEmpty();
    KurrentClients.done(kurrent.groups.replayParkedMessagesToStream(stream, group));
    subscription.ack(member.next("B"));
    await().until(() -> info().getStats().getParkedMessageCount() == 0);
    assertThat(info().getStats().getLastCheckpointedEventRevision()).contains(2L);
  }

  @Test
  void pinnedKeepsAStreamInOrderThroughATimeout() {
    connect(1);
    String source = "$ce-" + category;
    create(
        source,
        fromStart()
            .resolveLinkTos()
            .messageTimeoutInMs(300)
            .maxRetryCount(1000)
            .namedConsumerStrategy(NamedConsumerStrategy.PINNED));
    kurrent.append(stream, "A", "B");
    var member = new Member();
    PersistentSubscription subscription = join(source, member);

    member.next("A");
    subscription.ack(member.next("A"));

    await().until(() -> member.inbox.stream().anyMatch(one -> one.type().equals("B")));
    assertThat(member.inbox).extracting(Member.Delivered::type).isSorted();
  }

  @OnOneAndThreeNodes
  void managesGroupsOnAStream(int nodes) {
    connect(nodes);
    assertThat(get(kurrent.groups.getInfoToStream(stream, group))).isEmpty();
    kurrent.append(stream, "A", "B");
    create(stream, fromStart().startFrom(1).maxSubscriberCount(1).readBatchSize(77));
    create(stream + "b", fromStart());
    assertThat(exception(failure(kurrent.groups.createToStream(stream, group))))
        .isEqualTo("persistent-subscription-exists");
    KurrentClients.done(kurrent.groups.createToStream(stream, "with space/é"));
    assertThat(get(kurrent.groups.listToStream(stream)))
        .extracting(PersistentSubscriptionInfo::getGroupName)
        .containsExactlyInAnyOrder(group, "with space/é");
    assertThat(get(kurrent.groups.listAll()))
        .filteredOn(one -> one.getGroupName().equals(group))
        .hasSize(2);

    var member = new Member();
    join(stream, member);
    member.next("B");
    assertThat(info().getConnections()).hasSize(1);
    assertThat(info().getSettings().getReadBatchSize()).isEqualTo(77);
    assertThat(exception(failure(kurrent.groups.subscribeToStream(stream, group, new Member()))))
        .isEqualTo("maximum-subscribers-reached");

    KurrentClients.done(
        kurrent.groups.updateToStream(
            stream,
            group,
            UpdatePersistentSubscriptionToStreamOptions.from(info().getSettings())
                .namedConsumerStrategy(NamedConsumerStrategy.DISPATCH_TO_SINGLE)));
    assertThat(exception(get(member.ending))).isEqualTo("persistent-subscription-dropped");
    assertThat(info().getSettings().getNamedConsumerStrategy().isDispatchToSingle()).isTrue();

    KurrentClients.done(kurrent.groups.restartSubsystem());
    var next = new Member();
    join(stream, next);
    next.next("B");
    KurrentClients.done(kurrent.groups.deleteToStream(stream, group));
    assertThat(exception(get(next.ending))).isEqualTo("persistent-subscription-does-not-exist");
    status(Status.Code.NOT_FOUND, kurrent.groups.deleteToStream(stream, group));
    assertThat(get(kurrent.groups.getInfoToStream(stream + "b", group))).isPresent();
  }

  @OnOneAndThreeNodes
  void managesGroupsOnAllAndSettlesASharedIdOnlyOnceAllAreAnswered(int nodes) {
    connect(nodes);
    KurrentClients.done(
        kurrent.groups.createToAll(
            group,
            CreatePersistentSubscriptionToAllOptions.get()
                .filter(SubscriptionFilter.newBuilder().addStreamNamePrefix(category).build())));
    KurrentClients.done(
        kurrent.groups.updateToAll(
            group, UpdatePersistentSubscriptionToAllOptions.get().maxRetryCount(3)));
    var member = new Member();
    PersistentSubscription subscription = get(kurrent.groups.subscribeToAll(group, member));
    EventData shared = event("Shared");
    get(kurrent.streams.appendToStream(stream, shared));
    get(kurrent.streams.appendToStream(stream + "b", shared));
    long last = kurrent.append(stream, "Parked");
    ResolvedEvent one = member.next("Shared");
    ResolvedEvent two = member.next("Shared");
    Supplier<PersistentSubscriptionToAllInfo> info =
        () -> get(kurrent.groups.getInfoToAll(group)).orElseThrow();

    subscription.ack(two);
    subscription.nack(NackAction.Park, "bad", member.next("Parked"));
    await().until(() -> info.get().getStats().getParkedMessageCount() == 1);
    assertThat(info.get().getStats().getTotalInFlightMessages()).isEqualTo(2);
    subscription.ack(one);
    await().until(() -> Fixtures.propagator(rig.client(), group).getPosition() >= last);

    KurrentClients.done(
        kurrent.groups.replayParkedMessagesToAll(group, ReplayParkedMessagesOptions.get()));
    member.next("Parked");
    assertThat(info.get().getSettings().getMaxRetryCount()).isEqualTo(3);
    assertThat(get(kurrent.groups.listToAll())).anyMatch(each -> each.getGroupName().equals(group));
    KurrentClients.done(kurrent.groups.deleteToAll(group));
    assertThat(get(kurrent.groups.getInfoToAll(group))).isEmpty();
  }

  @Test
  void aFollowerServesAllButConsumers() {
    rig = rigs.three();
    NodeProcess leader = rig.leader();
    kurrent = new KurrentClients(rig.others(leader).subList(0, 1));
    create(stream, fromStart());
    kurrent.append(stream, "A");
    assertThat(types(kurrent.read(stream))).containsExactly("A");

    var member = new Member();
    assertThat(failure(kurrent.groups.subscribeToStream(stream, group, member)))
        .as("the one status on which this client looks for another node")
        .hasMessageContaining("UNAVAILABLE");

    assertThat(get(member.ending))
        .isInstanceOfSatisfying(
            NotLeaderException.class,
            moved ->
                assertThat(leader.address()).endsWith(":" + moved.getLeaderEndpoint().getPort()));
  }

  @Test
  void goesOnAfterTheLeaderIsKilledAndRedeliversTheStuckEvent() {
    connect(3);
    create(stream, fromStart());
    kurrent.append(stream, "Stuck", "Done");
    var member = new Member();
    PersistentSubscription subscription = join(stream, member);
    member.next("Stuck");
    subscription.ack(member.next("Done"));
    await().until(() -> info().getStats().getTotalInFlightMessages() == 1);

    rig.leader().kill();

    assertThat(get(member.ending)).isNotNull();
    EventData after = event("After");
    await()
        .ignoreExceptions()
        .until(() -> get(kurrent.streams.appendToStream(stream, after)) != null);
    assertThat(types(kurrent.read(stream))).containsExactly("Stuck", "Done", "After");
    Member next =
        await()
            .ignoreExceptions()
            .until(
                () -> {
                  var joining = new Member();
                  join(stream, joining);
                  return joining;
                },
                Objects::nonNull);
    next.next("Stuck");
  }
}

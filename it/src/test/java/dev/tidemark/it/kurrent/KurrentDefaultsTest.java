package dev.tidemark.it.kurrent;

import static dev.tidemark.it.fixture.Fixtures.unique;
import static dev.tidemark.it.kurrent.KurrentClients.done;
import static dev.tidemark.it.kurrent.KurrentClients.event;
import static dev.tidemark.it.kurrent.KurrentClients.failure;
import static dev.tidemark.it.kurrent.KurrentClients.get;
import static dev.tidemark.it.kurrent.KurrentClients.status;
import static dev.tidemark.it.kurrent.KurrentClients.trailer;
import static dev.tidemark.it.kurrent.KurrentClients.types;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import dev.tidemark.client.Read;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.Filter;
import dev.tidemark.v1.PoisonEvent;
import io.grpc.CallOptions;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.stub.ClientCalls;
import io.kurrent.dbclient.CreatePersistentSubscriptionToAllOptions;
import io.kurrent.dbclient.CreatePersistentSubscriptionToStreamOptions;
import io.kurrent.dbclient.DeleteStreamOptions;
import io.kurrent.dbclient.EventData;
import io.kurrent.dbclient.NackAction;
import io.kurrent.dbclient.NamedConsumerStrategy;
import io.kurrent.dbclient.PersistentSubscription;
import io.kurrent.dbclient.ReadStreamOptions;
import io.kurrent.dbclient.ResolvedEvent;
import io.kurrent.dbclient.StreamMetadata;
import io.kurrent.dbclient.StreamNotFoundException;
import io.kurrent.dbclient.StreamState;
import io.kurrent.dbclient.SubscribeToAllOptions;
import io.kurrent.dbclient.SubscribeToStreamOptions;
import io.kurrent.dbclient.SubscriptionFilter;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent;
import io.kurrent.dbclient.proto.persistentsubscriptions.PersistentSubscriptionsGrpc;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * What KurrentDB's other clients send when they are left to their defaults, sent by its Java
 * client.
 */
@Tag("long")
class KurrentDefaultsTest extends KurrentContract {
  private final String stream = unique("order") + "-1";
  private final String group = unique("billing");

  private static CreatePersistentSubscriptionToStreamOptions fromStart() {
    return CreatePersistentSubscriptionToStreamOptions.get().fromStart();
  }

  private void appendCorrelated(String to, String type, String id) {
    byte[] metadata = ("{\"$correlationId\":\"" + id + "\"}").getBytes(UTF_8);
    get(
        kurrent.streams.appendToStream(
            to,
            EventData.builderAsJson(type, "{}".getBytes(UTF_8)).metadataAsBytes(metadata).build()));
  }

  @Test
  void excludesNamesAsPythonAsks() {
    connect(1);
    String pattern = "^(?!(\\$.+$|Snapshot$))";
    long start = kurrent.append(stream, "Before");
    kurrent.append(stream, "A", "Snapshot", "$system", "Snapshots");
    kurrent.append("Snapshot", "Snapshot");
    kurrent.append(stream, "MySnapshot");
    var byType = SubscriptionFilter.newBuilder().withEventTypeRegularExpression(pattern).build();
    var byStream = SubscriptionFilter.newBuilder().withStreamNameRegularExpression(pattern).build();
    var after = new io.kurrent.dbclient.Position(start, start);

    var heard = new KurrentClients.Heard();
    get(
        kurrent.streams.subscribeToAll(
            heard, SubscribeToAllOptions.get().fromPosition(after).filter(byType)));
    heard.awaitTypes("A", "Snapshots", "MySnapshot");
    var streams = new KurrentClients.Heard();
    get(
        kurrent.streams.subscribeToAll(
            streams, SubscribeToAllOptions.get().fromPosition(after).filter(byStream)));
    streams.awaitTypes("A", "Snapshot", "$system", "Snapshots", "MySnapshot");
    assertThat(
            rig.client()
                .read(
                    Read.all()
                        .from(start + 1)
                        .withFilter(Filter.newBuilder().setTypePattern(pattern).build())))
        .extracting(Event::getType)
        .containsExactly("A", "Snapshots", "MySnapshot");
    done(
        kurrent.groups.createToAll(
            group, CreatePersistentSubscriptionToAllOptions.get().startFrom(after).filter(byType)));
    var member = new KurrentClients.Member();
    get(kurrent.groups.subscribeToAll(group, member));
    Stream.of("Before", "A", "Snapshots", "MySnapshot").forEach(member::next);
    done(kurrent.groups.deleteToAll(group));
  }

  @Test
  void deletesAStreamThatWasNeverWrittenAndKeepsMetadataBesideTheDeletion() {
    connect(1);
    get(kurrent.streams.deleteStream(stream + "a"));
    get(
        kurrent.streams.deleteStream(
            stream + "b", DeleteStreamOptions.get().streamState(StreamState.noStream())));
    assertThat(failure(kurrent.streams.readStream(stream + "b", ReadStreamOptions.get())))
        .isInstanceOf(StreamNotFoundException.class);
    get(
        kurrent.streams.appendToStream(
            stream + "b", KurrentClients.expecting(StreamState.noStream()), event("A")));
    assertThat(kurrent.read(stream + "b"))
        .singleElement()
        .matches(one -> one.getEvent().getRevision() == 0);

    kurrent.append(stream, "A");
    get(kurrent.streams.deleteStream(stream));
    StreamMetadata metadata = get(kurrent.streams.getStreamMetadata(stream));
    metadata.setCustomProperties(Map.of("foo", 1));
    get(kurrent.streams.setStreamMetadata(stream, metadata));
    StreamMetadata read = get(kurrent.streams.getStreamMetadata(stream));
    assertThat(read.getTruncateBefore()).isEqualTo(Long.MAX_VALUE);
    assertThat(read.getCustomProperties()).containsEntry("foo", 1);
  }

  @Test
  void linksTheEventsOfACorrelationId() {
    connect(1);
    String id = unique("request");
    String linked = "$bc-" + id;
    appendCorrelated(stream, "A", id);
    appendCorrelated(stream, "Other", id + "x");
    appendCorrelated(stream + "b", "B", id);
    var heard = new KurrentClients.Heard();
    get(
        kurrent.streams.subscribeToStream(
            linked, heard, SubscribeToStreamOptions.get().fromRevision(0).resolveLinkTos()));
    heard.awaitTypes("B");
    kurrent.append(stream, "Plain");
    appendCorrelated(stream, "C", id);
    heard.awaitTypes("B", "C");

    List<ResolvedEvent> back =
        kurrent.read(linked, ReadStreamOptions.get().backwards().fromEnd().resolveLinkTos());
    assertThat(types(back)).containsExactly("C", "B", "A");
    assertThat(back).extracting(one -> one.getLink().getRevision()).containsExactly(2L, 1L, 0L);
    assertThat(failure(kurrent.streams.readStream(linked + "y", ReadStreamOptions.get())))
        .isInstanceOf(StreamNotFoundException.class);
    done(kurrent.groups.createToStream(linked, group, fromStart().startFrom(1).resolveLinkTos()));
    var member = new KurrentClients.Member();
    get(kurrent.groups.subscribeToStream(linked, group, member));
    Stream.of("B", "C").forEach(member::next);
  }

  @Test
  void pinsByTheCorrelationIdOfALinksTarget() {
    connect(1);
    String links = unique("links");
    appendCorrelated(stream, "A1", "a");
    appendCorrelated(stream + "b", "A2", "a");
    appendCorrelated(stream, "B1", "b");
    get(
        kurrent.streams.appendToStream(
            links,
            event("$>", "0@" + stream),
            event("$>", "0@" + stream + "b"),
            event("$>", "1@" + stream)));
    done(
        kurrent.groups.createToStream(
            links,
            group,
            fromStart()
                .resolveLinkTos()
                .namedConsumerStrategy(NamedConsumerStrategy.PINNED_BY_CORRELATION)));
    var member = new KurrentClients.Member();
    PersistentSubscription joined = get(kurrent.groups.subscribeToStream(links, group, member));

    ResolvedEvent first = member.next("A1");
    member.next("B1");
    joined.ack(first);
    member.next("A2");
    assertThat(
            get(kurrent.groups.getInfoToStream(links, group))
                .orElseThrow()
                .getSettings()
                .getNamedConsumerStrategy()
                .toString())
        .isEqualTo(NamedConsumerStrategy.PINNED_BY_CORRELATION.toString());
  }

  @Test
  void showsAndDeletesParkedEventsAsAStream() {
    connect(1);
    String parked = "$persistentsubscription-" + stream + "::" + group + "-parked";
    kurrent.append(stream, "A", "B", "C");
    done(kurrent.groups.createToStream(stream, group, fromStart()));
    assertThat(failure(kurrent.streams.readStream(parked, ReadStreamOptions.get())))
        .isInstanceOf(StreamNotFoundException.class);
    var member = new KurrentClients.Member();
    PersistentSubscription joined = get(kurrent.groups.subscribeToStream(stream, group, member));
    joined.nack(NackAction.Park, "no stock", member.next("A"));
    joined.ack(member.next("B"));
    joined.nack(NackAction.Park, "no card", member.next("C"));
    await().ignoreExceptions().until(() -> kurrent.read(parked).size() == 2);

    assertThat(kurrent.read(parked))
        .extracting(one -> new String(one.getEvent().getEventData(), UTF_8))
        .containsExactly("0@" + stream, "2@" + stream);
    ResolvedEvent last =
        kurrent
            .read(
                parked, ReadStreamOptions.get().backwards().fromEnd().maxCount(1).resolveLinkTos())
            .get(0);
    assertThat(last.getEvent().getEventType()).isEqualTo("C");
    assertThat(last.getLink().getRevision()).isEqualTo(1);
    assertThat(new String(last.getLink().getUserMetadata(), UTF_8))
        .isEqualTo("{\"reason\":\"no card\"}");
    get(kurrent.streams.deleteStream(parked));
    assertThat(rig.client().admin().listPoison(group))
        .allMatch(one -> one.getState() == PoisonEvent.State.SKIPPED)
        .hasSize(2);
  }

  @Test
  void sendsPythonToTheLeaderWithTheStatusThatItKnows() {
    connect(3);
    done(kurrent.groups.createToStream(stream, group));
    ManagedChannel python =
        Grpc.newChannelBuilder(
                rig.others(rig.leader()).get(0).address(), InsecureChannelCredentials.create())
            .userAgent("grpc-python/1.70.0")
            .build();
    var join = Persistent.ReadReq.newBuilder();
    join.getOptionsBuilder()
        .setGroupName(group)
        .getStreamIdentifierBuilder()
        .setStreamName(ByteString.copyFromUtf8(stream));
    try {
      assertThatThrownBy(
              () -> {
                var call =
                    ClientCalls.blockingBidiStreamingCall(
                        python, PersistentSubscriptionsGrpc.getReadMethod(), CallOptions.DEFAULT);
                call.write(join.build());
                call.read();
              })
          .hasMessage("NOT_FOUND: Leader info available");
    } finally {
      python.shutdownNow();
    }
  }

  @Test
  void refusesTheGroupSettingsThatKurrentRefuses() {
    connect(1);
    Throwable refused =
        status(
            Status.Code.INTERNAL,
            kurrent.groups.createToStream(
                stream, group, fromStart().readBatchSize(500).historyBufferSize(500)));
    assertThat(trailer(refused, "exception")).isEqualTo("persistent-subscription-failed");
    assertThat(trailer(refused, "reason")).contains("read batch size");
    var pastTheHead =
        CreatePersistentSubscriptionToAllOptions.get()
            .startFrom(new io.kurrent.dbclient.Position(1L << 40, 1L << 40));
    status(Status.Code.INTERNAL, kurrent.groups.createToAll(group, pastTheHead));
  }
}

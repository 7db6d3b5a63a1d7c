package dev.tidemark.it.kurrent;

import static dev.tidemark.it.fixture.Fixtures.unique;
import static dev.tidemark.it.kurrent.KurrentClients.event;
import static dev.tidemark.it.kurrent.KurrentClients.events;
import static dev.tidemark.it.kurrent.KurrentClients.failure;
import static dev.tidemark.it.kurrent.KurrentClients.get;
import static dev.tidemark.it.kurrent.KurrentClients.status;
import static dev.tidemark.it.kurrent.KurrentClients.types;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tidemark.it.fixture.OnOneAndThreeNodes;
import dev.tidemark.it.kurrent.KurrentClients.Heard;
import io.grpc.Status;
import io.kurrent.dbclient.AppendResponse;
import io.kurrent.dbclient.AppendStreamRequest;
import io.kurrent.dbclient.DeleteStreamOptions;
import io.kurrent.dbclient.EventData;
import io.kurrent.dbclient.MultiStreamAppendResponse;
import io.kurrent.dbclient.Position;
import io.kurrent.dbclient.ReadAllOptions;
import io.kurrent.dbclient.ReadMessage;
import io.kurrent.dbclient.ReadStreamOptions;
import io.kurrent.dbclient.RecordSizeExceededException;
import io.kurrent.dbclient.RecordedEvent;
import io.kurrent.dbclient.ResolvedEvent;
import io.kurrent.dbclient.StreamDeletedException;
import io.kurrent.dbclient.StreamMetadata;
import io.kurrent.dbclient.StreamNotFoundException;
import io.kurrent.dbclient.StreamState;
import io.kurrent.dbclient.StreamTombstonedException;
import io.kurrent.dbclient.SubscribeToAllOptions;
import io.kurrent.dbclient.SubscribeToStreamOptions;
import io.kurrent.dbclient.Subscription;
import io.kurrent.dbclient.SubscriptionFilter;
import io.kurrent.dbclient.WriteResult;
import io.kurrent.dbclient.WrongExpectedVersionException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;

class KurrentStreamsTest extends KurrentContract {
  private final String stream = unique("kurrent") + "-1";

  private CompletableFuture<WriteResult> append(StreamState expected, EventData... events) {
    return kurrent.streams.appendToStream(stream, KurrentClients.expecting(expected), events);
  }

  @OnOneAndThreeNodes
  void readsBackWhatWasAppended(int nodes) {
    connect(nodes);
    EventData json =
        EventData.builderAsJson(UUID.randomUUID(), "A", "{\"n\": 1}".getBytes(UTF_8))
            .metadataAsBytes(new byte[] {1, 2})
            .build();
    EventData binary = EventData.builderAsBinary("B", new byte[] {0, -1}).build();
    Instant before = Instant.now().minusSeconds(60);

    WriteResult written = get(append(StreamState.noStream(), json, binary, event("C", "not JSON")));

    assertThat(written.getNextExpectedRevision()).isEqualTo(StreamState.streamRevision(2));
    List<RecordedEvent> read = kurrent.read(stream).stream().map(ResolvedEvent::getEvent).toList();
    assertThat(read)
        .extracting(RecordedEvent::getContentType)
        .containsExactly("application/json", "application/octet-stream", "application/json");
    assertThat(read.get(0).getEventId()).isEqualTo(json.getEventId());
    assertThat(read.get(0).getUserMetadata()).containsExactly(1, 2);
    assertThat(read.get(0).getCreated()).isBetween(before, before.plusSeconds(300));
    assertThat(read.get(1).getEventData()).containsExactly(0, -1);
    assertThat(read.get(2).getEventData()).asString(UTF_8).isEqualTo("not JSON");
    assertThat(read.get(2).getPosition()).isEqualTo(written.getLogPosition());
    assertThat(get(kurrent.streams.getServerVersion())).isPresent();
  }

  @OnOneAndThreeNodes
  void readsFromAnyPlaceInEitherDirection(int nodes) {
    connect(nodes);
    long last = kurrent.append(stream, "A", "B", "C");
    var second = new Position(last - 1, last - 1);

    assertThat(types(kurrent.read(stream, ReadStreamOptions.get().fromRevision(1))))
        .containsExactly("B", "C");
    assertThat(types(kurrent.read(stream, ReadStreamOptions.get().fromRevision(1).backwards())))
        .containsExactly("B", "A");
    assertThat(
            types(kurrent.read(stream, ReadStreamOptions.get().fromEnd().backwards().maxCount(1))))
        .containsExactly("C");
    assertThat(kurrent.read(stream, ReadStreamOptions.get().fromRevision(9))).isEmpty();
    assertThat(kurrent.read(stream, ReadStreamOptions.get().fromEnd())).isEmpty();
    assertThat(failure(kurrent.streams.readStream(stream + "x", ReadStreamOptions.get())))
        .isInstanceOf(StreamNotFoundException.class);
    assertThat(readAll(ReadAllOptions.get().fromPosition(second).maxCount(2)))
        .containsExactly("B", "C");
    assertThat(readAll(ReadAllOptions.get().fromPosition(second).backwards().maxCount(1)))
        .containsExactly("A");
    assertThat(readAll(ReadAllOptions.get().fromStart().backwards())).isEmpty();
    assertThat(readAll(ReadAllOptions.get().fromEnd().backwards().maxCount(2))).hasSize(2);
    assertThat(drain(kurrent.streams.readStreamReactive(stream))).containsExactly("A", "B", "C");
    assertThat(
            drain(
                kurrent.streams.readAllReactive(
                    ReadAllOptions.get().fromPosition(second).maxCount(2))))
        .containsExactly("B", "C");
  }

  private List<String> readAll(ReadAllOptions options) {
    return types(get(kurrent.streams.readAll(options)).getEvents());
  }

  private static List<String> drain(Publisher<ReadMessage> messages) {
    var all = new CompletableFuture<List<ResolvedEvent>>();
    messages.subscribe(
        new Subscriber<>() {
          private final List<ResolvedEvent> seen = new ArrayList<>();

          @Override
          public void onSubscribe(org.reactivestreams.Subscription subscription) {
            subscription.request(100);
          }

          @Override
          public void onNext(ReadMessage message) {
            if (message.hasEvent()) {
              seen.add(message.getEvent());
            }
          }

          @Override
          public void onError(Throwable failure) {
            all.completeExceptionally(failure);
          }

          @Override
          public void onComplete() {
            all.complete(seen);
          }
        });
    return types(get(all));
  }

  @Test
  void readsAndFollowsMoreThanTheNetworkBuffers() {
    connect(1);
    for (int i = 0; i < 4; i++) {
      EventData[] batch =
          Stream.generate(() -> EventData.builderAsBinary("A", new byte[2000]).build())
              .limit(1000)
              .toArray(EventData[]::new);
      get(append(StreamState.any(), batch));
    }
    var heard = new Heard();
    get(kurrent.streams.subscribeToStream(stream, heard));

    assertThat(kurrent.read(stream))
        .extracting(one -> one.getEvent().getRevision())
        .isEqualTo(LongStream.range(0, 4000).boxed().toList());
    assertThat(get(heard.eventsWhenCaughtUp)).isEqualTo(4000);
  }

  @OnOneAndThreeNodes
  void checksExpectationsAndRecognisesRepeats(int nodes) {
    connect(nodes);
    EventData a = event("A");
    EventData b = event("B");
    assertWrong(append(StreamState.streamExists(), a), StreamState.noStream());
    assertThat(get(append(StreamState.noStream())).getNextExpectedRevision())
        .isEqualTo(StreamState.noStream());
    Position first = get(append(StreamState.noStream(), a, b)).getLogPosition();
    StreamState one = StreamState.streamRevision(1);

    assertThat(get(append(StreamState.noStream(), a, b)).getLogPosition()).isEqualTo(first);
    assertThat(get(append(StreamState.any(), a, b)).getLogPosition()).isEqualTo(first);
    assertThat(get(append(StreamState.noStream(), a)).getNextExpectedRevision())
        .isEqualTo(StreamState.streamRevision(0));
    assertThat(get(append(one)).getNextExpectedRevision()).isEqualTo(one);
    assertWrong(append(StreamState.streamRevision(5)), one);
    assertWrong(append(StreamState.noStream(), event("C")), one);
    assertWrong(append(StreamState.noStream(), a, event("C")), one);
    assertWrong(append(StreamState.any(), a, event("C")), one);
    assertThat(status(Status.Code.ALREADY_EXISTS, append(one, a))).hasMessageContaining("id twice");
    status(Status.Code.ALREADY_EXISTS, append(StreamState.any(), event("C"), a));
    assertThat(types(kurrent.read(stream))).containsExactly("A", "B");
  }

  private static void assertWrong(CompletableFuture<?> call, StreamState actual) {
    assertThat(failure(call))
        .isInstanceOfSatisfying(
            WrongExpectedVersionException.class,
            wrong -> assertThat(wrong.getActualState()).isEqualTo(actual));
  }

  @OnOneAndThreeNodes
  void appliesMetadataAndDeletions(int nodes) {
    connect(nodes);
    assertWrong(
        kurrent.streams.deleteStream(stream, DeleteStreamOptions.get().streamRevision(0)),
        StreamState.noStream());
    var metadata = new StreamMetadata();
    metadata.setMaxCount(9L);
    get(kurrent.streams.setStreamMetadata(stream, metadata));
    metadata.setMaxCount(2L);
    metadata.setCacheControl(5L);
    metadata.setCustomProperties(Map.of("owner", "shop"));
    get(kurrent.streams.setStreamMetadata(stream, metadata));
    assertWrong(
        kurrent.streams.setStreamMetadata(
            stream, KurrentClients.expecting(StreamState.streamRevision(0)), metadata),
        StreamState.streamRevision(1));
    get(append(StreamState.streamExists(), events("A", "B", "C")));
    assertThat(get(kurrent.streams.getStreamMetadata(stream))).isEqualTo(metadata);
    assertThat(types(kurrent.read(stream))).containsExactly("B", "C");

    assertWrong(
        kurrent.streams.deleteStream(stream, DeleteStreamOptions.get().streamRevision(0)),
        StreamState.streamRevision(2));
    assertThat(get(kurrent.streams.deleteStream(stream)).getPosition().getCommitUnsigned())
        .isPositive();
    assertThat(failure(kurrent.streams.readStream(stream, ReadStreamOptions.get())))
        .isInstanceOf(StreamNotFoundException.class);
    assertThat(get(kurrent.streams.getStreamMetadata(stream)).getTruncateBefore())
        .isEqualTo(Long.MAX_VALUE);
    get(append(StreamState.noStream(), event("D")));
    assertThat(get(kurrent.streams.getStreamMetadata(stream)).getTruncateBefore()).isEqualTo(3);

    var heard = new Heard();
    get(kurrent.streams.subscribeToStream(stream, heard));
    heard.awaitTypes("D");
    get(kurrent.streams.tombstoneStream(stream));
    assertThat(KurrentClients.trailer(get(heard.ending), "exception")).isEqualTo("stream-deleted");
    heard.awaitTypes("D", "$streamDeleted");
    assertThat(heard.events.get(1).getEvent().getRevision()).isEqualTo(Long.MAX_VALUE);
    assertThat(failure(append(StreamState.any(), event("E"))))
        .isInstanceOf(StreamDeletedException.class);
    assertThat(failure(kurrent.streams.readStream(stream, ReadStreamOptions.get())))
        .hasMessageContaining("is deleted");
  }

  @OnOneAndThreeNodes
  void resolvesLinksAndServesDerivedStreams(int nodes) {
    connect(nodes);
    String category = unique("linked");
    String type = unique("Type");
    kurrent.append(category + "-1", type, "B");
    kurrent.append(category + "-2", type);
    get(
        append(
            StreamState.any(),
            event("$>", "1@" + category + "-1"),
            event("$>", "7@" + category + "-1"),
            event("$>", "x@y")));
    var resolving = ReadStreamOptions.get().resolveLinkTos();

    List<ResolvedEvent> links = kurrent.read(stream, resolving);
    assertThat(links.get(0).getEvent().getEventType()).isEqualTo("B");
    assertThat(links.get(0).getLink().getStreamId()).isEqualTo(stream);
    assertThat(links.get(1).getEvent()).isNull();
    assertThat(links.get(2).getLink()).isNull();
    assertThat(types(kurrent.read(stream))).containsOnly("$>");
    assertThat(types(kurrent.read("$ce-" + category, resolving))).containsExactly(type, "B", type);
    assertThat(kurrent.read("$et-" + type, resolving))
        .extracting(one -> one.getLink().getRevision())
        .containsExactly(0L, 1L);
    assertThat(
            kurrent.read(
                "$streams",
                ReadStreamOptions.get().resolveLinkTos().fromEnd().backwards().maxCount(9)))
        .anyMatch(one -> one.getEvent().getStreamId().equals(category + "-2"));
    assertThat(failure(kurrent.streams.readStream("$ce-" + unique("none"), resolving)))
        .isInstanceOf(StreamNotFoundException.class);

    var heard = new Heard();
    get(
        kurrent.streams.subscribeToStream(
            "$ce-" + category,
            heard,
            SubscribeToStreamOptions.get().resolveLinkTos().fromRevision(1)));
    kurrent.append(category + "-3", "C");
    heard.awaitTypes(type, "C");

    var elsewhere = SubscribeToStreamOptions.get().fromRevision(4);
    assertThat(
            failure(kurrent.streams.subscribeToStream("$ce-" + category, new Heard(), elsewhere)))
        .hasMessageContaining("revision 4 is past the end");
  }

  @OnOneAndThreeNodes
  void subscribesWithFiltersAndCheckpoints(int nodes) {
    connect(nodes);
    String type = unique("Wanted");
    long start = kurrent.append(stream, type);
    long head = kurrent.append(stream, "B", type, "C");
    var checkpoints = new CopyOnWriteArrayList<Long>();
    SubscriptionFilter filter =
        SubscriptionFilter.newBuilder()
            .withEventTypeRegularExpression("^" + type)
            .withCheckpointer(
                (subscription, position) -> {
                  checkpoints.add(position.getCommitUnsigned());
                  return completedFuture(null);
                })
            .build();
    var filtered = new Heard();
    var fromEnd = new Heard();
    var byPrefix = new Heard();

    get(
        kurrent.streams.subscribeToAll(
            filtered,
            SubscribeToAllOptions.get().fromPosition(new Position(start, start)).filter(filter)));
    get(
        kurrent.streams.subscribeToStream(
            stream, fromEnd, SubscribeToStreamOptions.get().fromEnd()));
    Subscription stopped =
        get(
            kurrent.streams.subscribeToAll(
                byPrefix,
                SubscribeToAllOptions.get()
                    .fromEnd()
                    .filter(SubscriptionFilter.newBuilder().addStreamNamePrefix(stream).build())));
    assertThat(get(filtered.eventsWhenCaughtUp)).isEqualTo(1);
    assertThat(checkpoints).isSorted().doesNotHaveDuplicates().anyMatch(at -> at >= head);
    kurrent.append(stream, "D", type);

    filtered.awaitTypes(type, type);
    fromEnd.awaitTypes("D", type);
    byPrefix.awaitTypes("D", type);
    stopped.stop();
  }

  @OnOneAndThreeNodes
  void appendsToSeveralStreamsAtOnce(int nodes) {
    connect(nodes);
    String other = stream + "b";
    kurrent.append(other, "A");
    EventData tagged =
        EventData.builderAsJson("B", "{}".getBytes(UTF_8))
            .metadataAsBytes("{\"by\":\"ann\"}".getBytes(UTF_8))
            .build();

    assertWrong(
        session(
            part(stream, StreamState.any(), tagged), part(other, StreamState.noStream(), tagged)),
        StreamState.streamRevision(0));
    MultiStreamAppendResponse response =
        get(
            session(
                part(stream, StreamState.noStream(), tagged),
                part(other, StreamState.streamRevision(0), event("C"))));

    assertThat(response.getResults())
        .extracting(AppendResponse::getStreamRevision)
        .containsExactly(0L, 1L);
    assertThat(kurrent.read(stream).get(0).getEvent().getUserMetadata())
        .asString(UTF_8)
        .contains("\"by\":\"ann\"", "\"$schema.format\":\"Json\"");
    EventData huge = EventData.builderAsBinary("D", new byte[1 << 20]).build();
    assertThat(failure(session(part(stream, StreamState.any(), huge))))
        .isInstanceOf(RecordSizeExceededException.class);
    status(
        Status.Code.ABORTED,
        session(
            part(other, StreamState.any(), event("D")),
            part(other, StreamState.any(), event("E"))));
    get(kurrent.streams.tombstoneStream(other));
    assertThat(failure(session(part(other, StreamState.any(), event("D")))))
        .isInstanceOf(StreamTombstonedException.class);
  }

  private static AppendStreamRequest part(String stream, StreamState expected, EventData event) {
    return new AppendStreamRequest(stream, List.of(event).iterator(), expected);
  }

  private CompletableFuture<MultiStreamAppendResponse> session(AppendStreamRequest... parts) {
    return kurrent.streams.multiStreamAppend(List.of(parts).iterator());
  }

  @Test
  void saysWhatItDoesNotSupportOrCannotHold() {
    connect(1);
    for (String system : List.of("$category-a", "$settings", "$et-$deleted")) {
      assertThat(
              status(
                  Status.Code.UNIMPLEMENTED,
                  kurrent.streams.readStream(system, ReadStreamOptions.get())))
          .hasMessageContaining("does not support the system stream " + system);
    }
    status(Status.Code.UNIMPLEMENTED, kurrent.streams.appendToStream("$settings", event("A")));
    EventData[] large =
        Stream.generate(() -> EventData.builderAsBinary("A", new byte[900_000]).build())
            .limit(4)
            .toArray(EventData[]::new);
    // More in all than there is room for, so a refusal must give its room back.
    for (int i = 0; i < 25; i++) {
      Throwable refused = status(Status.Code.INVALID_ARGUMENT, append(StreamState.any(), large));
      assertThat(KurrentClients.trailer(refused, "maximum-append-size")).isEqualTo("3145728");
    }
  }

  @Test
  @Tag("long")
  @Tag("busy") // It only waits, which leaves the machine to a busy test beside it.
  void anIdleSubscriptionSurvivesForMinutes() {
    connect(1);
    var heard = new Heard();
    var member = new KurrentClients.Member();
    KurrentClients.done(kurrent.groups.createToStream(stream, unique("idle")));
    String group = get(kurrent.groups.listToStream(stream)).get(0).getGroupName();
    get(kurrent.streams.subscribeToStream(stream, heard));
    get(kurrent.groups.subscribeToStream(stream, group, member));

    await()
        .during(Duration.ofMinutes(3))
        .atMost(Duration.ofMinutes(4))
        .until(() -> !heard.ending.isDone() && !member.ending.isDone());
    kurrent.append(stream, "A");

    heard.awaitTypes("A");
    member.next("A");
  }
}

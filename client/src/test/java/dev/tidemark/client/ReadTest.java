package dev.tidemark.client;

import static dev.tidemark.client.ScriptedNode.take;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.ReadResponse;
import dev.tidemark.v1.StreamsGrpc;
import io.grpc.Status;
import java.time.Duration;
import java.util.ArrayList;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class ReadTest extends TwoNodes {
  @Test
  void aBrokenReadResumesWhereItWasAndSeesNoFurtherThanBefore() throws Exception {
    breakAfter(page("log", 4, 1, 2));
    var onSecond = second.calls(StreamsGrpc.getReadMethod());
    var events = client.readAsync(Read.all().withLimit(10));

    var resumed = take(onSecond);
    var request = resumed.next();
    resumed.send(page("log", 6, 3, 4, 5, 6));

    assertThat(request.getFrom()).isEqualTo(3);
    assertThat(request.getLimit()).isEqualTo(8);
    assertThat(request.getFreshness().getMinPosition()).isEqualTo(4);
    assertThat(events.get()).extracting(Event::getPosition).containsExactly(1L, 2L, 3L, 4L);
  }

  @Test
  void aReadResumesWhileItsConsumerHasPaused() throws Exception {
    first.on(
        StreamsGrpc.getReadMethod(),
        (peer, request) -> {
          for (long position = 1; position <= 3; position++) {
            peer.send(page("log", 4, position));
          }
          peer.end(Status.UNAVAILABLE);
        });
    var onSecond = second.calls(StreamsGrpc.getReadMethod());

    try (var events = client.scan(Read.all())) {
      var resumed = take(onSecond);
      assertThat(resumed.next().getFrom()).isEqualTo(4);
      resumed.answer(page("log", 4, 4));

      var positions = new ArrayList<Long>();
      events.forEach(event -> positions.add(event.getPosition()));
      assertThat(positions).containsExactly(1L, 2L, 3L, 4L);
    }
  }

  @Test
  void aBackwardsReadThatBreaksAfterItsLastEventIsComplete() {
    breakAfter(page("log", 2, 2, 1));

    assertThat(client.read(Read.stream("s").backwards()))
        .extracting(Event::getRevision)
        .containsExactly(1L, 0L);
  }

  @Test
  void aReadDoesNotContinueInAnotherHistory() {
    breakAfter(page("log", 4, 1));
    second.on(StreamsGrpc.getReadMethod(), (peer, request) -> peer.answer(page("restored", 4, 2)));

    try (var events = client.scan(Read.all())) {
      assertThat(events.iterator().next().getPosition()).isEqualTo(1);
      assertThatThrownBy(() -> events.iterator().hasNext())
          .isInstanceOf(RejectedException.class)
          .hasMessageContaining("restored");
    }
  }

  @Test
  void aScanThatIsNotConsumedHoldsTheServerBackAndClosingCancelsIt() throws Exception {
    var calls = first.calls(StreamsGrpc.getReadMethod());
    var scan = CompletableFuture.supplyAsync(() -> client.scan(Read.all()));
    var peer = take(calls);
    var megabyte = Event.newBuilder().setData(ByteString.copyFrom(new byte[1 << 20]));
    var sent = new AtomicInteger();

    await()
        .pollInterval(Duration.ofMillis(5))
        .during(Duration.ofMillis(300))
        .until(
            () -> {
              boolean ready = peer.isReady();
              if (ready) {
                sent.incrementAndGet();
                peer.send(page("log", 1).toBuilder().addEvents(megabyte).build());
              }
              return !ready && scan.isDone();
            });

    assertThat(sent.get()).isLessThan(12);
    scan.get().close();
    peer.cancelled.await();
  }

  private void breakAfter(ReadResponse page) {
    first.on(
        StreamsGrpc.getReadMethod(),
        (peer, request) -> {
          peer.send(page);
          peer.end(Status.UNAVAILABLE);
        });
  }

  private static ReadResponse page(String logId, long head, long... positions) {
    var page = ReadResponse.newBuilder().setLogId(logId).setHead(head);
    for (long position : positions) {
      page.addEvents(Event.newBuilder().setPosition(position).setRevision(position - 1));
    }
    return page.build();
  }
}

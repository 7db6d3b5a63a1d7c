package dev.tidemark.cli.projection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.tidemark.cli.OneNode;
import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.ProjectionsGrpc;
import dev.tidemark.v1.StatusResponse;
import dev.tidemark.v1.TryProjectionRequest;
import dev.tidemark.v1.TryProjectionResponse;
import io.grpc.protobuf.StatusProto;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(180)
class TryProjectionTest {
  private static final int ORDERS = 150;

  private static OneNode node;

  @BeforeAll
  static void start(@TempDir Path dir) {
    node = new OneNode(dir);
    for (int i = 0; i < ORDERS; i++) {
      node.client.append(
          Append.to(
              "order-" + (1000 + i), Expect.any(), NewEvent.json("Placed", "{\"n\":" + i + "}")));
    }
    node.ok("append other Noted 1");
  }

  @AfterAll
  static void stop() {
    node.close();
  }

  private static TryProjectionResponse attempt(String source) {
    var request = TryProjectionRequest.newBuilder().setName("t").setSource(source).build();
    return node.callRaw(ProjectionsGrpc.getTryProjectionMethod(), request);
  }

  private static String onEachOrder(String handler) {
    return "fromCategory('order').foreachStream().when({Placed(s, e) {\n" + handler + "}})";
  }

  @Test
  void itGivesCountsAndTheFirstOfEachKindAndStoresNothing() {
    String source =
        onEachOrder(
            "if (e.data.n % 5 === 0) throw new Error('fifth'); emit('audit', 'Seen', e.data); return e.data;");
    // A cold interpreter on a busy machine may not get through in the time of one trial.
    TryProjectionResponse result =
        await()
            .pollInSameThread()
            .atMost(Duration.ofMinutes(1))
            .until(() -> attempt(source), TryProjectionResponse::getComplete);

    assertThat(result.getEvents()).isEqualTo(ORDERS);
    assertThat(result.getPosition()).isEqualTo(ORDERS + 1);
    assertThat(List.of(result.getRowCount(), result.getEmittedCount(), result.getFailureCount()))
        .containsExactly(120L, 120L, 30L);
    assertThat(
            List.of(
                result.getRowsCount(),
                result.getEmittedEventsList().size(),
                result.getFailuresCount()))
        .containsExactly(100, 100, 20);
    assertThat(result.getRows(0).getKey()).isEqualTo("order-1001");
    assertThat(result.getRows(0).getState()).isEqualTo("{\"n\":1}");
    assertThat(result.getEmittedEvents(0).getPosition()).isEqualTo(2);
    assertThat(result.getEmittedEvents(0).getData()).isEqualTo("{\"n\":1}");
    assertThat(result.getFailures(1).getStream()).isEqualTo("order-1005");
    assertThat(result.getFailures(1).getError()).contains("fifth", "line 2");
    StatusResponse status = node.client.admin().status();
    assertThat(status.getHead()).isEqualTo(ORDERS + 1);
    assertThat(status.getPropagatorsList()).isEmpty();
  }

  @Test
  void aBadSourceIsRefusedAtItsLine() throws Exception {
    Throwable refusal = catchThrowable(() -> attempt("\n\nfromAll().when({]"));
    Error error = StatusProto.fromThrowable(refusal).getDetails(0).unpack(Error.class);
    assertThat(error.getReason()).isEqualTo(Error.Reason.BAD_SCRIPT);
    assertThat(error.getLine()).isEqualTo(3);
  }

  @Test
  void largeResultsStillFitInAnAnswer() {
    TryProjectionResponse result =
        attempt(
            onEachOrder(
                "const text = 'x'.repeat(900000); emit('audit', 'Seen', {text}); return {text};"));
    assertThat(result.getRowCount()).isGreaterThan(1);
    assertThat(result.getRowsList()).hasSize(1);
    assertThat(result.getEmittedEventsList()).hasSize(1);
  }

  @Test
  void whatAScriptHoardsInItsGlobalsIsFreed() {
    String hoarding =
        "const kept = [];" + onEachOrder("kept.push(new Uint8Array(8 << 20)); return kept.length;");
    assertThat(attempt(hoarding).getRowsList())
        .isNotEmpty()
        .allSatisfy(row -> assertThat(Integer.parseInt(row.getState())).isLessThan(10));
  }

  @Test
  void aHandlerThatNeverEndsIsCancelledWhileOtherTrialsAreRefused() {
    String endless = onEachOrder("/^(a+)+\\1$/.test('a'.repeat(60) + '!');");
    List<CompletableFuture<TryProjectionResponse>> both =
        Stream.generate(
                () ->
                    CompletableFuture.supplyAsync(
                        () -> attempt(endless), task -> new Thread(task).start()))
            .limit(2)
            .toList();
    List<String> outcomes =
        both.stream()
            .map(
                call ->
                    call.handle(
                            (result, refusal) ->
                                refusal == null ? result.toString() : refusal.toString())
                        .join())
            .toList();

    assertThat(outcomes).anySatisfy(text -> assertThat(text).contains("trying another source"));
    assertThat(outcomes)
        .anySatisfy(
            text ->
                assertThat(text).contains("failure_count: 1\n").doesNotContain("complete: true"));
    assertThat(attempt("fromStream('other').when({$any: () => 1})").getRowCount()).isEqualTo(1);
  }
}

package dev.tidemark.projections;

import static dev.tidemark.projections.TestNode.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.policy.catalog.CatalogChanges;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Emission;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EmitTest extends NodeFixture {
  static final String ECHO =
      "fromCategory('in').when({ A(s, e) { if (e.data === 'bad') throw 'no'; emit('out', 'B', e.data) } })";

  @Test
  void aProjectionPassesAnEventOnlyOnceItsDerivedEventsAreWritten() {
    node.coordinator.cutOff = true;
    node.coordinator.install(
        CatalogChanges.apply(
                node.coordinator.catalog(), TestNode.putting("p", ECHO, false).build(), 0, 0)
            .catalog());
    node.append("in-1", "A", "1");
    var passed = node.whenPassed("p", 1);
    await().until(() -> node.coordinator.commits.get() >= 2);
    assertThat(passed).isNotDone();

    node.coordinator.cutOff = false;

    passed.join();
    assertThat(node.told("out")).containsExactly("B 1");
    assertThat(new String(node.read("out").get(0).body().metadata(), UTF_8))
        .isEqualTo(
            "{\"$from\":[\"p\"],\"$causedBy\":\"" + node.read("in-1").get(0).body().id() + "\"}");
  }

  @Test
  void lostAnswersRestartsAndRebuildsWriteNothingTwice() {
    node.coordinator.losesAnswers = true;
    node.put("p", ECHO);
    for (int i = 0; i < 6; i++) {
      node.append("in-1", "A", "" + i);
      if (i % 2 == 0) {
        node.restart();
      } else {
        node.change(Change.newBuilder().setReset("p"));
      }
    }
    node.rows("p");
    TestNode.await().until(() -> !node.entry("p").hasNext());
    Emission written = node.entry("p").getEmission();
    node.change(Change.newBuilder().setReset("p"));
    TestNode.await().until(() -> !node.entry("p").hasNext());
    node.rows("p");

    assertThat(node.told("out")).containsExactly("B 0", "B 1", "B 2", "B 3", "B 4", "B 5");
    assertThat(node.entry("p").getEmission()).isEqualTo(written);
  }

  @Test
  void aFollowerHoldsItsBatchAndWritesItOnceItLeads() {
    node.coordinator.leading = false;
    node.put("p", ECHO);
    node.put("witness", TestNode.COUNT);
    node.append("in-1", TestNode.event("A", "1"), TestNode.event("A", "2"));
    node.rows("witness");
    node.change(
        Change.newBuilder()
            .setEmitted(
                Change.Emitted.newBuilder()
                    .setName("p")
                    .setGeneration(node.generation("p"))
                    .setThrough(1)));
    assertThat(node.projections.position("p")).isLessThan(2);

    node.coordinator.leading = true;

    node.rows("p");
    assertThat(node.told("out")).containsExactly("B 2");
  }

  @Test
  void aParkedEventEmitsOnceWhenANewVersionAppliesIt() {
    node.putParking("p", ECHO);
    List.of("1", "\"bad\"", "3").forEach(data -> node.append("in-1", "A", data));
    node.rows("p");

    node.replace("p", ECHO.replace("'bad'", "'worse'").replace("'out', 'B'", "'out', 'C'"));
    node.change(Change.newBuilder().setReset("p"));
    node.rows("p");

    assertThat(node.told("out")).containsExactly("B 1", "B 3", "C \"bad\"");
    assertThat(node.entry("p").getEmission().getOwedList()).isEmpty();
  }

  @Test
  void aFailedEventEmitsNothing() {
    node.putParking(
        "p",
        "fromCategory('in').when({ A(s, e) { for (let i = 0; i < e.data; i++) emit('out', 'B', i); if (e.data === 2) throw 'no' } })");
    List.of("2", "1001", "1").forEach(data -> node.append("in-1", "A", data));
    node.rows("p");

    assertThat(node.told("out")).containsExactly("B 0");
    assertThat(node.entry("p").getUnapplied(1).getError()).contains("at most 1000 others");
  }

  @Test
  void aLinkShowsItsTargetToAProjectionOfItsStream() {
    node.put(
        "links",
        "fromCategory('in').when({ A(s, e) { if (e.data > 1) linkTo('big', e, { why: 'size' }) } })");
    node.putParking(
        "p",
        "fromStream('big').foreachStream().when({ A: (s, e) => [e.position, e.data, e.linkMetadata.why] })");
    node.append("in-1", TestNode.event("A", "1"), TestNode.event("A", "2"));
    node.rows("links");
    assertThat(node.told("big")).containsExactly("$> 1@in-1");
    node.append("big", "$>", "\"7@in-1\"");

    assertThat(node.rows("p")).isEqualTo(Map.of("in-1", "[2,2,\"size\"]"));
    assertThat(node.entry("p").getUnapplied(0).getError())
        .contains("does not name an earlier event");
  }

  @Test
  void outputStateTellsEachChangeOfARow() {
    node.put(
        "p",
        "fromAll().foreachStream().when({ $any: (s, e) => e.data, $deleted() { deleteKey() } }).outputState()");
    List.of("1", "1", "2").forEach(data -> node.append("a", "A", data));
    node.append("a", "$streamDeleted", "{}");

    assertThat(node.rows("p")).isEmpty();
    assertThat(node.told("$projections-p-result"))
        .containsExactly(
            "Result {\"key\":\"a\",\"state\":1}",
            "Result {\"key\":\"a\",\"state\":2}",
            "ResultRemoved {\"key\":\"a\"}");
  }

  @Test
  void sharedStateIsSeenByEveryKeyAndSurvivesARestart() {
    node.put(
        "p",
        "fromAll().foreachStream().when({ $initShared: () => ({ n: 0 }), $any([s, shared]) { s.rank = ++shared.n } })");
    node.append("a", "A", "{}");
    node.rows("p");
    node.restart();
    node.append("b", "A", "{}");

    assertThat(node.rows("p"))
        .isEqualTo(Map.of("", "{\"n\":2}", "a", "{\"rank\":1}", "b", "{\"rank\":2}"));
  }

  @Test
  void aProjectionThatFeedsItselfIsStoppedEvenThroughAnother() {
    node.put("direct", "fromCategory('d').when({ $any() { emit('d-2', 'B', {}) } })");
    node.put("ping", "fromStream('ping').when({ $any() { emit('pong', 'B', {}) } })");
    node.put("pong", "fromStream('pong').when({ $any() { emit('ping', 'B', {}) } })");
    node.append("d-1", "A", "{}");
    node.append("ping", "A", "{}");

    assertThat(node.awaitFault("direct").getError())
        .contains("would feed itself, since it selects B in \"d-2\"");
    assertThat(node.awaitFault("ping").getError())
        .contains("feeds itself: this event was derived through ping, pong");
    assertThat(node.log.head()).isEqualTo(4);
  }
}

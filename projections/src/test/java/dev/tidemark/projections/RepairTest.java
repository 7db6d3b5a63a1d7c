package dev.tidemark.projections;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.log.event.NewEvent;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Uncleaned;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Retries, skips and erasures change only the keys that their events go to. */
class RepairTest extends NodeFixture {
  private static final String SUM =
      "fromAll().foreachStream().when({ $init: () => ({ sum: 0 }), Paid(s, e) { s.sum += e.data; } })";

  @Test
  void aRetryAppliesItsEventInPlaceAndLeavesATrimmedKeyAlone() {
    node.putParking(
        "p",
        SUM.replace(
            "s.sum += e.data;", "s.sum = s.sum * 10 + e.data; emit('audit', 'Saw', e.data);"));
    node.change(Change.newBuilder().setPause("p"));
    List.of("1", "2").forEach(n -> node.append("old", "Paid", n));
    List.of("3", "4", "5").forEach(n -> node.append("x", "Paid", n));
    node.failElsewhere("p", 4, false);
    node.change(Change.newBuilder().setResume("p"));
    assertThat(node.rows("p")).isEqualTo(Map.of("old", "{\"sum\":12}", "x", "{\"sum\":35}"));
    node.append("$$old", "$metadata", "{\"$maxCount\":1}");
    node.rows("p");
    node.reclaim();
    long generation = node.generation("p");

    retry("p");

    assertThat(node.rows("p")).isEqualTo(Map.of("old", "{\"sum\":12}", "x", "{\"sum\":345}"));
    assertThat(node.entry("p").getUnappliedList()).isEmpty();
    assertThat(node.generation("p")).isEqualTo(generation);
    assertThat(node.told("audit")).containsExactly("Saw 1", "Saw 2", "Saw 3", "Saw 5", "Saw 4");
    node.restart();
    assertThat(node.rows("p")).containsEntry("x", "{\"sum\":345}");
  }

  @Test
  void aRetryThatFailsAgainChangesNothingEvenInItsOwnKey() {
    node.putParking("p", SUM.replace("s.sum += e.data;", "s.sum += e.data.n;"));
    List.of("{\"n\":1}", "{\"n\":2}", "null").forEach(data -> node.append("x", "Paid", data));
    node.append("$$x", "$metadata", "{\"$maxCount\":1}");
    node.rows("p");

    retry("p");

    assertThat(node.rows("p")).containsExactly(Map.entry("x", "{\"sum\":3}"));
    assertThat(node.entry("p").getUnapplied(0).getState()).isEqualTo(Poison.State.PARKED);
    assertThat(node.entry("p").getUnapplied(0).getError()).contains("TypeError");
  }

  @Test
  void skippingAFaultThatMayBeLocalKeepsWhatRemovedEventsHaveAdded() {
    node.put("p", SUM);
    List.of("1", "2").forEach(n -> node.append("old", "Paid", n));
    node.append("$$old", "$metadata", "{\"$maxCount\":1}");
    node.rows("p");
    node.reclaim();
    node.change(Change.newBuilder().setPause("p"));
    node.append("x", "Paid", "5");
    node.failElsewhere("p", 4, true);

    node.change(
        Change.newBuilder().setSkip(Change.Verdict.newBuilder().setName("p").setPosition(4)));
    node.change(Change.newBuilder().setResume("p"));

    assertThat(node.rows("p")).containsExactly(Map.entry("old", "{\"sum\":3}"));
  }

  @Test
  void aCopyThatWasAwayMakesTheFinishedRepairsByItself(@TempDir Path dir) {
    try (var late = new TestNode(dir)) {
      late.coordinator.leading = false;
      late.projections.close();
      node.put("p", SUM);
      for (String tag : List.of("ada", "bob", "eve")) {
        for (TestNode each : List.of(node, late)) {
          each.append(
              "x", TestNode.tagged(TestNode.event("Paid", "1"), tag), TestNode.event("Paid", "10"));
          each.erase("", tag, false, true);
        }
        node.awaitRepairs();
      }
      late.coordinator.install(node.coordinator.catalog());
      late.start();
      late.awaitRepairs();

      assertThat(late.rows("p"))
          .isEqualTo(node.rows("p"))
          .containsExactly(Map.entry("x", "{\"sum\":30}"));
    }
  }

  @Test
  void sharedStateAndTheKeysThatHaveReadItAreCleaned() {
    node.put(
        "p",
        """
        fromAll().foreachStream().when({ $init: () => ({}), $initShared: () => ({}),
          Named([s, all], e) { s.after = all.last; all.last = e.data; } })""");
    node.append("a", "Named", "\"ada\"");
    node.append("b", "Named", "\"secret\"");
    node.append("c", "Named", "\"eve\"");

    erase("b", "");

    assertThat(node.rows("p"))
        .isEqualTo(Map.of("", "{\"last\":\"eve\"}", "a", "{}", "c", "{\"after\":\"ada\"}"));
  }

  @Test
  void windowsLoseTheErasedEventsAndGoOnClosing() {
    node.put(
        "p",
        "fromAll().partitionBy(e => e.data.k).window({ session: '1s' }).when({ $init: () => [], N(s, e) { s.push(e.data.v); } })");
    node.append(
        "s",
        note(1000, "a", 1),
        TestNode.tagged(note(1800, "a", 2), "ada"),
        note(2600, "a", 3),
        note(2700, "b", 4));

    erase("", "ada");
    node.append("s", note(9000, "c", 5));

    assertThat(node.rows("p").values().stream().map(row -> row.replaceAll(".*(\"closed\")", "$1")))
        .containsExactly(
            "\"closed\":true,\"state\":[1]}",
            "\"closed\":true,\"state\":[3]}",
            "\"closed\":true,\"state\":[4]}",
            "\"closed\":false,\"state\":[5]}");
  }

  private static NewEvent note(long millis, String key, int value) {
    return TestNode.eventAt(millis, "N", "{\"k\":\"%s\",\"v\":%d}".formatted(key, value));
  }

  @Test
  void aKeyThatALinkLedToIsCleaned() {
    node.put("links", "fromCategory('a').when({ Paid(s, e) { linkTo('all-1', e); } })");
    node.put("p", SUM.replace("fromAll()", "fromCategory('all')"));
    node.append("a-1", "Paid", "1");
    node.append("a-2", "Paid", "2");
    node.rows("links");

    erase("a-1", "");

    assertThat(node.rows("p")).containsExactly(Map.entry("a-2", "{\"sum\":2}"));
  }

  @Test
  void laterEmittedEventsGoIfTheyCarryTheErasedData() {
    node.put(
        "p",
        """
        fromCategory('a').foreachStream().when({
          Named(s, e) { s.name = e.data; },
          Paid(s, e) { emit('bills', 'Billed', s.name ?? ''); emit('bills', 'Counted', e.data); } })""");
    node.append(
        "a-1",
        TestNode.tagged(TestNode.event("Named", "\"secret\""), "ada"),
        TestNode.event("Paid", "1"));
    node.append("a-2", TestNode.event("Named", "\"bob\""), TestNode.event("Paid", "2"));

    erase("", "ada");

    assertThat(node.told("bills")).containsExactly("Counted 1", "Billed \"bob\"", "Counted 2");
  }

  @Test
  void anEventWithSeveralKeysLosesOnlyTheResultOfTheAffectedOne() {
    node.put(
        "p",
        "fromCategory('a').partitionBy(e => e.data.keys).when({ $init: () => [], N(s, e) { s.push(e.data.v); } }).outputTo('out')");
    node.append("a-1", TestNode.tagged(TestNode.event("N", "{\"keys\":[\"b\"],\"v\":7}"), "ada"));
    node.append("a-1", "N", "{\"keys\":[\"a\",\"b\"],\"v\":1}");

    erase("", "ada");

    assertThat(node.told("out")).containsExactly("Result {\"key\":\"a\",\"state\":[1]}");
  }

  @Test
  void aRowOrWindowOfEventsThatHadGoneBeforeIsReportedAndNotPassedAsClean() {
    node.put("links", "fromCategory('a').when({ Paid(s, e) { linkTo('all-1', e); } })");
    node.put("p", SUM.replace("fromAll()", "fromCategory('all')"));
    node.put(
        "w",
        "fromCategory('a').foreachStream().window({ tumbling: '1s' }).when({ Paid: (s, e) => e.data })");
    node.append("a-1", "Paid", "1");
    List.of("links", "p", "w").forEach(node::rows);
    node.erase("a-1", "", false, false);

    erase("a-1", "");

    for (String name : List.of("p", "w")) {
      assertThat(node.entry(name).getUncleaned(0).getKeysList()).as(name).containsExactly("a-1");
    }
  }

  @Test
  void aRetryInATrimmedSessionLeavesOneRow() {
    node.putParking(
        "p",
        "fromAll().window({ session: '1s' }).when({ $init: () => [], N(s, e) { s.push(e.data.v); } })");
    node.change(Change.newBuilder().setPause("p"));
    node.append("s", note(1000, "", 1), note(1500, "", 2), note(1600, "", 3));
    node.failElsewhere("p", 3, false);
    node.change(Change.newBuilder().setResume("p"));
    node.append("$$s", "$metadata", "{\"$tb\":1}");
    node.rows("p");

    retry("p");

    assertThat(node.rows("p").values()).singleElement().asString().endsWith("[2,3]}");
  }

  @Test
  void aKeyWhoseHandlerNeedsTheErasedEventIsLeftAndNamed() {
    node.put(
        "p",
        "fromAll().foreachStream().when({ Opened(s) { s.items = []; }, Added(s) { s.items.push(1); } })");
    node.append(
        "a", TestNode.tagged(TestNode.event("Opened", "{}"), "ada"), TestNode.event("Added", "{}"));

    erase("", "ada");

    assertThat(node.rows("p")).containsExactly(Map.entry("a", "{\"items\":[1]}"));
    assertThat(node.entry("p").getUncleaned(0).getReason())
        .isEqualTo(Uncleaned.Reason.HANDLER_FAILS);
    assertThat(node.entry("p").getUncleaned(0).getKeysList()).containsExactly("a");
  }

  @Test
  void aPausedProjectionLosesAnErasedStreamsRowWhenItIsResumed() {
    node.put("p", SUM);
    List.of("a", "b").forEach(stream -> node.append(stream, "Paid", "1"));
    node.rows("p");
    node.change(Change.newBuilder().setPause("p"));
    node.erase("a", "", false, true);
    assertThat(node.projections.needsErasedAfter()).isEqualTo(Long.MAX_VALUE);
    node.reclaim();

    node.change(Change.newBuilder().setResume("p"));
    node.awaitRepairs();

    assertThat(node.rows("p")).containsExactly(Map.entry("b", "{\"sum\":1}"));
    assertThat(node.entry("p").getUncleanedList()).isEmpty();
  }

  @Test
  void keysThatHoldTooMuchAreReportedAndTheProjectionGoesOn() {
    node.put("p", "fromAll().partitionBy(e => e.position).when({ N: () => 'x'.repeat(500000) })");
    IntStream.range(0, 40).forEach(i -> node.append("a", "N", "{}"));

    erase("a", "");
    node.append("b", "N", "{}");

    assertThat(node.entry("p").getUncleaned(0).getReason()).isEqualTo(Uncleaned.Reason.TOO_LARGE);
    assertThat(node.whenPassed("p", node.log.head())).succeedsWithin(Duration.ofMinutes(1));
  }

  @Test
  void anIndexedValueLeavesEveryFileOfTheStore() throws IOException {
    node.put("p", "fromAll().foreachStream().when({ N: (s, e) => e.data }).indexBy('mail')");
    node.append("a", "N", "{\"mail\":\"zq7secret\"}");
    node.append("b", "N", "{\"mail\":\"other\"}");
    node.rows("p");
    node.projections.positions();
    node.projections.flush();
    assertThat(storeFiles()).contains("zq7secret");

    erase("a", "");
    assertThat(node.projections.purge()).isTrue();

    assertThat(storeFiles()).doesNotContain("zq7secret").contains("other");
  }

  private String storeFiles() throws IOException {
    var all = new StringBuilder();
    try (var files = Files.newDirectoryStream(node.dir.resolve("projections/state"))) {
      for (Path file : files) {
        all.append(Files.readString(file, ISO_8859_1));
      }
    }
    return all.toString();
  }

  private void retry(String name) {
    node.change(Change.newBuilder().setRetry(Change.Verdict.newBuilder().setName(name)));
    node.awaitRepairs();
  }

  private void erase(String stream, String tag) {
    node.rows("p");
    node.erase(stream, tag, false, true);
    node.awaitRepairs();
  }
}

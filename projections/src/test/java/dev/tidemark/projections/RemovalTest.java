package dev.tidemark.projections;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.log.event.NewEvent;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.projections.store.RowPage;
import dev.tidemark.projections.store.RowPageRequest;
import dev.tidemark.projections.store.RowRange;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What removal does to projections, and that it cannot make their copies differ. */
class RemovalTest extends NodeFixture {
  private static final String DELETED = "{\"$tb\":" + Long.MAX_VALUE + "}";

  @Test
  void aRunningProjectionGetsEveryEventAndARebuildOnlyThoseThatRemain() {
    node.put("p", TestNode.COUNT);
    node.change(Change.newBuilder().setPause("p"));
    node.append("$$a", "$metadata", "{\"$maxCount\":2}");
    append(node, "a", 5);
    node.change(Change.newBuilder().setResume("p"));
    assertThat(node.rows("p")).containsExactly(Map.entry("a", "{\"n\":5}"));

    node.change(Change.newBuilder().setReset("p"));
    TestNode.await().until(() -> !node.entry("p").hasNext());

    assertThat(node.rows("p")).containsExactly(Map.entry("a", "{\"n\":2}"));
  }

  @Test
  void bothKindsOfDeletionReachTheDeletedHandler() {
    node.put(
        "p",
        "fromCategory('a').foreachStream().when({$init: () => ({}), Noted(s) {}, $deleted(s) { s.gone = true; }})");
    List.of("a-1", "a-2", "a-3").forEach(stream -> append(node, stream, 1));
    node.append("$$a-1", "$metadata", DELETED);
    node.append("$$a-2", "$metadata", "{\"$maxCount\":2}");
    node.append("$$b-1", "$metadata", DELETED);
    node.append("a-3", "$streamDeleted", "{}");
    node.append("$$a-3", "$tombstone", "{}");

    assertThat(node.rows("p"))
        .isEqualTo(Map.of("a-1", "{\"gone\":true}", "a-2", "{}", "a-3", "{\"gone\":true}"));
  }

  @Test
  void aLinkToARemovedEventIsLeftOut() {
    node.put("p", TestNode.COUNT.replace("fromAll()", "fromCategory('links')"));
    append(node, "a", 1);
    link("0@a");
    node.append("$$a", "$metadata", DELETED);
    link("0@a");

    assertThat(node.rows("p")).containsExactly(Map.entry("a", "{\"n\":1}"));
  }

  @Test
  void aCopyThatLacksPayloadsTakesAnotherNodesStateAndWaitsForOneThatIsDown(@TempDir Path dir) {
    try (var late = new TestNode(dir)) {
      for (TestNode each : List.of(node, late)) {
        each.put("p", TestNode.COUNT);
        each.change(Change.newBuilder().setPause("p"));
        IntStream.range(0, 3000).forEach(i -> append(each, "s" + i + "-".repeat(200), 1));
        append(each, "a", 3);
        each.append("$$a", "$metadata", DELETED);
      }
      node.change(Change.newBuilder().setResume("p"));
      node.whenPassed("p", node.log.head()).join();
      late.reclaim();
      var down = new TestNode(dir.resolve("down"));
      down.close();
      late.others.put("n2", down);
      late.change(Change.newBuilder().setResume("p"));
      TestNode.await()
          .until(() -> late.projections.obstacles().toString().contains("the state of n2"));

      late.others.put("n2", node);

      late.whenPassed("p", late.log.head()).join();
      assertThat(late.get("p", "a").rows()).containsExactly(new RowPage.Row("a", "{\"n\":3}"));
      assertThat(
              late.projections
                  .list(
                      "p",
                      late.generation("p"),
                      new RowPageRequest(RowRange.keys(""), false, "", 1, true))
                  .count())
          .hasValue(3001);
      assertThat(late.entry("p").getHorizon().getSequence()).isZero();
    }
  }

  @Test
  void whenNoCopyHasPassedARemovedEventTheCatalogSaysToGoOnWithTheStateSoFar() {
    node.put("p", TestNode.COUNT);
    append(node, "a", 2);
    node.rows("p");
    node.change(Change.newBuilder().setPause("p"));
    append(node, "a", 3);
    append(node, "b", 1);
    node.append("$$a", "$erased", "{}");
    node.reclaim();

    node.change(Change.newBuilder().setResume("p"));

    assertThat(node.rows("p")).isEqualTo(Map.of("a", "{\"n\":2}", "b", "{\"n\":1}"));
    assertThat(node.entry("p").getHorizon().getAfter()).isEqualTo(2);
    node.restart();
    assertThat(node.rows("p")).isEqualTo(Map.of("a", "{\"n\":2}", "b", "{\"n\":1}"));
  }

  private void link(String target) {
    node.append(
        "links-1",
        new NewEvent(
            UUID.randomUUID(),
            "$>",
            target.getBytes(UTF_8),
            new byte[0],
            List.of(),
            "text/plain",
            NewEvent.NO_TIME));
  }

  private static void append(TestNode to, String stream, int count) {
    IntStream.range(0, count).forEach(i -> to.append(stream, "Noted", "{}"));
  }
}

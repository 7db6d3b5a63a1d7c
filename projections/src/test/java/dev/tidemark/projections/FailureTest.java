package dev.tidemark.projections;

import static dev.tidemark.projections.TestNode.COUNT;
import static dev.tidemark.projections.TestNode.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.tidemark.log.event.NewEvent;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.projections.js.watchdog.ScriptBudget;
import dev.tidemark.projections.query.ProjectionBehindException;
import dev.tidemark.projections.store.RowPage;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FailureTest extends NodeFixture {
  /** Counts events, and on type Bad counts first and then runs the given code, on line 4. */
  private static String failingWith(String code) {
    return """
        fromAll().when({
          $init: () => ({ n: 0 }),
          Good(s) { s.n++; },
          Bad(s, e) { s.n += 100; %s },
        })"""
        .formatted(code);
  }

  private void appendGoodBadGood() {
    var bad =
        new NewEvent(
            UUID.randomUUID(),
            "Bad",
            "{}".getBytes(UTF_8),
            "not json".getBytes(UTF_8),
            List.of(),
            NewEvent.JSON,
            NewEvent.NO_TIME);
    node.append("a", TestNode.event("Good", "{}"), bad, TestNode.event("Good", "{}"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          throw new Error('boom')                      | Error: boom (line 4)
          throw null                                   | null
          e.data.missing.field                         | TypeError
          e.metadata.user                              | metadata is not valid JSON
          for (;;) { try { for (;;); } catch (x) {} }  | more than 1000000 statements
          s.big = 'é'.repeat(600000)                   | the state is 1200018 bytes, and the limit is 1048576
          s.self = s                                   | TypeError
          return () => 1                               | the state has no JSON form
          return Promise.resolve(s)                    | async is not supported
          Math.random()                                | would differ between nodes
          deleteKey('other')                           | takes no arguments
          for (let t = 'x'; ; ) t += t                 | RangeError
          """)
  void aFailureThatEveryNodeMeetsIsParkedAndLeavesNoTrace(String code, String error) {
    appendGoodBadGood();
    node.putParking("p", failingWith(code));

    assertThat(node.rows("p")).containsExactly(entry("", "{\"n\":2}"));
    assertThat(node.entry("p").getUnappliedList()).extracting(Poison::getPosition).containsOnly(2L);
    assertThat(node.entry("p").getUnapplied(0).getError()).contains(error);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          /^(a+)+\\1b$/.test('a'.repeat(60) + 'cb')                     | 1000  | CPU time
          for (const all = []; ; ) all.push(new Float64Array(100000))  | 60000 | allocated
          const down = () => down() + 1; down()                        | 60000 | stack
          """)
  void aFailureOfThisNodeFaultsEvenWhenParkingIsOnAndOthersGoOn(
      String code, long cpuMillis, String error) {
    node.put("healthy", COUNT);
    appendGoodBadGood();
    node.rows("healthy");
    long allocatedBytes = error.equals("CPU time") ? Long.MAX_VALUE : 128 << 20;
    node.budget = new ScriptBudget(Duration.ofMillis(cpuMillis), allocatedBytes, 1 << 20);
    node.restart();
    node.putParking("p", failingWith(code));

    Poison fault = node.awaitFault("p");

    assertThat(fault.getPosition()).isEqualTo(2);
    assertThat(fault.getError()).contains(error);
    assertThat(node.get("p", "")).isEqualTo(new RowPage(List.of(row("{\"n\":1}")), 1));
    node.change(Change.newBuilder().setSkip(Change.Verdict.newBuilder().setName("p")));
    assertThat(node.rows("p")).containsExactly(entry("", "{\"n\":2}"));
    assertThat(node.rows("healthy")).containsExactly(entry("a", "{\"n\":3}"));
  }

  @Test
  void aStuckHandlerHoldsUpNeitherOtherProjectionsNorClosing() {
    node.budget = new ScriptBudget(Duration.ofHours(1), Long.MAX_VALUE, 1 << 20);
    node.restart();
    node.put("stuck", failingWith("/^(a+)+\\1b$/.test('a'.repeat(60) + 'cb')"));
    node.append("a", "Bad", "{}");
    node.put("healthy", COUNT);

    assertThat(node.rows("healthy")).containsExactly(entry("a", "{\"n\":1}"));
    node.projections.close();
    assertThat(node.entry("stuck").hasFault()).isFalse();
    assertThat(Thread.getAllStackTraces().keySet())
        .noneMatch(thread -> thread.getName().equals("projection-stuck"));
  }

  @Test
  void badKeysAndFailingTransformsAreParked() {
    node.putParking(
        "p",
        """
        fromAll().partitionBy(e => e.data.key).when({ $any: (s, e) => e.position })
          .transformBy(position => position === 4 ? undefined.x : position)""");
    for (String key : List.of("\"" + "k".repeat(1025) + "\"", "{}", "\"\\ud800\"", "1", "1")) {
      node.append("a", "A", "{\"key\":" + key + "}");
    }

    assertThat(node.rows("p")).containsExactly(entry("1", "5"));
    assertThat(node.entry("p").getUnappliedList())
        .extracting(Poison::getError)
        .satisfiesExactly(
            error -> assertThat(error).contains("the key is 1025 bytes, and the limit is 1024"),
            error -> assertThat(error).contains("must give a string or a number"),
            error -> assertThat(error).contains("surrogate"),
            error -> assertThat(error).contains("TypeError"));
  }

  @Test
  void aFaultStopsBeforeItsEventUntilItIsSkipped() {
    appendGoodBadGood();
    node.put("p", failingWith("throw new Error('boom')"));

    assertThatThrownBy(() -> node.whenPassed("p", 3).join())
        .hasCauseInstanceOf(ProjectionBehindException.class)
        .hasMessageContaining("faulted on event 2: Error: boom");
    assertThat(node.entry("p").getFault())
        .extracting(Poison::getStream, Poison::getType)
        .containsExactly("a", "Bad");
    assertThat(node.get("p", "")).isEqualTo(new RowPage(List.of(row("{\"n\":1}")), 1));

    node.change(Change.newBuilder().setResume("p"));
    assertThat(node.awaitFault("p").getPosition()).isEqualTo(2);

    node.change(Change.newBuilder().setSkip(Change.Verdict.newBuilder().setName("p")));
    assertThat(node.rows("p")).containsExactly(entry("", "{\"n\":2}"));
  }

  @Test
  void progressPassesAParkOnlyOnceTheCatalogHasIt() {
    node.putParking("p", failingWith("throw 1"));
    node.coordinator.cutOff = true;
    appendGoodBadGood();

    await().until(() -> node.coordinator.lostProposals.get() >= 2);
    assertThat(node.coordinator.reports.get("p").position()).isEqualTo(1);

    node.coordinator.cutOff = false;
    await().until(() -> node.coordinator.reports.get("p").position() == 3);
    assertThat(node.coordinator.reports.get("p").catalogVersion())
        .isEqualTo(node.coordinator.catalog().getVersion());
  }

  @Test
  void aNodeThatIsBehindRunsUpToARecordedFault() {
    node.projections.close();
    appendGoodBadGood();
    node.put("p", COUNT);
    node.failElsewhere("p", 3, true);
    node.start();

    node.whenPassed("p", 2).join();
    assertThat(node.whenPassed("p", 3)).isCompletedExceptionally();
    assertThat(node.rowsNow("p")).containsExactly(entry("a", "{\"n\":2}"));

    node.change(Change.newBuilder().setResume("p"));
    assertThat(node.rows("p")).containsExactly(entry("a", "{\"n\":3}"));
  }

  @Test
  void anAppliedEventThatIsParkedElsewhereForcesARebuildThatShowsNoOlderRows() {
    node.putParking("p", COUNT);
    appendGoodBadGood();
    assertThat(node.rows("p")).containsExactly(entry("a", "{\"n\":3}"));

    // The fault holds the rebuild short of where the projection had been.
    node.failElsewhere("p", 3, true);
    Catalog faulted = node.coordinator.catalog();
    node.coordinator.install(
        faulted.toBuilder()
            .setVersion(faulted.getVersion() + 1)
            .putPropagators(
                "p",
                node.entry("p").toBuilder()
                    .addUnapplied(Poison.newBuilder().setPosition(1))
                    .build())
            .build());

    await().until(() -> node.projections.position("p") == 2);
    assertThatThrownBy(() -> node.get("p", "a")).hasMessageContaining("being rebuilt");
    assertThatThrownBy(() -> node.rowsNow("p")).isInstanceOf(ProjectionBehindException.class);
    node.change(Change.newBuilder().setResume("p"));
    assertThat(node.rows("p")).containsExactly(entry("a", "{\"n\":2}"));
  }

  @Test
  void aSourceThatDoesNotLoadOnThisNodeFaults() {
    node.putParking("p", "throw new Error('only here')");
    node.append("a", "A", "{}");

    assertThat(node.awaitFault("p").getError()).contains("did not load", "only here");
  }

  private static RowPage.Row row(String state) {
    return new RowPage.Row("", state);
  }
}

package dev.tidemark.projections;

import static dev.tidemark.policy.proto.Projection.Dialect.FIRST;
import static dev.tidemark.policy.proto.Projection.Dialect.KURRENTDB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.tidemark.log.event.Correlation;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Projection.Dialect;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What each dialect makes of the same source, and KurrentDB's projections. */
class DialectTest extends NodeFixture {
  private static final String POSITIONS =
      ".when({ $init: () => [], $any(s, e) { s.push(e.position); } })";

  private void put(Dialect dialect, String name, String source) {
    node.put(name, TestNode.definition(source, dialect));
  }

  private String state(String name) {
    return node.rows(name).get("");
  }

  private static NewEvent event(String type, String contentType, String data, String metadata) {
    return new NewEvent(
        new UUID(1, 2),
        type,
        data.getBytes(UTF_8),
        metadata.getBytes(UTF_8),
        List.of(),
        contentType,
        NewEvent.NO_TIME);
  }

  @Test
  void theFirstDialectGoesOnComputingWhatItDid() {
    put(FIRST, "categories", "fromCategory('cat', 'dog')" + POSITIONS);

    put(
        FIRST,
        "date",
        "fromAll().when({ A: (s, e) => new Date('2026-03-01T20:00:00Z').toLocaleDateString('en-CA', { timeZone: 'Asia/Tokyo' }) })");
    put(
        FIRST,
        "numbers",
        "fromStreams('cat-1', 'dog-1').partitionBy(e => e.data.account)" + POSITIONS);
    put(
        FIRST,
        "emits",
        "fromCategory('cat').when({ A(s, e) { e.redacted = 'mine'; emit('out', 'B', e.redacted); } })");
    node.append(
        "cat-1",
        event(
            "A", NewEvent.JSON, "{\"account\":1500000000000000001}", "{\"$correlationId\":\"c\"}"));
    node.rows("emits");
    assertThat(node.told("out")).containsExactly("B \"mine\"");
    assertThat(Correlation.idIn(node.read("out").get(0).body().metadata(), Correlation.ID))
        .isNull();
    node.append("dog-1", "A", "{\"account\":1500000000000000002}");

    assertThat(state("categories")).isEqualTo("[1]");

    assertThat(state("date")).isEqualTo("\"2026-03-01\"");
    assertThat(node.rows("numbers")).containsExactly(entry("1500000000000000000", "[1,3]"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "options({}); fromAll().when({ A() {} })",
        "fromAll().when({ $created() {}, A() {} })",
        "fromAll().window({ calendar: 'day', zone: 'UTC' }).when({ A() {} })"
      })
  void theFirstDialectRefusesWhatANodeOfTheFirstReleaseCouldNotRun(String source) {
    assertThatThrownBy(() -> put(FIRST, "p", source)).hasMessageContaining("is not supported");
  }

  @ParameterizedTest
  @EnumSource(names = {"TIDEMARK", "KURRENTDB"})
  void categoriesAndDerivedStreamsAreSources(Dialect dialect) {
    node.append("cat-1", "Born", "{}");
    node.append("dog-1", "Born", "{}");
    node.append("cat-1", "Fed", "{}");
    node.append("zoo", "Opened", "{}");
    node.append("zoo", "Fed", "{}");
    Map<String, String> expected =
        Map.of(
            "fromCategory('cat', 'dog')", "[1,2,3]",
            "fromCategories(['cat', 'dog'])", "[1,2,3]",
            "options({ reorderEvents: false, processingLag: 500 }); fromStream('$ce-cat')", "[1,3]",
            "fromStream('$et-Fed')", "[3,5]",
            "fromStream('$streams')", "[1,2,4]",
            "fromStreams('$et-Fed', '$ce-dog', 'zoo')", "[2,3,4,5]");

    expected.forEach(
        (selector, positions) -> {
          String name = "p" + Math.abs(selector.hashCode() % 1000);
          put(dialect, name, selector + POSITIONS);
          assertThat(state(name)).as(selector).isEqualTo(positions);
          assertThat(node.projections.eventsProcessed(name)).isEqualTo(positions.length() / 2);
        });
  }

  @ParameterizedTest
  @EnumSource(names = {"TIDEMARK", "KURRENTDB"})
  void aNumberThatIsNotExactIsNoKey(Dialect dialect) {
    put(dialect, "p", "fromAll().partitionBy(e => e.data.account)" + POSITIONS);
    node.append("a", "A", "{\"account\":9007199254740991}");
    node.append("a", "A", "{\"account\":1500000000000000001}");

    Poison fault = node.awaitFault("p");
    assertThat(fault.getPosition()).isEqualTo(2);
    assertThat(fault.getError()).contains("1500000000000000000");
  }

  @ParameterizedTest
  @EnumSource(names = {"TIDEMARK", "KURRENTDB"})
  void aNewKeyIsToldOnceAndStreamsAndEventsCanBePassedOn(Dialect dialect) {
    put(
        dialect,
        "p",
        """
        fromCategory('cat').foreachStream().when({
          $created(s, e) { s.since = e.sequenceNumber; linkStreamTo('cats', e.streamId); },
          Fed(s, e) { copyTo('meals', e, { by: 'p' }); },
        })""");
    node.append("cat-1", "Fed", "{\"g\": 1}");
    node.append("cat-1", event("Fed", NewEvent.JSON, "{\"g\": 2}", "{\"bowl\":3,\"$v\":1}"));

    assertThat(node.rows("p")).containsExactly(entry("cat-1", "{\"since\":0}"));
    assertThat(node.told("cats")).containsExactly("$@ cat-1");
    assertThat(node.told("meals")).containsExactly("Fed {\"g\": 1}", "Fed {\"g\": 2}");
    assertThat(new String(node.read("meals").get(1).body().metadata(), UTF_8))
        .endsWith("\"bowl\":3,\"by\":\"p\"}")
        .doesNotContain("$v");
  }

  @Test
  void resultsAreBareAndEachKeyHasAStreamThatTheResultStreamLinksTo() {
    put(
        KURRENTDB,
        "p",
        """
        fromCategory('cat').foreachStream()
          .when({ $init: () => ({ n: 0 }), Fed(s) { s.n++; } })
          .filterBy(s => s.n < 3 || 'truthy')""");
    put(
        KURRENTDB,
        "all",
        "options({ resultStreamName: 'total' }); fromCategory('cat').when({ $init: () => 0, Fed: n => n + 1 }).outputState()");
    node.append("cat-1", event("Fed", NewEvent.JSON, "{}", "{\"$correlationId\":\"c7\"}"));
    List.of("cat-2", "cat-1", "cat-1").forEach(stream -> node.append(stream, "Fed", "{}"));

    assertThat(node.rows("p")).containsExactly(entry("cat-2", "{\"n\":1}"));
    assertThat(node.told("$projections-p-cat-1-result"))
        .containsExactly("Result {\"n\":1}", "Result {\"n\":2}", "ResultRemoved null");
    assertThat(node.told("$projections-p-result"))
        .containsExactly(
            "$> 0@$projections-p-cat-1-result",
            "$> 0@$projections-p-cat-2-result",
            "$> 1@$projections-p-cat-1-result",
            "$> 2@$projections-p-cat-1-result");
    assertThat(
            Correlation.idIn(
                node.read("$projections-p-cat-1-result").get(0).body().metadata(), Correlation.ID))
        .isEqualTo("c7");
    assertThat(state("all")).isEqualTo("4");
    assertThat(node.told("total")).containsExactly("Result 1", "Result 2", "Result 3", "Result 4");
  }

  @Test
  void aKeyCannotLeadResultsIntoTheSystemsStreams() {
    put(
        KURRENTDB,
        "p",
        "fromCategory('a').partitionBy(e => e.data.to).when({ A() {} }).outputTo('out', '{0}-out')");
    node.append("a-1", "A", "{\"to\":\"b\"}");
    node.append("a-1", "A", "{\"to\":\"$$b\"}");

    assertThat(node.awaitFault("p").getError()).contains("reserved for the system");
    assertThat(node.told("b-out")).containsExactly("Result {}");
  }

  @Test
  void anEventHasKurrentDbsFields() {
    put(KURRENTDB, "json", "fromCategory('a').when({ $any(s, e) { s.last = e; } })");
    put(
        KURRENTDB,
        "empty",
        "fromStream('b').when({ $any: (s, e) => { for (const k in e) s[k] = e[k]; s.absent = e.body === undefined; } })");
    node.append("a-1", event("A", NewEvent.JSON, "{\"x\":1}", "{\"m\":2}"));
    node.append("b", event("B", "application/octet-stream", "", ""));
    node.append("a-2", event("Blank", NewEvent.DECLARED_JSON, " ", ""));

    assertThat(state("json"))
        .isEqualTo(
            """
        {"last":{"partition":"","created":"2023-11-14T22:13:20.0000000Z","bodyRaw":"{\\"x\\":1}",\
        "metadataRaw":"{\\"m\\":2}","streamId":"a-1","eventId":"00000000-0000-0001-0000-000000000002",\
        "eventType":"A","linkMetadataRaw":null,"isJson":true,"category":"a","sequenceNumber":0,\
        "body":{"x":1},"data":{"x":1},"metadata":{"m":2},"linkMetadata":null}}""");
    assertThat(state("empty"))
        .isEqualTo(
            """
        {"partition":"","created":"2023-11-14T22:13:20.0000000Z","bodyRaw":null,"metadataRaw":null,\
        "streamId":"b","eventId":"00000000-0000-0001-0000-000000000002","eventType":"B",\
        "linkMetadataRaw":null,"isJson":false,"category":null,"sequenceNumber":0,"metadata":null,\
        "linkMetadata":null,"absent":true}""");
  }

  @Test
  void aDeletionComesWithKurrentDbsArguments() {
    put(
        KURRENTDB,
        "p",
        "fromStream('$et-A').foreachStream().when({ A() {}, $deleted(s, ...rest) { s.rest = rest; return 7; } })");
    node.append("a-1", "A", "{}");
    node.append("$$a-1", "$metadata", "{\"$tb\":" + Long.MAX_VALUE + "}");
    node.append("b-1", "B", "{}");
    node.append("b-1", "$streamDeleted", "{}");

    assertThat(node.rows("p")).containsExactly(entry("a-1", "{\"rest\":[null,\"a-1\",false]}"));
  }

  @Test
  void sharedStateNullStatesAndOddKeysAreTreatedAsInKurrentDb() {
    put(
        KURRENTDB,
        "p",
        """
        options({ biState: true });
        fromStream('a').partitionBy(e => e.body.key).when({
          note: 'not a handler',
          $init: () => ({ n: 0 }),
          $created([, shared]) { shared.keys = (shared.keys ?? 0) + 1; },
          Add([s, shared]) { s.n++; shared.big = 2n ** 64n; },
          Drop: ([, shared]) => [null, shared],
        }).outputState()""");
    node.append("a", "Add", "{\"key\":1}");
    node.append("a", "Add", "{\"key\":[2]}");
    node.append("a", "Drop", "{\"key\":1}");
    node.append("a", "Add", "{\"key\":1}");

    assertThat(node.rows("p"))
        .isEqualTo(Map.of("1", "{\"n\":1}", "", "{\"keys\":2,\"big\":\"18446744073709551616\"}"));
    assertThat(node.told("$projections-p-result"))
        .hasSize(3)
        .allMatch(told -> told.startsWith("$> "));
  }

  @Test
  void theShortFormsOfKurrentDbWork() {
    put(KURRENTDB, "blank", " ");
    put(KURRENTDB, "last", "fromStream('a').outputState()");
    put(
        KURRENTDB,
        "on",
        "fromStream('a'); on_event('A', s => ({ a: 1 })); on_any(s => { s.other = 1; })");
    put(
        KURRENTDB,
        "links",
        "options({ $includeLinks: true }); fromAll().when({ '$>': (s, e) => e.bodyRaw })");
    node.append("a", "A", "{\"x\":1}");
    node.append("a", "B", "{\"x\":2}");
    node.append("b", event("$>", "text/plain", "0@a", ""));

    assertThat(node.rows("blank")).isEmpty();
    assertThat(state("last")).isEqualTo("{\"x\":2}");
    assertThat(state("on")).isEqualTo("{\"a\":1,\"other\":1}");
    assertThat(state("links")).isEqualTo("\"0@a\"");
  }

  @Test
  void aProjectionOfKurrentDbMayHandleItsOwnEventsButNotWithoutEnd() {
    put(
        KURRENTDB,
        "p",
        """
        fromAll().when({ $any(s, e) {
          if (e.eventType === 'A') emit('b', 'B', {});
          if (e.eventType === 'B') emit('c', 'C', {});
          if (e.eventType === 'Loop') emit('loop', 'Loop', {});
        } })""");
    node.append("a", "A", "{}");
    TestNode.await().until(() -> node.told("c").equals(List.of("C {}")));

    node.append("a", "Loop", "{}");

    assertThat(node.awaitFault("p").getError()).contains("feeds itself");
    assertThat(node.told("loop")).hasSize(4);
  }

  @Test
  void aNewProjectionCanEmitFromAPositionOn() {
    node.append("a", "A", "{}");
    node.append("a", "A", "{}");
    Change.Builder put =
        TestNode.putting(
            "p",
            "fromStream('a').when({ $init: () => 0, A(n) { emit('out', 'N', n); return n + 1; } })",
            false);
    put.getPutPropagatorBuilder().setEmitAfter(1);
    node.change(put);

    assertThat(state("p")).isEqualTo("2");
    assertThat(node.told("out")).containsExactly("N 1");
  }
}

package dev.tidemark.projections;

import static dev.tidemark.projections.TestNode.COUNT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.tidemark.log.event.NewEvent;
import dev.tidemark.projections.js.BadScriptException;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScriptApiTest extends NodeFixture {
  private static final String POSITIONS =
      ".when({ $init: () => [], $any(s, e) { s.push(e.position); } })";

  @Test
  void eachSelectorTakesItsOwnStreams() {
    List.of("order-1", "order-2", "orders", "cart-1").forEach(s -> node.append(s, "A", "{}"));
    node.put("all", "fromAll()" + POSITIONS);
    node.put("one", "fromStream('order-2')" + POSITIONS);
    node.put("array", "fromStreams(['cart-1', 'order-1'])" + POSITIONS);
    node.put("spread", "fromStreams('orders', 'cart-1')" + POSITIONS);
    node.put("category", "fromCategory('order')" + POSITIONS);

    assertThat(node.rows("all")).containsExactly(entry("", "[1,2,3,4]"));
    assertThat(node.rows("one")).containsExactly(entry("", "[2]"));
    assertThat(node.rows("array")).containsExactly(entry("", "[1,4]"));
    assertThat(node.rows("spread")).containsExactly(entry("", "[3,4]"));
    assertThat(node.rows("category")).containsExactly(entry("", "[1,2]"));
  }

  @Test
  void aTypesOwnHandlerComesBeforeAnyAndMayReplaceTheState() {
    node.put(
        "p",
        """
        fromAll().foreachStream().when({
          Cleared: () => ({ cleared: true }),
          $any(s, e) { s[e.eventType] = 1; },
        })""");
    node.append("a", "Added", "{}");
    node.append("a", "Cleared", "{}");
    node.append("b", "toString", "{}");

    assertThat(node.rows("p"))
        .containsExactly(entry("a", "{\"cleared\":true}"), entry("b", "{\"toString\":1}"));
  }

  @Test
  void partitionByKeysTheStateAndIgnoresEventsWithNoKeyOrNoHandler() {
    node.put(
        "p",
        """
        fromAll().partitionBy(e => e.data.user).when({
          $init: () => '',
          Paid: (s, e) => s + e.partition + e.data.sum,
        })""");
    node.append("a", "Paid", "{\"user\":\"zoë\",\"sum\":1}");
    node.append("b", "Paid", "{\"user\":\"zoë\",\"sum\":2}");
    node.append("b", "Paid", "{\"user\":7,\"sum\":3}");
    node.append("b", "Paid", "{\"sum\":4}");
    node.append("b", "Viewed", "{\"user\":\"al\"}");

    assertThat(node.rows("p")).containsExactly(entry("7", "\"73\""), entry("zoë", "\"zoë1zoë2\""));
  }

  @Test
  void moreHandlersThanAFilterHoldsStillSelectOnlyTheirTypes() {
    node.put(
        "p",
        """
        const handlers = {};
        for (let i = 0; i < 300; i++) handlers['T' + i] = () => i;
        fromAll().foreachStream().when(handlers);""");
    node.append("a", "T299", "{}");
    node.append("b", "T300", "{}");

    assertThat(node.rows("p")).containsExactly(entry("a", "299"));
  }

  @Test
  void transformsShapeTheRowAndLeaveTheStateAlone() {
    node.put("p", COUNT + ".transformBy(s => { s.n *= 10; return s; }).filterBy(s => s.n !== 20)");

    node.append("a", "A", "{}");
    assertThat(node.rows("p")).containsExactly(entry("a", "{\"n\":10}"));
    node.append("a", "A", "{}");
    assertThat(node.rows("p")).isEmpty();
    assertThat(node.get("p", "a").rows()).isEmpty();
    node.restart();
    node.append("a", "A", "{}");
    assertThat(node.rows("p")).containsExactly(entry("a", "{\"n\":30}"));
  }

  @Test
  void handlersSeeEveryFieldOfTheEvent() {
    node.put(
        "p",
        """
        fromAll().foreachStream().when({ $any: (s, e) => {
          log('saw', e);
          return [e.streamId, e.category, e.sequenceNumber, e.position, e.eventType, e.eventId,
            e.isJson, e.contentType, e.data?.a, e.body?.a, e.bodyRaw, e.metadata?.m, e.metadataRaw,
            e.partition, e.tags, e.created, e.eventTime].join('|').replaceAll('"', '');
        }})""");
    var id = new UUID(1, 2);
    byte[] data = "{\"a\":1}".getBytes(UTF_8);
    byte[] metadata = "{\"m\":2}".getBytes(UTF_8);
    node.append("o-1", new NewEvent(id, "A", data, metadata, List.of("x", "y"), NewEvent.JSON, 5));
    node.append(
        "t", new NewEvent(id, "B", data, new byte[0], List.of(), "text/plain", NewEvent.NO_TIME));

    assertThat(node.rows("p").values())
        .containsExactly(
            "\"o-1|o|0|1|A|"
                + id
                + "|true|application/json|1|1|{a:1}|2|{m:2}|o-1|x,y"
                + "|2023-11-14T22:13:20Z|1970-01-01T00:00:00.000005Z\"",
            "\"t|t|0|2|B|" + id + "|false|text/plain|||{a:1}|||t||2023-11-14T22:13:20Z|\"");
  }

  @Test
  void theClockIsTheCommitTimeInUtcAndNothingReachesTheHost() {
    node.put(
        "p",
        """
        fromAll().when({ $any: () => [
          Date.now(), +new Date(), +new (new Date(0).constructor)(), new Date(0).getHours(),
          Date() === new Date().toString(), new Date(5) instanceof Date,
          ['Java', 'Packages', 'java', 'Polyglot', 'Graal', 'load', 'print', 'quit', 'Intl',
            'performance', 'WeakRef', 'crypto', 'Worker'].filter(name => name in globalThis),
        ]})""");
    node.append("a", "A", "{}");

    assertThat(node.rows("p").get(""))
        .isEqualTo("[1700000000000,1700000000000,1700000000000,0,true,true,[]]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          fromAll().when({ A: (s) => { s. } })           | 2 | SyntaxError: Expected ident
          throw new Error('no config')                   | 2 | no config
          fromEverything()                               | 2 | fromEverything is not defined
          while (true) {}                                | 2 | more than 1000000 statements
          const x = 1                                    | 1 | defines no projection
          fromAll()                                      | 1 | defines no projection
          fromAll().when({ $init: () => 0 })             | 2 | needs a handler
          fromAll().when({ A: 1 })                       | 2 | A needs a function
          fromStreams([])                                | 2 | at least one stream
          fromStream('x'.repeat(300)).when({ A() {} })   | 1 | cannot be selected
          fromAll(); fromAll()                           | 2 | only one projection
          fromAll().when({ A() {} }).outputTo('$x')      | 1 | reserved for the system
          fromAll().when({ A() {} }).indexBy('a..b')     | 1 | indexBy() needs a field
          fromAll().when({ Result() {} }).outputTo('o')  | 1 | would feed itself
          emit('a', 'A', {})                             | 2 | only by the handler of an event
          fromAll().window({ tumbling: 60 })             | 2 | tumbling needs a duration
          fromAll().window({ session: '1m', gap: '1s' }) | 2 | no setting "gap"
          fromAll().window({ hopping: '1m' })            | 2 | hopping and every go together
          fromAll().when({ $deleted() {} })              | 2 | $deleted needs foreachStream()
          fromStream('a', 'b')                           | 2 | takes 1 argument, and was given 2
          fromAll('order')                               | 2 | takes no arguments
          fromAll().foreachStream(e => e.data.id)        | 2 | takes no arguments
          fromAll().when({ A() {} }, { B() {} })         | 2 | takes 1 argument
          fromAll().when({ $Init() {}, A() {} })         | 2 | $Init is spelt $init
          fromAll().when({ A() {} }).outputState('out')  | 2 | takes no arguments
          fromAll().when({A(){}}).outputTo('a').outputTo('b') | 2 | go to "a" already
          fromCategory('a', 7)                           | 2 | needs a name
          fromStream('$all').when({ A() {} })            | 1 | use fromAll()
          fromStream('$bc-7').when({ A() {} })           | 1 | cannot read "$bc-7"
          fromCategory('$ce-a').when({ A() {} })         | 1 | cannot read
          options({ reorder: true })                     | 2 | has no "reorder"
          options({ reorderEvents: 'no' })               | 2 | needs a boolean
          options({ biState: true }); fromAll().when({ A() {} }) | 2 | needs foreachStream()
          new Date(0).toLocaleDateString('en-CA', { timeZone: 'Asia/Tokyo' }) | 2 | takes no locale
          (1234.5).toLocaleString('de')                  | 2 | takes no locale
          'a'.localeCompare('B', undefined, { numeric: true }) | 2 | takes no locale
          fromAll().window({ calendar: 'day' })          | 2 | needs a zone
          fromAll().window({ calendar: '1d', zone: 'UTC' }) | 2 | one of day, week, month
          fromAll().window({ tumbling: '1d', zone: 'UTC' }) | 2 | zone goes with calendar
          fromAll().window({ calendar: 'day', zone: 'Berlin' }).when({ A() {} }) | 1 | no time zone named "Berlin"
          """)
  void checkRefusesWithTheLine(String secondLine, int line, String problem) {
    assertThatThrownBy(() -> node.check("p", "// A comment.\n" + secondLine))
        .isInstanceOfSatisfying(BadScriptException.class, e -> assertThat(e.line()).isEqualTo(line))
        .hasMessageContaining(problem);
    node.check("p", COUNT);
  }
}

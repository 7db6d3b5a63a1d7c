package dev.tidemark.server.http.resource;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class EventRoutesTest {
  private static final String EVENT = "{'type': 'T', 'data': {}}";

  private static HttpNode node;

  @BeforeAll
  static void start(@TempDir Path data) {
    node = new HttpNode(data);
  }

  @AfterAll
  static void stop() {
    node.close();
  }

  @Test
  void jsonIsKeptAsItWasWrittenAndOtherBytesAreBase64() {
    String data =
        "{'n':12345678901234567890.10,'s':'\\u00e9é😀\\n','deep':"
            + "[".repeat(100)
            + "]".repeat(100)
            + "}";
    node.ok(
        "POST streams/a%2Fb+%C3%A9?expect=none",
        """
        [{'data': %s, 'type': 'A', 'metadata': 'why', 'tags': ['x'], 'event_time': '2030-01-31T13:00+01:00'},
         {'type': 'B', 'data_base64': '/wA=', 'content_type': 'application/octet-stream'},
         {'type': 'C', 'data': null}, {'type': 'D', 'data': -1.50e3}]
        """
            .formatted(data));
    assertThat(node.send("GET streams/a%2Fb+%C3%A9", "").text().replace('"', '\''))
        .contains(
            "'stream':'a/b+é'",
            "'data':" + data,
            "'metadata':'why'",
            "'event_time':'2030-01-31T12:00:00Z'",
            "'data_base64':'/wA='",
            "'data':null",
            "'data':-1.50e3",
            "'last_revision':3,'next':null");
  }

  @Test
  void aKeyMakesARepeatHarmless() {
    String two = "[" + EVENT + "," + EVENT + "]";
    JsonNode first = node.ok("POST streams/keyed?expect=none", two, "Idempotency-Key", "k");
    for (String expect : List.of("none", "1")) {
      JsonNode again = node.ok("POST streams/keyed?expect=" + expect, two, "Idempotency-Key", "k");
      assertThat(again.get("replayed").asBoolean()).isTrue();
      assertThat(again.get("position")).isEqualTo(first.get("position"));
    }
    assertThat(
            node.refused(
                    409,
                    "POST streams/keyed",
                    "[" + EVENT + "," + two.substring(1),
                    "Idempotency-Key",
                    "k")
                .get("reason")
                .asText())
        .isEqualTo("partial-repeat");
    assertThat(node.ok("POST streams/keyed", EVENT).get("revision").asInt()).isEqualTo(2);
    assertThat(node.ok("POST streams/keyed", EVENT).get("revision").asInt()).isEqualTo(3);
    assertThat(node.ok("POST streams/keyed", EVENT, "Idempotency-Key", "l").get("revision").asInt())
        .isEqualTo(4);
    assertThat(node.get("streams/keyed").at("/events/0/id").asText())
        .isEqualTo("f453540e-1bce-3e75-9b3b-eed752ca9fcb");
    assertThat(node.refused(409, "POST streams/keyed?expect=2", EVENT).get("conflict"))
        .hasToString("{\"stream\":\"keyed\",\"expected\":2,\"actual\":4}");
  }

  @Test
  void pagesEndAtTheirLimitOrTheirSizeAndSayWhereToGoOn() {
    String large = "{'type': 'Large', 'data': '" + "x".repeat(600_000) + "'}";
    node.ok("POST streams/paged", "[" + String.join(",", large, large, large, EVENT, EVENT) + "]");
    assertThat(page("streams/paged")).isEqualTo("[0, 1] 2");
    assertThat(page("streams/paged?from=2")).isEqualTo("[2, 3, 4] null");
    assertThat(page("streams/paged?backwards&limit=2")).isEqualTo("[4, 3] 2");
    assertThat(page("streams/paged?type=T&limit=2")).isEqualTo("[3, 4] null");
    assertThat(page("streams/paged?until=2001-01-01T00:00%2B01:00")).isEqualTo("[] null");
    assertThat(page("streams/absent")).isEqualTo("[] null");
    JsonNode ofLog = node.get("events?stream_prefix=page&type=T&limit=1");
    assertThat(page("events?stream=paged&from=" + ofLog.get("next"))).isEqualTo("[4] null");
    assertThat(
            node.get("streams/$et-Large?resolve_links&limit=1")
                .at("/events/0/target/stream")
                .asText())
        .isEqualTo("paged");
  }

  @Test
  void aSubscriberResumesAfterItsLastId() throws Exception {
    node.ok("POST streams/followed", "[" + EVENT + "," + EVENT + "]");
    String id;
    try (var events = node.open("GET events/subscribe?stream=followed")) {
      id = events.next("message").id();
      events.next("message");
      events.next("caught_up");
      node.ok("POST streams/followed", "{'type': 'Live', 'data': {\n'a': 1\n}}");
      assertThat(events.next("message").data().get("data")).hasToString("{\"a\":1}");
    }
    try (var events = node.open("GET streams/followed/subscribe?after=end", "Last-Event-ID", id)) {
      assertThat(events.next("message").data().get("revision").asInt()).isEqualTo(1);
    }
    try (var events = node.open("GET streams/followed/subscribe?after=end")) {
      events.next("caught_up");
    }
    assertThat(
            node.refused(400, "GET events/subscribe", "", "Last-Event-ID", "1@" + UUID.randomUUID())
                .get("reason")
                .asText())
        .isEqualTo("wrong-log");
  }

  @Test
  void rowsAreReturnedQueriedAndWatched() throws Exception {
    node.ok(
        "PUT projections/sums?on_error=park",
        "fromCategory('sale').partitionBy(e => e.data.who).when({$init: () => ({n: 0}), $any(s, e) { s.n += e.data.n; }}).indexBy('n')");
    node.ok("PUT policies/summed", "{'all': ['sums'], 'timeout': '1m', 'replicas': 'all'}");
    String sale = "{'type': 'Sold', 'data': {'who': '%s', 'n': %d}}";
    JsonNode receipt =
        node.ok("POST streams/sale-1?policy=summed&return=sums", sale.formatted("ada", 3));
    assertThat(receipt.at("/rows/0/state/n").asInt()).isEqualTo(3);
    try (var changes = node.open("GET projections/sums/watch")) {
      changes.next("restart");
      assertThat(changes.next("message").data().get("key").asText()).isEqualTo("ada");
      changes.next("caught_up");
      JsonNode position = node.ok("POST streams/sale-2", sale.formatted("bo b", 7)).get("position");
      assertThat(node.get("policies/summed/await?position=" + position).get("outcome").asText())
          .isEqualTo("satisfied");
      assertThat(changes.next("message").data().at("/state/n").asInt()).isEqualTo(7);
    }
    assertThat(node.get("projections/sums/rows/bo%20b").at("/state/n").asInt()).isEqualTo(7);
    assertThat(node.get("projections/sums/rows/nobody").get("state").isNull()).isTrue();
    assertThat(keys("index=n&gt=3&lte=7")).containsExactly("bo b");
    assertThat(keys("index=n&eq=3")).containsExactly("ada");
    assertThat(keys("index=n&eq=%223%22")).isEmpty();
    assertThat(keys("prefix=bo+")).containsExactly("bo b");
    JsonNode first = node.get("projections/sums/rows?limit=1&count");
    assertThat(first.get("count").asInt()).isEqualTo(2);
    assertThat(keys("from=" + first.get("next").asText())).containsExactly("bo b");
    assertThat(node.refused(400, "PUT projections/bad", "\nfromAll(").get("reason").asText())
        .isEqualTo("bad-script");
  }

  @Test
  void badInputIsRefusedWithItsCauseAndWritesNothing() {
    """
    POST streams/bad | {'type': 'T'} | data is missing
    POST streams/bad | {'type': 7, 'data': 1} | type must be a string
    POST streams/bad | {'type': 'T', 'data': 1, 'data': 2} | twice
    POST streams/bad | {'type': 'T', 'data': {]} | not JSON
    POST streams/bad | {'type': 'T', 'data': 1 | not JSON
    POST streams/bad | [{'type': 'T', 'data': 1}, | not JSON
    POST streams/bad | {'type': 'T', 'data': 1} {} | more than one
    POST streams/bad | {'type': '\\ud800', 'data': 1} | surrogate
    POST streams/bad | {'type': 'T', 'data': 1, 'id': '7'} | not a UUID
    POST streams/bad | {'type': 'T', 'data': 1, 'tags': 'x'} | tags must be an array
    POST streams/bad | {'type': 'T', 'data': 1, 'data_base64': 'MQ=='} | cannot go together
    POST streams/bad | {'type': 'T', 'data_base64': '!'} | not Base64
    POST streams/bad | {'type': 'T', 'data': 'a', 'content_type': 'text/plain'} | give data_base64
    POST streams/bad | {'type': 'T', 'data': 1, 'event_time': '2030-02-30T00:00:00Z'} | a time such as
    POST streams/bad | [] | event
    POST streams/bad | | must be an object
    POST streams/bad?polcy=p | {'type': 'T', 'data': 1} | no parameter "polcy"
    POST streams/bad?policy= | {'type': 'T', 'data': 1} | policy is empty
    POST streams/bad?expect=-1 | {'type': 'T', 'data': 1} | or a revision
    POST streams/bad?expect=1&expect=2 | {'type': 'T', 'data': 1} | more than once
    POST streams/bad?timeout=5 | {'type': 'T', 'data': 1} | a duration such as
    POST streams/%FF | {'type': 'T', 'data': 1} | not UTF-8
    GET streams/bad?limit=1001 | | from 1 to 1000
    GET streams/bad?backwards=no | | true or false
    GET streams/bad?since=2030-01-31T13:00+01:00 | | %2B
    GET streams/bad | {'limit': 1} | takes no body
    GET projections/p/rows?eq=1 | | needs index
    GET projections/p/rows?index=n&eq=1&lt=2 | | cannot go together
    GET policies/p/await | | position is missing
    PUT policies/p | {'scope': 'all'} | one of log, stream
    """
        .lines()
        .map(line -> line.split("\\|", 3))
        .forEach(
            parts ->
                assertThat(
                        node.refused(400, parts[0].strip(), parts[1].strip())
                            .get("message")
                            .asText())
                    .contains(parts[2].strip()));
    node.refused(400, "POST streams/bad", "[" + (EVENT + ",").repeat(5000) + EVENT + "]");
    node.refused(400, "POST streams/bad", "[".repeat(100_000));
    node.refused(400, "POST streams/bad", EVENT, "Idempotency-Key", "k".repeat(256));
    node.refused(400, "POST streams/bad", EVENT, "If-Match", "99");
    node.refused(400, "PUT policies/p", "{'replicas': 1}", "If-None-Match", "*");
    node.refused(415, "POST streams/bad", EVENT, "Content-Type", "text/plain");
    node.refused(404, "POST streams/bad?policy=absent", EVENT);
    node.refused(404, "GET streams/", "");
    node.refused(405, "DELETE streams/bad", "");
    assertThat(node.get("streams/bad").get("events")).isEmpty();
  }

  @Test
  void rolesAndOriginsApply() {
    node.ok("POST streams/secret", EVENT);
    node.ok("PUT projections/secrets", "fromStream('secret').when({$any() {}})");
    node.ok("PUT subscriptions/spy", "");
    String own = node.user("own", "'read': ['own-'], 'write': ['own-']");
    node.ok("POST streams/own-1", EVENT, "Authorization", own);
    assertThat(node.ok("GET events", "", "Authorization", own).findValuesAsText("stream"))
        .containsExactly("own-1");
    for (String route :
        List.of(
            "POST streams/secret",
            "GET streams/secret",
            "GET streams/secret/subscribe",
            "PUT policies/p",
            "PUT projections/p",
            "PUT subscriptions/p",
            "GET projections/secrets/rows",
            "GET projections/secrets/rows/k",
            "GET projections/secrets/watch",
            "POST subscriptions/spy/consume")) {
      node.refused(403, route, route.startsWith("POST streams") ? EVENT : "", "Authorization", own);
    }
    for (JsonNode listed : node.get("").get("routes")) {
      String route = listed.asText().replaceAll("/v1/|[{}]", "");
      node.refused(401, route, "", "Authorization", "Bearer wrong");
      node.refused(403, route, "", "Origin", "https://other.example");
      node.refused(403, route, "", "Sec-Fetch-Site", "cross-site");
    }
  }

  private static String page(String path) {
    JsonNode page = node.get(path);
    return page.get("events").findValuesAsText("revision") + " " + page.get("next");
  }

  private static List<String> keys(String query) {
    return node.get("projections/sums/rows?" + query).findValuesAsText("key");
  }
}

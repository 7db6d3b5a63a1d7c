package dev.tidemark.server.http.resource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The choice of log, on the routes, on the methods and in the metrics. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LogChoiceTest {
  private static final String EVENT = "{'type': 'T', 'data': {}}";

  private static HttpNode node;

  @BeforeAll
  static void start(@TempDir Path data) {
    node = new HttpNode(data);
    create("acme");
  }

  @AfterAll
  static void stop() {
    node.close();
  }

  private static void create(String log) {
    node.ok("POST Logs/CreateLog", "{'name': '%s'}".formatted(log));
  }

  @Test
  void theParameterAndTheHeaderChooseTheLogOnRoutesAndMethods() {
    node.ok("POST streams/chosen?log=acme", EVENT);
    node.ok("POST streams/chosen", EVENT, "Tidemark-Log", "acme");
    node.ok("POST streams/chosen?log=%61cme", EVENT, "Tidemark-Log", "acme");

    JsonNode page = node.get("streams/chosen?log=acme&limit=2");
    assertThat(page.get("events")).hasSize(2);
    assertThat(node.get("streams/chosen?log=acme&from=" + page.get("next")).get("events"))
        .hasSize(1);
    assertThat(node.ok("POST Streams/Read?log=acme", "{'stream': 'chosen'}").get("events"))
        .hasSize(3);
    assertThat(node.get("streams/chosen").get("events")).isEmpty();
    assertThat(node.get("streams/chosen?log=default").get("events")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "log=, log is empty",
    "log, log is empty",
    "log=acme&log=acme, more than once",
    "log=acme&%6cog=default, more than once",
    "log=Acme, cannot name a log",
    "log=%ff, ''",
    "log=a%0d%0ab, cannot name a log"
  })
  void aMalformedChoiceIsRefusedAndNeverMeansDefault(String query, String why) {
    for (String route :
        List.of("POST streams/malformed", "POST Cluster/GetStatus", "DELETE consumers/c")) {
      String body = route.contains("streams") ? EVENT : "";
      assertThat(node.refused(400, route + "?" + query, body).get("message").asText())
          .contains(why)
          .containsAnyOf("log", "not UTF-8");
    }
    assertThat(node.get("streams/malformed").get("events")).isEmpty();
  }

  @Test
  void aHeaderThatIsEmptyOrDisagreesIsRefused() {
    assertThat(node.refused(400, "GET events?log=acme", "", "Tidemark-Log", "default").toString())
        .contains("more than one log");
    assertThat(node.refused(400, "GET events", "", "Tidemark-Log", "").toString())
        .contains("log is empty");
  }

  @Test
  void anUnknownLogRejectsAnAppendAndStartsNoStream() {
    for (JsonNode refusal :
        List.of(
            node.refused(404, "POST streams/a?log=nowhere", EVENT),
            node.refused(404, "GET events/subscribe?log=nowhere", ""))) {
      assertThat(Stream.of("outcome", "reason", "name").map(field -> refusal.get(field).asText()))
          .containsExactly("rejected", "unknown-log", "nowhere");
    }
    assertThat(
            node.refused(404, "POST Streams/Read?log=nowhere", "{}")
                .at("/details/0/reason")
                .asText())
        .isEqualTo("UNKNOWN_LOG");
  }

  @Test
  void aConsumerTakesReportsOnlyInItsOwnLog() throws Exception {
    node.ok("PUT subscriptions/billing?log=acme", "{'streams': ['bill']}");
    node.ok("PUT policies/billed?log=acme", "{'all': ['billing']}");
    JsonNode position = node.ok("POST streams/bill?log=acme", EVENT).get("position");
    String await = "GET policies/billed/await?log=acme&position=" + position;
    try (var events = node.open("POST subscriptions/billing/consume?log=acme")) {
      events.next("attached");
      String consumer = "consumers/" + events.next("message").data().get("consumer").asText();
      for (String log : List.of("", "&log=default", "&log=nowhere")) {
        assertThat(
                node.refused(404, "POST " + consumer + "/ack?position=" + position + log, "")
                    .get("message")
                    .asText())
            .contains("is in log \"acme\"");
        node.refused(404, "POST " + consumer + "/fail?position=" + position + log, "");
        node.refused(404, "DELETE " + consumer + "?" + log, "");
      }
      node.refused(412, await + "&timeout=50ms", "");

      node.ok("POST " + consumer + "/ack?log=acme&position=" + position, "");
      node.ok(await, "");
    }
  }

  @Test
  void aDeletedLogLeavesTheScrapeAndItsSuccessorCountsFromNothing() throws Exception {
    String committed = "tidemark_appends_total{log=\"brief\",outcome=\"committed\"} ";
    create("brief");
    node.ok("PUT subscriptions/mail?log=brief", "{}");
    node.ok("PUT policies/mailed?log=brief", "{'all': ['mail']}");
    node.ok("POST streams/a?log=brief", EVENT);
    node.ok("POST streams/a?log=brief", EVENT);
    node.refused(412, "POST streams/a?log=brief&policy=mailed&timeout=1ms", EVENT);
    assertThat(node.metrics())
        .contains(
            committed + "2.0",
            "tidemark_head{log=\"brief\"} 3.0",
            "tidemark_policy_wait_seconds_count{log=\"brief\",policy=\"mailed\"} 1")
        .anyMatch(line -> line.startsWith("tidemark_append_commit_seconds_bucket{log=\"brief\","));

    node.ok("POST Logs/DeleteLog", "{'name': 'brief'}");
    await()
        .untilAsserted(() -> assertThat(node.metrics()).noneMatch(line -> line.contains("brief")));
    assertThat(node.metrics()).contains("tidemark_ready 1.0", "tidemark_ready{log=\"acme\"} 1.0");

    create("brief");
    node.ok("POST streams/a?log=brief", EVENT);
    assertThat(node.metrics()).contains(committed + "1.0");
  }
}

package dev.tidemark.server.http.resource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ConsumerRoutesTest {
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
  void anAcknowledgementReleasesAnAppendAndAStandbyTakesOver() throws Exception {
    define("billing", "");
    JsonNode unsatisfied = node.refused(412, "POST streams/billing?timeout=10ms", EVENT);
    assertThat(unsatisfied.get("outcome").asText()).isEqualTo("unsatisfied");
    try (var first = node.open("POST subscriptions/billing/consume")) {
      String consumer = consumer(first.next("attached"));
      assertThat(first.next("message").data().get("position"))
          .isEqualTo(unsatisfied.get("position"));
      node.ok("POST " + consumer + "/ack?position=" + unsatisfied.get("position"), "");
      node.get("policies/billing/await?position=" + unsatisfied.get("position"));

      var held = node.sendAsync("POST streams/billing", EVENT);
      long position = first.next("message").data().get("position").asLong();
      node.refused(400, "POST " + consumer + "/ack?position=" + (position + 1), "");
      node.refused(400, "POST " + consumer + "/fail?position=" + unsatisfied.get("position"), "");
      node.refused(
          404,
          "POST " + consumer + "/ack?position=" + position,
          "",
          "Authorization",
          node.user("other", "'admin': true"));
      assertThat(held).isNotDone();
      node.ok("POST " + consumer + "/ack?position=" + position, "");
      node.ok("POST " + consumer + "/ack?position=" + position, "");
      assertThat(held.join().json().get("outcome").asText()).isEqualTo("satisfied");

      try (var second = node.open("POST subscriptions/billing/consume")) {
        second.next("standby");
        node.ok("DELETE " + consumer, "");
        assertThat(first.rest()).isEmpty();
        assertThat(second.next("attached").data().get("after").asLong()).isEqualTo(position);
      }
      node.refused(404, "DELETE " + consumer, "");
    }
  }

  @Test
  void aFailedEventIsParkedAndItsRetryIsAcknowledgedLikeAnyOther() throws Exception {
    define("mail", ", 'on_error': 'park'");
    JsonNode position = node.ok("POST streams/mail?policy=none", EVENT).get("position");
    try (var events = node.open("POST subscriptions/mail/consume")) {
      events.next("attached");
      node.ok(
          "POST "
              + consumer(events.next("message"))
              + "/fail?retry=never&error=no+stamp&position="
              + position,
          "");
      assertThat(events.next("failure").data().get("reason").asText()).isEqualTo("detached");
    }
    String name = "{'name': 'mail'}";
    await()
        .untilAsserted(
            () ->
                assertThat(node.ok("POST Propagators/ListPoison", name).toString())
                    .contains("no stamp", "PARKED"));
    node.ok("POST Propagators/Retry", name);
    try (var events = node.open("POST subscriptions/mail/consume")) {
      events.next("attached");
      HttpNode.Sent again = events.next("message");
      assertThat(again.data().get("retried").asBoolean()).isTrue();
      node.ok("POST " + consumer(again) + "/ack?position=" + position, "");
      node.ok("POST " + consumer(again) + "/ack?position=" + position, "");
      await()
          .untilAsserted(
              () ->
                  assertThat(node.ok("POST Propagators/ListPoison", name).get("events")).isEmpty());
    }
  }

  @Test
  void aConsumerThatHangsUpIsReplacedAndItsEventComesAgain() throws Exception {
    define("search", ", 'retry_for': '5m', 'handler_timeout': '1m'");
    node.ok("POST streams/search?policy=none", EVENT);
    HttpNode.Events second;
    try (var first = node.open("POST subscriptions/search/consume")) {
      first.next("attached");
      first.next("message");
      second = node.open("POST subscriptions/search/consume");
      second.next("standby");
    }
    try (second) {
      second.next("attached");
      assertThat(second.next("message").data().get("possible_duplicate").asBoolean()).isTrue();
    }
  }

  @Test
  void anErasureArrivesAsANoticeAndItsEventsReadAsRedacted() throws Exception {
    define("people", ", 'erasures': true");
    node.ok(
        "POST streams/people?policy=none", "{'type': 'T', 'data': 'Ada', 'tags': ['person:ada']}");
    try (var events = node.open("POST subscriptions/people/consume")) {
      events.next("attached");
      events.next("message");
      node.ok(
          "POST Retention/OrderErasure",
          "{'tag': 'person:ada', 'keepFacts': true, 'id': '%s'}".formatted(UUID.randomUUID()));
      HttpNode.Sent notice = events.next("message");
      assertThat(notice.data().get("type").asText()).isEqualTo("$erasure");
      node.ok("POST " + consumer(notice) + "/ack?position=" + notice.data().get("position"), "");
    }
    assertThat(node.send("GET streams/people", "").text())
        .contains("\"redacted\":true")
        .doesNotContain("Ada");
  }

  @Test
  void heldAppendsLeaveThreadsForTheAcknowledgementThatReleasesThem() throws Exception {
    define("slow", "");
    try (var events = node.open("POST subscriptions/slow/consume")) {
      String consumer = consumer(events.next("attached"));
      JsonNode position = node.ok("POST streams/slow?policy=none", EVENT).get("position");
      events.next("message");
      var waits =
          Stream.generate(() -> node.sendAsync("GET policies/slow/await?position=" + position, ""))
              .limit(140)
              .toList();
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> waits.stream().filter(CompletableFuture::isDone).count() >= 140 - 111);
      node.ok("POST " + consumer + "/ack?position=" + position, "");
      assertThat(waits.stream().map(wait -> wait.join().status())).containsOnly(200, 429);
    }
  }

  /** A subscription to the stream of this name, and a policy that makes that stream wait for it. */
  private static void define(String name, String options) {
    node.ok("PUT subscriptions/" + name, "{'streams': ['%s']%s}".formatted(name, options));
    node.ok(
        "PUT policies/" + name,
        "{'all': ['%s'], 'stream_prefixes': ['%s'], 'timeout': '100s'}".formatted(name, name));
  }

  private static String consumer(HttpNode.Sent event) {
    return "consumers/" + event.data().get("consumer").asText();
  }
}

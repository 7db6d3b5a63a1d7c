package dev.tidemark.it.propagators;

import static dev.tidemark.it.fixture.Fixtures.allOf;
import static dev.tidemark.it.fixture.Fixtures.note;
import static dev.tidemark.it.fixture.Fixtures.propagator;
import static dev.tidemark.it.fixture.Fixtures.put;
import static dev.tidemark.it.fixture.Fixtures.rejected;
import static dev.tidemark.it.fixture.Fixtures.unique;
import static dev.tidemark.it.fixture.Fixtures.unsatisfied;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tidemark.client.Append;
import dev.tidemark.client.Await;
import dev.tidemark.client.Expect;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.fixture.Fixtures;
import dev.tidemark.it.fixture.Rigs;
import dev.tidemark.it.fixture.WebhookReceiver;
import dev.tidemark.it.fixture.WebhookReceiver.Request;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.Receipt;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class WebhookTest {
  private static final String SECRET = "sixteen bytes ok";

  @RegisterExtension final Rigs rigs = new Rigs();

  private final String name = unique("hook");

  private String define(TidemarkClient client, String url, OnError onError) {
    client.admin().putWebhook(name, Fixtures.prefix(name), url, SECRET, 0, onError);
    return put(client, allOf(name));
  }

  @BeforeEach
  @AfterEach
  void answerAsUsual() {
    WebhookReceiver.SHARED.reset();
  }

  private void remove(TidemarkClient client, String policy) {
    client.admin().deletePolicy(policy);
    client.admin().deletePropagator(name);
  }

  @Test
  void postsSignedEventsInOrderAndRetriesUnderOneKey() throws Exception {
    WebhookReceiver receiver = WebhookReceiver.SHARED;
    TidemarkClient client = rigs.three().client();
    String policy = define(client, receiver.url("/hooks/a?x=1"), OnError.STOP);
    receiver.status = request -> 503;
    long first = client.append(note(name)).getPosition();
    await()
        .until(
            () ->
                receiver.requests.size() >= 2
                    && propagator(client, name).getDeliveryError().contains("HTTP 503"));
    receiver.status = request -> 200;

    long second = client.append(note(name).withPolicy(policy)).getPosition();

    List<Request> all = receiver.requests;
    List<Request> tries = all.subList(0, all.size() - 1);
    Request last = all.get(all.size() - 1);
    assertThat(tries)
        .extracting(Request::key)
        .containsOnly(name + ":" + first + ":" + all.get(0).body().get("id").asText());
    assertThat(tries).extracting(Request::possibleDuplicate).startsWith(false, true).endsWith(true);
    assertThat(last.position()).isEqualTo(second);
    assertThat(last.possibleDuplicate()).isFalse();
    assertThat(last.isSignedWith(SECRET)).isTrue();
    assertThat(client.admin().status().toString()).contains("/hooks/a").doesNotContain(SECRET);
    remove(client, policy);
  }

  @Test
  void aRedirectIsNotFollowedAndItsEventIsParkedUntilItIsRetried() {
    WebhookReceiver receiver = WebhookReceiver.SHARED;
    TidemarkClient client = rigs.three().client();
    String policy = define(client, receiver.url("/hooks/a"), OnError.PARK);
    receiver.status = request -> 307;

    Receipt parked =
        unsatisfied(Receipt.Reason.NOT_APPLIED, () -> client.append(note(name).withPolicy(policy)));

    assertThat(parked.getMessage()).contains("HTTP 307, and redirects are not followed");
    assertThat(receiver.requests).extracting(Request::path).containsOnly("/hooks/a");
    receiver.status = request -> 200;
    client.admin().retry(name);
    await().until(() -> client.admin().listPoison(name).isEmpty());
    assertThat(
            receiver.requests.get(receiver.requests.size() - 1).body().get("retried").asBoolean())
        .isTrue();
    remove(client, policy);
  }

  @Test
  void itBeginsWhereItIsToldAndAnEventThatBlocksItCanBeSkipped() {
    WebhookReceiver receiver = WebhookReceiver.SHARED;
    TidemarkClient client = rigs.three().client();
    long before = client.append(note(name)).getPosition();
    long stuck = client.append(note(name)).getPosition();
    receiver.status = request -> request.position() == stuck ? 503 : 200;
    client
        .admin()
        .putWebhook(
            name, Fixtures.prefix(name), receiver.url("/hooks"), SECRET, before, OnError.STOP);
    String policy = put(client, allOf(name));
    await().until(() -> !receiver.requests.isEmpty());

    client.admin().skip(name, stuck);

    long next = client.append(note(name).withPolicy(policy)).getPosition();
    assertThat(receiver.requests)
        .extracting(Request::position)
        .containsOnly(stuck, next)
        .endsWith(next);
    unsatisfied(Receipt.Reason.NOT_APPLIED, () -> client.await(Await.of(policy, stuck)));
    remove(client, policy);
  }

  @Test
  void aLeaderThatIsCutOffStopsAndTheNextFlagsWhatItMayHaveSent() {
    WebhookReceiver receiver = WebhookReceiver.SHARED;
    Rig rig = rigs.three();
    TidemarkClient client = rig.client();
    String policy = define(client, receiver.url("/hooks/a"), OnError.STOP);
    var cut = new CompletableFuture<Integer>();
    receiver.status = request -> cut.join();
    long last = client.append(Append.to(name, Expect.any(), Fixtures.events(3))).getPosition();
    await().until(() -> receiver.requests.size() == 1);
    NodeProcess old = rig.leader();

    rig.network().isolate(old);
    cut.complete(200);

    rig.leaderAmong(rig.others(old)).client().append(note(name).withPolicy(policy));
    List<Request> later = receiver.requests.subList(1, receiver.requests.size());
    long oldEpoch = receiver.requests.get(0).body().get("epoch").asLong();
    assertThat(later)
        .allSatisfy(
            request -> assertThat(request.body().get("epoch").asLong()).isGreaterThan(oldEpoch));
    assertThat(later).extracting(Request::position).startsWith(last - 2, last - 1, last).hasSize(4);
    assertThat(later.get(0).possibleDuplicate()).isTrue();
    rig.network().heal();
    remove(client, policy);
  }

  @Test
  void aTargetOffTheListAShortSecretAndAnotherConsumerAreRefused() {
    WebhookReceiver receiver = WebhookReceiver.SHARED;
    TidemarkClient client = rigs.three().client();

    assertThat(
            rejected(
                    Error.Reason.INVALID,
                    () -> define(client, receiver.url("/other"), OnError.STOP))
                .getMessage())
        .contains("--webhook-allow");
    assertThat(
            rejected(
                    Error.Reason.INVALID,
                    () ->
                        client
                            .admin()
                            .putWebhook(
                                name,
                                Fixtures.prefix(name),
                                receiver.url("/hooks"),
                                "short",
                                0,
                                OnError.STOP))
                .getName())
        .isEqualTo("secret");
    String policy = define(client, receiver.url("/hooks"), OnError.STOP);
    assertThatThrownBy(() -> Fixtures.consume(client, name).ended().join())
        .hasMessageContaining("only the leader consumes");
    rejected(
        Error.Reason.WRONG_STATE,
        () -> client.admin().putSubscription(name, Fixtures.prefix(name), OnError.STOP));
    assertThat(receiver.requests).isEmpty();
    remove(client, policy);
  }
}

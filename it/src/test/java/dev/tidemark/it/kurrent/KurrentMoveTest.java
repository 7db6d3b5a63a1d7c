package dev.tidemark.it.kurrent;

import static dev.tidemark.it.fixture.Fixtures.succeed;
import static dev.tidemark.it.fixture.Fixtures.unique;
import static dev.tidemark.it.kurrent.KurrentClients.done;
import static dev.tidemark.it.kurrent.KurrentClients.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tidemark.client.Read;
import dev.tidemark.it.fixture.Fixtures;
import dev.tidemark.it.fixture.Rigs;
import dev.tidemark.it.rig.Child;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Dialect;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.PropagatorState;
import io.kurrent.dbclient.CreatePersistentSubscriptionToAllOptions;
import io.kurrent.dbclient.CreatePersistentSubscriptionToStreamOptions;
import io.kurrent.dbclient.SubscriptionFilter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** An import brings projections and persistent subscriptions along with the events. */
@Tag("long")
class KurrentMoveTest {
  private static final String SETTINGS =
      "\"historyBufferSize\":500,\"readBatchSize\":20,\"messageTimeout\":30000,\"namedConsumerStrategy\":\"RoundRobin\"";

  @RegisterExtension final Rigs rigs = new Rigs();
  @TempDir Path certificates;

  private final String category = unique("order").replace("-", "");
  private final String order = category + "-1";
  private final String invoices = unique("invoices");
  private final String name = unique("invoicing");
  private Rig to;
  private RecordedKurrent old;

  @BeforeEach
  void startSource() throws IOException {
    to = rigs.start(Rig.of(1));
    succeed(to.run("certs", certificates.toString(), "old"));
    old = to.own(new RecordedKurrent(certificates));
    old.start();
  }

  private String place(String type) {
    String position = old.write(order, type, "{}");
    old.write("$stats", "$statsCollected", "{}");
    return position;
  }

  private static String group(String stream, String group, String more) {
    return "{\"stream\":\"%s\",\"group\":\"%s\",%s,%s}".formatted(stream, group, SETTINGS, more);
  }

  private void checkpoint(String key, String position) {
    old.write(
        "$persistentsubscription-" + key + "-checkpoint",
        "$SubscriptionCheckpoint",
        '"' + position + '"');
  }

  private void defineProjection(String projection, String more) {
    String query =
        "fromStream('%s').when({$any(s, e) { emit('%s', 'For' + e.eventType, {}); }})"
            .formatted(order, invoices);
    old.write(
        "$projections-" + projection,
        "$ProjectionUpdated",
        "{\"handlerType\":\"JS\",\"query\":\"" + query + "\"" + more + "}");
  }

  private Child move() {
    Child run = to.cli("import", "--from", old.url());
    run.awaitExit();
    return run;
  }

  private List<String> typesOf(String stream) {
    return to.client().read(Read.stream(stream)).stream().map(Event::getType).toList();
  }

  private static void assertGoesOnWith(
      KurrentClients target, String stream, String group, String type) {
    var member = new KurrentClients.Member();
    get(
        stream.isEmpty()
            ? target.groups.subscribeToAll(group, member)
            : target.groups.subscribeToStream(stream, group, member));
    member.next(type);
  }

  @Test
  void followsThroughAnOutageOverTlsAndTranslatesCheckpoints() throws Exception {
    String derived = "$ce-" + category;
    old.write("$$" + order, "$metadata", "{\"$acl\":{\"$r\":\"sales\"}}");
    old.write("$$" + invoices, "$metadata", "{\"$maxCount\":5}");
    String first = place("A");
    old.write(derived, "$>", "0@" + order);
    old.write(derived, "$>", "0@" + order); // So that its revisions are not those of the copy.
    Child following = to.cli("import", "--from", old.url(), "--follow");
    await().until(() -> following.err().contains("caught up"));
    assertThat(following.err()).contains(order + " has an $acl").doesNotContain(invoices);
    String second = place("B");
    await().until(() -> typesOf(order).size() == 2);
    old.stop();
    await().until(() -> following.err().contains("trying again"));
    String unseen = old.write("$stats", "$statsCollected", "{}");
    Stream.of("Snapshot", "C", "D").forEach(this::place);
    old.start();
    await().until(() -> typesOf(order).size() == 5);
    following.signal("TERM");
    following.awaitExit();

    String filter =
        "\"filter\":{\"context\":\"eventtype\",\"type\":\"regex\",\"data\":\"^(?!(Snapshot$))\"}";
    String fromEnd = "\"startPosition\":\"C:-1/P:-1\"";
    old.write(
        "$persistentSubscriptionConfig",
        "$PersistentConfig",
        "{\"version\":\"2\",\"entries\":["
            + String.join(
                ",",
                group("$all", "filtered", fromEnd + "," + filter),
                group("$all", "exact", fromEnd),
                group("$all", "unstarted", "\"startPosition\":\"" + second + "\""),
                group(derived, "unstarted", "\"startPosition\":\"0\",\"resolveLinkTos\":true"),
                group(order, "exact", "\"startPosition\":\"0\""),
                group(derived, "linked", "\"startPosition\":\"0\",\"resolveLinkTos\":true"))
            + "]}");
    checkpoint("$all::filtered", unseen);
    checkpoint("$all::exact", first);
    checkpoint(order + "::exact", "0");
    checkpoint(derived + "::linked", "1");
    old.write("$persistentsubscription-$all::exact-parked", "$>", "0@" + order);
    Child withParked = move();
    assertThat(withParked.awaitExit()).isEqualTo(1);
    assertThat(withParked.err())
        .contains("the parked events of group $all::exact")
        .doesNotContain("left out");
    checkpoint(order + "::exact", "3");
    move();

    try (var target = new KurrentClients(to)) {
      assertGoesOnWith(target, "", "filtered", "C");
      assertGoesOnWith(target, "", "exact", "B");
      assertGoesOnWith(target, "", "unstarted", "B");
      assertGoesOnWith(target, order, "exact", "D");
      assertGoesOnWith(target, derived, "linked", "B");
      assertGoesOnWith(target, derived, "unstarted", "A");
    }
    assertThat(typesOf(order)).containsExactly("A", "B", "Snapshot", "C", "D");
  }

  @Test
  void placesProjectionsAgainWhenMoreEventsCome() {
    place("A");
    defineProjection(name, "");
    old.reportProjection(name, "");
    old.write(
        "$projections-" + name + "-checkpoint",
        "$ProjectionCheckpoint",
        "{}",
        "{\"$s\":{\"" + order + "\":0}}");
    old.write("$$$projections-" + name + "-result", "$metadata", "{\"$maxCount\":9}");
    old.write("$projections-" + name + "-result", "Result", "{}");
    old.reportProjection("$by_category", "C:0/P:-1");
    Child first = move();
    succeed(first);
    assertThat(first.err())
        .contains("projection " + name + " is created, and emits for the events after position 1");
    assertThat(to.client().admin().listPropagators())
        .singleElement()
        .matches(one -> one.getState() == PropagatorState.PAUSED);
    assertThat(typesOf("$projections-" + name + "-result")).containsExactly("Result");
    assertThat(move().err()).doesNotContain(name);

    old.reportProjection(name, place("B") + "; B: 0; ");
    defineProjection("no good", "");
    old.reportProjection("no good", "");
    Child second = move();
    long placed = to.client().read(Read.stream(order)).get(1).getPosition();
    assertThat(second.err())
        .contains(
            "is deleted here until", "after position " + placed, "projection no good is left out");
    assertThat(second.awaitExit()).isEqualTo(1);

    Fixtures.put(to.client(), Fixtures.allOf(name));
    place("C");
    Child held = move();
    assertThat(held.awaitExit()).isEqualTo(1);
    assertThat(held.err())
        .contains(name + " must be deleted here before more events are copied", "polic");
    assertThat(typesOf(order)).containsExactly("A", "B");
  }

  @Test
  void doesNotEmitAgainWhatWasEmitted() {
    defineProjection(name, ",\"enabled\":true");
    place("A");
    old.write(invoices, "ForA", "{}");
    old.reportProjection(name, order + ": 0");
    succeed(move());
    place("B");
    old.write(invoices, "ForB", "{}");
    old.reportProjection(name, order + ": 1");
    place("C");
    succeed(move());

    await().until(() -> typesOf(invoices).contains("ForC"));
    assertThat(typesOf(invoices)).containsExactly("ForA", "ForB", "ForC");
    assertThat(to.client().admin().getProjection(name).getDialect()).isEqualTo(Dialect.KURRENTDB);
  }

  @Test
  void bringsTheDefinitionsOfAnotherTidemark() {
    Rig from = rigs.start(Rig.of(1));
    try (var source = new KurrentClients(from);
        var target = new KurrentClients(to)) {
      target.append(invoices, "Local", "Local");
      source.append(order, "A");
      var notSystem =
          SubscriptionFilter.newBuilder().withEventTypeRegularExpression("^(?!C)").build();
      done(
          source.groups.createToAll(
              "all", CreatePersistentSubscriptionToAllOptions.get().fromEnd().filter(notSystem)));
      done(
          source.groups.createToStream(
              order, "one", CreatePersistentSubscriptionToStreamOptions.get().startFrom(1)));
      done(source.projections.create(name, "fromAll().when({$any() {}})"));
      source.append(order, "C", "D");

      succeed(to.cli("import", "--from", "kurrentdb://" + from.servers() + "?tls=false"));

      assertGoesOnWith(target, "", "all", "D");
      assertGoesOnWith(target, order, "one", "C");
      assertThat(to.client().admin().getProjection(name))
          .isEqualTo(from.client().admin().getProjection(name));
    }
  }
}

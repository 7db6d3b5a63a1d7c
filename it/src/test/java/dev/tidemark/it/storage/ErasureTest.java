package dev.tidemark.it.storage;

import static dev.tidemark.it.fixture.StoredFiles.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Query;
import dev.tidemark.client.Read;
import dev.tidemark.client.Schedule;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.it.fixture.Fixtures;
import dev.tidemark.it.fixture.Rigs;
import dev.tidemark.it.fixture.WebhookReceiver;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.PostgresServer;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Erasure;
import dev.tidemark.v1.ErasureRequest;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.Projection;
import dev.tidemark.v1.Receipt;
import dev.tidemark.v1.StreamMetadata;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Erasure as an auditor checks it: a marker is planted wherever data can go, and then looked for.
 */
@Tag("long")
class ErasureTest {
  /** It does not repeat itself, so compression cannot hide it from a search. */
  private static final String MARKER = "qz7Kx9vWm2";

  private static final String PERSON = "person:" + MARKER;
  private static final Map<String, String> PROJECTIONS =
      Map.of(
          "profiles",
          """
          fromCategory('order').foreachStream().when({
            Placed(s, e) { s.mail = e.data.mail; emit('mails', 'Sent', { to: e.data.mail }); },
            Odd(s, e) { throw new Error('cannot take ' + e.data.mail); },
          }).indexBy('mail').outputState()""",
          "by-mail",
          "fromCategory('order').partitionBy(e => e.data.mail).when({ Placed: (s, e) => [e.metadata] })",
          "mailbox",
          "fromStream('mails').when({ $init: () => [], Sent(s, e) { s.push(e.data.to); } })",
          "count",
          "fromCategory('order').when({ $init: () => 0, Placed: n => n + 1 })");
  private static final String MAPPING =
      """
      CREATE TABLE IF NOT EXISTS orders (id text, at bigint, mail text);
      [Placed]
      INSERT INTO orders VALUES (:stream, :position, :data.mail);
      [$erasure]
      DELETE FROM orders WHERE id = :stream AND (:data.all_events OR :data.positions::jsonb @> to_jsonb(at));
      """;

  @RegisterExtension final Rigs rigs = new Rigs();

  @Test
  void aPersonLeavesEveryFileAndAnswerThoughANodeIsDownAndTheLeaderIsKilled() throws Exception {
    assumeTrue(PostgresServer.isAvailable());
    Rig rig = rigs.start(Rig.of(3));
    TidemarkClient client = rig.client();
    String database = rig.own(PostgresServer.start()).newSchema();
    Files.writeString(rig.directory().resolve("orders.sql"), MAPPING);
    rig.own(
        rig.cli(
            Map.of("TIDEMARK_SQL_URL", database),
            "sink",
            "sql",
            "tables",
            "orders.sql",
            "--stream-prefix",
            "order-"));
    define(client);
    plant(client);
    Path backup = rig.directory().resolve("backup");
    json(rig, 0, "backup", backup, "--server", rig.servers());
    for (NodeProcess node : rig.nodes()) {
      assertThat(answers(node.client())).contains(MARKER);
    }
    assertThat(Traces.of(MARKER, backup))
        .extracting(file -> file.getName(0).toString())
        .contains("segments", "models", "backup");
    assertThat(mails(database)).contains(MARKER);
    NodeProcess leader = rig.leader();
    NodeProcess away = rig.others(leader).get(0);
    away.terminate();
    assertThat(Traces.of(MARKER, away.dataDir().resolve("projections"))).isNotEmpty();

    Receipt ordered =
        client
            .retention()
            .erase(
                ErasureRequest.newBuilder()
                    .setTag(PERSON)
                    .setEverywhere(true)
                    .setPolicy("told")
                    .build());
    assertThat(mails(database)).containsExactly("bob", "eve");
    leader.kill().start();
    await()
        .atMost(Duration.ofMinutes(2))
        .until(
            () ->
                record(client, ordered).getNodesList().stream()
                        .filter(Erasure.Node::getDone)
                        .count()
                    == 2);
    assertThat(record(client, ordered).hasFinishTime()).isFalse();
    away.start();
    await().atMost(Duration.ofMinutes(2)).until(() -> record(client, ordered).hasFinishTime());
    json(rig, 0, "backup", backup, "--server", rig.servers());

    assertThat(record(client, ordered).getPropagatorsList())
        .extracting(reader -> reader.getName() + " " + reader.getState())
        .containsExactly(
            "by-mail CLEANED",
            "count EXEMPT",
            "mailbox CLEANED",
            "profiles CLEANED",
            "tables CONFIRMED");
    for (NodeProcess node : rig.nodes()) {
      assertThat(answers(node.client())).doesNotContain(MARKER);
      assertRowsOfTheOthers(node.client(), client.admin().status().getHead());
      assertThat(node.process().err()).doesNotContain(MARKER);
    }
    rig.nodes().forEach(NodeProcess::kill);
    for (NodeProcess node : rig.nodes()) {
      assertThat(Traces.of(MARKER, node.dataDir())).as(node.id()).isEmpty();
    }
    assertThat(Traces.of(MARKER, backup)).isEmpty();
    Rig restored = rig.own(Rig.of(1).build());
    json(restored, 0, "restore", backup, "--data", restored.node("n1").dataDir());
    TidemarkClient again = rigs.start(restored).client();
    assertRowsOfTheOthers(again, again.admin().status().getHead());
  }

  private static void define(TidemarkClient client) {
    PROJECTIONS.forEach(
        (name, source) ->
            client
                .admin()
                .putProjection(
                    Projection.newBuilder()
                        .setName(name)
                        .setSource(source)
                        .setOnError(OnError.PARK)
                        .setNoPersonalData(name.equals("count"))
                        .build()));
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> client.admin().listPropagators().size() == PROJECTIONS.size() + 1);
    client.admin().putPolicy(Fixtures.allOf("tables").setName("told").build());
    client
        .admin()
        .putPolicy(Fixtures.allOf("tables", "profiles", "by-mail", "count").setName("all").build());
  }

  /**
   * The person has one stream to herself, and shares another with Bob. Eve's stream loses events to
   * a limit.
   */
  private static void plant(TidemarkClient client) {
    client.append(
        Append.to(
            "order-1",
            Expect.any(),
            placed(MARKER).withTags(PERSON),
            NewEvent.json("Odd", mail(MARKER)).withTags(PERSON)));
    client.append(
        Append.to("order-2", Expect.any(), placed("bob"), placed(MARKER).withTags(PERSON)));
    client.append(
        Append.to(
            "$snapshots-order-2",
            Expect.any(),
            NewEvent.json("$snapshot", mail(MARKER)).withKey("k")));
    client
        .schedules()
        .put(Schedule.of("remind", "order-9", placed(MARKER).withTags(PERSON), Duration.ofDays(1)));
    client.append(
        Append.to("order-3", Expect.any(), placed("eve"), NewEvent.json("Noted", "{}"))
            .withPolicy("all"));
    client
        .retention()
        .setMetadata("order-3", Expect.any(), StreamMetadata.newBuilder().setMaxCount(1).build());
  }

  private static NewEvent placed(String mail) {
    return NewEvent.json("Placed", mail(mail)).withMetadata(("\"" + mail + "\"").getBytes(UTF_8));
  }

  private static String mail(String mail) {
    return "{\"mail\":\"" + mail + "\"}";
  }

  private static Erasure record(TidemarkClient client, Receipt ordered) {
    return client.retention().erasure(ordered.getPosition()).orElseThrow();
  }

  /** All that a node tells of itself. */
  private static String answers(TidemarkClient client) {
    var all = new StringBuilder().append(client.read(Read.all())).append(client.admin().status());
    all.append(client.retention().erasures(0, 100));
    long head = client.admin().status().getHead();
    for (String name : PROJECTIONS.keySet()) {
      all.append(rows(client, name, head)).append(client.admin().listPoison(name));
    }
    return all.toString();
  }

  private static List<String> rows(TidemarkClient client, String projection, long position) {
    return client
        .query(Query.prefix(projection, "").withMinPosition(position))
        .getRowsList()
        .stream()
        .map(row -> row.getKey() + " " + row.getState())
        .toList();
  }

  private static void assertRowsOfTheOthers(TidemarkClient client, long head) {
    assertThat(rows(client, "profiles", head))
        .containsExactly("order-2 " + mail("bob"), "order-3 " + mail("eve"));
    assertThat(rows(client, "by-mail", head)).containsExactly("bob [\"bob\"]", "eve [\"eve\"]");
    assertThat(rows(client, "mailbox", head)).containsExactly(" [\"bob\",\"eve\"]");
    assertThat(rows(client, "count", head)).containsExactly(" 4");
  }

  private static List<String> mails(String url) throws SQLException {
    var mails = new ArrayList<String>();
    try (Connection connection = DriverManager.getConnection(url);
        ResultSet rows =
            connection.createStatement().executeQuery("SELECT mail FROM orders ORDER BY at")) {
      while (rows.next()) {
        mails.add(rows.getString(1));
      }
    }
    return mails;
  }

  @Test
  void anEventThatWaitedInTheSpoolOfANodeThatWasDownIsErasedToo() throws Exception {
    Rig rig = rigs.start(Rig.of(3));
    rig.client().append(Append.to("order-1", Expect.any(), placed(MARKER).withTags(PERSON)));
    await().until(() -> rig.client().admin().status().getFeatureLevel() >= FeatureLevel.ERASURES);
    NodeProcess alone = rig.others(rig.leader()).get(0);
    rig.others(alone).forEach(NodeProcess::kill);
    Receipt spooled =
        alone
            .client()
            .append(
                Append.to("order-2", Expect.any(), placed(MARKER).withTags(PERSON)).withLocalAck());
    assertThat(spooled.getOutcome()).isEqualTo(Receipt.Outcome.ACCEPTED);
    alone.kill();
    rig.others(alone).forEach(NodeProcess::launch);

    Receipt ordered =
        rig.client()
            .retention()
            .erase(ErasureRequest.newBuilder().setTag(PERSON).setEverywhere(true).build());
    alone.start();
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() -> record(rig.client(), ordered).hasFinishTime());

    assertThat(record(rig.client(), ordered).getFurtherEvents()).isEqualTo(1);
    rig.nodes().forEach(NodeProcess::kill);
    for (NodeProcess node : rig.nodes()) {
      assertThat(Traces.of(MARKER, node.dataDir())).as(node.id()).isEmpty();
    }
  }

  @Test
  void aKeyEncryptsASecretThatWasStoredWithoutOneAndRequestsAreStillSigned() throws Exception {
    String secret = "sixteen bytes: " + MARKER;
    Rig rig = rigs.start(Rig.of(1).flags("--webhook-allow", WebhookReceiver.SHARED.url("/")));
    var warnings = new ArrayList<String>();
    rig.client()
        .admin()
        .onWarning(warnings::add)
        .putWebhook(
            "hook",
            Fixtures.prefix("s"),
            WebhookReceiver.SHARED.url("/secret"),
            secret,
            0,
            OnError.STOP);
    assertThat(warnings).singleElement().asString().contains("plain text", "--secret-key-file");
    NodeProcess node = rig.leader();
    node.terminate();
    assertThat(Traces.of(MARKER, node.dataDir())).isNotEmpty();

    Path key =
        Files.writeString(rig.directory().resolve("key"), "\ufeff" + "k".repeat(32) + "\r\n");
    node.flags("--secret-key-file", key.toString()).start();
    await()
        .atMost(Duration.ofMinutes(1))
        .ignoreExceptions()
        .until(() -> Traces.of(MARKER, node.dataDir()).isEmpty());
    json(rig, 0, "backup", rig.directory().resolve("backup"), "--server", rig.servers());
    assertThat(Traces.of(MARKER, rig.directory().resolve("backup"))).isEmpty();
    rig.client()
        .append(Fixtures.note("s").withPolicy(Fixtures.put(rig.client(), Fixtures.allOf("hook"))));

    WebhookReceiver.Request request =
        WebhookReceiver.SHARED.requests.stream()
            .filter(each -> each.path().equals("/secret"))
            .findFirst()
            .orElseThrow();
    assertThat(request.isSignedWith(secret)).isTrue();
    node.terminate();
    Files.writeString(key, "x".repeat(32));
    node.start();
    rig.client().append(Fixtures.note("s"));
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                Fixtures.propagator(rig.client(), "hook")
                    .getDeliveryError()
                    .contains("a key that this node lacks"));
  }
}

package dev.tidemark.it.sql;

import static dev.tidemark.it.fixture.Fixtures.allOf;
import static dev.tidemark.it.fixture.Fixtures.prefix;
import static dev.tidemark.it.fixture.Fixtures.put;
import static dev.tidemark.it.fixture.Fixtures.unique;
import static dev.tidemark.it.fixture.Fixtures.unsatisfied;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.fixture.Fixtures;
import dev.tidemark.it.fixture.Rigs;
import dev.tidemark.it.fixture.UserProcess;
import dev.tidemark.it.rig.Child;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.Receipt;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code tidemark sink sql}, as a process. */
class SqlSinkTest {
  private static final String EXAMPLE =
      UserProcess.ROOT.resolve("examples/shop/orders.sql").toString();

  @RegisterExtension final Rigs rigs = new Rigs();
  private final String orders = unique("order") + "-";
  private final String name = unique("sink");
  private Rig rig;
  private TidemarkClient client;

  @BeforeEach
  void connect() {
    rig = rigs.single();
    client = rig.client();
  }

  @Test
  void theExampleFillsPostgresAndParksWhatItCannotTake() throws SQLException {
    var database = new Jdbc(Jdbc.sharedPostgres().newSchema());
    String[] urlAndPassword = database.url().split("&password=", 2);
    client.admin().putSubscription(name, prefix(orders), OnError.PARK);
    String policy = put(client, allOf(name));
    try (Child sink =
        rig.cli(
            Map.of("TIDEMARK_SQL_PASSWORD", urlAndPassword[1]),
            "sink",
            "sql",
            name,
            EXAMPLE,
            "--url",
            urlAndPassword[0])) {
      client.append(placed(1, "{\"customer\": \"o'); --\", \"total\": 30.10}").withPolicy(policy));
      assertThat(database.rows("SELECT * FROM orders")).containsExactly(orders + "1|o'); --|30.10");

      var notJson = NewEvent.of("OrderPlaced", "text/plain", "hello".getBytes(UTF_8));
      for (Append bad :
          List.of(
              Append.to(orders + 2, Expect.any(), notJson),
              placed(3, "{\"customer\": \"ada\", \"total\": \"much\"}"))) {
        unsatisfied(Receipt.Reason.NOT_APPLIED, () -> client.append(bad.withPolicy(policy)));
      }
      client.append(placed(4, "{\"customer\": \"bob\", \"total\": 12}").withPolicy(policy));

      assertThat(database.rows("SELECT customer FROM orders")).hasSize(2).contains("bob");
      assertThat(client.admin().listPoison(name))
          .extracting(poison -> poison.getStream() + " " + poison.getError())
          .satisfiesExactly(
              one -> assertThat(one).contains(orders + 2, "orders.sql:9", "data is not JSON"),
              one -> assertThat(one).contains(orders + 3, "orders.sql:9", "numeric: \"much\""));
      assertThat(sink.err()).contains("(OrderPlaced in " + orders + "3) failed");
    }
  }

  @Test
  void theExampleFillsSqliteUpToTheHeadOrAFault() throws IOException, SQLException {
    Files.writeString(
        rig.directory().resolve("windows.sql"),
        "\ufeff" + Files.readString(Path.of(EXAMPLE)).replace("\n", "\r\n\r\n"));
    var database = new Jdbc("jdbc:sqlite:" + rig.directory().resolve(name + ".db"));
    client.append(placed(1, "{\"customer\": \"ada\", \"total\": 30}"));
    client.append(Fixtures.note(orders + 1));
    assertThat(catchUp(database.url(), "windows.sql", 0).out()).contains("caught up");

    client.append(placed(2, "{\"customer\": \"bob\"}"));
    assertThat(catchUp(database.url(), EXAMPLE, 1).err())
        .contains("cannot catch up", "the event has no :data.total");
    assertThat(database.rows("SELECT * FROM orders")).containsExactly(orders + "1|ada|30");
  }

  @Test
  void postgresGivesEachParameterTheTypeOfItsPlace() throws IOException, SQLException {
    var database = new Jdbc(Jdbc.sharedPostgres().newSchema());
    Files.writeString(
        rig.directory().resolve("types.sql"),
        """
        CREATE TABLE t (id uuid, at timestamptz, n int, big numeric, yes boolean, doc jsonb);
        CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql AS $$ SELECT n * 2; $$;
        [OrderPlaced]
        INSERT INTO t SELECT :id, :event_time, twice(:data.n), :data.big, :data.yes?, :data.doc
          WHERE :data::jsonb ?? 'n';
        """);
    Instant time = Instant.parse("2030-01-31T12:00:00Z");
    for (String values : List.of("1, \"yes\": true", "2")) {
      String data = "{\"big\": 12345678901234567890.10, \"doc\": [1], \"n\": " + values + "}";
      client.append(
          Append.to(orders, Expect.any(), NewEvent.json("OrderPlaced", data).withEventTime(time)));
    }
    catchUp(database.url(), "types.sql", 0);

    assertThat(database.rows("SELECT at = '" + time + "', n, big, yes, doc FROM t ORDER BY n"))
        .containsExactly(
            "t|2|12345678901234567890.10|t|[1]", "t|4|12345678901234567890.10|null|[1]");
  }

  @ParameterizedTest
  @CsvSource({"'', 2026-03-01", "&options=-c%20TimeZone=Pacific/Auckland, 2026-03-02"})
  void postgresGetsWholeNumbersAndDatesThatDoNotDependOnTheHost(String setting, String day)
      throws IOException, SQLException {
    var database = new Jdbc(Jdbc.sharedPostgres().newSchema());
    Files.writeString(
        rig.directory().resolve("days.sql"),
        """
        CREATE DOMAIN "Count" AS int;
        CREATE TABLE t (day date, items int, big bigint, counted "Count", exact numeric, said text);
        [OrderPaid, OrderPlaced]
        INSERT INTO t VALUES (:event_time::timestamptz::date, :data.n, :data.e, :data.n, :data.n, :data.n);
        """);
    for (String type : List.of("OrderPlaced", "OrderPaid")) {
      NewEvent event = NewEvent.json(type, "{\"n\": 12.0, \"e\": 1e3}");
      client.append(
          Append.to(
              orders, Expect.any(), event.withEventTime(Instant.parse("2026-03-01T20:00:00Z"))));
    }

    try (Child sink =
        rig.cli(
            Map.of("TZ", "Asia/Tokyo", "TIDEMARK_SQL_URL", database.url() + setting),
            "sink",
            "sql",
            name,
            "days.sql",
            "--stream-prefix",
            orders,
            "--until-caught-up")) {
      assertThat(sink.awaitExit()).as(sink::err).isZero();
    }

    String row = day + "|12|1000|12|12.0|12.0";
    assertThat(database.rows("SELECT * FROM t")).containsExactly(row, row);
  }

  @Test
  void aWrongPasswordIsToldButNotShown() {
    String url = Jdbc.sharedPostgres().url().replaceFirst("password=.*", "password=hunter2");

    assertThat(catchUp(url, EXAMPLE, 1).err())
        .contains("password authentication failed")
        .doesNotContain("hunter2");
  }

  private Child catchUp(String url, String file, int exit) {
    Child sink =
        rig.cli(
            Map.of("TIDEMARK_SQL_URL", url),
            "sink",
            "sql",
            name,
            file,
            "--stream-prefix",
            orders,
            "--until-caught-up");
    assertThat(sink.awaitExit()).as(sink::err).isEqualTo(exit);
    return sink;
  }

  private Append placed(int order, String data) {
    return Append.to(orders + order, Expect.any(), NewEvent.json("OrderPlaced", data));
  }
}

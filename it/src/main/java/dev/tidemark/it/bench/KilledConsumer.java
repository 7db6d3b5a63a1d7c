package dev.tidemark.it.bench;

import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.SqlHandler;
import dev.tidemark.client.Subscribe;
import dev.tidemark.client.Subscription;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.bench.measure.Rounds;
import dev.tidemark.it.bench.measure.Series;
import dev.tidemark.it.bench.report.BenchRow;
import dev.tidemark.it.bench.report.Report;
import dev.tidemark.it.rig.ClientLinks;
import dev.tidemark.it.rig.Poll;
import dev.tidemark.it.rig.PostgresServer;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.Filter;
import dev.tidemark.v1.OnError;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What it costs a SQL read model that its predecessor died with a full batch in hand. */
record KilledConsumer(Rounds method, Report report) {
  private static final int EVENTS = 8000;

  void run() throws SQLException {
    if (!report.wants(BenchRow.TROUBLE)) {
      return;
    }
    try (var postgres = PostgresServer.start();
        Rig rig = ShopWorkload.nodes(1)) {
      try (Connection connection = postgres.connect();
          var statement = connection.createStatement()) {
        statement.execute("CREATE TABLE seen (position bigint NOT NULL)");
      }
      for (int i = 0; i < EVENTS; i += 1000) {
        List<NewEvent> events =
            Stream.generate(() -> NewEvent.json("Noted", "{}")).limit(1000).toList();
        rig.client().append(Append.to("order-" + i, Expect.any(), events));
      }
      var transactions = new AtomicInteger();
      List<Supplier<Double>> both =
          List.of(
              () -> secondsToApply(rig, postgres, true, transactions),
              () -> secondsToApply(rig, postgres, false, new AtomicInteger()));
      double unusedWarmUp = both.get(0).get() + both.get(1).get();
      List<Series> seconds = method.interleave(both);
      report.compare(
          "Applying 8,000 events after a consumer died with them; transactions: " + transactions,
          Report.Side.of(seconds.get(0), "s"),
          "no death",
          Report.Side.of(seconds.get(1), "s"),
          Report.Target.atMost(1.5));
    }
  }

  private static double secondsToApply(
      Rig rig, PostgresServer postgres, boolean afterDeath, AtomicInteger transactions) {
    String name = "model-" + UUID.randomUUID();
    TidemarkClient client = rig.client();
    client.admin().putSubscription(name, Filter.getDefaultInstance(), OnError.STOP);
    if (afterDeath) {
      dieWithEverythingInHand(rig, name);
    }
    transactions.set(0);
    return Rounds.secondsFor(
        () -> {
          SqlHandler handler =
              (events, connection) -> {
                transactions.incrementAndGet();
                insertEach(events, connection);
              };
          try (Subscription model =
              client.subscribeSql(Subscribe.named(name), postgres::connect, handler)) {
            Poll.until(
                "the last event", () -> Optional.of(model.position()).filter(at -> at == EVENTS));
          }
        });
  }

  private static void dieWithEverythingInHand(Rig rig, String name) {
    var links = new ClientLinks(rig);
    var dead = new CountDownLatch(1);
    try (TidemarkClient doomed = TidemarkClient.builder(links.servers()).pinned().build()) {
      var unused =
          doomed.subscribe(
              Subscribe.named(name).onError(error -> {}), (event, attachment) -> dead.await());
      Poll.until(
          "all events to be in hand",
          () ->
              rig.client().admin().listPropagators().stream()
                  .filter(
                      one ->
                          one.getName().equals(name)
                              && one.getState() == dev.tidemark.v1.PropagatorState.LIVE)
                  .findAny());
      links.close();
      dead.countDown();
    }
  }

  private static void insertEach(List<Event> events, Connection connection) throws SQLException {
    try (var insert = connection.prepareStatement("INSERT INTO seen VALUES (?)")) {
      for (Event event : events) {
        insert.setLong(1, event.getPosition());
        insert.executeUpdate();
      }
    }
  }
}

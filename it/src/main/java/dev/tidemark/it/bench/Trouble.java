package dev.tidemark.it.bench;

import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.client.Await;
import dev.tidemark.it.bench.measure.CheckedWriter;
import dev.tidemark.it.bench.measure.Rounds;
import dev.tidemark.it.bench.report.BenchRow;
import dev.tidemark.it.bench.report.Report;
import dev.tidemark.it.rig.Child;
import dev.tidemark.it.rig.Poll;
import dev.tidemark.it.rig.PostgresServer;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.PutSubscriptionRequest;
import dev.tidemark.v1.RetryFor;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A PostgreSQL read model with two instances, under a steady load, through the troubles that must
 * end with no operator.
 */
final class Trouble {
  private static final int PER_SECOND = 500;
  private static final String NAME = "model";
  private static final Duration HANDLER_TIMEOUT = Duration.ofSeconds(2);
  private static final Duration OUTAGE = Duration.ofSeconds(10);
  private static final Duration CALM = Duration.ofSeconds(10);
  private static final double TARGET_SECONDS = 3;

  /**
   * The table has no key to stop a duplicate. A sequence is not rolled back, so a hang comes once.
   */
  private static final String MAPPING =
      """
      CREATE TABLE IF NOT EXISTS seen (position bigint NOT NULL);
      CREATE INDEX IF NOT EXISTS seen_position ON seen (position);
      CREATE SEQUENCE IF NOT EXISTS hangs;

      [Noted]
      INSERT INTO seen VALUES (:position);

      [Hang]
      INSERT INTO seen SELECT :position::bigint FROM pg_sleep(CASE WHEN nextval('hangs') = 1 THEN 600 ELSE 0 END);
      """;

  private final Rig rig;
  private final PostgresServer postgres;
  private final Report report;

  private final List<Child> sinks = new ArrayList<>();

  private Trouble(Rig rig, PostgresServer postgres, Report report) {
    this.rig = rig;
    this.postgres = postgres;
    this.report = report;
  }

  static void run(Rounds method, Report report) throws Exception {
    if (report.wants(BenchRow.TROUBLE)) {
      try (var postgres = PostgresServer.start();
          Rig rig = ShopWorkload.nodes(1)) {
        new Trouble(rig, postgres, report).drive(method.warmUp());
      }
    }
  }

  private void drive(Duration warmUp) throws Exception {
    define();
    var writer = new CheckedWriter(rig.client(), NAME, PER_SECOND, postgres::connect);
    try (writer) {
      Thread.sleep(warmUp.toMillis());

      stop(active(), "KILL");
      recovered("a kill -9 of the active instance", recoveryAfter(writer, System.nanoTime()));
      startSink();

      double slowest = 0;
      for (Child old : List.copyOf(sinks)) {
        stop(old, "TERM");
        slowest = Math.max(slowest, recoveryAfter(writer, System.nanoTime()));

        startSink();
      }
      recovered("each step of a rolling restart", slowest);

      long hung = System.nanoTime();
      writer.send("Hang");
      recovered(
          "a hung handler's timeout", recoveryAfter(writer, hung + HANDLER_TIMEOUT.toNanos()));

      postgres.crash();
      Thread.sleep(OUTAGE.toMillis());
      postgres.restart();
      recovered("a database outage of 10 s", recoveryAfter(writer, System.nanoTime()));
    }
    check(writer);
  }

  private void define() throws IOException {
    Files.writeString(rig.directory().resolve("model.sql"), MAPPING);
    var put = PutSubscriptionRequest.newBuilder().setName(NAME);
    put.getOptionsBuilder()
        .setRetryFor(RetryFor.newBuilder().setForever(true))
        .setHandlerTimeout(Formats.message(HANDLER_TIMEOUT));
    rig.client().admin().putSubscription(put.build());
    rig.client()
        .admin()
        .putPolicy(dev.tidemark.v1.Policy.newBuilder().setName(NAME).addAll(NAME).build());
    startSink();
    startSink();
  }

  private void startSink() {
    Child sink =
        rig.cli(Map.of("TIDEMARK_SQL_URL", postgres.url()), "sink", "sql", NAME, "model.sql");
    Poll.until(
        "a sink to start",
        () ->
            Optional.of(sink.err())
                .filter(notes -> notes.contains("caught up") || notes.contains("standing by")));
    sinks.add(sink);
  }

  private Child active() {
    return sinks.stream()
        .filter(sink -> sink.err().lastIndexOf("caught up") > sink.err().lastIndexOf("standing by"))
        .findAny()
        .orElseThrow();
  }

  private void stop(Child sink, String signal) {
    sinks.remove(sink);
    sink.signal(signal);
    sink.awaitExit();
  }

  /** Lets a calm time pass first, in which a relapse would show. */
  private double recoveryAfter(CheckedWriter writer, long endNanos) throws InterruptedException {
    Thread.sleep(CALM.toMillis());
    return writer.secondsUntilSatisfiedAfter(endNanos);
  }

  private void recovered(String trouble, double seconds) {
    report.compare(
        "Appends are satisfied again after " + trouble,
        Report.Side.of(seconds, "s"),
        "the target",
        Report.Side.of(TARGET_SECONDS, "s"),
        Report.Target.atMost(1));
  }

  private void check(CheckedWriter writer) throws SQLException {
    long head = rig.client().admin().status().getHead();
    rig.client().await(Await.of(NAME, head));
    try (Connection connection = postgres.connect();
        Statement statement = connection.createStatement();
        ResultSet counts =
            statement.executeQuery("SELECT count(*), count(DISTINCT position) FROM seen")) {
      Report.check(
          counts.next()
              && counts.getLong(1) == head
              && counts.getLong(2) == head
              && head == writer.sent()
              && writer.stale() == 0,
          "the read model");
    }
    report.note(
        "Satisfied appends that were read back, none stale and none twice",
        Report.Side.of((double) writer.checked(), "of " + head));
  }
}

package dev.tidemark.it.bench;

import dev.tidemark.cli.bench.Measurement;
import dev.tidemark.cli.bench.Workload;
import dev.tidemark.cli.bench.WorkloadWriter;
import dev.tidemark.client.Query;
import dev.tidemark.client.Subscribe;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.bench.measure.Rounds;
import dev.tidemark.it.bench.measure.Runs;
import dev.tidemark.it.bench.measure.Series;
import dev.tidemark.it.bench.peer.Echo;
import dev.tidemark.it.bench.peer.PeerProcesses;
import dev.tidemark.it.bench.peer.Postgres;
import dev.tidemark.it.bench.report.BenchRow;
import dev.tidemark.it.bench.report.Report;
import dev.tidemark.it.bench.report.Report.Side;
import dev.tidemark.it.bench.report.Report.Target;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Filter;
import dev.tidemark.v1.OnError;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The rows of a single node. */
record OneNode(Rounds rounds, Report report, Commands commands) {
  private static final int IN_FLIGHT = 64;
  private static final int HELD = 100_000;
  private static final int SUBSCRIBERS = 1000;
  private static final int PROJECTIONS = 100;

  void run() throws IOException {
    if (!report.wants(
        BenchRow.COMMAND,
        BenchRow.APPEND,
        BenchRow.POLICY,
        BenchRow.SQL,
        BenchRow.LATENCY,
        BenchRow.HELD,
        BenchRow.CROWD,
        BenchRow.DECIDER,
        BenchRow.KURRENT)) {
      return;
    }
    try (Rig rig = ShopWorkload.nodes(1);
        var client = TidemarkClient.connect(rig.servers())) {
      var plain = new ShopWorkload(client);
      if (report.wants(BenchRow.COMMAND)) {
        try (var postgres = new Postgres()) {
          commands.onOneNode(client, postgres);
        }
      } else {
        report.note(
            "1 node, 64 in flight, first 10 s",
            Side.rate(rounds.warmNewNode("1 node", plain.appends(IN_FLIGHT)).get(0)));
      }
      if (report.wants(BenchRow.DECIDER)) {
        commands.throughDecider(rig.servers());
      }
      if (report.wants(BenchRow.APPEND, BenchRow.POLICY, BenchRow.SQL)) {
        try (var postgres = new Postgres()) {
          var appends = new AppendRows(rounds, report, postgres);
          if (report.wants(BenchRow.APPEND)) {
            appends.plain(plain);
          }
          if (report.wants(BenchRow.POLICY)) {
            appends.underPolicy(client, plain);
          }
          if (report.wants(BenchRow.SQL)) {
            sink(rig, client, postgres);
          }
        }
      }
      if (report.wants(BenchRow.LATENCY)) {
        latency(rig, client, plain);
      }
      if (report.wants(BenchRow.KURRENT)) {
        kurrent(rig, client);
      }
      if (report.wants(BenchRow.HELD)) {
        held(rig, plain);
      }
      if (report.wants(BenchRow.CROWD)) {
        crowd(rig, plain);
      }
      plain.check();
    }
  }

  private void kurrent(Rig rig, TidemarkClient client) {
    try (var appends = new KurrentAppends(rig.servers())) {
      rounds.warmNewNode("KurrentDB's protocol", appends.kurrent(IN_FLIGHT));
      rounds.warm("native unary", appends.nativeUnary(IN_FLIGHT));
      rounds.warm("native unary", appends.nativeUnary(IN_FLIGHT));
      List<Runs> runs =
          rounds.interleave("kurrent", appends.kurrent(IN_FLIGHT), appends.nativeUnary(IN_FLIGHT));
      appends.check(client);
      report.compare(
          "1 node, 64 in flight, KurrentDB's Append",
          Side.rate(runs.get(0)),
          "native unary Append",
          Side.rate(runs.get(1)),
          Target.atLeast(0.8));
    }
  }

  /** The sink is a process of its own, as the launcher starts it, on the peer's own server. */
  private void sink(Rig rig, TidemarkClient client, Postgres postgres) throws IOException {
    var table = new Workload(10_000);
    ShopWorkload shop = new ShopWorkload(client).withSubscription();
    Path mapping = Files.writeString(rig.directory().resolve("totals.sql"), Postgres.MAPPING);
    try (var unused =
        rig.cli(
            Map.of("TIDEMARK_SQL_URL", postgres.url(), "TIDEMARK_JAVA_OPTS", ""),
            "sink",
            "sql",
            shop.name,
            mapping.toString())) {
      shop.awaitHead();
      rounds.warm("sink", shop.appendsUnderPolicy(IN_FLIGHT));
      rounds.warm("sink", shop.appendsUnderPolicy(IN_FLIGHT));
      int best =
          rounds.best(
              "PostgreSQL", Postgres.CONCURRENCIES, at -> postgres.appends(table, true, at));
      List<Runs> runs =
          rounds.interleave(
              "sink", shop.appendsUnderPolicy(IN_FLIGHT), postgres.appends(table, true, best));
      Report.check(postgres.holds(table, true), "PostgreSQL");
      Report.check(postgres.hasTotalled(shop.workload), "The sink's table");
      shop.check();
      report.compare(
          "1 node, 64 in flight, policy on the PostgreSQL sink",
          Side.rate(runs.get(0)),
          "PostgreSQL with the read model in the transaction, " + best + " connections",
          Side.rate(runs.get(1)),
          Target.atLeast(1));
    }
    shop.dropPropagator();
  }

  private void latency(Rig rig, TidemarkClient client, ShopWorkload plain) throws IOException {
    ShopWorkload projected = new ShopWorkload(client).withProjection();
    ShopWorkload consumed = new ShopWorkload(client).withSubscription();
    try (var echo = new Echo();
        var other = TidemarkClient.connect(rig.servers())) {
      // Each propagator runs in its own turn only, so that it costs the others nothing.
      Rounds.Contender projection =
          load -> {
            projected.awaitHead();
            try {
              return projected.appendsUnderPolicy(1).run(load.restarted());
            } finally {
              client.admin().pause(projected.name);
            }
          };
      Rounds.Contender resumed =
          load -> {
            client.admin().resume(projected.name);
            return projection.run(load);
          };
      Rounds.Contender subscription = consumedBy(other, consumed, 1);
      rounds.warm("4 in flight, projection", projected.appendsUnderPolicy(4));
      rounds.warm("1 in flight, projection", projection);
      rounds.warm("4 in flight, subscription", consumedBy(other, consumed, 4));
      rounds.warm("1 in flight, subscription", subscription);
      rounds.warm("echo", echo.roundTrips());
      List<Runs> runs =
          rounds.interleave(
              "1 in flight", plain.appends(1), resumed, subscription, echo.roundTrips());
      Series none = runs.get(0).millisAt(50);
      report.compare(
          "1 node, 1 in flight, policy on a projection, p50",
          Side.latency(runs.get(1), 50),
          "no policy",
          Side.latency(runs.get(0), 50),
          Target.atMost(1.25));
      report.compare(
          "p50 that a policy on an external subscription adds",
          Side.of(runs.get(2).millisAt(50).with(none, (a, b) -> a - b), "ms"),
          "a gRPC echo",
          Side.latency(runs.get(3), 50),
          Target.atMost(2));
    }
    for (ShopWorkload shop : List.of(projected, consumed)) {
      shop.check();
      shop.dropPropagator();
    }
  }

  /** Appends under the shop's policy, with a consumer attached for that long. */
  static Rounds.Contender consumedBy(TidemarkClient consumer, ShopWorkload shop, int inFlight) {
    return load -> {
      try (var unused = consumer.subscribe(Subscribe.named(shop.name), (event, attachment) -> {})) {
        shop.awaitHead();
        return shop.appendsUnderPolicy(inFlight).run(load.restarted());
      }
    };
  }

  private void held(Rig rig, ShopWorkload plain) {
    try (var client =
        TidemarkClient.builder(rig.servers()).deadline(Duration.ofMinutes(6)).build()) {
      var heapMiB = new ArrayList<Double>();
      Rounds.Contender whileHeld =
          load -> {
            ShopWorkload stuck = new ShopWorkload(client, HELD).withSubscription();
            var gate = new CompletableFuture<Boolean>();
            try (var unused =
                client.subscribe(Subscribe.named(stuck.name), (event, attachment) -> gate.join())) {
              stuck.awaitHead();
              WorkloadWriter writer = stuck.writer(true);
              List<CompletableFuture<Void>> answers =
                  Stream.generate(writer::start).limit(HELD).toList();
              while (client.admin().status().getPoliciesList().stream()
                  .noneMatch(policy -> policy.getHeld() == HELD)) {
                answers.stream()
                    .filter(CompletableFuture::isDone)
                    .findAny()
                    .ifPresent(
                        answer -> {
                          answer.join();
                          throw new IllegalStateException("a held append was answered");
                        });
              }
              heapMiB.add(liveHeapMiB(rig.leader()));
              Measurement run = plain.appends(IN_FLIGHT).run(load.restarted());
              gate.complete(true);
              answers.forEach(CompletableFuture::join);
              return run;
            } finally {
              stuck.dropPropagator();
            }
          };
      List<Runs> runs = rounds.interleave("held", whileHeld, plain.appends(IN_FLIGHT));
      report.compare(
          "No policy, while 100,000 acknowledgements are held",
          Side.rate(runs.get(0)),
          "none held",
          Side.rate(runs.get(1)),
          Target.atLeast(0.9));
      report.note("Live heap with 100,000 held, of 512 MiB", Side.of(new Series(heapMiB), "MiB"));
    }
  }

  /** The last line of a class histogram has the total. */
  static double liveHeapMiB(NodeProcess node) {
    String histogram =
        PeerProcesses.run(
                Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(),
                Long.toString(node.process().pid()),
                "GC.class_histogram")
            .strip();
    return Long.parseLong(histogram.substring(histogram.lastIndexOf(' ') + 1)) / (double) (1 << 20);
  }

  private void crowd(Rig rig, ShopWorkload plain) {
    Rounds.Contender crowded =
        load -> {
          try (var client = TidemarkClient.connect(rig.servers())) {
            long head = client.admin().status().getHead();
            List<String> names = IntStream.range(0, PROJECTIONS).mapToObj(i -> "idle" + i).toList();
            names.forEach(
                name ->
                    client
                        .admin()
                        .putProjection(
                            name,
                            "fromStream('"
                                + name
                                + "').when({$any: "
                                + ShopWorkload.HANDLER
                                + "});",
                            OnError.STOP));
            names.forEach(name -> client.query(Query.key(name, "").withMinPosition(head)));
            var live = new ArrayList<CompletableFuture<Boolean>>();
            for (int i = 0; i < SUBSCRIBERS; i++) {
              var caughtUp = new CompletableFuture<Boolean>();
              live.add(caughtUp.orTimeout(1, TimeUnit.MINUTES));
              Filter stream = Filter.newBuilder().addStreams(plain.workload.prefix() + i).build();
              client.subscribe(
                  Subscribe.matching(stream).after(head).onCaughtUp(() -> caughtUp.complete(true)),
                  (event, attachment) -> {});
            }
            live.forEach(CompletableFuture::join);
            Measurement run = plain.appends(IN_FLIGHT).run(load.restarted());
            names.forEach(client.admin()::deletePropagator);
            return run;
          }
        };
    rounds.warm("crowd", crowded);
    List<Runs> runs = rounds.interleave("crowd", crowded, plain.appends(IN_FLIGHT));
    report.compare(
        "1,000 live subscribers, 100 idle projections",
        Side.rate(runs.get(0)),
        "none",
        Side.rate(runs.get(1)),
        Target.atLeast(0.7));
  }
}

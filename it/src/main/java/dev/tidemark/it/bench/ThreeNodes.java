package dev.tidemark.it.bench;

import dev.tidemark.cli.bench.Load;
import dev.tidemark.client.Read;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.bench.measure.Rounds;
import dev.tidemark.it.bench.measure.Runs;
import dev.tidemark.it.bench.measure.Series;
import dev.tidemark.it.bench.peer.Echo;
import dev.tidemark.it.bench.peer.Etcd;
import dev.tidemark.it.bench.peer.JetStreamPeer;
import dev.tidemark.it.bench.report.BenchRow;
import dev.tidemark.it.bench.report.Report;
import dev.tidemark.it.bench.report.Report.Side;
import dev.tidemark.it.bench.report.Report.Target;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import io.nats.client.JetStreamApiException;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;

/** The rows of a cluster. */
record ThreeNodes(Rounds rounds, Report report, Commands commands) {
  void run() throws IOException, InterruptedException, JetStreamApiException {
    if (!report.wants(BenchRow.CLUSTER, BenchRow.FOLLOWER, BenchRow.FAILOVER)) {
      return;
    }
    try (Rig rig = ShopWorkload.nodes(3);
        var client = TidemarkClient.connect(rig.servers())) {
      var plain = new ShopWorkload(client);
      if (report.wantsDetail() || !report.wants(BenchRow.COMMAND)) {
        Runs first = rounds.warmNewNode("3 nodes", plain.appends(64)).get(0);
        report.note("3 nodes, 64 in flight, first 10 s", Side.rate(first));
      }
      if (report.wants(BenchRow.CLUSTER)) {
        commands.onThreeNodes(client); // They warm the path of an append too.
      }
      rounds.warm("3 nodes", plain.appends(64));
      rounds.warm("3 nodes, 1 in flight", plain.appends(1));
      if (report.wants(BenchRow.CLUSTER)) {
        peers(plain);
      }
      if (report.wants(BenchRow.FOLLOWER)) {
        follower(rig, client, plain);
      }
      if (report.wants(BenchRow.FAILOVER)) {
        failover(rig, plain);
      }
      plain.check();
    }
  }

  private void peers(ShopWorkload plain)
      throws IOException, InterruptedException, JetStreamApiException {
    try (var etcd = new Etcd()) {
      rounds.warm("etcd", etcd.puts(64));
      List<Runs> runs =
          rounds.interleave(
              "cluster",
              plain.appends(64),
              etcd.puts(64),
              etcd.gatheredPuts(64, 32),
              plain.appends(1),
              etcd.puts(1));
      Side ours = Side.rate(runs.get(0));
      report.compare(
          "3 nodes, 64 in flight", ours, "etcd", Side.rate(runs.get(1)), Target.atLeast(3));
      report.compare(
          "3 nodes, 64 in flight",
          ours,
          "etcd, 32 puts in a transaction",
          Side.rate(runs.get(2)),
          null);
      report.compare(
          "3 nodes, 1 in flight, p50",
          Side.latency(runs.get(3), 50),
          "etcd",
          Side.latency(runs.get(4), 50),
          Target.atMost(1));
      if (report.wantsDetail()) {
        detail(plain, etcd);
      }
      Report.check(etcd.holdsAll(), "etcd");
    }
  }

  private void detail(ShopWorkload plain, Etcd etcd)
      throws IOException, InterruptedException, JetStreamApiException {
    try (var nats = new JetStreamPeer()) {
      rounds.warm("3 nodes, 1,024 in flight", plain.appends(1024));
      int etcdBest = rounds.best("etcd", List.of(256, 1024), etcd::puts);
      int natsBest = rounds.best("JetStream", List.of(256, 1024), nats::publishes);
      List<Runs> runs =
          rounds.interleave(
              "cluster",
              plain.appends(1024),
              etcd.puts(etcdBest),
              nats.publishes(natsBest),
              plain.pacedAppends(false),
              etcd.pacedPuts());
      Report.check(nats.holdsAll(), "JetStream");
      String work = "3 nodes, 1,024 in flight";
      report.compare(
          work,
          Side.rate(runs.get(0)),
          "etcd, " + etcdBest + " in flight",
          Side.rate(runs.get(1)),
          Target.atLeast(4));
      report.compare(
          work,
          Side.rate(runs.get(0)),
          "JetStream, " + natsBest + " in flight, which does not sync before it acknowledges",
          Side.rate(runs.get(2)),
          Target.atLeast(1));
      report.compare(
          "3 nodes, 2,000 a second, p99",
          Side.latency(runs.get(3), 99),
          "etcd",
          Side.latency(runs.get(4), 99),
          null);
    }
  }

  private void follower(Rig rig, TidemarkClient client, ShopWorkload plain) throws IOException {
    ShopWorkload shop = new ShopWorkload(client).withSubscription();
    try (var echo = new Echo()) {
      TidemarkClient consumer = rig.others(rig.leader()).get(0).client();
      Rounds.Contender subscription = OneNode.consumedBy(consumer, shop, 1);
      rounds.warm("consumer on a follower", OneNode.consumedBy(consumer, shop, 4));
      rounds.warm("consumer on a follower", subscription);
      rounds.warm("echo", echo.roundTrips());
      List<Runs> runs =
          rounds.interleave("follower", plain.appends(1), subscription, echo.roundTrips());
      Series commit = runs.get(0).millisAt(50);
      report.compare(
          "p50 that a policy on a subscription at a follower adds",
          Side.of(runs.get(1).millisAt(50).with(commit, (a, b) -> a - b), "ms"),
          "two gRPC echoes and a commit",
          Side.of(commit.with(runs.get(2).millisAt(50), (one, trip) -> one + 2 * trip), "ms"),
          Target.atMost(1));
    }
    shop.check();
    shop.dropPropagator();
  }

  private void failover(Rig rig, ShopWorkload plain) {
    Supplier<Double> killLeader =
        () -> {
          NodeProcess leader = rig.leader();
          double seconds =
              Rounds.secondsFor(
                  () -> {
                    leader.kill();
                    plain.writer(false).start().join();
                  });
          leader.start().client().read(Read.stream("caught-up"));
          plain.appends(1).run(new Load(rounds.length()));
          return seconds;
        };
    report.note(
        "From kill -9 of the leader to the next acknowledgement",
        Side.of(rounds.interleave(List.of(killLeader)).get(0), "s"));
  }
}

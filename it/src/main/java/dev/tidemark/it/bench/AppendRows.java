package dev.tidemark.it.bench;

import dev.tidemark.cli.bench.Workload;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.bench.measure.Rounds;
import dev.tidemark.it.bench.measure.Runs;
import dev.tidemark.it.bench.peer.Postgres;
import dev.tidemark.it.bench.report.Report;
import dev.tidemark.it.bench.report.Report.Side;
import dev.tidemark.it.bench.report.Report.Target;
import java.util.List;

/** The rows of appends alone on a single node, with and without a policy on a projection. */
record AppendRows(Rounds rounds, Report report, Postgres postgres) {
  private static final int IN_FLIGHT = 64;
  private static final int GATHER = 32;
  private static final List<Integer> GATHERING_THREADS = List.of(2, 4, 8, 16);

  void plain(ShopWorkload plain) {
    var table = new Workload(10_000);
    rounds.warm("64 threads", plain.blockingAppends(IN_FLIGHT));
    int best = bestOfPostgres(table, false);
    int ourGatherers =
        rounds.best("gathers", GATHERING_THREADS, at -> plain.gatheredAppends(at, GATHER));
    int theirGatherers =
        rounds.best(
            "PostgreSQL", GATHERING_THREADS, at -> postgres.gatheredAppends(table, at, GATHER));
    List<Runs> runs =
        rounds.interleave(
            "append",
            plain.blockingAppends(IN_FLIGHT),
            postgres.appends(table, false, best),
            plain.gatheredAppends(ourGatherers, GATHER),
            postgres.gatheredAppends(table, theirGatherers, GATHER));
    report.compare(
        "Appends from 64 blocking threads",
        Side.rate(runs.get(0)),
        "PostgreSQL, " + best + " connections",
        Side.rate(runs.get(1)),
        Target.atLeast(3));
    report.compare(
        "Appends in gathers of 32, from " + ourGatherers + " threads",
        Side.rate(runs.get(2)),
        "PostgreSQL, batches of 32 on " + theirGatherers + " connections",
        Side.rate(runs.get(3)),
        Target.atLeast(1));
    if (report.wantsDetail()) {
      plainDetail(plain, table, best);
    }
    Report.check(postgres.holds(table, false), "PostgreSQL");
  }

  private void plainDetail(ShopWorkload plain, Workload table, int best) {
    List<Runs> runs =
        rounds.interleave(
            "append",
            plain.appends(IN_FLIGHT),
            postgres.appends(table, false, best),
            plain.pacedAppends(false),
            postgres.pacedAppends(table, false));
    report.compare(
        "1 node, 64 in flight",
        Side.rate(runs.get(0)),
        "PostgreSQL, " + best + " connections",
        Side.rate(runs.get(1)),
        Target.atLeast(1.5));
    report.compare(
        "1 node, 2,000 a second, p99",
        Side.latency(runs.get(2), 99),
        "PostgreSQL",
        Side.latency(runs.get(3), 99),
        null);
  }

  private int bestOfPostgres(Workload table, boolean readModel) {
    return rounds.best(
        "PostgreSQL", Postgres.CONCURRENCIES, at -> postgres.appends(table, readModel, at));
  }

  void underPolicy(TidemarkClient client, ShopWorkload plain) {
    ShopWorkload shop = new ShopWorkload(client).withProjection();
    shop.awaitHead();
    rounds.warm("policy", shop.appendsUnderPolicy(IN_FLIGHT));
    List<Runs> runs =
        rounds.interleave(
            "policy",
            shop.appendsUnderPolicy(IN_FLIGHT),
            load -> {
              try {
                return shop.appends(IN_FLIGHT).run(load);
              } finally {
                shop.awaitHead();
              }
            });
    report.compare(
        "1 node, 64 in flight, policy on a projection",
        Side.rate(runs.get(0)),
        "no policy, the projection running",
        Side.rate(runs.get(1)),
        Target.atLeast(0.9));
    if (report.wantsDetail()) {
      policyDetail(client, shop, plain);
    }
    shop.check();
    shop.dropPropagator();
  }

  private void policyDetail(TidemarkClient client, ShopWorkload shop, ShopWorkload plain) {
    var table = new Workload(10_000);
    int best = bestOfPostgres(table, true);
    List<Runs> runs =
        rounds.interleave(
            "policy",
            shop.appendsUnderPolicy(IN_FLIGHT),
            postgres.appends(table, true, best),
            load -> {
              client.admin().pause(shop.name);
              try {
                return plain.appends(IN_FLIGHT).run(load.restarted());
              } finally {
                client.admin().resume(shop.name);
                shop.awaitHead();
              }
            },
            shop.pacedAppends(true),
            postgres.pacedAppends(table, true));
    Report.check(postgres.holds(table, true), "PostgreSQL");
    String work = "1 node, 64 in flight, policy on a projection";
    Side ours = Side.rate(runs.get(0));
    report.compare(
        work,
        ours,
        "PostgreSQL with the read model in the transaction, " + best + " connections",
        Side.rate(runs.get(1)),
        Target.atLeast(1.5));
    report.compare(
        work, ours, "no policy and no projection", Side.rate(runs.get(2)), Target.atLeast(0.85));
    report.compare(
        "1 node, 2,000 a second, policy on a projection, p99",
        Side.latency(runs.get(3), 99),
        "PostgreSQL with the read model",
        Side.latency(runs.get(4), 99),
        null);
  }
}

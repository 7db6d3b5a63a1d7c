package dev.tidemark.it.bench;

import dev.tidemark.cli.bench.Load;
import dev.tidemark.cli.bench.Measurement;
import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Subscribe;
import dev.tidemark.client.Subscription;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.bench.measure.Rounds;
import dev.tidemark.it.bench.measure.Runs;
import dev.tidemark.it.bench.report.BenchRow;
import dev.tidemark.it.bench.report.Report;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.Filter;
import dev.tidemark.v1.Policy;
import dev.tidemark.v1.PutSubscriptionRequest;
import dev.tidemark.v1.Receipt;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** What a few slow streams cost the others under a policy with stream scope. */
record SlowStreams(Rounds method, Report report) {
  private static final int PER_SECOND = 500;
  private static final int STREAMS = 10_000;
  private static final int ONE_SLOW_IN = 100;
  private static final long SLOW_MILLIS = 1000;
  private static final String NAME = "by-stream";
  private static final String SLOW = "slow-";

  void run() {
    if (!report.wants(BenchRow.SCOPE)) {
      return;
    }
    try (Rig rig = ShopWorkload.nodes(1)) {
      TidemarkClient client = rig.client();
      var put =
          PutSubscriptionRequest.newBuilder().setName(NAME).setFilter(Filter.getDefaultInstance());
      put.getOptionsBuilder().setParallel(32);
      client.admin().putSubscription(put.build());
      client
          .admin()
          .putPolicy(
              Policy.newBuilder().setName(NAME).addAll(NAME).setScope(Policy.Scope.STREAM).build());
      try (Subscription unused =
          client.subscribe(Subscribe.named(NAME), (event, attachment) -> handle(event))) {
        var turns = new AtomicLong();
        method.warmNewNode(
            "stream scope",
            load -> load.keepInFlight(16, () -> append(client, "fast-", turns.incrementAndGet())));
        List<Runs> runs =
            method.interleave(
                "stream scope",
                load -> paced(client, SLOW, load),
                load -> paced(client, "quick-", load));
        report.compare(
            "p99 of the other streams, while 1% take 1 s an event",
            Report.Side.latency(runs.get(0), 99),
            "none slow",
            Report.Side.latency(runs.get(1), 99),
            Report.Target.atMost(2));
      }
    }
  }

  private static void handle(Event event) throws InterruptedException {
    if (event.getStream().startsWith(SLOW)) {
      Thread.sleep(SLOW_MILLIS);
    }
  }

  /** One append in a hundred goes to a stream with the other prefix, and is not timed. */
  private static Measurement paced(TidemarkClient client, String otherPrefix, Load load) {
    var turns = new AtomicLong();
    var untimed = new ArrayList<CompletableFuture<?>>();
    Measurement others =
        load.atRate(
            PER_SECOND * (ONE_SLOW_IN - 1.0) / ONE_SLOW_IN,
            () -> {
              long turn = turns.incrementAndGet();
              if (turn % (ONE_SLOW_IN - 1) == 0) {
                untimed.add(append(client, otherPrefix, turn));
              }
              return append(client, "fast-", turn);
            });
    untimed.forEach(CompletableFuture::join);
    return others;
  }

  private static CompletableFuture<Receipt> append(
      TidemarkClient client, String prefix, long turn) {
    return client.appendAsync(
        Append.to(prefix + turn % STREAMS, Expect.any(), NewEvent.json("Noted", "{}"))
            .withPolicy(NAME));
  }
}

package dev.tidemark.it.bench;

import dev.tidemark.cli.bench.Workload;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.bench.measure.BulkLoad;
import dev.tidemark.it.bench.measure.Rounds;
import dev.tidemark.it.bench.measure.Series;
import dev.tidemark.it.bench.report.BenchRow;
import dev.tidemark.it.bench.report.Report;
import dev.tidemark.it.bench.report.Report.Side;
import dev.tidemark.it.bench.report.Report.Target;
import dev.tidemark.it.rig.Rig;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import org.graalvm.polyglot.Context;
import org.graalvm.polyglot.Value;

/** A projection's rebuild, against the JavaScript engine with nothing around it. */
record Rebuild(Rounds rounds, Report report, int events) {
  private static final String BARE_FOLD =
      "(() => { const s = {n: 0, cents: 0}; return text => { s.cents += JSON.parse(text).cents; return ++s.n; }; })()";

  void run() {
    if (!report.wants(BenchRow.REBUILD)) {
      return;
    }
    try (Rig rig = ShopWorkload.nodes(1);
        var client = TidemarkClient.connect(rig.servers());
        Context context =
            Context.newBuilder("js").option("engine.WarnInterpreterOnly", "false").build()) {
      var shop = new ShopWorkload(client);
      try (var loader = new BulkLoad(client)) {
        BulkLoad.feed(shop.workload, events, loader);
      }
      var texts = new ArrayList<String>();
      BulkLoad.feed(
          new Workload(10_000),
          10_000,
          turn -> texts.add(new String(turn.data(), StandardCharsets.UTF_8)));
      shop.withProjection();
      Value fold = context.eval("js", BARE_FOLD);
      List<Supplier<Double>> contenders =
          List.of(
              () ->
                  events
                      / Rounds.secondsFor(
                          () -> {
                            client.admin().reset(shop.name);
                            shop.awaitHead();
                          }),
              () ->
                  events
                      / Rounds.secondsFor(
                          () -> {
                            for (int i = 0; i < events; i++) {
                              fold.execute(texts.get(i % texts.size()));
                            }
                          }));
      Rounds.runUnmeasured(contenders);
      Rounds.runUnmeasured(contenders);
      List<Series> rates = rounds.interleave(contenders);
      String first = shop.workload.prefix() + 0;
      Report.check(
          client
              .state(shop.name, first)
              .orElse("")
              .startsWith("{\"n\":" + shop.workload.lengths().get(first) + ","),
          "the projection");
      report.compare(
          String.format(
              Locale.ROOT,
              "Rebuild of a counting projection over %,d events in 10,000 streams",
              events),
          Side.of(rates.get(0), "/s"),
          "a bare GraalJS parse-and-fold loop",
          Side.of(rates.get(1), "/s"),
          Target.atLeast(0.5));
    }
  }
}

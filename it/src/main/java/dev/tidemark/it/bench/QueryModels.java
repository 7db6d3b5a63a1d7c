package dev.tidemark.it.bench;

import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Query;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.bench.measure.Rounds;
import dev.tidemark.it.bench.measure.Runs;
import dev.tidemark.it.bench.report.BenchRow;
import dev.tidemark.it.bench.report.Report;
import dev.tidemark.it.bench.report.Report.Side;
import dev.tidemark.it.bench.report.Report.Target;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.OnError;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;

/** Indexed queries as a query model grows, and a model that is larger than the heap. */
record QueryModels(Rounds rounds, Report report, int keys) {
  private static final int KEYS_PER_APPEND = 500;
  private static final int PAGE_ROWS = 10;
  private static final int THREADS = 4;

  /** With a million keys, the rows' text alone outgrows the default heap of 512 MiB. */
  private static final int NOTE_CHARS = 640;

  /** A prime. Ranks are a shuffle of the keys, so a page's rows lie all over the store. */
  private static final long STRIDE = 1_000_003;

  private static final String SOURCE =
      """
      fromCategory('%s')
        .foreachStream()
        .when({ Stocked: (s, e) => e.data })
        .indexBy('rank');
      """;

  void run() {
    if (!report.wants(BenchRow.INDEX)) {
      return;
    }
    try (Rig rig = ShopWorkload.nodes(1);
        var client = TidemarkClient.connect(rig.servers())) {
      int many = keys / (10 * KEYS_PER_APPEND) * 10 * KEYS_PER_APPEND;
      Rounds.Contender large = fill(client, "large", many);
      Rounds.Contender small = fill(client, "small", many / 10);
      rounds.warm("indexed queries", large);
      rounds.warm("indexed queries", small);
      List<Runs> runs = rounds.interleave("indexed queries", large, small);
      report.compare(
          String.format(Locale.ROOT, "Indexed query for %d rows of %,d, p50", PAGE_ROWS, many),
          Side.latency(runs.get(0), 50),
          String.format(Locale.ROOT, "of %,d", many / 10),
          Side.latency(runs.get(1), 50),
          Target.atMost(2));
      report.note(
          "Text in the rows of those two models, on one node",
          Side.of(1.1 * many * NOTE_CHARS / (1 << 20), "MiB"));
    }
  }

  private static NewEvent stocked(int key, int count, SplittableRandom random) {
    var json = new StringBuilder("{\"rank\":").append(key * STRIDE % count).append(",\"note\":\"");
    random.ints(NOTE_CHARS, 'a', 'z' + 1).forEach(json::appendCodePoint);
    return NewEvent.json("Stocked", json.append("\"}").toString());
  }

  private static Rounds.Contender fill(TidemarkClient client, String name, int count) {
    client.admin().putProjection(name, SOURCE.formatted(name), OnError.STOP);
    ShopWorkload.putPolicy(client, name);
    var random = new SplittableRandom(1);
    for (int first = 0; first < count; first += KEYS_PER_APPEND) {
      Append append = Append.to(name + "-" + first, Expect.any(), stocked(first, count, random));
      for (int key = first + 1; key < first + KEYS_PER_APPEND; key++) {
        append = append.and(name + "-" + key, Expect.any(), stocked(key, count, random));
      }
      client.append(append.withPolicy(name));
    }
    Report.check(
        client.query(Query.index(name, "rank").withCount()).getCount() == count, "the index");
    return load ->
        load.onThreads(
            THREADS,
            thread -> {
              int from = ThreadLocalRandom.current().nextInt(count - PAGE_ROWS);
              Report.check(
                  client
                          .query(Query.index(name, "rank").atLeast(from).below(from + PAGE_ROWS))
                          .getRowsCount()
                      == PAGE_ROWS,
                  "the index");
            });
  }
}

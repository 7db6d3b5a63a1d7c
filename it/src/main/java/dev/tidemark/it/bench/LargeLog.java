package dev.tidemark.it.bench;

import dev.tidemark.cli.bench.Workload;
import dev.tidemark.client.EventReader;
import dev.tidemark.client.Read;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.bench.measure.BulkLoad;
import dev.tidemark.it.bench.measure.Rounds;
import dev.tidemark.it.bench.measure.Runs;
import dev.tidemark.it.bench.measure.Series;
import dev.tidemark.it.bench.peer.PeerProcesses;
import dev.tidemark.it.bench.peer.Postgres;
import dev.tidemark.it.bench.report.BenchRow;
import dev.tidemark.it.bench.report.Report;
import dev.tidemark.it.bench.report.Report.Side;
import dev.tidemark.it.bench.report.Report.Target;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Event;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** The rows of a large log: reads, and what size does to appends, conditions and restarts. */
record LargeLog(Rounds rounds, Report report, int events) {
  private static final int LONG_STREAM = 100;

  /**
   * One event in a hundred belongs to a stream of 100, and the rest to streams of 10. Each has its
   * stream's name as a tag.
   */
  private record Content(Workload common, Workload scattered, int events) {
    Content(Workload common, int events) {
      this(common, new Workload(events / 100 / LONG_STREAM), events);
    }

    void feed(Consumer<Workload.Turn> loader) {
      for (int i = 0; i < events / 100; i++) {
        BulkLoad.feed(common, 99, loader);
        BulkLoad.feed(scattered, 1, loader);
      }
    }

    String anyScattered() {
      return scattered.prefix() + ThreadLocalRandom.current().nextInt(events / 100 / LONG_STREAM);
    }
  }

  void run() throws IOException {
    if (!report.wants(BenchRow.READ, BenchRow.CONDITION, BenchRow.SCALE)) {
      return;
    }
    try (Rig rig = ShopWorkload.nodes(1);
        var client = TidemarkClient.connect(rig.servers())) {
      var shop = new ShopWorkload(client, events / 10);
      var content = new Content(shop.workload, events);
      if (report.wants(BenchRow.READ)) {
        loadBothAndRead(rig, client, content);
      } else {
        load(client, content);
      }
      // Measuring adds events, so each part has a new small log, and the one that restarts is
      // first.
      if (report.wants(BenchRow.SCALE)) {
        withSmallLog((smallRig, small) -> scale(rig, shop, smallRig, small));
      }
      if (report.wants(BenchRow.CONDITION)) {
        var large = new Conditions.Tagged(client, shop.workload, events);
        withSmallLog(
            (smallRig, small) ->
                new Conditions(rounds, report)
                    .run(
                        large,
                        new Conditions.Tagged(smallRig.client(), small.workload, events / 10)));
      }
      shop.check();
    }
  }

  private interface SmallLogRows {
    void run(Rig rig, ShopWorkload shop) throws IOException;
  }

  private void withSmallLog(SmallLogRows rows) throws IOException {
    try (Rig rig = ShopWorkload.nodes(1)) {
      var small = new ShopWorkload(rig.client(), events / 100);
      load(rig.client(), new Content(small.workload, events / 10));
      rows.run(rig, small);
      small.check();
    }
  }

  private static void load(TidemarkClient client, Content content) {
    double seconds =
        Rounds.secondsFor(
            () -> {
              try (var loader = new BulkLoad(client, Conditions.Tagged::event)) {
                content.feed(loader);
              }
            });
    System.err.printf(Locale.ROOT, "  loaded %,d events in %.0f s%n", content.events(), seconds);
  }

  private void loadBothAndRead(Rig rig, TidemarkClient client, Content content) throws IOException {
    try (var postgres = new Postgres()) {
      var table = new Content(new Workload(events / 10), events);
      CompletableFuture<Void> copied = CompletableFuture.runAsync(() -> postgres.load(table::feed));
      load(client, content);
      copied.join();
      long stored = client.admin().status().getHead();
      List<Supplier<Double>> scans =
          List.of(
              () -> scanRate(stored, () -> scan(client)), () -> scanRate(stored, postgres::scan));
      Rounds.runUnmeasured(scans);
      List<Series> rates = rounds.interleave(scans);
      String size = String.format(Locale.ROOT, "%,d events", stored);
      report.compare(
          "Catch-up read of " + size,
          Side.of(rates.get(0), "/s"),
          "PostgreSQL through JDBC",
          Side.of(rates.get(1), "/s"),
          Target.atLeast(3));

      IntFunction<Rounds.Contender> ours =
          threads ->
              load ->
                  load.onThreads(
                      threads,
                      thread ->
                          checkStream(dataBytes(client.read(Read.stream(content.anyScattered())))));
      IntFunction<Rounds.Contender> theirs =
          threads ->
              load ->
                  load.onThreads(
                      threads,
                      thread -> checkStream(postgres.readTagged(thread, table.anyScattered())));
      List<Integer> choices = List.of(2, 4, 16);
      rounds.warm("stream reads", ours.apply(4));
      int ourBest = rounds.best("stream reads", choices, ours);
      int theirBest = rounds.best("PostgreSQL", choices, theirs);
      List<Runs> runs =
          rounds.interleave("stream reads", ours.apply(ourBest), theirs.apply(theirBest));
      report.compare(
          "Reads of a 100-event stream scattered over " + size + ", " + ourBest + " at once",
          Side.rate(runs.get(0)),
          "PostgreSQL, " + theirBest + " connections",
          Side.rate(runs.get(1)),
          Target.atLeast(1.5));

      String usage = PeerProcesses.run("du", "-sk", rig.leader().dataDir().toString());
      double bytes = 1024.0 * Long.parseLong(usage.substring(0, usage.indexOf('\t')));
      report.compare(
          "Disk for each 256-byte event with a tag",
          Side.of(bytes / stored, "bytes"),
          "PostgreSQL, without its WAL",
          Side.of((double) postgres.bytesOnDisk() / stored, "bytes"),
          null);
    }
  }

  private static double scanRate(long stored, LongSupplier scan) {
    return stored
        / Rounds.secondsFor(
            () ->
                Report.check(scan.getAsLong() == stored * Workload.EVENT_BYTES, "a scanned store"));
  }

  private static long scan(TidemarkClient client) {
    try (EventReader all = client.scan(Read.all())) {
      return dataBytes(all);
    }
  }

  /** Takes the same fields as are taken from each of PostgreSQL's rows. */
  static long dataBytes(Iterable<Event> read) {
    long bytes = 0;
    for (Event event : read) {
      boolean whole =
          !event.getStream().isEmpty()
              && !event.getId().isEmpty()
              && !event.getType().isEmpty()
              && event.hasCommitTime();
      bytes += whole ? event.getData().size() : 0;
    }
    return bytes;
  }

  private static void checkStream(long bytes) {
    Report.check(bytes == LONG_STREAM * Workload.EVENT_BYTES, "a read store");
  }

  private void scale(Rig largeRig, ShopWorkload large, Rig smallRig, ShopWorkload small)
      throws IOException {
    levelTail(largeRig);
    levelTail(smallRig);
    String work = String.format(Locale.ROOT, "%,d events in %,d streams, ", events, events / 10);
    List<Series> restarts =
        rounds.interleave(List.of(() -> restart(largeRig, large), () -> restart(smallRig, small)));
    report.compare(
        work + "from kill -9 to the next acknowledgement",
        Side.of(restarts.get(0), "s"),
        "a tenth of each",
        Side.of(restarts.get(1), "s"),
        Target.atMost(1.5));
    // Both are warmed alike, and for a fixed time, since that adds to their logs.
    for (int i = 0; i < 3; i++) {
      rounds.warm("large", large.appends(64));
      rounds.warm("small", small.appends(64));
    }
    long smallHead = smallRig.client().admin().status().getHead();
    List<Runs> runs = rounds.interleave("scale", large.appends(64), small.appends(64));
    report.compare(
        work + "64 in flight",
        Side.rate(runs.get(0)),
        String.format(
            Locale.ROOT, "a tenth of each, grown to %,d events by its warm-up", smallHead),
        Side.rate(runs.get(1)),
        Target.atLeast(0.9));
  }

  /** A restart replays what follows the last snapshot, so both logs get half a segment of that. */
  private static void levelTail(Rig rig) throws IOException {
    var filler = new Workload(10_000);
    File manifest = rig.leader().dataDir().resolve("manifest").toFile();
    long before = manifest.lastModified();
    try (var loader = new BulkLoad(rig.client())) {
      while (manifest.lastModified() == before) {
        BulkLoad.feed(filler, 1000, loader);
      }
      BulkLoad.feed(filler, 100_000, loader);
    }
  }

  private static double restart(Rig rig, ShopWorkload shop) {
    NodeProcess node = rig.leader();
    return Rounds.secondsFor(
        () -> {
          node.kill().start();
          shop.writer(false).start().join();
        });
  }
}

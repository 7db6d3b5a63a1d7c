package dev.tidemark.it.bench;

import dev.tidemark.cli.bench.Workload;
import dev.tidemark.client.NewEvent;
import dev.tidemark.it.bench.measure.BulkLoad;
import dev.tidemark.it.bench.measure.Rounds;
import dev.tidemark.it.bench.measure.Runs;
import dev.tidemark.it.bench.measure.Series;
import dev.tidemark.it.bench.report.BenchRow;
import dev.tidemark.it.bench.report.Report;
import dev.tidemark.it.bench.report.Report.Side;
import dev.tidemark.it.bench.report.Report.Target;
import dev.tidemark.it.rig.Poll;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Erasure;
import dev.tidemark.v1.ErasureRequest;
import dev.tidemark.v1.Receipt;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * The rows of erasing one person's 100 events: what the log's size does to that, and what that does
 * to appends.
 */
record Erasures(Rounds rounds, Report report, int events) {
  private static final int EVENTS_EACH = 100;

  /**
   * A log with two kinds of people. A near one's events share a segment, and a far one's are spread
   * over the whole log.
   */
  private record People(Rig rig, AtomicInteger near, AtomicInteger far) {
    Receipt erase(String kind, AtomicInteger next) {
      return rig.client()
          .retention()
          .erase(ErasureRequest.newBuilder().setTag(kind + next.getAndIncrement()).build());
    }

    Erasure record(Receipt ordered) {
      Erasure erasure = rig.client().retention().erasure(ordered.getPosition()).orElseThrow();
      Report.check(erasure.getEvents() == EVENTS_EACH, "an erasure's record");
      return erasure;
    }

    double secondsUntilGone() {
      return Rounds.secondsFor(
          () -> {
            Receipt ordered = erase("near:", near);
            Poll.until(
                "the erasure has finished",
                () -> Optional.of(record(ordered)).filter(Erasure::hasFinishTime));
          });
    }

    boolean isDone() {
      return rig.client().retention().erasures(0, 1).get(0).hasFinishTime();
    }

    double millisUntilHidden() {
      return 1000 * Rounds.secondsFor(() -> erase("far:", far));
    }
  }

  void run() {
    if (!report.wants(BenchRow.ERASURE)) {
      return;
    }
    try (Rig rig = ShopWorkload.nodes(1)) {
      People large = load(rig, events);
      var writer = new ShopWorkload(rig.client(), events / 10);
      try (Rig smallRig = ShopWorkload.nodes(1)) {
        People small = load(smallRig, events / 10);
        List<Supplier<Double>> gone = List.of(large::secondsUntilGone, small::secondsUntilGone);
        Rounds.runUnmeasured(gone);
        compare("that share a segment, until gone from the disk", rounds.interleave(gone), "s");
        rounds.warmNewNode("appends", writer.appends(64));
        compare(
            "spread over the log, until hidden",
            rounds.interleave(List.of(large::millisUntilHidden, small::millisUntilHidden)),
            "ms");
      }
      Runs meanwhile = stretches(writer);
      Report.check(!large.isDone(), "a log so small that its erasures ended early");
      while (!large.isDone()) {
        rounds.stretch("until the erasure ends", writer.appends(64));
      }
      report.compare(
          "Appends while every segment is being rewritten for an erasure, 64 in flight",
          Side.rate(meanwhile),
          "just after it",
          Side.rate(stretches(writer)),
          Target.atLeast(0.7));
      writer.check();
    }
  }

  /** A round would wait for the machine to be idle, which it is not during an erasure. */
  private Runs stretches(ShopWorkload writer) {
    return new Runs(
        IntStream.range(0, rounds.count())
            .mapToObj(i -> rounds.stretch("appends", writer.appends(64)).rounds().get(0))
            .toList());
  }

  private void compare(String which, List<Series> sides, String unit) {
    report.compare(
        String.format(Locale.ROOT, "Erasing 100 of %,d events %s", events, which),
        Side.of(sides.get(0), unit),
        "a tenth of the log",
        Side.of(sides.get(1), unit),
        Target.atMost(2));
  }

  private People load(Rig rig, int size) {
    var shop = new ShopWorkload(rig.client(), size / 10);
    int people = rounds.count() + 1;
    var loaded = new AtomicInteger();
    Function<Workload.Turn, NewEvent> eventOf =
        turn -> {
          int at = loaded.getAndIncrement();
          int inSlice = at % (size / EVENTS_EACH) - people * EVENTS_EACH;
          String tag =
              at < people * EVENTS_EACH
                  ? "near:" + at % people
                  : inSlice >= 0 && inSlice < people ? "far:" + inSlice : turn.stream();
          return NewEvent.json(Workload.EVENT_TYPE, turn.data()).withTags(tag);
        };
    try (var loader = new BulkLoad(rig.client(), eventOf)) {
      BulkLoad.feed(shop.workload, size, loader);
    }
    return new People(rig, new AtomicInteger(), new AtomicInteger());
  }
}

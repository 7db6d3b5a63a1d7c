package dev.tidemark.it.bench;

import dev.tidemark.cli.bench.Load;
import dev.tidemark.cli.bench.Measurement;
import dev.tidemark.cli.bench.Workload;
import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.Match;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.bench.measure.Rounds;
import dev.tidemark.it.bench.measure.Runs;
import dev.tidemark.it.bench.report.Report;
import dev.tidemark.it.bench.report.Report.Side;
import dev.tidemark.it.bench.report.Report.Target;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/**
 * The rows of appends under a condition: against a log a tenth the size, and an expected revision.
 */
record Conditions(Rounds rounds, Report report) {
  private static final int IN_FLIGHT = 64;

  /** Every event is tagged with its stream's name, and each condition is about that tag. */
  static final class Tagged {
    private final TidemarkClient client;
    private final Workload workload;
    private final int loaded;

    /** The log holds so many events already, in a tenth as many streams. */
    Tagged(TidemarkClient client, Workload workload, int loaded) {
      this.client = client;
      this.workload = workload;
      this.loaded = loaded;
    }

    String size() {
      return String.format(
          Locale.ROOT,
          "%,d streams, %,d events growing to %,d",
          loaded / 10,
          loaded,
          client.admin().status().getHead());
    }

    static NewEvent event(Workload.Turn turn) {
      return NewEvent.json(Workload.EVENT_TYPE, turn.data()).withTags(turn.stream());
    }

    private static Append under(Workload.Turn turn, Match match, long after) {
      return Append.to(turn.stream(), Expect.any(), event(turn)).failIf(match, after);
    }

    /** Just after a read, as a decision usually is. */
    Rounds.Contender recent() {
      var head = new AtomicLong();
      return load -> {
        head.set(client.admin().status().getHead());
        return write(load, head, turn -> under(turn, own(turn), head.get()));
      };
    }

    /** With no position, so the index has to show that the tag is new. */
    Rounds.Contender unique() {
      return load ->
          write(
              load,
              new AtomicLong(),
              turn -> under(turn, Match.tags(turn.stream() + "/" + turn.revision()), 0));
    }

    Rounds.Contender expecting() {
      return load ->
          write(
              load,
              new AtomicLong(),
              turn -> Append.to(turn.stream(), Expect.revision(turn.revision() - 1), event(turn)));
    }

    private static Match own(Workload.Turn turn) {
      return Match.types(Workload.EVENT_TYPE).withTags(turn.stream());
    }

    private Measurement write(Load load, AtomicLong head, Function<Workload.Turn, Append> append) {
      return load.keepInFlight(
          IN_FLIGHT,
          () -> {
            Workload.Turn turn = workload.take();
            return client
                .appendAsync(append.apply(turn))
                .thenAccept(
                    receipt -> {
                      head.accumulateAndGet(receipt.getPosition(), Math::max);
                      workload.acknowledge(turn);
                    });
          });
    }
  }

  void run(Tagged large, Tagged small) {
    for (Rounds.Contender each :
        List.of(large.unique(), small.unique(), large.expecting(), small.expecting())) {
      rounds.warm("conditions", each);
    }
    List<Runs> runs =
        rounds.interleave(
            "conditions", large.expecting(), small.expecting(), large.unique(), small.unique());
    compareSizes("Expected revision", large, runs.get(0), small, runs.get(1));
    compareSizes("Tag condition with no position", large, runs.get(2), small, runs.get(3));
    if (report.wantsDetail()) {
      compareWithRevision("Tag condition with no position", runs.get(2), runs.get(0));
      afterRecentPosition(large, small);
    }
  }

  private void afterRecentPosition(Tagged large, Tagged small) {
    rounds.warm("conditions", large.recent());
    rounds.warm("conditions", small.recent());
    List<Runs> runs =
        rounds.interleave("conditions", large.recent(), small.recent(), large.expecting());
    String work = "Tag condition after a recent position";
    compareSizes(work, large, runs.get(0), small, runs.get(1));
    compareWithRevision(work, runs.get(0), runs.get(2));
  }

  /** Both logs grow as they are measured, so the row gives their sizes at the end. */
  private void compareSizes(String work, Tagged large, Runs onLarge, Tagged small, Runs onSmall) {
    report.compare(
        work + ", " + large.size(),
        Side.rate(onLarge),
        small.size(),
        Side.rate(onSmall),
        Target.atLeast(0.9));
  }

  private void compareWithRevision(String work, Runs conditional, Runs expecting) {
    report.compare(
        work,
        Side.rate(conditional),
        "an expected revision",
        Side.rate(expecting),
        Target.atLeast(0.7));
  }
}

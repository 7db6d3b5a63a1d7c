package dev.tidemark.it.bench;

import dev.tidemark.app.Tidemark;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.bench.measure.Callers;
import dev.tidemark.it.bench.measure.Rounds;
import dev.tidemark.it.bench.measure.Runs;
import dev.tidemark.it.bench.peer.Postgres;
import dev.tidemark.it.bench.peer.PostgresCommands;
import dev.tidemark.it.bench.report.Report;
import dev.tidemark.it.bench.report.Report.Side;
import dev.tidemark.it.bench.report.Report.Target;
import java.util.List;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a command, which is what a web request does: it loads a stream, appends an event that
 * a read model must have passed, and reads the model's row.
 */
final class Commands {
  private static final int THREADS = 64;
  private static final int LIGHT_PER_SECOND = 500;

  private final Rounds rounds;
  private final Report report;
  private @Nullable Runs onOneNode;

  Commands(Rounds rounds, Report report) {
    this.rounds = rounds;
    this.report = report;
  }

  /** The node must be new. It goes first, so the peer's cold client finds the JDK's code warm. */
  void onOneNode(TidemarkClient client, Postgres postgres) {
    var ours = new CommandWorkload(client);
    var theirs = new PostgresCommands(postgres);
    List<Runs> warming = rounds.warmNewNode("commands", onThreads(THREADS, ours::threeCalls));
    Runs theirFirst = rounds.stretch("PostgreSQL, cold", onThreads(16, theirs::threeCalls));
    int best = bestOf(theirs::threeCalls);
    int bestForOne = bestOf(theirs::oneCall);
    rounds.warm("one call", onThreads(THREADS, ours::oneCall));
    List<Runs> runs =
        rounds.interleave(
            "commands",
            onThreads(THREADS, ours::threeCalls),
            onThreads(best, theirs::threeCalls),
            onThreads(THREADS, ours::oneCall),
            onThreads(bestForOne, theirs::oneCall));
    onOneNode = runs.get(0);
    report.compare(
        "Commands, as three calls",
        Side.rate(runs.get(0)),
        "PostgreSQL, " + best + " connections",
        Side.rate(runs.get(1)),
        Target.atLeast(1.25));
    report.compare(
        "Commands, as one call",
        Side.rate(runs.get(2)),
        "PostgreSQL with RETURNING, " + bestForOne + " connections",
        Side.rate(runs.get(3)),
        Target.atLeast(2));
    atLightLoad(ours, theirs);
    reportStart(warming, theirFirst, runs.get(0));
    ours.checkAndDrop();
    Report.check(theirs.holdsAll(), "PostgreSQL");
  }

  /** Each side has streams and a projection of its own, so the decider's cache stays warm. */
  void throughDecider(String servers) {
    try (var tidemark = Tidemark.connect(servers)) {
      var bare = new CommandWorkload(tidemark.client());
      var typed = new CommandWorkload(tidemark.client());
      Rounds.Contender decider = onThreads(THREADS, typed.asDecider(tidemark)::execute);
      Rounds.Contender calls = onThreads(THREADS, bare::oneCall);
      rounds.warmNewNode("decider", decider);
      rounds.warm("bare calls", calls);
      List<Runs> runs = rounds.interleave("decider", decider, calls);
      bare.checkAndDrop();
      typed.checkAndDrop();
      report.compare(
          "Commands through a warm decider",
          Side.rate(runs.get(0)),
          "bare client calls",
          Side.rate(runs.get(1)),
          Target.atLeast(0.9));
    }
  }

  private int bestOf(IntConsumer command) {
    return rounds.best("PostgreSQL", Postgres.CONCURRENCIES, at -> onThreads(at, command));
  }

  private void atLightLoad(CommandWorkload ours, PostgresCommands theirs) {
    try (var callers = new Callers()) {
      Rounds.Contender ourLoad = callers.atRate(LIGHT_PER_SECOND, ours::threeCalls);
      Rounds.Contender theirLoad = callers.atRate(LIGHT_PER_SECOND, theirs::threeCalls);
      rounds.warm("light load", ourLoad);
      List<Runs> runs = rounds.interleave("light load", ourLoad, theirLoad);
      for (int percentile : List.of(50, 99)) {
        report.compare(
            "A command at 500 a second, p" + percentile,
            Side.latency(runs.get(0), percentile),
            "PostgreSQL",
            Side.latency(runs.get(1), percentile),
            Target.atMost(percentile == 50 ? 1.25 : 1.5));
      }
    }
  }

  private void reportStart(List<Runs> warming, Runs theirFirst, Runs warm) {
    report.compare(
        "Commands in a new node's first 10 s",
        Side.rate(warming.get(0)),
        "a new PostgreSQL",
        Side.rate(theirFirst),
        Target.atLeast(0.3));
    if (warming.size() >= 3) {
      report.compare(
          "Commands from its 20th to its 30th second",
          Side.rate(warming.get(2)),
          "its warm rate",
          Side.of(warm.perSecond().median(), "/s"),
          Target.atLeast(0.8));
    }
  }

  /** Does nothing unless {@link #onOneNode} has run. */
  void onThreeNodes(TidemarkClient client) {
    Runs alone = onOneNode;
    if (alone != null) {
      var ours = new CommandWorkload(client);
      rounds.warmNewNode("commands on 3 nodes", onThreads(THREADS, ours::threeCalls));
      List<Runs> runs =
          rounds.interleave("commands on 3 nodes", onThreads(THREADS, ours::threeCalls));
      ours.checkAndDrop();
      report.compare(
          "Commands on 3 nodes, with fresh reads",
          Side.rate(runs.get(0)),
          "1 node",
          Side.rate(alone),
          Target.atLeast(0.5));
    }
  }

  private static Rounds.Contender onThreads(int threads, IntConsumer command) {
    return load -> load.onThreads(threads, command);
  }
}

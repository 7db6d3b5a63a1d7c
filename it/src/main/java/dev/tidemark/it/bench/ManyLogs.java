package dev.tidemark.it.bench;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.tidemark.cli.bench.Load;
import dev.tidemark.cli.bench.WorkloadWriter;
import dev.tidemark.it.bench.measure.CpuUse;
import dev.tidemark.it.bench.measure.Rounds;
import dev.tidemark.it.bench.measure.Runs;
import dev.tidemark.it.bench.measure.Series;
import dev.tidemark.it.bench.report.BenchRow;
import dev.tidemark.it.bench.report.Report;
import dev.tidemark.it.bench.report.Report.Side;
import dev.tidemark.it.bench.report.Report.Target;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The rows of many logs: busy ones on one node, on separate nodes, and idle ones. */
record ManyLogs(Rounds rounds, Report report) {
  private static final int BUSY_LOGS = 8;
  private static final int IDLE_LOGS = 100;
  private static final int STREAMS = 10_000;
  private static final List<Integer> IN_FLIGHT = List.of(64, 256, 1024);

  /** How many threads gather the appends. With none, each answer starts the next append. */
  private static final List<Integer> THREADS = List.of(0, BUSY_LOGS, 4 * BUSY_LOGS);

  void run() {
    if (report.wants(BenchRow.LOGS)) {
      // Three clusters are started, so each gets half of the warm-up.
      var brief =
          new ManyLogs(
              new Rounds(rounds.count(), rounds.length(), rounds.warmUp().dividedBy(2)), report);
      brief.onOneNode();
      brief.onSeparateNodes();
      brief.idle();
    }
  }

  /** Both sides have as many appends in flight as suits the single log best. */
  private void onOneNode() {
    try (Rig rig = ShopWorkload.nodes(1)) {
      List<ShopWorkload> one = List.of(create(rig, "alone", STREAMS));
      List<ShopWorkload> eight =
          IntStream.range(0, BUSY_LOGS)
              .mapToObj(i -> create(rig, "busy" + i, STREAMS / BUSY_LOGS))
              .toList();
      rounds.warmNewNode("eight logs", appends(eight, IN_FLIGHT.get(1), 0));
      int inFlight = rounds.best("one log", IN_FLIGHT, at -> appends(one, at, 0));
      int ours = rounds.best("eight logs, by threads", THREADS, at -> appends(eight, inFlight, at));
      int theirs = rounds.best("one log, by threads", THREADS, at -> appends(one, inFlight, at));
      List<Runs> runs =
          rounds.interleave("logs", appends(eight, inFlight, ours), appends(one, inFlight, theirs));
      report.compare(
          "Appends to eight logs on one node, " + inFlight + " in flight, " + driver(ours),
          Side.rate(runs.get(0)),
          "one log, " + driver(theirs),
          Side.rate(runs.get(1)),
          Target.atLeast(0.8));
      one.forEach(ShopWorkload::check);
      eight.forEach(ShopWorkload::check);
    }
  }

  private static String driver(int threads) {
    return threads == 0 ? "without blocking" : "in gathers from " + threads + " threads";
  }

  private static ShopWorkload create(Rig rig, String log, int streams, String... nodes) {
    rig.client().admin().createLog(log, nodes);
    return new ShopWorkload(rig.client().log(log), streams);
  }

  /** The logs get equal parts of the appends, or of the threads. */
  private static Rounds.Contender appends(List<ShopWorkload> logs, int inFlight, int threads) {
    List<WorkloadWriter> writers = logs.stream().map(log -> log.writer(false)).toList();
    if (threads == 0) {
      var turn = new AtomicInteger();
      return load ->
          load.keepInFlight(
              inFlight,
              () -> writers.get(Math.floorMod(turn.getAndIncrement(), writers.size())).start());
    }
    int gather = inFlight / threads;
    return load ->
        load.inGathersOf(gather)
            .onThreads(
                threads,
                thread ->
                    CompletableFuture.allOf(
                            Stream.generate(writers.get(thread % writers.size())::start)
                                .limit(gather)
                                .toArray(CompletableFuture<?>[]::new))
                        .join());
  }

  private void onSeparateNodes() {
    try (Rig rig = ShopWorkload.nodes(6)) {
      ShopWorkload busy = create(rig, "busy", STREAMS, "n1", "n2", "n3");
      ShopWorkload calm = create(rig, "calm", STREAMS, "n4", "n5", "n6");
      calm.writer(false).write();
      rounds.warmNewNode("six nodes", busy.appends(64));
      var own = new ArrayList<Double>();
      var others = new ArrayList<Double>();
      for (int round = 0; round < rounds.count(); round++) {
        CpuUse.awaitIdle();
        List<Double> idle = percentOfACore(rig, () -> pause(rounds.length().dividedBy(2)));
        List<Double> loaded =
            percentOfACore(rig, () -> busy.appends(64).run(new Load(rounds.length())));
        IntToDoubleFunction added = node -> loaded.get(node) - idle.get(node);
        own.add(IntStream.range(0, 3).mapToDouble(added).sum());
        others.add(IntStream.range(3, 6).mapToDouble(added).sum());
      }
      report.compare(
          "CPU that a log's appends add on the three of six nodes that hold another log",
          Side.of(new Series(others), "% of a core"),
          "on its own three",
          Side.of(new Series(own), "% of a core"),
          Target.atMost(0.05));
      busy.check();
      calm.check();
    }
  }

  private void idle() {
    try (Rig rig = ShopWorkload.nodes(3)) {
      ExecutorService creators = Executors.newFixedThreadPool(10);
      try {
        CompletableFuture.allOf(
                IntStream.range(0, IDLE_LOGS)
                    .mapToObj(
                        i ->
                            CompletableFuture.runAsync(
                                () -> create(rig, "idle" + i, 1).writer(false).write(), creators))
                    .toArray(CompletableFuture<?>[]::new))
            .join();
      } finally {
        creators.shutdownNow();
      }
      pause(rounds.warmUp());
      List<List<Double>> used =
          Stream.generate(() -> percentOfACore(rig, () -> pause(rounds.length())))
              .limit(rounds.count())
              .toList();
      for (NodeProcess node : rig.nodes()) {
        int place = rig.nodes().indexOf(node);
        String work = IDLE_LOGS + " idle logs on three nodes, on " + node;
        report.compare(
            work + ": CPU",
            Side.of(
                new Series(used.stream().map(round -> round.get(place)).toList()), "% of a core"),
            "one core",
            Side.of(new Series(Collections.nCopies(rounds.count(), 100.0)), "%"),
            Target.atMost(0.1));
        report.note(work + ": live heap, of 512 MiB", Side.of(OneNode.liveHeapMiB(node), "MiB"));
      }
    }
  }

  /** What each node uses meanwhile. */
  private static List<Double> percentOfACore(Rig rig, Runnable meanwhile) {
    List<Long> before = cpuNanos(rig);
    double seconds = Rounds.secondsFor(meanwhile);
    List<Long> after = cpuNanos(rig);
    return IntStream.range(0, before.size())
        .mapToObj(node -> 100 * (after.get(node) - before.get(node)) / 1e9 / seconds)
        .toList();
  }

  private static List<Long> cpuNanos(Rig rig) {
    return rig.nodes().stream()
        .map(node -> CpuUse.nanosOf(ProcessHandle.of(node.process().pid()).orElseThrow()))
        .toList();
  }

  private static void pause(Duration length) {
    Uninterruptibles.sleepUninterruptibly(length);
  }
}

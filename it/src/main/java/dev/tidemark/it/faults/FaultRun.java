package dev.tidemark.it.faults;

import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.faults.check.Checker;
import dev.tidemark.it.faults.history.RunHistory;
import dev.tidemark.it.faults.inject.Fault;
import dev.tidemark.it.faults.inject.Injector;
import dev.tidemark.it.faults.load.LogClients;
import dev.tidemark.it.faults.load.WorkloadDefinitions;
import dev.tidemark.it.faults.stage.Stage;
import dev.tidemark.it.faults.stage.StagedLog;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** One run: load and faults, then healing, then the checkers. */
final class FaultRun {
  private static final int SHOWN = 5;

  /** Added to the run's duration, it gives a max-age that no event reaches. */
  private static final Duration MAX_AGE_MARGIN = Duration.ofMinutes(30);

  final RunHistory history = Stage.newHistory();
  private final Plan plan;
  private final PrintWriter out;

  FaultRun(Plan plan, PrintWriter out) {
    this.plan = plan;
    this.out = out;
  }

  /** Returns whether every guarantee held. If not, the evidence is kept. */
  boolean run() throws IOException {
    try (var stage = new Stage(plan.parent(), plan.segmentSize(), history, plan.logs())) {
      if (plan.faults().stream().anyMatch(Fault::shiftsClock)) {
        stage.rig.nodes().forEach(node -> node.shiftClock(Duration.ZERO));
      }
      if (plan.volumes()) {
        stage.mountVolumes(plan.volumeBytes());
      }
      try {
        drive(stage);
      } catch (RuntimeException e) {
        history.breakDown(e);
      }
      if (stage.isAborted()) {
        return false;
      }
      stage.rig.close();
      new Summary(history, out).printCluster(stage.logged("'s snapshot"), stage.mostMappings());
      for (StagedLog log : stage.logs) {
        new Summary(log.history(), out).printLog(log.name());
      }
      boolean sound = judge(stage.logs);
      if (!sound) {
        for (StagedLog log : stage.logs) {
          HistoryFiles.write(
              log.history(),
              log.isDefault()
                  ? stage.directory
                  : Files.createDirectory(stage.directory.resolve(log.name())));
        }
        stage.keep();
        out.println("FAILED. The history, node logs and data are in " + stage.directory);
        out.println("Replay: " + plan.command());
      }
      return sound;
    }
  }

  private void drive(Stage stage) {
    stage.open();
    TidemarkClient client = stage.rig.own(TidemarkClient.connect(stage.rig.servers()));
    var random = new Random(plan.seed());
    Map<StagedLog, Long> seeds = new HashMap<>();
    stage.logs.forEach(log -> seeds.put(log, random.nextLong()));
    var started = new ConcurrentHashMap<StagedLog, LogClients>();
    try {
      together(
          stage.logs,
          log -> {
            WorkloadDefinitions.create(log.client(), plan.duration().plus(MAX_AGE_MARGIN));
            var own = new Random(Objects.requireNonNull(seeds.get(log)));
            started.put(
                log, new LogClients(log, client, own, plan.rate() / plan.logs(), plan.sqlite()));
          });
      List<LogClients> all =
          stage.logs.stream().map(log -> Objects.requireNonNull(started.get(log))).toList();
      try (var injector = new Injector(stage, all, random, out)) {
        all.forEach(clients -> clients.workload.start());
        injector.run(plan.faults(), plan.overlap(), plan.duration());
      } catch (RuntimeException e) {
        history.breakDown(e);
      }
      all.forEach(clients -> clients.workload.close());
      together(all, LogClients::drain);
      stage.requireAlive();
      together(all, LogClients::finish);
    } finally {
      started.values().forEach(LogClients::close);
    }
  }

  /** Each on a thread of its own. It waits for all, even if one fails. */
  private static <T> void together(List<T> all, Consumer<T> work) {
    CompletableFuture.allOf(
            all.stream()
                .map(
                    one ->
                        CompletableFuture.runAsync(
                            () -> work.accept(one), task -> new Thread(task).start()))
                .toArray(CompletableFuture<?>[]::new))
        .join();
  }

  private boolean judge(List<StagedLog> logs) {
    var verdicts = new LinkedHashMap<String, List<String>>();
    var histories = new LinkedHashMap<String, RunHistory>();
    for (StagedLog log : logs) {
      histories.put(log.name(), log.history());
      if (log.history().replicas.isEmpty()) {
        out.println(
            "Log " + log + " could not be read at the end, so its guarantees are not checked.");
      } else {
        Checker.checkAll(log.history())
            .forEach(
                (checker, violations) ->
                    verdicts
                        .computeIfAbsent(checker, first -> new ArrayList<>())
                        .addAll(
                            violations.stream()
                                .map(violation -> "in " + log + ": " + violation)
                                .toList()));
      }
    }
    if (logs.size() > 1) {
      verdicts.put("Separate", Separate.violations(histories));
    }
    verdicts.put("Recovery", List.copyOf(history.breakdowns));
    verdicts.forEach(
        (name, violations) -> {
          out.printf(
              "%-14s %s%n",
              name, violations.isEmpty() ? "holds" : "VIOLATED " + violations.size() + " times");
          violations.stream().limit(SHOWN).forEach(violation -> out.println("  " + violation));
        });
    return verdicts.values().stream().allMatch(List::isEmpty);
  }
}

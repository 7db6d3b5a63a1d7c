package dev.tidemark.it.faults;

import dev.tidemark.client.EventReader;
import dev.tidemark.client.Query;
import dev.tidemark.client.Read;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.PropagatorState;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.TreeMap;

/** One run: load and faults, then healing, then the checkers. */
final class FaultRun {
  private static final int SHOWN = 5;

  final History history = new History();
  private final Plan plan;
  private final PrintWriter out;

  FaultRun(Plan plan, PrintWriter out) {
    this.plan = plan;
    this.out = out;
  }

  /** Returns whether every guarantee held. If not, the evidence is kept. */
  boolean run() throws IOException {
    try (var stage = new Stage(plan.parent())) {
      if (plan.volumes()) {
        stage.mountVolumes(plan.volumeBytes());
      }
      try {
        drive(stage);
      } catch (RuntimeException e) {
        breakDown(e);
      }
      if (stage.isAborted()) {
        return false;
      }
      stage.rig.close();
      new Summary(history, out).print(stage.logged("'s snapshot"));
      boolean sound = judge();
      if (!sound) {
        history.write(stage.directory);
        stage.keep();
        out.println("FAILED. The history, node logs and data are in " + stage.directory);
        out.println("Replay: " + plan.command());
      }
      return sound;
    }
  }

  private void drive(Stage stage) {
    Rig rig = stage.rig.start();
    TidemarkClient client = rig.own(TidemarkClient.connect(rig.servers()));
    Schema.define(rig.client().admin());
    var random = new Random(plan.seed());
    var model = new ReadModel();
    SqlModel books = rig.own(new SqlModel(rig, plan.sqlite()));
    var sinks = new Sinks(rig, books);
    var readers = new Readers(rig, history, model, books);
    var appender = new Appender(client, history, readers);
    var workload = new Workload(appender, history, new Random(random.nextLong()), plan.rate());
    try (var consumers = new Consumers(rig, history, model);
        var subscribers = new Subscribers(rig, history, client)) {
      try (workload) {
        workload.start();
        injectFaults(stage, consumers, sinks, subscribers, random);
      } catch (IOException | RuntimeException e) {
        breakDown(e);
      }
      appender.drain();
      readers.drain();
      stage.requireAlive();
      sinks.requireAlive();
      long head = client.admin().status().getHead();
      Wait.until("the healthy propagators to catch up", () -> haveCaughtUp(client, head));
      history.calmFrom = history.now();
      workload.probe();
      appender.drain();
      readers.drain();
      // The log has its last event once the projection has emitted for the last append.
      long appended = client.admin().status().getHead();
      Wait.until("the projection to emit", () -> haveCaughtUp(client, appended));
      long end = client.read(Read.all().backwards().withLimit(1)).get(0).getPosition();
      subscribers.awaitPosition(end);
      Wait.until("the healthy propagators to finish", () -> haveCaughtUp(client, end));
      history.feeds.add(model.feed());
      history.rows.addAll(books.rows());
      var replicas = new TreeMap<String, History.Replica>();
      rig.nodes().forEach(node -> replicas.put(node.id(), replica(node.client(), end)));
      history.replicas.putAll(replicas);
    }
  }

  /** Deals the kinds from a shuffled deck, so that each comes up as often as any other. */
  private void injectFaults(
      Stage stage, Consumers consumers, Sinks sinks, Subscribers subscribers, Random random)
      throws IOException {
    var deck = new ArrayList<Fault>();
    long end = history.now() + plan.duration().toMillis();
    while (history.now() < end && history.breakdowns.isEmpty()) {
      if (deck.isEmpty()) {
        deck.addAll(plan.faults());
        Collections.shuffle(deck, random);
      }
      Fault fault = deck.remove(0);
      // Its own generator keeps what timing does to one fault from changing the later ones.
      var own = new Random(random.nextLong());
      subscribers.replaceLatecomer(own);
      Wait.millis(own.nextInt(500, 2000));
      stage.requireAlive();
      sinks.requireAlive();
      long start = history.now();
      boolean struck = new Injector(stage, history, consumers, sinks, own).inject(fault);
      if (struck) {
        history.faults.add(fault);
      }
      stage.restart();
      stage.awaitWhole();
      history.note("recovered");
      out.printf(
          Locale.ROOT,
          "%7.1f s  %-18s %s after %.1f s%n",
          start / 1e3,
          fault,
          struck ? "recovered" : "missed its moment",
          (history.now() - start) / 1e3);
    }
  }

  private static boolean haveCaughtUp(TidemarkClient client, long head) {
    return client.admin().listPropagators().stream()
        .filter(one -> Schema.HEALTHY.contains(one.getName()))
        .allMatch(
            one ->
                one.getState() == PropagatorState.FAULTED
                    || (one.getState() == PropagatorState.LIVE
                        && !one.hasRebuild()
                        && one.getPosition() >= head));
  }

  /** With a minimum position, the node answers from its own copy. */
  private History.Replica replica(TidemarkClient node, long head) {
    var log = new ArrayList<Entry>();
    try (EventReader events = node.scan(Read.all().withMinPosition(head))) {
      events.forEach(event -> log.add(Entry.of(event)));
    }
    var tallies = new TreeMap<String, Tally>();
    Query all = Query.prefix(Schema.TALLY, "").withMinPosition(head).withPageSize(1000);
    Wait.until(
        "a projection to reach " + head,
        () -> {
          try {
            node.query(all)
                .getRowsList()
                .forEach(row -> tallies.put(row.getKey(), Tally.parse(row.getState())));
            return true;
          } catch (RejectedException e) {
            if (e.reason() == dev.tidemark.v1.Error.Reason.PROJECTION_BEHIND) {
              return false;
            }
            // The logs are worth checking all the same.
            breakDown(e);
            return true;
          }
        });
    return new History.Replica(log, tallies);
  }

  private void breakDown(Exception e) {
    history.breakdowns.add("at " + history.now() + " ms: " + e);
  }

  private boolean judge() {
    var verdicts = new LinkedHashMap<String, List<String>>();
    if (history.replicas.isEmpty()) {
      out.println("The final logs could not be read, so the guarantees are not checked.");
    } else {
      verdicts.putAll(Checker.checkAll(history));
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

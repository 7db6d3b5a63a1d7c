package dev.tidemark.it.faults.load;

import dev.tidemark.client.EventReader;
import dev.tidemark.client.Query;
import dev.tidemark.client.Read;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.faults.history.Entry;
import dev.tidemark.it.faults.history.RunHistory;
import dev.tidemark.it.faults.history.Schema;
import dev.tidemark.it.faults.history.Tally;
import dev.tidemark.it.faults.stage.StagedLog;
import dev.tidemark.it.faults.stage.Waiting;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.PropagatorState;
import java.util.ArrayList;
import java.util.Random;
import java.util.TreeMap;

/** All the clients of one log. They run from when it is made, apart from the writer. */
public final class LogClients implements AutoCloseable {
  public final StagedLog log;
  public final AppendWorkload workload;
  public final Subscribers subscribers;
  public final Consumers consumers;
  public final ChangingConsumers changing;
  public final Jobs jobs;
  public final Sinks sinks;
  private final RunHistory history;
  private final TidemarkClient client;
  private final ExternalReadModel model = new ExternalReadModel();
  private final SqlModel books;
  private final Readers readers;
  private final RecordingAppender appender;

  /** The log must have its {@link WorkloadDefinitions}. {@code client} is of any log. */
  public LogClients(StagedLog log, TidemarkClient client, Random random, int rate, boolean sqlite) {
    this.log = log;
    this.client = client.log(log.name());
    history = log.history();
    books = log.rig().own(new SqlModel(log, sqlite));
    sinks = new Sinks(log, books);
    var twins = new Twins(history);
    readers = new Readers(log, model, books, twins);
    appender = new RecordingAppender(this.client, history, readers);
    workload = new AppendWorkload(appender, history, random, rate);
    consumers = new Consumers(log, model);
    jobs = new Jobs(log, this.client);
    changing = new ChangingConsumers(this.client, history, twins);
    subscribers = new Subscribers(log, this.client);
  }

  /** Waits for the answers to the calls that are open. */
  public void drain() {
    appender.drain();
    readers.drain();
  }

  /** Once the faults and the writer have ended: lets all catch up, and records what each has. */
  public void finish() {
    sinks.requireAlive();
    long head = client.admin().status().getHead();
    Waiting.until(
        "the healthy propagators of " + log + " to catch up", () -> haveCaughtUp(client, head));
    Waiting.until("the parked jobs of " + log + " to be done", () -> !jobs.retryParked());
    history.calmFrom = history.now();
    workload.probe();
    drain();
    // The log has its last event once the projection has emitted for the last append.
    long appended = client.admin().status().getHead();
    Waiting.until("the projection of " + log + " to emit", () -> haveCaughtUp(client, appended));
    long end = client.read(Read.all().backwards().withLimit(1)).get(0).getPosition();
    subscribers.awaitPosition(end);
    Waiting.until(
        "the healthy propagators of " + log + " to finish", () -> haveCaughtUp(client, end));
    history.feeds.add(model.feed());
    history.rows.addAll(books.rows());
    var replicas = new TreeMap<String, RunHistory.Replica>();
    log.rig().nodes().forEach(node -> replicas.put(node.id(), replica(log.clientOf(node), end)));
    history.replicas.putAll(replicas);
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

  /** With a minimum position, the node answers from its own copy, if it has one. */
  private RunHistory.Replica replica(TidemarkClient node, long head) {
    var log = new ArrayList<Entry>();
    var commitTimes = new TreeMap<Long, Long>();
    try (EventReader events = node.scan(Read.all().withMinPosition(head))) {
      for (Event event : events) {
        log.add(Entry.of(event));
        commitTimes.put(
            event.getPosition(),
            event.getCommitTime().getSeconds() * 1000
                + event.getCommitTime().getNanos() / 1_000_000);
      }
    }
    var tallies = new TreeMap<String, Tally>();
    Query all = Query.prefix(Schema.TALLY, "").withMinPosition(head).withPageSize(1000);
    Waiting.until(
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
            history.breakDown(e);
            return true;
          }
        });
    return new RunHistory.Replica(history.now(), log, commitTimes, tallies);
  }

  @Override
  public void close() {
    subscribers.close();
    changing.close();
    jobs.close();
    consumers.close();
  }
}

package dev.tidemark.it.faults.load;

import dev.tidemark.client.Match;
import dev.tidemark.client.Query;
import dev.tidemark.client.Read;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.UnavailableException;
import dev.tidemark.it.faults.check.Truthful;
import dev.tidemark.it.faults.history.AppendAnswer;
import dev.tidemark.it.faults.history.Entry;
import dev.tidemark.it.faults.history.Look;
import dev.tidemark.it.faults.history.Request;
import dev.tidemark.it.faults.history.RunHistory;
import dev.tidemark.it.faults.history.Schema;
import dev.tidemark.it.faults.history.Tally;
import dev.tidemark.it.faults.stage.StagedLog;
import dev.tidemark.it.faults.stage.Waiting;
import dev.tidemark.it.rig.Rig;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Follows satisfied answers with a look at the read models, a read and a query on some node, and a
 * read on each node that the answer names.
 */
public final class Readers {
  private static final int ONE_IN = 4;
  private static final int MAX_OPEN_ON_A_NODE = 1000;

  private record Target(String node, TidemarkClient client, Set<String> open) {}

  private final List<Target> targets;
  private final RunHistory history;
  private final ExternalReadModel model;
  private final SqlModel books;
  private final Twins twins;
  private final AtomicLong numbers = new AtomicLong();

  public Readers(StagedLog log, ExternalReadModel model, SqlModel books, Twins twins) {
    this.twins = twins;
    this.books = books;
    history = log.history();
    Rig rig = log.rig();
    this.model = model;
    targets =
        rig.nodes().stream()
            .map(
                node ->
                    new Target(
                        node.id(),
                        rig.own(log.connectTo(node.address()).pinned().build()),
                        ConcurrentHashMap.newKeySet()))
            .toList();
  }

  void lookAfter(Request request, AppendAnswer answer) {
    twins.lookAfter(request, answer);
    Random random = ThreadLocalRandom.current();
    Request.Write write = request.writes().get(random.nextInt(request.writes().size()));
    String stream = write.stream();
    UUID due = write.lastId();
    long start = history.now();
    boolean selected = stream.startsWith(Schema.ACCOUNT);
    if (selected && answer.passed().contains(Schema.LEDGER)) {
      history.looks.add(
          new Look(
              start,
              Look.Source.READ_MODEL,
              "",
              stream,
              due,
              model.newest(stream),
              null,
              Tally.EMPTY));
    }
    if (selected && answer.passed().contains(Schema.BOOKS)) {
      try {
        history.selects.add(new RunHistory.Select(start, due, books.has(due)));
      } catch (SQLException down) {
        history.failedLooks.add("DATABASE_DOWN");
      }
    }
    for (Target target : targets) {
      if (answer.replicas().contains(target.node())) {
        readReplica(target, write, answer.revisions().get(request.writes().indexOf(write)));
      }
      if (stream.equals(Schema.EXPIRING)) {
        readOldest(target);
      }
    }
    Target target = targets.get(random.nextInt(targets.size()));
    if (stream.startsWith(Schema.SEAT)) {
      Match tags = Match.tags(Schema.tags(stream, due).toArray(String[]::new));
      readNewest(target, Look.Source.TAG_READ, Read.all().withFilter(tags.filter()), write);
    }
    if (random.nextInt(ONE_IN) != 0) {
      return;
    }
    if (random.nextBoolean()) {
      readNewest(target, Look.Source.STREAM_READ, Read.stream(stream), write);
    } else {
      readNewest(target, Look.Source.LOG_READ, Read.all(), write);
    }
    if (selected && answer.passed().contains(Schema.TALLY)) {
      ask(
          target,
          "query after " + due,
          client -> client.queryAsync(Query.key(Schema.TALLY, stream)),
          page -> {
            Tally tally =
                page.getRowsCount() == 0 ? Tally.EMPTY : Tally.parse(page.getRows(0).getState());
            history.looks.add(
                new Look(
                    start,
                    Look.Source.QUERY,
                    target.node(),
                    stream,
                    due,
                    tally.last(),
                    null,
                    tally));
          });
    }
  }

  private void readNewest(Target target, Look.Source source, Read read, Request.Write write) {
    long start = history.now();
    ask(
        target,
        source + " after " + write.lastId(),
        client -> client.readAsync(read.backwards().withLimit(1)),
        events -> {
          Entry newest = events.isEmpty() ? null : Entry.of(events.get(0));
          long seen = newest == null ? 0 : newest.position();
          history.looks.add(
              new Look(
                  start,
                  source,
                  target.node(),
                  write.stream(),
                  write.lastId(),
                  seen,
                  newest,
                  Tally.EMPTY));
        });
  }

  /** A stale read is answered at once from the node's own log. */
  private void readReplica(Target target, Request.Write write, long revision) {
    UUID due = write.lastId();
    ask(
        target,
        "stale read of " + due,
        client ->
            client.readAsync(Read.stream(write.stream()).from(revision).withLimit(1).allowStale()),
        events -> {
          boolean found = !events.isEmpty() && events.get(0).getId().equals(due.toString());
          history.replicaReads.add(
              new RunHistory.ReplicaRead(target.node(), due, history.now(), found));
        });
  }

  private void readOldest(Target target) {
    long start = history.now();
    ask(
        target,
        "read of " + Schema.EXPIRING,
        client -> client.readAsync(Read.stream(Schema.EXPIRING).withLimit(1)),
        events ->
            history.oldestReads.add(
                new RunHistory.OldestRead(
                    start, target.node(), events.isEmpty() ? -1 : events.get(0).getRevision())));
  }

  private <T> void ask(
      Target target,
      String what,
      Function<TidemarkClient, CompletableFuture<T>> call,
      Consumer<T> record) {
    if (target.open().size() >= MAX_OPEN_ON_A_NODE) {
      return;
    }
    long start = history.now();
    String title = "call " + numbers.incrementAndGet() + ", " + what + " at " + start;
    target.open().add(title);
    var unused =
        call.apply(target.client())
            .thenAccept(record)
            .whenComplete(
                (recorded, failure) -> {
                  if (failure != null) {
                    recordFailure(title + " on " + target.node(), failure);
                  }
                  if (history.now() - start > Truthful.LIMIT_MILLIS) {
                    history.unansweredLooks.add(
                        title + " on " + target.node() + " until " + history.now());
                  }
                  target.open().remove(title);
                });
  }

  private void recordFailure(String title, Throwable failure) {
    if (failure.getCause() instanceof RejectedException rejected) {
      history.failedLooks.add(rejected.reason().name());
    } else if (failure.getCause() instanceof UnavailableException) {
      history.failedLooks.add("UNAVAILABLE");
    } else {
      history.unansweredLooks.add(title + ": " + failure);
    }
  }

  /** Waits out the deadline of every open call, and records those that outlast it. */
  public void drain() {
    Waiting.atMost(
        Duration.ofMillis(Truthful.LIMIT_MILLIS),
        20,
        () -> targets.stream().allMatch(target -> target.open().isEmpty()));
    for (Target target : targets) {
      target.open().forEach(title -> history.unansweredLooks.add(title + " on " + target.node()));
    }
  }
}

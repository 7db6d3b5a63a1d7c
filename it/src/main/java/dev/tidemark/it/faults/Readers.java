package dev.tidemark.it.faults;

import dev.tidemark.client.Query;
import dev.tidemark.client.Read;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.UnavailableException;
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
import java.util.function.Function;

/**
 * Follows satisfied answers with a look at the read models, and a read and a query on some node.
 */
final class Readers {
  private static final int ONE_IN = 4;
  private static final int MAX_OPEN_ON_A_NODE = 1000;

  private record Target(String node, TidemarkClient client, Set<String> open) {}

  private final List<Target> targets;
  private final History history;
  private final ReadModel model;
  private final SqlModel books;

  Readers(Rig rig, History history, ReadModel model, SqlModel books) {
    this.books = books;
    this.history = history;
    this.model = model;
    targets =
        rig.nodes().stream()
            .map(
                node ->
                    new Target(
                        node.id(),
                        rig.own(TidemarkClient.builder(node.address()).pinned().build()),
                        ConcurrentHashMap.newKeySet()))
            .toList();
  }

  void lookAfter(Request request, Answer answer) {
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
        history.selects.add(new Sql.Select(start, due, books.has(due)));
      } catch (SQLException down) {
        history.failedLooks.add("DATABASE_DOWN");
      }
    }
    Target target = targets.get(random.nextInt(targets.size()));
    if (random.nextInt(ONE_IN) != 0 || target.open().size() >= MAX_OPEN_ON_A_NODE) {
      return;
    }
    Look.Source source = random.nextBoolean() ? Look.Source.STREAM_READ : Look.Source.LOG_READ;
    Read read = source == Look.Source.LOG_READ ? Read.all() : Read.stream(stream);
    record(
        target,
        "read after " + due + " at " + start,
        target.client().readAsync(read.backwards().withLimit(1)),
        events -> {
          Entry newest = events.isEmpty() ? null : Entry.of(events.get(0));
          return new Look(
              start,
              source,
              target.node(),
              stream,
              due,
              newest == null ? 0 : newest.position(),
              newest,
              Tally.EMPTY);
        });
    if (selected && answer.passed().contains(Schema.TALLY)) {
      record(
          target,
          "query after " + due + " at " + start,
          target.client().queryAsync(Query.key(Schema.TALLY, stream)),
          page -> {
            Tally tally =
                page.getRowsCount() == 0 ? Tally.EMPTY : Tally.parse(page.getRows(0).getState());
            return new Look(
                start, Look.Source.QUERY, target.node(), stream, due, tally.last(), null, tally);
          });
    }
  }

  private <T> void record(
      Target target, String title, CompletableFuture<T> call, Function<T, Look> toLook) {
    long start = history.now();
    target.open().add(title);
    var unused =
        call.thenApply(toLook)
            .whenComplete(
                (look, failure) -> {
                  if (failure == null) {
                    history.looks.add(look);
                  } else if (failure.getCause() instanceof RejectedException rejected) {
                    history.failedLooks.add(rejected.reason().name());
                  } else if (failure.getCause() instanceof UnavailableException) {
                    history.failedLooks.add("UNAVAILABLE");
                  } else {
                    history.unansweredLooks.add(title + " on " + target.node() + ": " + failure);
                  }
                  if (history.now() - start > Truthful.LIMIT_MILLIS) {
                    history.unansweredLooks.add(
                        title + " on " + target.node() + " until " + history.now());
                  }
                  target.open().remove(title);
                });
  }

  /** Waits out the deadline of every open call, and records those that outlast it. */
  void drain() {
    Wait.atMost(
        Duration.ofMillis(Truthful.LIMIT_MILLIS),
        20,
        () -> targets.stream().allMatch(target -> target.open().isEmpty()));
    for (Target target : targets) {
      target.open().forEach(title -> history.unansweredLooks.add(title + " on " + target.node()));
    }
  }
}

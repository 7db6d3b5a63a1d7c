package dev.tidemark.it.faults.load;

import dev.tidemark.client.Append;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.faults.check.Truthful;
import dev.tidemark.it.faults.history.Answer;
import dev.tidemark.it.faults.history.Call;
import dev.tidemark.it.faults.history.History;
import dev.tidemark.it.faults.history.Request;
import dev.tidemark.it.faults.stage.Wait;
import java.time.Duration;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Sends appends through the client, and records each call. */
public final class Appender {
  private record Open(long number, long start, Request request, Queue<Call> record) {}

  private final TidemarkClient client;
  private final History history;
  private final Readers readers;
  private final Set<Open> open = ConcurrentHashMap.newKeySet();
  private final AtomicLong numbers = new AtomicLong();

  public Appender(TidemarkClient client, History history, Readers readers) {
    this.client = client;
    this.history = history;
    this.readers = readers;
  }

  int unanswered() {
    return open.size();
  }

  /** A repeat passes the same {@code append} again, since that remembers being in doubt. */
  void send(Request request, Append append, Consumer<Answer> then) {
    call(
        request,
        append,
        history.calls,
        answer -> {
          if (answer.outcome() == Answer.Outcome.SATISFIED) {
            readers.lookAfter(request, answer);
          }
          then.accept(answer);
        });
  }

  void sendPartialRepeat(Request request) {
    call(request, request.toAppend(), history.partialRepeats, answer -> {});
  }

  private void call(Request request, Append append, Queue<Call> record, Consumer<Answer> then) {
    var call = new Open(numbers.incrementAndGet(), history.now(), request, record);
    open.add(call);
    var unused =
        client
            .appendAsync(append)
            .whenComplete(
                (receipt, failure) -> {
                  try {
                    Answer answer = failure == null ? Answer.of(receipt) : Answer.of(failure);
                    record.add(new Call(call.start(), history.now(), answer, request));
                    then.accept(answer);
                  } catch (RuntimeException e) {
                    history.breakdowns.add("cannot follow up " + request + ": " + e);
                  } finally {
                    open.remove(call);
                  }
                });
  }

  /** Waits out the deadline of every open call, and records those that outlast it. */
  public void drain() {
    Wait.atMost(Duration.ofMillis(Truthful.LIMIT_MILLIS), 20, open::isEmpty);
    for (Open call : open) {
      Answer none = Answer.without(Answer.Outcome.UNANSWERED, "it never ended");
      call.record().add(new Call(call.start(), history.now(), none, call.request()));
    }
    open.clear();
  }
}

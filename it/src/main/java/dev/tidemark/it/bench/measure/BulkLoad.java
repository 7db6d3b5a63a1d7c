package dev.tidemark.it.bench.measure;

import dev.tidemark.cli.bench.Workload;
import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.v1.Receipt;
import java.util.ArrayDeque;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Fills a log quickly, with a hundred events in each append. */
public final class BulkLoad implements Consumer<Workload.Turn>, AutoCloseable {
  private static final int EVENTS_PER_APPEND = 100;

  /** Few enough that no stream is in two of them. */
  private static final int APPENDS_IN_FLIGHT = 8;

  private final TidemarkClient client;
  private final Function<Workload.Turn, NewEvent> eventOf;
  private final ArrayDeque<CompletableFuture<Receipt>> inFlight = new ArrayDeque<>();
  private @Nullable Append append;
  private int events;

  public BulkLoad(TidemarkClient client) {
    this(client, turn -> NewEvent.json(Workload.EVENT_TYPE, turn.data()));
  }

  public BulkLoad(TidemarkClient client, Function<Workload.Turn, NewEvent> eventOf) {
    this.eventOf = eventOf;
    this.client = client;
  }

  /** Gives the next events of a workload to a loader that will not fail. */
  public static void feed(Workload workload, int events, Consumer<Workload.Turn> loader) {
    for (int i = 0; i < events; i++) {
      Workload.Turn turn = workload.take();
      loader.accept(turn);
      workload.acknowledge(turn);
      if ((i + 1) % 1_000_000 == 0) {
        System.err.printf(Locale.ROOT, "  loaded %,d of %,d events%n", i + 1, events);
      }
    }
  }

  @Override
  public void accept(Workload.Turn turn) {
    NewEvent event = eventOf.apply(turn);
    append =
        append == null
            ? Append.to(turn.stream(), Expect.any(), event)
            : append.and(turn.stream(), Expect.any(), event);
    if (++events % EVENTS_PER_APPEND == 0) {
      send();
    }
  }

  private void send() {
    if (append != null) {
      inFlight.add(client.appendAsync(append));
    }
    append = null;
    if (inFlight.size() == APPENDS_IN_FLIGHT) {
      inFlight.remove().join();
    }
  }

  @Override
  public void close() {
    send();
    inFlight.forEach(CompletableFuture::join);
  }
}

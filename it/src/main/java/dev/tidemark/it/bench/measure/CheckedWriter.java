package dev.tidemark.it.bench.measure;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.it.rig.Poll;
import java.sql.Connection;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Appends under a policy at a steady rate, whatever the answers are, and looks for each satisfied
 * append in a table.
 */
public final class CheckedWriter implements AutoCloseable {
  private static final int STREAMS = 1000;

  private final TidemarkClient client;
  private final String policy;
  private final Callable<Connection> database;
  private final ScheduledExecutorService pace = Executors.newSingleThreadScheduledExecutor();
  private final ExecutorService reader = Executors.newSingleThreadExecutor();
  private final AtomicLong answered = new AtomicLong();
  private final AtomicLong sent = new AtomicLong();
  private final AtomicLong checked = new AtomicLong();
  private final AtomicLong stale = new AtomicLong();

  /** For the satisfied appends: when each was answered, by when it was sent. */
  private final NavigableMap<Long, Long> satisfied = new ConcurrentSkipListMap<>();

  /** When each of the others was sent. */
  private final NavigableSet<Long> unsatisfied = new ConcurrentSkipListSet<>();

  /** Only the reader's thread uses it. */
  private @Nullable Connection connection;

  public CheckedWriter(
      TidemarkClient client, String policy, int perSecond, Callable<Connection> database) {
    this.client = client;
    this.policy = policy;
    this.database = database;
    var unused =
        pace.scheduleAtFixedRate(() -> send("Noted"), 0, 1_000_000_000 / perSecond, NANOSECONDS);
  }

  public void send(String type) {
    long sentNanos = System.nanoTime();
    var append =
        Append.to(
            "order-" + sent.incrementAndGet() % STREAMS, Expect.any(), NewEvent.json(type, "{}"));
    var unused =
        client
            .appendAsync(append.withPolicy(policy))
            .thenAccept(
                receipt -> {
                  satisfied.put(sentNanos, System.nanoTime());
                  reader.execute(() -> lookFor(receipt.getPosition()));
                })
            .whenComplete(
                (done, failure) -> {
                  if (failure != null) {
                    unsatisfied.add(sentNanos);
                  }
                  answered.incrementAndGet();
                });
  }

  private void lookFor(long position) {
    try {
      Connection current = connection == null ? database.call() : connection;
      connection = current;
      try (var select = current.prepareStatement("SELECT 1 FROM seen WHERE position = ?")) {
        select.setLong(1, position);
        try (var rows = select.executeQuery()) {
          stale.addAndGet(rows.next() ? 0 : 1);
          checked.incrementAndGet();
        }
      }
    } catch (Exception databaseIsAway) {
      connection = null;
    }
  }

  /**
   * The seconds from this time until appends were satisfied for good. That is the first satisfied
   * answer to an append that was sent after this time, and after the last one that failed.
   */
  public double secondsUntilSatisfiedAfter(long nanos) {
    long from =
        Math.max(nanos, Objects.requireNonNullElse(unsatisfied.floor(Long.MAX_VALUE), nanos));
    long first =
        Poll.until(
            "a satisfied append",
            () -> satisfied.tailMap(from).values().stream().min(Long::compare));
    return (first - nanos) / 1e9;
  }

  public long sent() {
    return sent.get();
  }

  public long checked() {
    return checked.get();
  }

  public long stale() {
    return stale.get();
  }

  /** Returns once every append has its answer, and every satisfied one has been looked for. */
  @Override
  public void close() {
    pace.shutdown();
    Poll.until(
        "the last answers",
        () -> Optional.of(pace).filter(one -> one.isTerminated() && answered.get() == sent.get()));
    reader.shutdown();
    Poll.until("the last reads", () -> Optional.of(reader).filter(ExecutorService::isTerminated));
  }
}

package dev.tidemark.subscriptions;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.policy.catalog.CatalogChanges;
import dev.tidemark.policy.catalog.CatalogChanges.ChangeResult;
import dev.tidemark.policy.catalog.Refusal;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.ConsumerOptions;
import dev.tidemark.policy.proto.Policy;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.proto.Subscription;
import dev.tidemark.policy.tracker.Coordinator;
import dev.tidemark.policy.tracker.HeldEvent;
import dev.tidemark.policy.tracker.PolicyWait;
import dev.tidemark.policy.tracker.Progress;
import dev.tidemark.policy.tracker.PropagatorPosition;
import dev.tidemark.policy.tracker.Tracker;
import dev.tidemark.policy.tracker.WaitResult;
import dev.tidemark.policy.tracker.WaitScope;
import dev.tidemark.runtime.Environment;
import dev.tidemark.runtime.memory.MemoryBudget;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Nodes that share a real log, catalog and tracker. This object's lock stands in for Raft. */
final class FakeCluster implements AutoCloseable {
  final EventLog log;
  final List<Change> proposed = new CopyOnWriteArrayList<>();
  private final List<Node> nodes = new CopyOnWriteArrayList<>();
  private final ExecutorService raft = Executors.newSingleThreadExecutor();
  private volatile Catalog catalog = Catalog.getDefaultInstance();
  private Tracker<CompletableFuture<WaitResult>> tracker;

  /** The leader's clock, which moves only when a test moves it. */
  private long now;

  /** One node's link to the others, which can be cut. */
  final class Node implements Coordinator {
    final MemoryBudget memory = new MemoryBudget(512 << 20);
    final Environment environment = Environment.system(memory);
    final Subscriptions subscriptions = new Subscriptions(log, this, environment);
    final AtomicInteger reports = new AtomicInteger();
    volatile Predicate<Change> losesChange = change -> false;
    volatile boolean losesAnswers;
    volatile boolean losesReports;

    RecordingConnection consume(String name) {
      return consume(name, OptionalLong.empty());
    }

    RecordingConnection consume(String name, OptionalLong after) {
      var connection = new RecordingConnection();
      connection.consumer = subscriptions.consume(name, after, connection);
      return connection;
    }

    @Override
    public Catalog catalog() {
      return catalog;
    }

    @Override
    public CompletableFuture<Optional<Refusal>> propose(Change change) {
      boolean lost = losesChange.test(change);
      proposed.add(change);
      if (lost) {
        return CompletableFuture.failedFuture(new TimeoutException());
      }
      var answer = CompletableFuture.supplyAsync(() -> apply(change), raft);
      return losesAnswers
          ? answer.thenCompose(unused -> CompletableFuture.failedFuture(new TimeoutException()))
          : answer;
    }

    @Override
    public void report(Progress progress) {
      reports.incrementAndGet();
      synchronized (FakeCluster.this) {
        if (!losesReports) {
          release(tracker.progress(progress, now));
        }
      }
    }
  }

  FakeCluster(EventLog log) {
    this.log = log;
    this.tracker = new Tracker<>(catalog, 1000, now);
  }

  Node startNode() {
    var node = new Node();
    nodes.add(node);
    return node;
  }

  synchronized void append(String stream, int count) {
    append(stream, count, "{}");
  }

  synchronized void append(String stream, int count, String data) {
    List<NewEvent> events =
        Stream.generate(
                () ->
                    new NewEvent(
                        UUID.randomUUID(),
                        "Placed",
                        data.getBytes(UTF_8),
                        new byte[0],
                        List.of(),
                        NewEvent.JSON,
                        NewEvent.NO_TIME))
            .limit(count)
            .toList();
    log.append(new Append(List.of(new StreamWrite(stream, Expectation.ANY, events))), 1);
    log.publish();
  }

  /** Defines a subscription to order streams, and a policy of the same name that waits for it. */
  void define(String name, boolean parks) {
    define(name, parks, ConsumerOptions.newBuilder());
  }

  void define(String name, boolean parks, ConsumerOptions.Builder options) {
    commit(
        Change.newBuilder()
            .setPutPropagator(
                Change.PutPropagator.newBuilder()
                    .setName(name)
                    .setParkOnError(parks)
                    .setSubscription(
                        Subscription.newBuilder()
                            .addStreamPrefixes("order-")
                            .setOptions(options))));
    commit(
        Change.newBuilder()
            .setPutPolicy(Policy.newBuilder().setName(name).addAll(name).setStreamScope(true)));
  }

  void commit(Change.Builder change) {
    assertThat(apply(change.build())).isEmpty();
  }

  Propagator entry(String name) {
    return catalog.getPropagatorsOrThrow(name);
  }

  synchronized PropagatorPosition standing(String name) {
    return tracker.positionOf(name);
  }

  synchronized CompletableFuture<WaitResult> hold(String policy, long position, String... streams) {
    var verdict = new CompletableFuture<WaitResult>();
    var wait =
        new PolicyWait(
            position,
            position,
            List.of(catalog.getPoliciesOrThrow(policy)),
            "",
            false,
            now,
            now + SECONDS.toNanos(60),
            new WaitScope(Set.of(streams), 0));
    release(tracker.hold(wait, verdict, now));
    return verdict.orTimeout(20, SECONDS);
  }

  synchronized HeldEvent held(String name) {
    return tracker.heldBy(name, now);
  }

  synchronized void elect() {
    tracker = new Tracker<>(catalog, 1000, now);
    nodes.forEach(node -> node.subscriptions.reportAll());
  }

  synchronized void outwaitLeases() {
    now += SECONDS.toNanos(3);
    tracker.expiries(now).forEach(this::apply);
  }

  @Override
  public void close() {
    for (Node node : nodes) {
      node.losesChange = change -> false;
      node.subscriptions.close();
    }
    raft.shutdown();
    log.close();
  }

  private synchronized Optional<Refusal> apply(Change change) {
    ChangeResult result = CatalogChanges.apply(catalog, change, log.head(), 0);
    catalog = result.catalog();
    release(tracker.catalogChanged(catalog, now));
    nodes.forEach(node -> node.subscriptions.catalogChanged(catalog));
    return Optional.ofNullable(result.refusal());
  }

  private static void release(List<Tracker.Release<CompletableFuture<WaitResult>>> releases) {
    releases.forEach(release -> release.handle().complete(release.verdict()));
  }
}

package dev.tidemark.projections;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.event.ErasureOrder;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.read.Page;
import dev.tidemark.log.read.Scan;
import dev.tidemark.log.record.IndexKey;
import dev.tidemark.log.retention.View;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Projection;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.projections.js.watchdog.ScriptBudget;
import dev.tidemark.projections.query.ProjectionBehindException;
import dev.tidemark.projections.run.StatePeers;
import dev.tidemark.projections.store.RowPage;
import dev.tidemark.projections.store.RowPageRequest;
import dev.tidemark.projections.store.RowRange;
import dev.tidemark.runtime.Environment;
import dev.tidemark.runtime.memory.MemoryBudget;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** A real log and real projections around an in-memory catalog. */
final class TestNode implements AutoCloseable {
  /** 2023-11-14T22:13:20Z. */
  static final long COMMIT_MICROS = 1_700_000_000_000_000L;

  static final String COUNT =
      "fromAll().foreachStream().when({ $init: () => ({ n: 0 }), $any(s) { s.n++; } })";

  final Path dir;
  final MemoryCoordinator coordinator;
  final List<Throwable> storageFailures = new CopyOnWriteArrayList<>();
  final Map<String, TestNode> others = new ConcurrentHashMap<>();
  volatile EventLog log;
  volatile Projections projections;
  ScriptBudget budget;
  MemoryBudget memory = new MemoryBudget(Runtime.getRuntime().maxMemory());

  TestNode(Path dir) {
    this(dir, ScriptBudget.standard());
  }

  TestNode(Path dir, ScriptBudget budget) {
    this.dir = dir;
    this.budget = budget;
    log = EventLog.open(dir.resolve("log"), List.of());
    log.clock().follow(() -> System.currentTimeMillis() * 1000);
    coordinator = new MemoryCoordinator(() -> log, next -> projections.catalogChanged(next));
    start();
  }

  static ConditionFactory await() {
    return Awaitility.await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofMinutes(1));
  }

  static NewEvent event(String type, String json) {
    return event(type, json, NewEvent.NO_TIME);
  }

  private static NewEvent event(String type, String json, long timeMicros) {
    return new NewEvent(
        UUID.randomUUID(),
        type,
        json.getBytes(UTF_8),
        new byte[0],
        List.of(),
        NewEvent.JSON,
        timeMicros);
  }

  void start() {
    projections =
        Projections.open(
            dir.resolve("projections"),
            log,
            coordinator,
            coordinator,
            otherNodes(),
            Environment.system(memory),
            storageFailures::add,
            budget);
    projections.catalogChanged(coordinator.catalog());
  }

  private StatePeers otherNodes() {
    return new StatePeers() {
      @Override
      public List<String> ids() {
        return List.copyOf(others.keySet());
      }

      @Override
      public byte[] ask(String id, byte[] request) {
        return others.get(id).projections.sendState(request);
      }
    };
  }

  void restart() {
    projections.close();
    start();
  }

  /** As a real node starts: the log and the catalog are empty until they are replayed. */
  void restartBeforeReplay() {
    projections.close();
    log.close();
    log = EventLog.open(dir.resolve("log"), List.of());
    log.clock().follow(() -> System.currentTimeMillis() * 1000);
    coordinator.install(Catalog.getDefaultInstance());
    start();
  }

  void append(String stream, String type, String json) {
    append(stream, event(type, json));
  }

  void append(String stream, NewEvent... events) {
    var write = new StreamWrite(stream, Expectation.ANY, List.of(events));
    coordinator.write(List.of(new Append(List.of(write))), COMMIT_MICROS);
  }

  /** Erases a stream or, if that is empty, a tag. */
  void erase(String stream, String tag, boolean keepFacts, boolean everywhere) {
    var order =
        new ErasureOrder(
            stream,
            tag.isEmpty() ? "" : IndexKey.tag(tag).toHex(),
            List.of(),
            keepFacts,
            everywhere,
            "",
            0);
    var writes = new ArrayList<>(Append.of(order, UUID.randomUUID()).writes());
    if (!stream.isEmpty() && !keepFacts) {
      writes.add(
          0, new StreamWrite("$$" + stream, Expectation.ANY, List.of(event("$erased", "{}"))));
    }
    coordinator.write(List.of(new Append(writes)), COMMIT_MICROS);
  }

  static NewEvent tagged(NewEvent event, String... tags) {
    return new NewEvent(
        event.id(),
        event.type(),
        event.data(),
        event.metadata(),
        List.of(tags),
        event.contentType(),
        event.eventTimeMicros());
  }

  /** Waits until no projection has a repair to make. */
  void awaitRepairs() {
    await()
        .until(
            () ->
                coordinator.catalog().getPropagatorsMap().values().stream()
                        .noneMatch(Propagator::hasRepair)
                    && projections.repairedThrough() == Long.MAX_VALUE);
  }

  /** Takes every hidden or redacted payload off the disk. */
  void reclaim() {
    for (Segment segment : log.seal()) {
      log.reclaimer()
          .rewrite(segment, View.folding(log.head(), 0), (event, superseded) -> true, bytes -> {});
    }
  }

  /** An event whose time is so many milliseconds after the epoch. */
  static NewEvent eventAt(long millis, String type, String json) {
    return event(type, json, millis * 1000);
  }

  List<Event> read(String stream) {
    var events = new ArrayList<Event>();
    Scan scan = log.readStream(stream, 0, false, Filter.ALL);
    Page page;
    do {
      page = scan.next(1000, 1 << 20);
      events.addAll(page.events());
    } while (!page.atEnd());
    return events;
  }

  /** Each event of a stream, as its type and its data. */
  List<String> told(String stream) {
    return read(stream).stream()
        .map(event -> event.body().type() + " " + new String(event.body().data(), UTF_8))
        .toList();
  }

  /** Puts a new version, and waits until it serves. */
  void replace(String name, String source) {
    put(name, source);
    await().until(() -> !entry(name).hasNext());
  }

  RowPage list(String name, RowRange span, String pageToken, int maxRows) {
    return projections.list(
        name, generation(name), new RowPageRequest(span, false, pageToken, maxRows, false));
  }

  void change(Change.Builder change) {
    assertThat(coordinator.propose(change.build()).join()).isEmpty();
  }

  void put(String name, String source) {
    put(name, source, false);
  }

  static Projection definition(String source, Projection.Dialect dialect) {
    return Projection.newBuilder().setSource(source).setDialect(dialect).build();
  }

  Projection check(String name, String source) {
    return projections.check(name, definition(source, Projection.Dialect.TIDEMARK));
  }

  void put(String name, Projection definition) {
    change(
        Change.newBuilder()
            .setPutPropagator(
                Change.PutPropagator.newBuilder()
                    .setName(name)
                    .setProjection(projections.check(name, definition))));
  }

  void putParking(String name, String source) {
    put(name, source, true);
  }

  private void put(String name, String source, boolean park) {
    change(putting(name, source, park));
  }

  static Change.Builder putting(String name, String source, boolean park) {
    return Change.newBuilder()
        .setPutPropagator(
            Change.PutPropagator.newBuilder()
                .setName(name)
                .setProjection(definition(source, Projection.Dialect.TIDEMARK))
                .setParkOnError(park));
  }

  /** As another node would report it. */
  void failElsewhere(String name, long position, boolean local) {
    change(
        Change.newBuilder()
            .setHandlerFailed(
                Change.HandlerFailed.newBuilder()
                    .setName(name)
                    .setGeneration(generation(name))
                    .setPoison(Poison.newBuilder().setPosition(position).setError("elsewhere"))
                    .setLocal(local)));
  }

  Propagator entry(String name) {
    return coordinator.catalog().getPropagatorsOrThrow(name);
  }

  long generation(String name) {
    return entry(name).getGeneration();
  }

  CompletableFuture<Void> whenPassed(String name, long position) {
    return projections.whenPassed(name, generation(name), position).orTimeout(1, TimeUnit.MINUTES);
  }

  RowPage get(String name, String key) {
    return projections.get(name, generation(name), key, false);
  }

  /** All rows, once the projection has passed the head. */
  Map<String, String> rows(String name) {
    while (true) {
      long generation = generation(name);
      try {
        return rowsAtHead(name);
      } catch (CompletionException | ProjectionBehindException e) {
        // As for a real query, a new version may take over meanwhile.
        if (generation(name) == generation) {
          throw e;
        }
      }
    }
  }

  private Map<String, String> rowsAtHead(String name) {
    whenPassed(name, log.head()).join();
    return rowsNow(name);
  }

  Map<String, String> rowsNow(String name) {
    var byKey = new LinkedHashMap<String, String>();
    list(name, RowRange.keys(""), "", 1000)
        .rows()
        .forEach(row -> byKey.put(row.key(), row.state()));
    return byKey;
  }

  Poison awaitFault(String name) {
    await().until(() -> entry(name).hasFault());
    return entry(name).getFault();
  }

  @Override
  public void close() {
    projections.close();
    log.close();
    assertThat(storageFailures).isEmpty();
  }
}

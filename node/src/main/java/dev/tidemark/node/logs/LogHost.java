package dev.tidemark.node.logs;

import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.node.LogNode;
import dev.tidemark.node.proto.LeftBehind;
import dev.tidemark.node.proto.LogStates;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Placement;
import dev.tidemark.runtime.Environment;
import dev.tidemark.runtime.Futures;
import dev.tidemark.runtime.Loop;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.runtime.Worker;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Holds the logs that the catalog of "default" gives this node. Any thread may call. */
public final class LogHost<T extends OpenLog> implements AutoCloseable {
  private static final Duration PERIOD = Duration.ofMillis(100);

  private final DefaultLog cluster;
  private final OpenLog.Opener<T> opener;
  private final Consumer<Throwable> onFatal;
  private final Map<String, LogSlot<T>> slots = new ConcurrentHashMap<>();

  /** The names of the slots that have a step queued or running. */
  private final Set<String> stepping = ConcurrentHashMap.newKeySet();

  private final Worker steps;
  private final Steering steering;
  private final HeapShares heap;
  private final LogSurvey survey;
  private final LogAdmin admin;
  private final SpoolHandover spools;
  private final ArchiveCleanup cleanup;
  private final Loop loop;

  /** The logs that were open at the last review, "default" included. */
  private volatile List<LogNode> reviewed;

  /** {@code onFatal} must stop the node. No log is opened until {@link #start}. */
  public LogHost(
      LogNode defaultLog,
      ClusterConfig config,
      Environment environment,
      OpenLog.Opener<T> opener,
      Consumer<Throwable> onFatal)
      throws IOException {
    Scheduler scheduler = environment.scheduler();
    cluster = new DefaultLog(defaultLog, config, scheduler);
    reviewed = List.of(defaultLog);
    this.opener = opener;
    this.onFatal = onFatal;

    steps = scheduler.worker(NodeThread.LOG_CHANGE);
    steering = new Steering(cluster);
    heap = new HeapShares(environment.memory(), scheduler);
    survey = new LogSurvey(cluster, this::describe);
    admin = new LogAdmin(cluster, survey, environment.ids());
    spools = new SpoolHandover(cluster, survey, environment, this::copyFor);
    cleanup = new ArchiveCleanup(opener, environment.clock());
    LogFolder.namesIn(config.dataDir()).forEach(this::slot);
    loop = scheduler.every(NodeThread.LOGS, PERIOD, this::review);
  }

  public void start() {
    loop.start();
  }

  public LogAdmin admin() {
    return admin;
  }

  public LogSurvey survey() {
    return survey;
  }

  /** Null unless this node has that log open, and the catalog has it as founded. */
  public @Nullable T find(String name) {
    LogSlot<T> slot = slots.get(name);
    Placement placement = cluster.lastKnown().getLogsMap().get(name);
    return slot == null || placement == null || placement.getLogId().isEmpty()
        ? null
        : slot.logOf(placement);
  }

  public List<T> open() {
    return slots.values().stream().map(LogSlot::log).filter(Objects::nonNull).toList();
  }

  /** Whether a script of any log is allocating without bound. This allocates nothing. */
  public boolean isScriptFillingHeap() {
    List<LogNode> logs = reviewed;
    for (int i = 0; i < logs.size(); i++) {
      if (logs.get(i).operations().monitor().isScriptFillingHeap()) {
        return true;
      }
    }
    return false;
  }

  public boolean hasLogs() {
    return !slots.isEmpty();
  }

  /** The names of the logs that this node should hold, and has failed to. */
  public List<String> broken() {
    return slots.values().stream()
        .filter(slot -> !slot.failure().isEmpty())
        .map(slot -> slot.name)
        .toList();
  }

  private Optional<LogNode> copyFor(LeftBehind request) {
    return Optional.ofNullable(slots.get(request.getName()))
        .filter(slot -> slot.openId().equals(request.getLog()))
        .map(LogSlot::log)
        .map(OpenLog::node);
  }

  /** A step that is under way may be opening it. */
  private boolean mayHold(String placementId) {
    return !stepping.isEmpty()
        || slots.values().stream().anyMatch(slot -> slot.openId().equals(placementId));
  }

  private void slot(String name) {
    slots.computeIfAbsent(name, absent -> new LogSlot<>(name, cluster, opener, spools, onFatal));
  }

  private void review() {
    Catalog catalog = cluster.lastKnown();
    slots.values().removeIf(slot -> !stepping.contains(slot.name) && slot.isVacant());
    for (Placement log : catalog.getLogsMap().values()) {
      if (log.containsSeats(cluster.self()) || log.containsLeaving(cluster.self())) {
        slot(log.getName());
      }
    }
    var logs = new ArrayList<>(List.of(cluster.node()));
    for (LogSlot<T> slot : slots.values()) {
      Placement placement = catalog.getLogsMap().get(slot.name);
      T log = placement == null ? null : slot.logOf(placement);
      if (!stepping.contains(slot.name) && slot.needsStep(catalog)) {
        stepping.add(slot.name);
        var unused =
            steps.supply(() -> step(slot)).whenComplete((done, error) -> stepped(slot, error));
      } else if (log != null && placement != null) {
        logs.add(log.node());
        steering.review(placement, log.node());
      }
    }
    logs.forEach(log -> log.footprint().setDiskShared(logs.size() > 1));
    reviewed = logs;
    heap.review(logs);
    cleanup.review(catalog, this::mayHold);
  }

  private boolean step(LogSlot<T> slot) {
    if (!steps.isStopped()) {
      slot.step();
    }
    return true;
  }

  private void stepped(LogSlot<T> slot, @Nullable Throwable error) {
    stepping.remove(slot.name);
    if (error != null) {
      onFatal.accept(Futures.cause(error));
    }
  }

  private LogStates.Builder describe() {
    var states = LogStates.newBuilder().setCleanupFailure(cleanup.failure());
    Catalog catalog = cluster.lastKnown();
    for (LogSlot<T> slot : slots.values()) {
      Optional.of(slot.openId()).filter(id -> !id.isEmpty()).ifPresent(states::addOpen);
      Placement placement = catalog.getLogsMap().get(slot.name);
      if (placement != null) {
        T log = slot.logOf(placement);
        var state = log == null ? LogStates.State.newBuilder() : LogSurvey.stateOf(log.node());
        states.putLogs(
            slot.name, state.setLog(placement.getId()).setFailure(slot.failure()).build());
      } else if (slot.isStray()) {
        states.addStrays(slot.name);
      }
    }
    return states;
  }

  /** The first step of stopping: no log is opened or steered any more. */
  public void stop() {
    loop.close();
    steps.close();
    heap.close();
  }

  @Override
  public void close() {
    stop();
    Worker closer = cluster.scheduler().worker(NodeThread.LOG_CHANGE);
    slots.values().forEach(slot -> closer.execute(slot::close));
    closer.close();
  }
}

package dev.tidemark.it.faults.stage;

import dev.tidemark.it.faults.history.RunHistory;
import dev.tidemark.it.rig.Child;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The nodes, their disks and their logs, in a directory that is removed unless it is kept. */
public final class Stage implements AutoCloseable {
  public static final long RESERVE_BYTES = 32 << 20;

  public final Path directory;
  public final Rig rig;
  public final RunHistory history;

  /** The first is "default", whose history is {@link #history}. */
  public final List<StagedLog> logs;

  private final Map<NodeProcess, Volume> volumes = new ConcurrentHashMap<>();
  private final Health health;

  /** Processes that a fault has ended, or has given cause to end. */
  private final Set<Child> excused = ConcurrentHashMap.newKeySet();

  private final Map<NodeProcess, Long> downSince = new ConcurrentHashMap<>();
  private final Thread hook = new Thread(this::abort, "stage-shutdown");
  private boolean kept;
  private volatile boolean aborted;

  /** An empty history that begins now, on this machine's clock. */
  public static RunHistory newHistory() {
    long origin = System.nanoTime();
    return new RunHistory(
        Instant.now(), () -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - origin));
  }

  public Stage(Path parent, String segmentSize, RunHistory history) throws IOException {
    this(parent, segmentSize, history, 1);
  }

  /** With several logs there is a fourth node, so that they have somewhere to move to. */
  public Stage(Path parent, String segmentSize, RunHistory history, int logCount)
      throws IOException {
    this.history = history;
    directory = Files.createTempDirectory(parent, "tidemark-faults-").toAbsolutePath();
    Runtime.getRuntime().addShutdownHook(hook);
    rig =
        Rig.of(logCount == 1 ? StagedLog.COPIES : StagedLog.COPIES + 1)
            .proxied()
            .under(directory)
            .keepingFiles()
            .flags("--segment-size", segmentSize, "--disk-reserve", (RESERVE_BYTES >> 20) + "MiB")
            .build();
    logs =
        IntStream.range(0, logCount)
            .mapToObj(
                i ->
                    i == 0
                        ? new StagedLog(rig, StagedLog.DEFAULT, history)
                        : new StagedLog(rig, "log" + (i + 1), new RunHistory(history)))
            .toList();
    health = new Health(rig, logs);
  }

  /** Starts the nodes for the first time, and creates the logs. Each leaves out another node. */
  public void open() {
    List<NodeProcess> nodes = rig.start().nodes();
    for (int i = 1; i < logs.size(); i++) {
      String name = logs.get(i).name();
      String[] holders =
          rig.others(nodes.get((i - 1) % nodes.size())).stream()
              .map(NodeProcess::id)
              .toArray(String[]::new);
      Waiting.untilAccepted("log " + name, () -> rig.client().admin().createLog(name, holders));
    }
  }

  /** Gives each node a volume of its own. */
  public void mountVolumes(long bytesEach) throws IOException {
    long needed = 2 * bytesEach * rig.nodes().size();
    if (Files.getFileStore(directory).getUsableSpace() < needed) {
      throw new IOException(
          "the volumes need " + (needed >> 20) + " MiB free in " + directory.getParent());
    }
    for (NodeProcess node : rig.nodes()) {
      var volume = new Volume(directory.resolve(node.id() + "-volume"), bytesEach);
      volumes.put(node, volume);
      node.storeAt(volume.data());
    }
  }

  public boolean hasVolumes() {
    return !volumes.isEmpty();
  }

  public Volume volume(NodeProcess node) {
    return Objects.requireNonNull(volumes.get(node), "this fault needs volumes");
  }

  /** Throws if a node has ended that no fault ended. */
  public void requireAlive() {
    rig.nodes().forEach(this::requireAlive);
  }

  private void requireAlive(NodeProcess node) {
    Child process = node.process();
    if (!process.isAlive() && !isExcused(process)) {
      List<String> lines = process.err().lines().toList();
      throw new IllegalStateException(
          "%s exited with status %d:%n%s"
              .formatted(
                  node,
                  process.awaitExit(),
                  String.join("\n", lines.subList(Math.max(0, lines.size() - 15), lines.size()))));
    }
  }

  /** Lets the node's present process end without failing the run. */
  public void excuse(NodeProcess node) {
    requireAlive(node);
    excused.add(node.process());
  }

  /** SIGKILL for all of them at the same moment. They have gone on return. */
  public void kill(List<NodeProcess> nodes) {
    nodes.forEach(this::excuse);
    nodes.stream()
        .filter(NodeProcess::isAlive)
        .forEach(
            node ->
                ProcessHandle.of(node.process().pid()).ifPresent(ProcessHandle::destroyForcibly));
    for (NodeProcess node : nodes) {
      node.kill();
      downSince.putIfAbsent(node, history.now());
    }
  }

  /** Starts a node that is down, without waiting, and lets that process end. */
  public void launchExcused(NodeProcess node) {
    synchronized (excused) {
      launch(node);
      excused.add(node.process());
    }
  }

  private boolean isExcused(Child process) {
    synchronized (excused) {
      return excused.contains(process);
    }
  }

  private void launch(NodeProcess node) {
    long now = history.now();
    history.outages.add(
        new RunHistory.Outage(
            node.id(), Objects.requireNonNullElse(downSince.remove(node), now), now));
    node.launch();
  }

  /** Starts nodes that are down, and waits until they take calls. */
  public void start(List<NodeProcess> nodes) {
    nodes.forEach(this::launch);
    nodes.forEach(NodeProcess::awaitListening);
  }

  /** Starts the nodes that are down. */
  public void restart() {
    start(rig.nodes().stream().filter(node -> !node.isAlive()).toList());
  }

  /** Cuts the power of a dead node's disk, if it has a volume. Half of the time, that tears. */
  public void crashDisk(NodeProcess node, Random random) throws IOException {
    if (hasVolumes() && random.nextBoolean()) {
      volume(node).cutPowerTearing(random);
    } else if (hasVolumes()) {
      volume(node).cutPower();
    }
  }

  /**
   * Waits until the cluster is {@linkplain Health whole}, so that the next fault cannot take data
   * from a second node before the first has recovered.
   */
  public void awaitWhole() {
    health.awaitWhole(this::requireAlive);
  }

  /** Waits until the node exports its Raft and disk metrics. */
  public void awaitMetrics(NodeProcess node) {
    health.awaitMetrics(node);
  }

  /** The most memory mappings that a node had at the end of a wait for the whole cluster. */
  public long mostMappings() {
    return health.mostMappings();
  }

  /** How often the nodes have logged this, over all their starts. */
  public long logged(String text) throws IOException {
    long count = 0;
    try (Stream<Path> files = Files.list(rig.directory())) {
      for (Path log : files.filter(file -> file.toString().endsWith(".err")).toList()) {
        count +=
            Files.readString(log, StandardCharsets.ISO_8859_1)
                .lines()
                .filter(line -> line.contains(text))
                .count();
      }
    }
    return count;
  }

  /** Stops the nodes, and leaves their logs and data in place. */
  public synchronized void keep() throws IOException {
    kept = true;
    rig.close();
    for (var volume : volumes.entrySet()) {
      volume.getValue().copyTo(rig.directory().resolve(volume.getKey().id()));
    }
  }

  /** Whether this JVM has been told to stop, which kills the nodes. */
  public boolean isAborted() {
    return aborted;
  }

  private void abort() {
    aborted = true;
    release();
  }

  private synchronized void release() {
    rig.close();
    // At shutdown the rig's own hook may still be killing them.
    Waiting.until("the nodes to end", () -> rig.nodes().stream().noneMatch(NodeProcess::isAlive));
    try {
      for (Volume volume : volumes.values()) {
        volume.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (!kept) {
      Rig.deleteTree(directory);
    }
  }

  @Override
  public void close() {
    release();
    if (!aborted) {
      Runtime.getRuntime().removeShutdownHook(hook);
    }
  }
}

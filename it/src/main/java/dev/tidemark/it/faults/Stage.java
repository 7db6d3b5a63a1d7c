package dev.tidemark.it.faults;

import dev.tidemark.client.TidemarkException;
import dev.tidemark.it.rig.NodeProcess;
import dev.tidemark.it.rig.Rig;
import dev.tidemark.v1.Node;
import dev.tidemark.v1.StatusResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

/** The three nodes and their disks, in a directory that is removed unless it is kept. */
final class Stage implements AutoCloseable {
  static final long RESERVE_BYTES = 32 << 20;

  final Path directory;
  final Rig rig;
  private final Map<NodeProcess, Volume> volumes = new ConcurrentHashMap<>();
  private final Thread hook = new Thread(this::abort, "stage-shutdown");
  private boolean kept;
  private volatile boolean aborted;

  Stage(Path parent) throws IOException {
    directory = Files.createTempDirectory(parent, "tidemark-faults-").toAbsolutePath();
    Runtime.getRuntime().addShutdownHook(hook);
    rig =
        Rig.of(3)
            .proxied()
            .under(directory)
            .keepingFiles()
            .flags("--segment-size", "256KiB", "--disk-reserve", (RESERVE_BYTES >> 20) + "MiB")
            .build();
  }

  /** Gives each node a volume of its own. */
  void mountVolumes(long bytesEach) throws IOException {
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

  boolean hasVolumes() {
    return !volumes.isEmpty();
  }

  Volume volume(NodeProcess node) {
    return Objects.requireNonNull(volumes.get(node), "this fault needs volumes");
  }

  /** Throws if a node has ended that no fault ended. */
  void requireAlive() {
    for (NodeProcess node : rig.nodes()) {
      if (!node.isAlive()) {
        List<String> lines = node.process().err().lines().toList();
        throw new IllegalStateException(
            "%s exited with status %d:%n%s"
                .formatted(
                    node,
                    node.process().awaitExit(),
                    String.join(
                        "\n", lines.subList(Math.max(0, lines.size() - 15), lines.size()))));
      }
    }
  }

  /** Starts the nodes that are down. */
  void restart() {
    List<NodeProcess> down = rig.nodes().stream().filter(node -> !node.isAlive()).toList();
    down.forEach(NodeProcess::launch);
    down.forEach(NodeProcess::awaitListening);
  }

  /** Waits until every node votes, and has what the leader had. So faults never add up. */
  void awaitWhole() {
    var target = new AtomicLong(-1);
    var latest = new AtomicReference<Object>("no status");
    boolean whole =
        Wait.atMost(
            Wait.LIMIT,
            100,
            () -> {
              requireAlive();
              StatusResponse status;
              try {
                status = rig.client().admin().status();
              } catch (TidemarkException e) {
                latest.set(e);
                return false;
              }
              latest.set(status.getNodesList());
              if (status.getLeader().isEmpty()) {
                return false;
              }
              target.compareAndSet(-1, status.getHead());
              return status.getNodesList().stream()
                      .filter(
                          node ->
                              node.getRole() == Node.Role.LEADER
                                  || node.getRole() == Node.Role.FOLLOWER)
                      .filter(node -> node.getHead() >= target.get())
                      .count()
                  == rig.nodes().size();
            });
    if (!whole) {
      throw new IllegalStateException(
          "the cluster did not recover: " + String.valueOf(latest.get()).replace('\n', ' '));
    }
  }

  /** How often the nodes have logged this, over all their starts. */
  long logged(String text) throws IOException {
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
  synchronized void keep() throws IOException {
    kept = true;
    rig.close();
    for (var volume : volumes.entrySet()) {
      volume.getValue().copyTo(rig.directory().resolve(volume.getKey().id()));
    }
  }

  /** Whether this JVM has been told to stop, which kills the nodes. */
  boolean isAborted() {
    return aborted;
  }

  private void abort() {
    aborted = true;
    release();
  }

  private synchronized void release() {
    rig.close();
    // At shutdown the rig's own hook may still be killing them.
    Wait.until("the nodes to end", () -> rig.nodes().stream().noneMatch(NodeProcess::isAlive));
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

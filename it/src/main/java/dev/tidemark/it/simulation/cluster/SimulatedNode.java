package dev.tidemark.it.simulation.cluster;

import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.cluster.Consensus;
import dev.tidemark.cluster.ConsensusListener;
import dev.tidemark.cluster.ConsensusStatus;
import dev.tidemark.cluster.StartException;
import dev.tidemark.cluster.StateMachine;
import dev.tidemark.cluster.disk.DataDirectory;
import dev.tidemark.cluster.disk.Directories;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.cluster.replica.ConsensusFactory;
import dev.tidemark.it.simulation.time.SimulatedClock;
import dev.tidemark.it.simulation.time.SimulatedProcess;
import dev.tidemark.it.simulation.time.World;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.node.LogNode;
import dev.tidemark.node.LogSettings;
import dev.tidemark.node.append.AppendObserver;
import dev.tidemark.node.retention.SweepSettings;
import dev.tidemark.node.spool.SpoolSettings;
import dev.tidemark.node.webhook.AllowList;
import dev.tidemark.runtime.Environment;
import dev.tidemark.runtime.IdSource;
import dev.tidemark.runtime.memory.MemoryBudget;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One machine. It runs a real {@link LogNode} on a real directory, over any number of starts. */
public final class SimulatedNode {
  /** The name of the thread that applies the log, for {@link SimulatedProcess#stall}. */
  public static final String APPLY_THREAD = "apply";

  private static final long HEAP_BYTES = 512 << 20;

  /** One process of the node. {@code onCrash} holds what must happen to its clients' calls. */
  public record Running(SimulatedProcess process, LogNode log, Set<Runnable> onCrash) {}

  public final String id;
  public final SimulatedClock clock;

  private final SimulatedCluster cluster;
  private final World world;
  private final LogSettings settings;
  private final Consumer<String> onBreakdown;
  private final RaftDisk raftDisk = new RaftDisk();
  private @Nullable Running running;
  private @Nullable SimulatedConsensus consensus;

  SimulatedNode(
      String id,
      SimulatedCluster cluster,
      Path directory,
      int segmentBytes,
      Consumer<String> onBreakdown) {
    this.id = id;
    this.cluster = cluster;
    this.onBreakdown = onBreakdown;
    world = cluster.world;
    clock = new SimulatedClock(world);
    var addresses = new HashMap<String, InetSocketAddress>();
    SimulatedCluster.IDS.forEach(
        node -> addresses.put(node, InetSocketAddress.createUnresolved(node, 1)));
    var config =
        new ClusterConfig(
            directory, id, addresses.get(id), addresses, false, false, segmentBytes, 0, null);
    settings =
        new LogSettings(
            config,
            new AllowList(List.of()),
            null,
            SweepSettings.DEFAULT,
            SpoolSettings.DEFAULT,
            Duration.ZERO,
            null);
  }

  public void start() {
    world.note(id + " starts");
    var process = new SimulatedProcess(world, id, clock);
    IdSource ids = () -> new UUID(world.random.nextLong(), world.random.nextLong());
    var environment = new Environment(clock, process, ids, new MemoryBudget(HEAP_BYTES));
    try {
      var log =
          new LogNode(
              settings,
              environment,
              new Factory(process),
              new AppendObserver() {},
              failure -> onBreakdown.accept(id + " failed: " + failure));
      running = new Running(process, log, new LinkedHashSet<>());
      log.start(id);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Null while the node is down. */
  public @Nullable Running running() {
    return running;
  }

  boolean leads() {
    return consensus != null && consensus.role() != ConsensusStatus.Role.NOT_LEADING;
  }

  long term() {
    return raftDisk.term;
  }

  /** Its election timer runs out now, whether or not there is a leader. */
  public void standForElection() {
    if (consensus != null) {
      consensus.standForElection();
    }
  }

  /** Stops as a real node does on SIGTERM. It blocks. */
  public void shutDown() {
    Running stopping = running;
    if (stopping != null) {
      stopping.process().resume();
      stopping.process().await(stopping.log().handOver());
      stopping.log().endSubscriptions();
      crash();
    }
  }

  /**
   * Nothing more leaves the node from this moment. Its parts are then closed all the same, since
   * this JVM goes on and needs their files and memory back. It blocks.
   */
  public void crash() {
    Running stopping = running;
    if (stopping == null) {
      return;
    }
    world.note(id + " stops");
    running = null;
    List.copyOf(stopping.onCrash()).forEach(Runnable::run);
    Objects.requireNonNull(consensus).close();
    stopping.process().resume();
    stopping.log().close();
    stopping.process().kill();
  }

  /** While it is down: undoes the flush that closing made, which a real crash would not have. */
  public void loseProjectionState() {
    delete("projections");
  }

  /** While it is down. The index is rebuilt from the segments. */
  public void loseIndex() {
    delete("log/index");
  }

  private void delete(String folder) {
    world.note(id + " loses " + folder);
    try {
      Directories.delete(settings.cluster().dataDir().resolve(folder));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public String toString() {
    return id;
  }

  private final class Factory implements ConsensusFactory {
    private final SimulatedProcess process;

    Factory(SimulatedProcess process) {
      this.process = process;
    }

    @Override
    public Consensus open(
        DataDirectory directory,
        Manifest snapshot,
        EventLog log,
        StateMachine machine,
        ConsensusListener listener) {
      consensus = new SimulatedConsensus(id, cluster, process, raftDisk, machine, listener);
      return consensus;
    }

    @Override
    public void repairBeforeOpening(
        DataDirectory directory, Manifest snapshot, EventLog log, DamagedRecordException damage) {
      throw new StartException("no simulated fault damages a segment", damage);
    }
  }
}

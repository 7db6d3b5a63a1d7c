package dev.tidemark.cluster.ratis;

import dev.tidemark.cluster.Addresses;
import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.cluster.Consensus;
import dev.tidemark.cluster.ConsensusListener;
import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.StartException;
import dev.tidemark.cluster.StateMachine;
import dev.tidemark.cluster.disk.DataDirectory;
import dev.tidemark.cluster.member.ClusterTime;
import dev.tidemark.cluster.peer.RaftPeers;
import dev.tidemark.cluster.peer.SharedPort;
import dev.tidemark.cluster.peer.TcpPeers;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.cluster.replica.ConsensusFactory;
import dev.tidemark.cluster.snapshot.SegmentTransfer;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.runtime.Scheduler;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.ratis.proto.RaftProtos.RaftPeerProto;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives a real node its consensus, which is Ratis. */
public final class RatisFactory implements ConsensusFactory {
  private static final Logger LOG = LoggerFactory.getLogger(RatisFactory.class);

  /** How long to keep asking for a copy of a segment, since the other nodes may be starting too. */
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(30);

  private static final Duration RETRY = Duration.ofMillis(200);

  private final ClusterConfig config;
  private final Scheduler scheduler;

  private final @Nullable Function<Supplier<String>, RaftPeers> sharedPeers;
  private final @Nullable ClusterTime timeOfDefault;

  /** For the log "default", which has the node's Raft port. */
  public RatisFactory(ClusterConfig config, Scheduler scheduler) {
    this(config, scheduler, null, null);
  }

  private RatisFactory(
      ClusterConfig config,
      Scheduler scheduler,
      @Nullable Function<Supplier<String>, RaftPeers> sharedPeers,
      @Nullable ClusterTime timeOfDefault) {
    this.timeOfDefault = timeOfDefault;
    this.config = config;
    this.scheduler = scheduler;
    this.sharedPeers = sharedPeers;
  }

  /** For another log, whose placement has this id. */
  public static RatisFactory sharing(
      SharedPort port,
      ClusterTime timeOfDefault,
      String placementId,
      ClusterConfig config,
      Scheduler scheduler) {
    return new RatisFactory(
        config, scheduler, logId -> port.open(placementId, logId), timeOfDefault);
  }

  @Override
  public Optional<ClusterTime> timeOfDefault() {
    return Optional.ofNullable(timeOfDefault);
  }

  private RaftPeers peers(Map<String, InetSocketAddress> addresses, Supplier<String> logId) {
    return sharedPeers != null
        ? sharedPeers.apply(logId)
        : new TcpPeers(config.nodeId(), addresses, logId, config.tls(), scheduler);
  }

  @Override
  public Consensus open(
      DataDirectory directory,
      Manifest snapshot,
      EventLog log,
      StateMachine machine,
      ConsensusListener listener)
      throws IOException {
    return new RatisConsensus(
        config,
        scheduler,
        directory,
        snapshot,
        log,
        machine,
        listener,
        logId -> peers(config.peers(), logId));
  }

  /**
   * Ratis cannot start before the log's index is complete, so this makes connections of its own.
   */
  @Override
  public void repairBeforeOpening(
      DataDirectory directory, Manifest snapshot, EventLog log, DamagedRecordException damage) {
    Map<String, InetSocketAddress> others = others(config, directory);
    String logId = snapshot.getLineage().getLogId();
    if (others.isEmpty()) {
      throw new StartException(
          damage.getMessage() + ", and the index cannot be rebuilt without it: restore a backup",
          damage);
    }
    LOG.warn("{}; fetching another node's copy", damage.getMessage());
    long deadlineNanos = scheduler.clock().nanoTime() + PATIENCE_NANOS;
    try (var peers = peers(others, () -> logId)) {
      while (true) {
        try {
          SegmentTransfer.fetch(damage.segment(), log, peers, others.keySet(), scheduler);
          return;
        } catch (NodeUnavailableException e) {
          if (scheduler.clock().hasReached(deadlineNanos)) {
            throw new StartException(
                "%s, and no node gave its copy (%s): start the others first"
                    .formatted(damage.getMessage(), e.getMessage()),
                damage);
          }
          scheduler.await(scheduler.delay(RETRY));
        }
      }
    }
  }

  /**
   * The other nodes in the stored configuration and in {@code --peers}. An address in {@code
   * --peers} takes precedence.
   */
  private static Map<String, InetSocketAddress> others(
      ClusterConfig config, DataDirectory directory) {
    var others = new HashMap<String, InetSocketAddress>();
    try {
      var stored = new RaftFiles(directory.raft()).storedConfiguration();
      if (stored.isPresent()) {
        var members = stored.get().getConfigurationEntry();
        for (RaftPeerProto peer : members.getPeersList()) {
          String id = peer.getId().toStringUtf8();
          if (!id.equals(config.nodeId())) {
            others.put(id, Addresses.parse(peer.getAddress()));
          }
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    others.putAll(config.peers());
    others.remove(config.nodeId());
    return others;
  }
}

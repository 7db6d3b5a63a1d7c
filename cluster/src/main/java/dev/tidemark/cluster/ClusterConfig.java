package dev.tidemark.cluster;

import dev.tidemark.policy.catalog.LogRules;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * How one node takes part in its cluster.
 *
 * @param raft where to listen for other nodes; null for a node that is to stay alone
 * @param peers the founding voters, or for a node that joins, the nodes to expect; empty when alone
 * @param join wait to be added to a running cluster, instead of founding one
 * @param forceVote vote although this node may have forgotten what it acknowledged
 * @param segmentBytes how much is applied between snapshots, while this node leads
 * @param reserveBytes the free disk space below which appends are refused
 * @param tls if present, nodes talk only over TLS, and each shows a certificate of the authority
 *     that it trusts
 * @param log the name of the log that it is for
 * @param forcedLogs the node's other logs for which {@code forceVote} is to hold
 */
public record ClusterConfig(
    Path dataDir,
    String nodeId,
    @Nullable InetSocketAddress raft,
    Map<String, InetSocketAddress> peers,
    boolean join,
    boolean forceVote,
    int segmentBytes,
    long reserveBytes,
    @Nullable SSLContext tls,
    String log,
    Set<String> forcedLogs) {
  public static final int MIN_SEGMENT_BYTES = 4 << 10;
  public static final int MAX_SEGMENT_BYTES = 64 << 20;

  private static final Pattern NODE_ID = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,63}");

  public ClusterConfig {
    peers = Collections.unmodifiableMap(new TreeMap<>(peers));
    forcedLogs = Set.copyOf(forcedLogs);
    for (String name : forcedLogs) {
      if (!LogRules.isWellFormed(name) || LogRules.isDefault(name)) {
        throw new IllegalArgumentException(
            "--force-vote-in takes the name of a log other than default, not \"" + name + '"');
      }
    }
    checkNodeId(nodeId);
    peers.keySet().forEach(ClusterConfig::checkNodeId);
    if (!peers.isEmpty() && !peers.containsKey(nodeId)) {
      throw new IllegalArgumentException(
          "--peers must include this node, \"" + nodeId + "\"; name it with --node");
    }
    if (Set.copyOf(peers.values()).size() < peers.size()) {
      throw new IllegalArgumentException("--peers gives two nodes the same address");
    }
    if (join && peers.size() < 2) {
      throw new IllegalArgumentException("--join needs --peers, with this node and the cluster's");
    }
    if (segmentBytes < MIN_SEGMENT_BYTES || segmentBytes > MAX_SEGMENT_BYTES) {
      throw new IllegalArgumentException("the segment size must be from 4 KiB to 64 MiB");
    }
  }

  /** For the log "default". */
  public ClusterConfig(
      Path dataDir,
      String nodeId,
      @Nullable InetSocketAddress raft,
      Map<String, InetSocketAddress> peers,
      boolean join,
      boolean forceVote,
      int segmentBytes,
      long reserveBytes,
      @Nullable SSLContext tls) {
    this(
        dataDir,
        nodeId,
        raft,
        peers,
        join,
        forceVote,
        segmentBytes,
        reserveBytes,
        tls,
        LogRules.DEFAULT,
        Set.of());
  }

  /** For another log of the same node. */
  public ClusterConfig forLog(
      String name, Path directory, Map<String, InetSocketAddress> holders, boolean founded) {
    return new ClusterConfig(
        directory,
        nodeId,
        raft,
        holders,
        founded && holders.size() > 1,
        founded && forcedLogs.contains(name),
        segmentBytes,
        reserveBytes,
        tls,
        name,
        Set.of());
  }

  public boolean isDefault() {
    return LogRules.isDefault(log);
  }

  /**
   * How often this log makes a check. A node has one log "default", and may have hundreds of
   * others.
   */
  public Duration pace(Duration ofDefault) {
    return isDefault() ? ofDefault : ofDefault.multipliedBy(4);
  }

  /** Ends a sentence in the node's output, unless it is about the log "default". */
  public String inLog() {
    return isDefault() ? "" : " in log " + log;
  }

  /** The size at which the Raft log begins a new file. Only whole files can be deleted. */
  public int raftFileBytes() {
    return Math.max(64 << 10, Math.min(isDefault() ? 8 << 20 : 2 << 20, segmentBytes / 2));
  }

  /** Throws {@link IllegalArgumentException} unless the id is well formed. */
  public static void checkNodeId(String id) {
    if (!NODE_ID.matcher(id).matches()) {
      throw new IllegalArgumentException(
          "node id \"" + id + "\" must be 1 to 64 letters, digits, dots, dashes or underscores");
    }
  }
}

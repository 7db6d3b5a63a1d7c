package dev.tidemark.cluster;

import com.google.protobuf.Empty;
import com.google.protobuf.StringValue;
import dev.tidemark.cluster.peer.Call;
import dev.tidemark.cluster.peer.Peers;
import dev.tidemark.cluster.peer.UnavailableException;
import dev.tidemark.cluster.proto.Description;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.server.raftlog.RaftLog;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes this node out of service once a leader has found that it has diverged: that its history
 * contradicts the cluster's. See {@link HistoryCheck}.
 *
 * <p>The node keeps running and changes nothing, since it may hold the only copy of acknowledged
 * events. It stays out of service across restarts, unless it is started with {@code --force-vote}.
 */
public final class Divergence {
  private static final Logger LOG = LoggerFactory.getLogger(Divergence.class);
  private static final long REMINDER_NANOS = TimeUnit.MINUTES.toNanos(1);

  private final Path file;
  private final Peers peers;
  private volatile String cause;

  /** Owned by the thread that calls {@link #tick}. */
  private long reminderNanos = System.nanoTime();

  Divergence(ClusterConfig config, DataDirectory directory, Peers peers) throws IOException {
    this.peers = peers;
    file = directory.root().resolve("diverged");
    if (config.forceVote() && Files.deleteIfExists(file)) {
      StoredFile.sync(directory.root());
    }
    cause = Files.exists(file) ? StoredFile.read(file, StringValue.parser()).getValue() : "";
  }

  /** One sentence for each node that has answered and has diverged. */
  public static List<String> warnings(Map<String, Description> answers) {
    return new TreeMap<>(answers)
        .entrySet().stream()
            .filter(answer -> !answer.getValue().getDivergence().isEmpty())
            .map(answer -> explain(answer.getKey(), answer.getValue().getDivergence()))
            .toList();
  }

  static String explain(String nodeId, String cause) {
    return "node "
        + nodeId
        + " has diverged from the cluster: "
        + cause
        + ". It may hold acknowledged events that the cluster has lost. Save them with `export --stale`"
        + " on that node, then stop it, move its data directory aside and start it";
  }

  public boolean isFound() {
    return !cause.isEmpty();
  }

  /** Empty unless it {@link #isFound}. */
  String cause() {
    return cause;
  }

  /** Throws {@link UnavailableException} if it {@link #isFound}, to send the caller elsewhere. */
  public void check() {
    if (isFound()) {
      throw refusal();
    }
  }

  UnavailableException refusal() {
    return new UnavailableException("node " + peers.self() + " has diverged from the cluster");
  }

  /** After every other handler has been registered. */
  void listen(HistoryCheck history, RaftLog raftLog) throws IOException {
    peers.handle(
        Call.DIVERGED,
        StringValue.parser(),
        found -> {
          record(found);
          history.replayOwnHistory(raftLog);
          return CompletableFuture.completedFuture(Empty.getDefaultInstance());
        });
    if (isFound()) {
      refuseOtherNodes();
      history.replayOwnHistory(raftLog);
    }
  }

  private synchronized void record(StringValue found) throws IOException {
    if (!isFound()) {
      cause = found.getValue();
      refuseOtherNodes();
      StoredFile.write(file, found);
    }
  }

  /** Its head, its segments and its projections' state must not reach another node. */
  private void refuseOtherNodes() {
    for (Call call : EnumSet.complementOf(EnumSet.of(Call.DESCRIBE, Call.DIVERGED))) {
      peers.handleBytes(call, request -> CompletableFuture.failedFuture(refusal()));
    }
  }

  /** Logs the divergence at once, and again each minute. */
  void tick(long nowNanos) {
    if (isFound() && nowNanos - reminderNanos >= 0) {
      reminderNanos = nowNanos + REMINDER_NANOS;
      LOG.error("Out of service: {}", explain(peers.self(), cause));
    }
  }
}

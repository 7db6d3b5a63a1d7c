package dev.tidemark.cluster;

import dev.tidemark.cluster.proto.Manifest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotResult;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.proto.RaftProtos.RoleInfoProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftGroupMemberId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.statemachine.impl.FileListSnapshotInfo;
import org.apache.ratis.util.LifeCycle;
import org.jspecify.annotations.Nullable;

/**
 * Connects Ratis's callbacks to the {@link Ledger}. Any failure stops the node: Ratis would carry
 * on.
 */
final class RaftStateMachine extends BaseStateMachine {
  private static final CompletableFuture<Message> DONE =
      CompletableFuture.completedFuture(Message.EMPTY);

  /** These come on Ratis's threads, some under its lock. */
  interface Events {
    void startedLeading();

    void stoppedLeading();

    void leaderChanged(String leader);

    void membersChanged();

    void failed(Throwable cause);
  }

  private final Ledger ledger;
  private final Committer committer;
  private final Snapshots snapshots;
  private final RaftFiles files;
  private final Identity identity;
  private final HistoryCheck history;
  private final Events listener;
  private final ConcurrentSkipListMap<Long, CompletableFuture<Long>> awaited =
      new ConcurrentSkipListMap<>();

  RaftStateMachine(
      Ledger ledger,
      Committer committer,
      Snapshots snapshots,
      RaftFiles files,
      Identity identity,
      HistoryCheck history,
      Events listener) {
    this.ledger = ledger;
    this.committer = committer;
    this.snapshots = snapshots;
    this.files = files;
    this.identity = identity;
    this.history = history;
    this.listener = listener;
  }

  @Override
  public void initialize(RaftServer server, RaftGroupId group, RaftStorage storage)
      throws IOException {
    super.initialize(server, group, storage);
    files.syncTree();
    reinitialize();
  }

  @Override
  public void pause() {
    getLifeCycle().transition(LifeCycle.State.PAUSING);
    getLifeCycle().transition(LifeCycle.State.PAUSED);
  }

  /** The ledger has already jumped to the snapshot. */
  @Override
  public void reinitialize() {
    SnapshotInfo snapshot = getLatestSnapshot();
    if (snapshot != null) {
      setLastAppliedTermIndex(snapshot.getTermIndex());
      releaseThrough(snapshot.getIndex());
    }
    identity.belongTo(ledger.lineage().getLogId());
    getLifeCycle().transition(LifeCycle.State.STARTING);
    getLifeCycle().transition(LifeCycle.State.RUNNING);
  }

  @Override
  public @Nullable SnapshotInfo getLatestSnapshot() {
    Manifest manifest = snapshots.durable();
    return manifest.getRaftIndex() == 0
        ? null
        : new FileListSnapshotInfo(List.of(), manifest.getRaftTerm(), manifest.getRaftIndex());
  }

  @Override
  public CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
    LogEntryProto entry = transaction.getLogEntry();
    try {
      ByteBuffer bytes = entry.getStateMachineLogEntry().getLogData().asReadOnlyByteBuffer();
      int size = bytes.remaining();
      Batch own = committer.batchOf(bytes);
      Batch batch = own != null ? own : Batch.decode(bytes);
      Ledger.Effects effects = ledger.apply(entry.getTerm(), entry.getIndex(), batch, size);
      identity.belongTo(ledger.lineage().getLogId());
      Manifest sealed = effects.sealed();
      if (sealed != null) {
        snapshots.sealed(sealed);
      }
      notifyTermIndexUpdated(entry.getTerm(), entry.getIndex());
      committer.applied(batch, effects.outcomes());
      if (!effects.outcomes().isEmpty()) {
        history.applied(entry);
      }
      return DONE;
    } catch (IOException e) {
      listener.failed(e);
      throw new UncheckedIOException(e);
    } catch (RuntimeException | Error e) {
      listener.failed(e);
      throw e;
    }
  }

  @Override
  public void notifyTermIndexUpdated(long term, long index) {
    updateLastAppliedTermIndex(term, index);
    releaseThrough(index);
  }

  long appliedIndex() {
    return getLastAppliedTermIndex().getIndex();
  }

  /** The caller may time the future out. */
  CompletableFuture<Long> whenApplied(long index) {
    CompletableFuture<Long> shared =
        awaited.computeIfAbsent(index, key -> new CompletableFuture<>());
    releaseThrough(appliedIndex());
    return shared.copy();
  }

  private void releaseThrough(long index) {
    for (Map.Entry<Long, CompletableFuture<Long>> first;
        (first = awaited.firstEntry()) != null && first.getKey() <= index; ) {
      awaited.remove(first.getKey(), first.getValue());
      first.getValue().complete(index);
    }
  }

  @Override
  public CompletableFuture<TermIndex> notifyInstallSnapshotFromLeader(
      RoleInfoProto role, TermIndex firstAvailable) {
    String leader = role.getFollowerInfo().getLeaderInfo().getId().getId().toStringUtf8();
    return snapshots
        .install(leader, firstAvailable.getIndex(), this::isInLog)
        .thenApply(installed -> installed.orElse(null));
  }

  private boolean isInLog(TermIndex entry) {
    try {
      return getServer().join().getDivision(RaftFiles.GROUP).getRaftLog().contains(entry);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void notifySnapshotInstalled(InstallSnapshotResult result, long index, RaftPeer peer) {
    if (result != InstallSnapshotResult.SUCCESS) {
      snapshots.offerEnded();
    }
  }

  @Override
  public CompletableFuture<Void> flush(long logIndex) {
    try {
      files.beforeFlush();
      return CompletableFuture.completedFuture(null);
    } catch (IOException e) {
      listener.failed(e);
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public CompletableFuture<Void> truncate(long logIndex) {
    files.truncating();
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public void notifyLeaderReady() {
    listener.startedLeading();
  }

  @Override
  public void notifyNotLeader(Collection<TransactionContext> pending) {
    listener.stoppedLeading();
  }

  @Override
  public void notifyLeaderChanged(RaftGroupMemberId member, RaftPeerId leader) {
    listener.leaderChanged(leader.toString());
  }

  @Override
  public void notifyConfigurationChanged(
      long term, long index, RaftConfigurationProto configuration) {
    try {
      files.syncNames();
    } catch (IOException e) {
      listener.failed(e);
    }
    listener.membersChanged();
  }

  @Override
  public void notifyLogFailed(Throwable cause, LogEntryProto entry) {
    listener.failed(cause);
  }

  /**
   * Ratis closes a member that has been removed, and one whose log fails, without telling anyone
   * else.
   */
  @Override
  public void close() {
    listener.failed(new RaftStoppedException());
  }
}

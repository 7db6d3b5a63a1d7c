package dev.tidemark.cluster.ratis;

import com.google.protobuf.Int64Value;
import com.google.protobuf.StringValue;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.member.DivergenceWarnings;
import dev.tidemark.cluster.peer.Line;
import dev.tidemark.cluster.peer.RaftPeers;
import dev.tidemark.cluster.proto.Description;
import dev.tidemark.cluster.proto.History;
import dev.tidemark.cluster.proto.Memory;
import dev.tidemark.cluster.ratis.internals.RatisInternals;
import dev.tidemark.runtime.Clock;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotReplyProto;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftPeerRole;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.server.leader.LogAppenderBase;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.raftlog.RaftLogIOException;
import org.apache.ratis.util.LifeCycle;
import org.apache.ratis.util.Timestamp;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The leader's thread for one follower. It writes to its own socket and waits for the reply there:
 * group commit keeps one entry in flight, so pipelining would only add hand-offs between threads.
 */
final class Replicator extends LogAppenderBase {
  private static final Logger LOG = LoggerFactory.getLogger(Replicator.class);
  private static final Duration REPLY_TIMEOUT = Duration.ofSeconds(3);
  private static final long HEARTBEAT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long REST_CHECK_NANOS = TimeUnit.SECONDS.toNanos(5);
  private static final Duration RETRY = Duration.ofMillis(50);
  private static final Duration DIVERGED_RETRY = Duration.ofSeconds(1);
  private static final int MAX_REQUEST_BYTES = 2 << 20;

  /**
   * How long to wait for a new entry, before sending a new commit index in a request of its own.
   */
  private static final long COMMIT_NOTICE_DELAY_NANOS = TimeUnit.MICROSECONDS.toNanos(600);

  private final RaftPeers peers;
  private final HistoryCheck history;
  private final Clock clock;
  private final long term;
  private volatile @Nullable Thread thread;
  private volatile @Nullable Line line;

  // Owned by the thread.

  private long callId;
  private long sentNanos;
  private long describedNanos;
  private long announcedCommit = -1;
  private boolean divergenceLogged;

  /**
   * Entries are sent only while this is true. Until then, empty requests find the follower's last
   * entry.
   */
  private boolean lastRequestAccepted;

  Replicator(
      RaftServer.Division server,
      LeaderState state,
      FollowerInfo follower,
      RaftPeers peers,
      HistoryCheck history,
      Clock clock) {
    super(server, state, follower);
    this.peers = peers;
    this.history = history;
    this.clock = clock;
    sentNanos = clock.nanoTime() - HEARTBEAT_NANOS;
    describedNanos = sentNanos;
    term = server.getInfo().getCurrentTerm();
  }

  @Override
  public void run() throws InterruptedException {
    thread = Thread.currentThread();
    try {
      while (isRunning()) {
        try {
          step();
        } catch (IOException e) {
          LOG.debug("Could not replicate to {}", getFollowerId(), e);
          hangUp();
          line = null;
          lastRequestAccepted = false;
          pause(RETRY);
        }
      }
    } finally {
      hangUp();
    }
  }

  private void step() throws IOException, InterruptedException {
    if (isRemoved()) {
      getLeaderState().restart(this); // Only stops it, since the follower is no member.
      return;
    }
    markIfAbleToVote();
    if (line == null && hasDiverged()) {
      pause(DIVERGED_RETRY);
      throw new IOException("it has diverged");
    }
    markOnceAbleToVote();
    long next = getFollower().getNextIndex();
    TermIndex previous = getPrevious(next);
    boolean behind = next < getRaftLog().getNextIndex();
    long quietNanos = clock.nanoTime() - sentNanos;
    if (previous == null && (next > 0 || getRaftLog().getStartIndex() != 0)) {
      offerSnapshot();
    } else if (behind || !lastRequestAccepted || quietNanos >= HEARTBEAT_NANOS) {
      // A heartbeat with no previous entry would let the follower commit an entry 0 of its own.
      send(previous, lastRequestAccepted || previous == null ? entriesFrom(next) : List.of());
      if (!behind && quietNanos >= HEARTBEAT_NANOS) {
        restWhileIdle();
      }
    } else if (getRaftLog().getLastCommittedIndex() > announcedCommit) {
      if (!awaitEntries(COMMIT_NOTICE_DELAY_NANOS)) {
        send(previous, List.of());
      }
    } else {
      LockSupport.parkNanos(HEARTBEAT_NANOS - quietNanos);
    }
  }

  /** Leaves the heartbeats to the line, if it can share them, until there is something to send. */
  private void restWhileIdle() throws IOException {
    if (!isIdle()) {
      return;
    }
    try (Line.Rest rest =
        connect().rest(term, getFollower()::updateLastRpcResponseTime, this::notifyLogAppender)) {
      while (rest != null
          && !rest.isOver()
          && isIdle()
          && !Thread.currentThread().isInterrupted()) {
        LockSupport.parkNanos(REST_CHECK_NANOS);
      }
    }
  }

  private boolean isIdle() {
    return isRunning()
        && lastRequestAccepted
        && !hasAppendEntries()
        && getRaftLog().getLastCommittedIndex() <= announcedCommit
        && !getLeaderState().isFollowerBootstrapping(getFollower())
        && !isRemoved();
  }

  /**
   * Ratis makes a joiner a member only once it is marked as having been offered a snapshot. The
   * mark waits until the joiner durably may vote, since the next election may need its vote.
   */
  private void markOnceAbleToVote() throws IOException {
    FollowerInfo follower = getFollower();
    if (!getLeaderState().isFollowerBootstrapping(follower)
        || follower.hasAttemptedToInstallSnapshot()
        || !lastRequestAccepted
        || clock.nanoTime() - describedNanos < HEARTBEAT_NANOS) {
      return;
    }
    describedNanos = clock.nanoTime();
    if (describe().getMemory() == Memory.WHOLE) {
      follower.setAttemptedToInstallSnapshot();
    }
  }

  /** Asked on each new connection, since the node there may have been restarted on other data. */
  private boolean hasDiverged() throws IOException {
    Description follower = describe();
    if (follower.getMemory() == Memory.WHOLE
        && follower.getTerm() <= term
        && follower.getLastEntryIndex() < getFollower().getMatchIndex()) {
      LOG.error(
          "Node {} has lost entries that it acknowledged, and does not know it. Was an old copy of its"
              + " data directory put back? It can catch up now, but an election could have lost events",
          getFollowerId());
    }
    String cause = follower.getDivergence();
    if (cause.isEmpty() && follower.getTellsHistory()) {
      var theirs =
          History.parseFrom(
              connect().call(PeerCall.HISTORY, Int64Value.of(term).toByteArray(), REPLY_TIMEOUT));
      // A leader that has been deposed may well lack committed entries.
      cause = theirs.getTerm() > term ? "" : history.contradiction(theirs, getRaftLog()).orElse("");
      if (!cause.isEmpty()) {
        connect().call(PeerCall.DIVERGED, StringValue.of(cause).toByteArray(), REPLY_TIMEOUT);
      }
    }
    if (!cause.isEmpty() && !divergenceLogged) {
      LOG.error(
          "Not replicating: {}", DivergenceWarnings.explain(getFollowerId().toString(), cause));
    }
    divergenceLogged = !cause.isEmpty();
    return !cause.isEmpty();
  }

  private Description describe() throws IOException {
    return Description.parseFrom(connect().call(PeerCall.DESCRIBE, new byte[0], REPLY_TIMEOUT));
  }

  /**
   * Waits for the whole time, even if new entries wake the thread. Ratis owns this thread and stops
   * it with an interrupt, which ends the wait. The scheduler's timer is not used, so that a busy
   * timer cannot delay heartbeats.
   */
  private void pause(Duration time) throws InterruptedException {
    long deadlineNanos = clock.deadlineIn(time);
    while (!clock.hasReached(deadlineNanos)) {
      LockSupport.parkNanos(clock.nanosUntil(deadlineNanos));
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
    }
  }

  private boolean awaitEntries(long nanos) {
    long end = clock.nanoTime() + nanos;
    for (long left = nanos; left > 0 && !hasAppendEntries(); left = end - clock.nanoTime()) {
      LockSupport.parkNanos(left);
    }
    return hasAppendEntries();
  }

  private List<LogEntryProto> entriesFrom(long first) throws RaftLogIOException {
    var entries = new ArrayList<LogEntryProto>();
    long end = getRaftLog().getNextIndex();
    int bytes = 0;
    for (long index = first; index < end && bytes < MAX_REQUEST_BYTES; index++) {
      LogEntryProto entry = getRaftLog().get(index);
      if (entry == null) {
        throw new RaftLogIOException("entry " + index + " has just been purged");
      }
      if (mustBeSyncedFirst(entry) && index > getRaftLog().getFlushIndex()) {
        break;
      }
      entries.add(entry);
      bytes += entry.getSerializedSize();
    }
    return entries;
  }

  /**
   * While the voters change, no follower may get ahead of this node's disk. After a crash, a voter
   * that is being removed would refuse to vote for a shorter log, and cannot lead instead.
   */
  private boolean mustBeSyncedFirst(LogEntryProto entry) {
    return entry.getConfigurationEntry().getOldPeersCount() > 0
        || (entry.getIndex() > 0 && !getServer().getRaftConf().getPreviousPeers().isEmpty());
  }

  private void send(@Nullable TermIndex previous, List<LogEntryProto> entries)
      throws IOException, InterruptedException {
    FollowerInfo follower = getFollower();
    long first = follower.getNextIndex();
    AppendEntriesRequestProto request =
        getLeaderState().newAppendEntriesRequestProto(follower, entries, previous, ++callId);
    boolean withoutTimer = !isVoterThrough(lastRequestAccepted ? first + entries.size() - 1 : -1);
    if (request.getInitializing() != withoutTimer) {
      request = request.toBuilder().setInitializing(withoutTimer).build();
    }
    Timestamp sent = Timestamp.currentTime();
    var reply =
        AppendEntriesReplyProto.parseFrom(call(PeerCall.APPEND_ENTRIES, request.toByteArray()));
    follower.updateLastRespondedAppendEntriesSendTime(sent);
    lastRequestAccepted = reply.getResult() == AppendEntriesReplyProto.AppendResult.SUCCESS;
    if (lastRequestAccepted) {
      announcedCommit = request.getLeaderCommit();
      // A follower answers one request at a time and only once it has synced, so even a heartbeat
      // shows that it durably has the previous entry.
      follower.setNextIndex(first + entries.size());
      boolean advanced = follower.updateMatchIndex(first + entries.size() - 1);
      if (advanced || getLeaderState().isFollowerBootstrapping(follower)) {
        getLeaderState().onFollowerSuccessAppendEntries(follower);
      }
      if (entries.isEmpty()) {
        getLeaderState().onFollowerCommitIndex(follower, reply.getFollowerCommit());
      }
    } else if (reply.getResult() == AppendEntriesReplyProto.AppendResult.NOT_LEADER) {
      stepDownFor(reply.getTerm());
    } else {
      // Trust the follower's index even if it is below what it once matched. It may have lost its
      // disk.
      long wanted = Math.min(reply.getNextIndex(), getRaftLog().getNextIndex());
      follower.setNextIndex(wanted);
      if (wanted == first) {
        pause(RETRY);
      }
    }
  }

  /**
   * Whether the follower votes, and knows so once it has this entry. Until then a node that has
   * joined must not start its election timer: Ratis shuts down one whose timer runs out while its
   * own log does not list it as a voter. Only a follower of release 0.1.0, which lacks {@link
   * Elections}, needs this.
   */
  private boolean isVoterThrough(long index) {
    RaftConfiguration configuration = getServer().getRaftConf();
    return configuration.getPeer(getFollowerId(), RaftPeerRole.FOLLOWER) != null
        && index >= configuration.getLogEntryIndex();
  }

  /** A leader that was elected in the middle of a removal would go on replicating to that node. */
  private boolean isRemoved() {
    return !getLeaderState().isFollowerBootstrapping(getFollower())
        && getServer()
                .getRaftConf()
                .getPeer(getFollowerId(), RaftPeerRole.FOLLOWER, RaftPeerRole.LISTENER)
            == null;
  }

  /**
   * Ratis marks only new voters as caught up. An unmarked replica would lose this thread when a
   * later change failed, and once promoted, its replies would commit nothing.
   */
  private void markIfAbleToVote() throws IOException {
    FollowerInfo follower = getFollower();
    if (getLeaderState().isFollowerBootstrapping(follower)
        && getServer().getRaftConf().getPeer(getFollowerId(), RaftPeerRole.LISTENER) != null) {
      RatisInternals.markCaughtUp(follower);
    }
  }

  /**
   * Tells the follower to fetch a snapshot, and goes on asking, which also serves as its heartbeat.
   */
  private void offerSnapshot() throws IOException, InterruptedException {
    var snapshot = getServer().getStateMachine().getLatestSnapshot();
    if (snapshot == null) {
      throw new IOException("the log has a gap, and there is no snapshot");
    }
    var request =
        newInstallSnapshotNotificationRequest(
            TermIndex.valueOf(snapshot.getTerm(), snapshot.getIndex() + 1));
    var reply =
        InstallSnapshotReplyProto.parseFrom(call(PeerCall.INSTALL_SNAPSHOT, request.toByteArray()));
    lastRequestAccepted = false;
    switch (reply.getResult()) {
      case SNAPSHOT_INSTALLED, ALREADY_INSTALLED ->
          getFollower()
              .setNextIndex(Math.min(reply.getSnapshotIndex() + 1, getRaftLog().getNextIndex()));
      case SNAPSHOT_UNAVAILABLE -> getFollower().setNextIndex(snapshot.getIndex() + 1);
      case NOT_LEADER -> stepDownFor(reply.getTerm());
      default -> pause(RETRY);
    }
  }

  private void stepDownFor(long term) throws InterruptedException {
    onFollowerTerm(term);
    pause(RETRY);
  }

  private byte[] call(PeerCall call, byte[] request) throws IOException {
    Line open = connect();
    sentNanos = clock.nanoTime();
    getFollower().updateLastRpcSendTime(false);
    byte[] reply = open.call(call, request, REPLY_TIMEOUT);
    getFollower().updateLastRpcResponseTime();
    return reply;
  }

  private Line connect() throws IOException {
    Line known = line;
    Line open = known != null ? known : peers.line(getFollowerId().toString());
    line = open;
    // After the request was built, since a deposed leader's log may change; and after the line
    // was set, so that stopAsync closes the one in use.
    if (!isRunning()) {
      throw new IOException("no longer the leader");
    }
    return open;
  }

  private void hangUp() {
    Line open = line;
    if (open != null) {
      open.close();
    }
  }

  /** Unlike Ratis's own signal, this is not lost when it comes just before the wait. */
  @Override
  public void notifyLogAppender() {
    LockSupport.unpark(thread);
  }

  @Override
  public CompletableFuture<LifeCycle.State> stopAsync() {
    CompletableFuture<LifeCycle.State> stopped = super.stopAsync();
    hangUp();
    notifyLogAppender();
    return stopped;
  }

  @Override
  public long getCallId() {
    return callId;
  }

  @Override
  public Comparator<Long> getCallIdComparator() {
    return Long::compare;
  }
}

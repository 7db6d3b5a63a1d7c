package dev.tidemark.cluster.ratis;

import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.Peers;
import dev.tidemark.cluster.RaftStoppedException;
import dev.tidemark.cluster.ratis.internals.RatisInternals;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Futures;
import dev.tidemark.runtime.Loop;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.ratis.proto.RaftProtos.RaftPeerRole;
import org.apache.ratis.proto.RaftProtos.RaftRpcReplyProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.DivisionInfo;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.RaftServerProtocol;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.util.ProtoUtils;

/**
 * Keeps elections possible when nodes crash during a change of members.
 *
 * <p>The nodes may then disagree on who the voters are. Raft allows for that: a node votes whatever
 * its own log says of the members. Ratis does not. It refuses to vote unless it is a voter both
 * before and after the change, refuses a candidate that it does not know, and shuts down a node
 * whose election timer runs out while its log does not list it. So here every node runs as a
 * follower, an unknown candidate gets its vote without Ratis, and the timer runs only while the
 * node may lead.
 */
final class Elections {
  static final Duration CHECK_PERIOD = Duration.ofMillis(50);
  private static final long LEADER_ALIVE_NANOS =
      TimeUnit.MILLISECONDS.toNanos(RaftSettings.ELECTION_TIMEOUT_MILLIS);
  private static final Duration CALL_TIMEOUT = Duration.ofSeconds(1);

  private final RaftServer.Division division;
  private final VoteEligibility eligibility;
  private final RatisStatus status;
  private final Clock clock;
  private final Consumer<Throwable> onFailure;
  private final Loop loop;
  private final Peers peers;
  private final RaftFiles files;
  private final long checkNanos;
  private volatile long leaderHeardNanos;

  /** Whether this node has been a voter since it started. Only the loop uses it. */
  private boolean hasBeenVoter;

  Elections(
      RaftServer.Division division,
      VoteEligibility eligibility,
      RatisStatus status,
      Peers peers,
      RaftFiles files,
      Duration checkPeriod,
      Scheduler scheduler,
      Consumer<Throwable> onFailure) {
    checkNanos = checkPeriod.toNanos();
    this.division = division;
    this.eligibility = eligibility;
    this.status = status;
    this.onFailure = onFailure;
    clock = scheduler.clock();
    leaderHeardNanos = clock.nanoTime() - LEADER_ALIVE_NANOS;
    loop = scheduler.loop(NodeThread.ELECTIONS, "", this::check);
    this.peers = peers;
    this.files = files;
  }

  /** Starts Ratis, under its lock, so that no election can begin before the timer is set right. */
  void start(RaftServer server) throws IOException {
    synchronized (division) {
      try {
        server.start();
      } catch (CompletionException e) {
        throw new IOException(Futures.cause(e));
      }
      RatisInternals.runAsFollower(division);
      prepareForElection();
    }
    loop.start();
  }

  private long check() {
    try {
      if (division.getInfo().isLeader()) {
        status.noteLeaderContact();
      }
      prepareForElection();
      hasBeenVoter |=
          eligibility.hasLostNothing()
              && lists(division.getRaftConf().getAllPeers(), division.getId())
              && !isJoining(division);
      if (isLeaving() && !hasLiveLeader() && leaderConfirmsRemoval()) {
        stopNode(new RaftStoppedException());
      }
    } catch (IOException | RuntimeException e) {
      stopNode(e);
    }
    return checkNanos;
  }

  private void stopNode(Throwable cause) {
    loop.stop();
    onFailure.accept(cause);
  }

  /**
   * Takes a heartbeat that was sent for many logs at once. False unless this node follows that
   * term's leader.
   */
  boolean heartbeatHeard(long term) {
    DivisionInfo info = division.getInfo();
    if (!info.isAlive()
        || !info.isFollower()
        || info.getLeaderId() == null
        || info.getCurrentTerm() != term) {
      return false;
    }
    try {
      RatisInternals.resetElectionTimer(division);
    } catch (IOException e) {
      return false;
    }
    leaderHeardNanos = clock.nanoTime();
    return true;
  }

  /** Call it after each leader's request that Ratis has accepted, which may change the members. */
  void leaderHeard() throws IOException {
    leaderHeardNanos = clock.nanoTime();
    prepareForElection();
  }

  private boolean hasLiveLeader() {
    return clock.nanoTime() - leaderHeardNanos < LEADER_ALIVE_NANOS;
  }

  /** Readies Ratis for the next election, after anything that may have changed the members. */
  private void prepareForElection() throws IOException {
    unlistPromotedReplicas();
    setTimer();
  }

  /**
   * A replica that is being promoted is listed twice, as an old replica and as a new voter. A node
   * that won an election would make two replicators for it, fail, and be a leader that does
   * nothing.
   */
  private void unlistPromotedReplicas() {
    RaftConfiguration members = division.getRaftConf();
    Collection<RaftPeer> replicas = members.getPreviousPeers(RaftPeerRole.LISTENER);
    List<RaftPeer> kept =
        replicas.stream().filter(peer -> !lists(members.getCurrentPeers(), peer.getId())).toList();
    if (kept.size() < replicas.size()) {
      synchronized (division) {
        RatisInternals.setOldReplicas(members, kept);
      }
    }
  }

  private void setTimer() throws IOException {
    if (!isTimerWrong()) {
      return;
    }
    synchronized (division) {
      if (!isTimerWrong()) {
        return;
      }
      if (RatisInternals.hasElectionTimer(division)) {
        RatisInternals.stopElectionTimer(division);
      } else {
        RatisInternals.startElectionTimer(division);
      }
    }
  }

  private boolean isTimerWrong() throws IOException {
    if (!division.getInfo().isFollower() || !division.getInfo().isAlive()) {
      return false;
    }
    boolean mayLead =
        lists(division.getRaftConf().getCurrentPeers(), division.getId())
            && eligibility.mayStand(status::lastEntry);
    return RatisInternals.hasElectionTimer(division) != mayLead;
  }

  /** Answers another node's request for a vote. The vote is durable on return. */
  RequestVoteReplyProto answer(RequestVoteRequestProto request) throws IOException {
    eligibility.candidateSeen(
        TermIndex.valueOf(request.getCandidateLastEntry()), status.lastEntry());
    if (!eligibility.mayVoteFor(request)) {
      throw new NodeUnavailableException("it does not vote until it has caught up");
    }
    var candidate = RaftPeerId.valueOf(request.getServerRequest().getRequestorId());
    RequestVoteReplyProto reply =
        division.getInfo().isLeader() || lists(division.getRaftConf().getCurrentPeers(), candidate)
            ? ((RaftServerProtocol) division).requestVote(request)
            : answerUnknownCandidate(request, candidate);
    prepareForElection();
    if (!request.getPreVote()) {
      files.syncNames();
    }
    // Ratis discards a vote that shows an empty log. VoteEligibility has judged whether this one is
    // safe.
    return reply.toBuilder().clearLastEntry().build();
  }

  /** Only a candidate with a longer log can know of a change that this node does not. */
  private RequestVoteReplyProto answerUnknownCandidate(
      RequestVoteRequestProto request, RaftPeerId candidate) throws IOException {
    synchronized (division) {
      long term = request.getCandidateTerm();
      boolean deserved =
          !division.getInfo().isLeader()
              && !hasLiveLeader()
              && TermIndex.valueOf(request.getCandidateLastEntry()).compareTo(status.lastEntry())
                  > 0;
      boolean granted =
          deserved
              && (request.getPreVote()
                  || (term >= division.getInfo().getCurrentTerm()
                      && RatisInternals.vote(division, term, candidate)));
      RaftRpcRequestProto header = request.getServerRequest();
      return RequestVoteReplyProto.newBuilder()
          .setServerReply(
              RaftRpcReplyProto.newBuilder()
                  .setRequestorId(header.getRequestorId())
                  .setReplyId(header.getReplyId())
                  .setRaftGroupId(header.getRaftGroupId())
                  .setCallId(header.getCallId())
                  .setSuccess(granted))
          .setTerm(division.getInfo().getCurrentTerm())
          .build();
    }
  }

  /** A change that takes this node's vote away has begun. Until it commits, the vote may count. */
  private boolean isLeaving() {
    return hasBeenVoter && !lists(division.getRaftConf().getCurrentPeers(), division.getId());
  }

  /**
   * Asks the voters for a pre-vote with an empty log. A leader answers that by telling the
   * candidate to shut down, if the candidate's removal is committed.
   */
  private boolean leaderConfirmsRemoval() throws IOException {
    long term = division.getInfo().getCurrentTerm();
    for (RaftPeer voter : division.getRaftConf().getCurrentPeers()) {
      var request =
          RequestVoteRequestProto.newBuilder()
              .setServerRequest(
                  RaftRpcRequestProto.newBuilder()
                      .setRequestorId(division.getId().toByteString())
                      .setReplyId(voter.getId().toByteString())
                      .setRaftGroupId(ProtoUtils.toRaftGroupIdProtoBuilder(RaftFiles.GROUP)))
              .setPreVote(true)
              .setCandidateTerm(term)
              .build();
      byte[] reply =
          peers
              .callBytes(
                  voter.getId().toString(),
                  PeerCall.REQUEST_VOTE,
                  request.toByteArray(),
                  CALL_TIMEOUT)
              .exceptionally(unreachable -> new byte[0])
              .join();
      var answer = RequestVoteReplyProto.parseFrom(reply);
      if (answer.getShouldShutdown() && answer.getTerm() >= term) {
        return true;
      }
    }
    return false;
  }

  /** Whether a change that makes this node a voter has begun, and is not known to have ended. */
  static boolean isJoining(RaftServer.Division division) {
    Collection<RaftPeer> before = division.getRaftConf().getPreviousPeers();
    return !before.isEmpty() && !lists(before, division.getId());
  }

  private static boolean lists(Collection<RaftPeer> peers, RaftPeerId id) {
    return peers.stream().anyMatch(peer -> peer.getId().equals(id));
  }

  void close() {
    loop.stop();
  }
}

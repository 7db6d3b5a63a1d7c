package dev.tidemark.cluster.ratis;

import com.google.protobuf.Int64Value;
import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.Peers;
import dev.tidemark.cluster.proto.History;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotReplyProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotResult;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.proto.RaftProtos.TermIndexProto;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.RaftServerProtocol;
import org.apache.ratis.server.raftlog.LogProtoUtils;

/** Hands other nodes' Raft calls to Ratis, with the checks and syncs that Ratis leaves out. */
final class RaftInbox {
  private final RaftServer.Division division;
  private final RaftServerProtocol ratis;
  private final VoteEligibility eligibility;
  private final Elections elections;
  private final RaftFiles files;
  private final RaftStateMachine machine;
  private final HistoryCheck history;
  private final BooleanSupplier diskIsFull;
  private final Runnable onLeaderHeard;
  private long syncedTerm = -1;

  /** The term of the last request for entries that was taken, while the disk had room. */
  private volatile long followedTerm = -1;

  RaftInbox(
      RaftServer.Division division,
      VoteEligibility eligibility,
      Elections elections,
      RaftFiles files,
      RaftStateMachine machine,
      HistoryCheck history,
      BooleanSupplier diskIsFull,
      Runnable onLeaderHeard) {
    this.onLeaderHeard = onLeaderHeard;
    this.division = division;
    this.ratis = (RaftServerProtocol) division;
    this.eligibility = eligibility;
    this.elections = elections;
    this.files = files;
    this.machine = machine;
    this.history = history;
    this.diskIsFull = diskIsFull;
  }

  void listen(Peers peers) {
    peers.handle(
        PeerCall.HISTORY,
        Int64Value.parser(),
        term -> CompletableFuture.completedFuture(history(term.getValue())));
    peers.handleBytes(
        PeerCall.APPEND_ENTRIES,
        body -> reply(appendEntries(AppendEntriesRequestProto.parseFrom(body))));
    peers.handleBytes(
        PeerCall.INSTALL_SNAPSHOT,
        body -> reply(installSnapshot(InstallSnapshotRequestProto.parseFrom(body))));
    peers.handleBytes(
        PeerCall.REQUEST_VOTE,
        body -> reply(elections.answer(RequestVoteRequestProto.parseFrom(body))));
    peers.handleBytes(
        PeerCall.START_ELECTION,
        body -> reply(ratis.startLeaderElection(StartLeaderElectionRequestProto.parseFrom(body))));
  }

  /**
   * Takes a heartbeat that was sent for many logs at once, unless the leader should send its own.
   */
  boolean heartbeat(long term) {
    boolean follows = term == followedTerm && elections.heartbeatHeard(term);
    if (follows) {
      onLeaderHeard.run();
    }
    return follows;
  }

  private static CompletableFuture<byte[]> reply(
      org.apache.ratis.thirdparty.com.google.protobuf.MessageLite message) {
    return CompletableFuture.completedFuture(message.toByteArray());
  }

  private synchronized History history(long leaderTerm) throws IOException {
    checkTerm(leaderTerm);
    return history
        .describe(division.getRaftLog())
        .setTerm(division.getInfo().getCurrentTerm())
        .build();
  }

  /**
   * Takes one request at a time, since Ratis would acknowledge a repeated request while the first
   * is still being synced.
   */
  private synchronized AppendEntriesReplyProto appendEntries(AppendEntriesRequestProto request)
      throws IOException {
    checkTerm(request.getLeaderTerm());
    if (request.getEntriesCount() > 0 && diskIsFull.getAsBoolean()) {
      throw new NodeUnavailableException("its disk is nearly full");
    }
    long offered = machine.offeredIndex();
    if (offered >= 0) {
      // Ratis refuses entries until another offer of a snapshot finishes the install. A new leader
      // may never send one, so repeat the last offer here.
      var offer =
          InstallSnapshotRequestProto.newBuilder()
              .setServerRequest(request.getServerRequest())
              .setLeaderTerm(request.getLeaderTerm());
      offer
          .getNotificationBuilder()
          .setFirstAvailableTermIndex(TermIndexProto.newBuilder().setIndex(offered));
      installSnapshot(offer.build());
    }
    AppendEntriesReplyProto reply = ratis.appendEntries(request);
    if (reply.getResult() != AppendEntriesReplyProto.AppendResult.NOT_LEADER) {
      elections.leaderHeard();
    }
    // With a full disk it hears the leader but falls behind, so its callers are better off
    // elsewhere.
    boolean keepsUp =
        reply.getResult() == AppendEntriesReplyProto.AppendResult.SUCCESS
            && !diskIsFull.getAsBoolean();
    followedTerm = keepsUp ? request.getLeaderTerm() : -1;
    if (keepsUp) {
      onLeaderHeard.run();
    }
    if (request.getLeaderTerm() != syncedTerm) {
      files.syncNames();
      syncedTerm = request.getLeaderTerm();
    }
    return reply;
  }

  private synchronized InstallSnapshotReplyProto installSnapshot(
      InstallSnapshotRequestProto request) throws IOException {
    checkTerm(request.getLeaderTerm());
    // Ratis fails an offer that is lower than the one it is working on.
    var offer = request.toBuilder();
    var first = offer.getNotificationBuilder().getFirstAvailableTermIndexBuilder();
    first.setIndex(Math.max(first.getIndex(), machine.offeredIndex()));
    if (bringsNewMembers(request)) {
      offer.getLastRaftConfigurationLogEntryProtoBuilder().setIndex(RaftFiles.BEFORE_ALL_ENTRIES);
    } else {
      offer.clearLastRaftConfigurationLogEntryProto();
    }
    InstallSnapshotReplyProto reply = ratis.installSnapshot(offer.build());
    if (reply.getResult() != InstallSnapshotResult.NOT_LEADER) {
      elections.leaderHeard();
    }
    files.syncNames();
    return reply;
  }

  /**
   * Whether Ratis needs the members in this offer of a snapshot. Ratis would adopt them from every
   * offer, even a deposed leader's, and has no members for a moment each time. An election that
   * starts in that moment shuts the node down as if it had been removed.
   */
  private boolean bringsNewMembers(InstallSnapshotRequestProto offer) throws IOException {
    if (!offer.hasLastRaftConfigurationLogEntryProto()
        || offer.getLeaderTerm() < division.getInfo().getCurrentTerm()) {
      return false;
    }
    var offered = offer.getLastRaftConfigurationLogEntryProto().getConfigurationEntry();
    var inUse = LogProtoUtils.toLogEntryProto(division.getRaftConf(), null, 0);
    return !inUse.getConfigurationEntry().equals(offered)
        || files
            .storedConfiguration()
            .filter(stored -> stored.getConfigurationEntry().equals(offered))
            .isEmpty();
  }

  private void checkTerm(long term) {
    if (!eligibility.mayFollow(term)) {
      throw new NodeUnavailableException(
          "it is blank, and cannot tell yet whether term " + term + " is current");
    }
  }
}

package dev.tidemark.cluster;

import dev.tidemark.cluster.peer.Call;
import dev.tidemark.cluster.peer.Peers;
import dev.tidemark.cluster.peer.UnavailableException;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotReplyProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.proto.RaftProtos.TermIndexProto;
import org.apache.ratis.server.protocol.RaftServerProtocol;

/** Hands other nodes' Raft calls to Ratis, with the checks and syncs that Ratis leaves out. */
final class RaftInbox {
  private final RaftServerProtocol ratis;
  private final Suffrage suffrage;
  private final RaftFiles files;
  private final Snapshots snapshots;
  private final BooleanSupplier diskIsFull;
  private final Runnable onLeaderHeard;
  private long syncedTerm = -1;

  RaftInbox(
      RaftServerProtocol ratis,
      Suffrage suffrage,
      RaftFiles files,
      Snapshots snapshots,
      BooleanSupplier diskIsFull,
      Runnable onLeaderHeard) {
    this.onLeaderHeard = onLeaderHeard;
    this.ratis = ratis;
    this.suffrage = suffrage;
    this.files = files;
    this.snapshots = snapshots;
    this.diskIsFull = diskIsFull;
  }

  void listen(Peers peers) {
    peers.handleBytes(
        Call.APPEND_ENTRIES,
        body -> reply(appendEntries(AppendEntriesRequestProto.parseFrom(body))));
    peers.handleBytes(
        Call.INSTALL_SNAPSHOT,
        body -> reply(installSnapshot(InstallSnapshotRequestProto.parseFrom(body))));
    peers.handleBytes(
        Call.REQUEST_VOTE, body -> reply(requestVote(RequestVoteRequestProto.parseFrom(body))));
    peers.handleBytes(
        Call.START_ELECTION,
        body -> reply(ratis.startLeaderElection(StartLeaderElectionRequestProto.parseFrom(body))));
  }

  private static CompletableFuture<byte[]> reply(
      org.apache.ratis.thirdparty.com.google.protobuf.MessageLite message) {
    return CompletableFuture.completedFuture(message.toByteArray());
  }

  /**
   * One at a time: Ratis would acknowledge a repeated request while the first is still being
   * synced.
   */
  private synchronized AppendEntriesReplyProto appendEntries(AppendEntriesRequestProto request)
      throws IOException {
    checkTerm(request.getLeaderTerm());
    if (request.getEntriesCount() > 0 && diskIsFull.getAsBoolean()) {
      throw new UnavailableException("its disk is nearly full");
    }
    long offered = snapshots.offeredIndex();
    if (offered >= 0) {
      // Ratis refuses entries until a further offer finishes the install, and a new leader may make
      // none.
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
    // With a full disk it hears the leader but falls behind, so its callers are better off
    // elsewhere.
    if (reply.getResult() == AppendEntriesReplyProto.AppendResult.SUCCESS
        && !diskIsFull.getAsBoolean()) {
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
    first.setIndex(Math.max(first.getIndex(), snapshots.offeredIndex()));
    if (offer.hasLastRaftConfigurationLogEntryProto()) {
      offer.getLastRaftConfigurationLogEntryProtoBuilder().setIndex(RaftFiles.BEFORE_ALL_ENTRIES);
    }
    InstallSnapshotReplyProto reply = ratis.installSnapshot(offer.build());
    files.syncNames();
    return reply;
  }

  private RequestVoteReplyProto requestVote(RequestVoteRequestProto request) throws IOException {
    if (!suffrage.mayVote()) {
      throw new UnavailableException("it does not vote until it has caught up");
    }
    RequestVoteReplyProto reply = ratis.requestVote(request);
    if (!request.getPreVote()) {
      files.syncNames();
    }
    return reply;
  }

  private void checkTerm(long term) {
    if (!suffrage.mayFollow(term)) {
      throw new UnavailableException(
          "it is blank, and cannot tell yet whether term " + term + " is current");
    }
  }
}

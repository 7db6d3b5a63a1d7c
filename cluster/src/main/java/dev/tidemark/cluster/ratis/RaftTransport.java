package dev.tidemark.cluster.ratis;

import dev.tidemark.cluster.Addresses;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.peer.RaftPeers;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Futures;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletionException;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotReplyProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionReplyProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.rpc.RpcFactory;
import org.apache.ratis.rpc.RpcType;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerRpc;
import org.apache.ratis.server.ServerFactory;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.server.leader.LogAppender;

/**
 * Plugs {@link RaftPeers} into Ratis, which creates this class by name. Ratis's own transports
 * cannot hold back a vote or sync a directory before a reply, and they open an administration
 * service on the Raft port.
 */
public final class RaftTransport implements RpcType {
  private static final String KEY = RaftTransport.class.getName();

  private record Parts(
      RaftPeers peers,
      VoteEligibility eligibility,
      RaftFiles files,
      HistoryCheck history,
      Clock clock) {}

  static Parameters parameters(
      RaftPeers peers,
      VoteEligibility eligibility,
      RaftFiles files,
      HistoryCheck history,
      Clock clock) {
    var parameters = new Parameters();
    parameters.put(KEY, new Parts(peers, eligibility, files, history, clock), Parts.class);
    return parameters;
  }

  @Override
  public String name() {
    return KEY;
  }

  @Override
  public RpcFactory newFactory(Parameters parameters) {
    Parts parts = parameters.getNonNull(KEY, Parts.class);
    return new ServerFactory() {
      @Override
      public RpcType getRpcType() {
        return RaftTransport.this;
      }

      @Override
      public RaftServerRpc newRaftServerRpc(RaftServer server) {
        return new VoteCalls(parts, server);
      }

      @Override
      public LogAppender newLogAppender(
          RaftServer.Division server, LeaderState state, FollowerInfo follower) {
        return new Replicator(
            server, state, follower, parts.peers(), parts.history(), parts.clock());
      }
    };
  }

  /** The outgoing calls that are not a {@link Replicator}'s. */
  private final class VoteCalls implements RaftServerRpc {
    private static final Duration TIMEOUT = Duration.ofSeconds(3);

    private final Parts parts;
    private final RaftServer server;

    VoteCalls(Parts parts, RaftServer server) {
      this.server = server;
      this.parts = parts;
    }

    @Override
    public RequestVoteReplyProto requestVote(RequestVoteRequestProto request) throws IOException {
      if (!parts.eligibility().mayVoteFor(request)) {
        throw new IOException("this node may not stand for election yet");
      }
      if (!request.getPreVote()) {
        parts.files().syncNames();
      }
      var reply =
          RequestVoteReplyProto.parseFrom(
              call(request.getServerRequest(), PeerCall.REQUEST_VOTE, request.toByteArray()));
      // A leader that never saw this node being added believes that it was removed, and tells it to
      // shut down. The node ignores that, and waits to be added again.
      return Elections.isJoining(server.getDivision(RaftFiles.GROUP))
          ? reply.toBuilder().clearShouldShutdown().build()
          : reply;
    }

    @Override
    public StartLeaderElectionReplyProto startLeaderElection(
        StartLeaderElectionRequestProto request) throws IOException {
      return StartLeaderElectionReplyProto.parseFrom(
          call(request.getServerRequest(), PeerCall.START_ELECTION, request.toByteArray()));
    }

    private byte[] call(RaftRpcRequestProto header, PeerCall call, byte[] request)
        throws IOException {
      try {
        return parts
            .peers()
            .callBytes(header.getReplyId().toStringUtf8(), call, request, TIMEOUT)
            .join();
      } catch (CompletionException e) {
        throw new IOException(Futures.cause(e));
      }
    }

    @Override
    public AppendEntriesReplyProto appendEntries(AppendEntriesRequestProto request) {
      throw new UnsupportedOperationException("a Replicator sends entries on its own connection");
    }

    @Override
    public InstallSnapshotReplyProto installSnapshot(InstallSnapshotRequestProto request) {
      throw new UnsupportedOperationException(
          "a Replicator offers snapshots on its own connection");
    }

    @Override
    public void addRaftPeers(Collection<RaftPeer> peers) {
      for (RaftPeer peer : peers) {
        String address = RatisMembership.addressOf(peer);
        if (!address.isEmpty()) {
          parts.peers().learn(peer.getId().toString(), Addresses.parse(address));
        }
      }
    }

    @Override
    public RpcType getRpcType() {
      return RaftTransport.this;
    }

    /** Ratis only displays it. */
    @Override
    public InetSocketAddress getInetSocketAddress() {
      return new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    }

    // The port and the connections belong to Peers, which outlives Ratis and redials by itself.

    @Override
    public void start() {}

    @Override
    public void handleException(RaftPeerId peer, Exception e, boolean reconnect) {}

    @Override
    public void close() {}
  }
}

package dev.tidemark.cluster.ratis;

import dev.tidemark.cluster.Addresses;
import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.cluster.Consensus;
import dev.tidemark.cluster.ConsensusListener;
import dev.tidemark.cluster.ConsensusMemory;
import dev.tidemark.cluster.ConsensusStatus;
import dev.tidemark.cluster.Membership;
import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.Peers;
import dev.tidemark.cluster.StartException;
import dev.tidemark.cluster.StateMachine;
import dev.tidemark.cluster.disk.DataDirectory;
import dev.tidemark.cluster.disk.DiskSpace;
import dev.tidemark.cluster.peer.RaftPeers;
import dev.tidemark.cluster.peer.TcpPeers;
import dev.tidemark.cluster.proto.AppliedEntry;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.cluster.proto.Memory;
import dev.tidemark.cluster.ratis.internals.RaftLogMemory;
import dev.tidemark.cluster.ratis.internals.RatisWakeUps;
import dev.tidemark.log.EventLog;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Scheduler;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientAsynchronousProtocol;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;
import org.apache.ratis.util.ExitUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Consensus by Apache Ratis, over Tidemark's own connections, with the corrections that it needs.
 */
final class RatisConsensus implements Consensus {
  private static final Logger LOG = LoggerFactory.getLogger(RatisConsensus.class);

  private final ClusterConfig config;
  private final EventLog log;
  private final StateMachine machine;
  private final ConsensusListener listener;
  private final DiskSpace disk;
  private final RaftFiles files;
  private final NodeIdentity identity;
  private final boolean startedWithNothingLost;
  private final boolean startedAsOnlyVoter;
  private final RaftPeers peers;
  private final RaftLogMemory memory;
  private final Divergence divergence;
  private final VoteEligibility eligibility;
  private final LastApplied lastApplied;
  private final HistoryCheck history;
  private final RaftStateMachine raftMachine;
  private final RaftServer server;
  private final RaftServer.Division division;
  private final RatisMembership membership;
  private final RatisStatus status;
  private final SecondClusterGuard secondClusterGuard;
  private final Elections elections;

  /** New for each process, since Ratis answers a client and call id that it knows from a cache. */
  private final ClientId clientId = ClientId.randomId();

  /** Only the committer's thread uses it. */
  private long lastCallId;

  RatisConsensus(
      ClusterConfig config,
      Scheduler scheduler,
      DataDirectory directory,
      Manifest snapshot,
      EventLog log,
      StateMachine machine,
      ConsensusListener listener,
      Function<Supplier<String>, RaftPeers> peersOfLog)
      throws IOException {
    this.config = config;
    this.log = log;
    this.machine = machine;
    this.listener = listener;
    disk = new DiskSpace(directory, config.reserveBytes(), scheduler.clock());
    files = new RaftFiles(directory.raft());
    SecondClusterGuard.checkNotStopped(directory);
    identity = NodeIdentity.read(config, directory, files, snapshot);
    AppliedEntry applied = LastApplied.read(directory.applied());
    new RaftLogRepair(config, directory, files, identity)
        .run(snapshot, applied.getEntry().getIndex());
    startedWithNothingLost = identity.memory() == Memory.WHOLE;
    startedAsOnlyVoter = files.isOnlyVoter(config, identity.memory());
    if (startedAsOnlyVoter && !startedWithNothingLost) {
      identity.storeMemory(Memory.INCOMPLETE);
    }
    peers = peersOfLog.apply(identity::logId);
    divergence = new Divergence(config, directory, peers, scheduler);
    eligibility = new VoteEligibility(config, identity, divergence, startedAsOnlyVoter, scheduler);
    lastApplied = new LastApplied(directory.applied(), applied);
    history = new HistoryCheck(log, lastApplied, machine::snapshot);
    raftMachine = new RaftStateMachine(machine, files, identity, history, new RaftEvents());
    server = buildServer(directory, scheduler.clock());
    division = server.getDivision(RaftFiles.GROUP);
    membership = new RatisMembership(server, division, config, peers, scheduler);
    status =
        new RatisStatus(
            division, identity, divergence, membership, machine, disk, scheduler.clock());
    secondClusterGuard =
        new SecondClusterGuard(
            directory, identity, () -> membership.members().size(), listener::failed);
    if (peers instanceof TcpPeers port) {
      port.listenFor(secondClusterGuard);
    }
    memory = new RaftLogMemory(division);
    elections =
        new Elections(
            division,
            eligibility,
            status,
            peers,
            files,
            config.pace(Elections.CHECK_PERIOD),
            scheduler,
            listener::failed);
  }

  private RaftServer buildServer(DataDirectory directory, Clock clock) throws IOException {
    ExitUtils.disableSystemExit();
    return RaftServer.newBuilder()
        .setServerId(RaftPeerId.valueOf(config.nodeId()))
        .setGroup(
            files
                .storedConfiguration()
                .map(stored -> RatisMembership.storedGroup(stored, config.nodeId()))
                .orElseGet(() -> RatisMembership.foundingGroup(config)))
        .setStateMachine(raftMachine)
        .setOption(RaftStorage.StartupOption.RECOVER)
        .setProperties(RaftSettings.of(config, directory.raft(), startedAsOnlyVoter))
        .setParameters(RaftTransport.parameters(peers, eligibility, files, history, clock))
        .build();
  }

  @Override
  public void start() throws IOException {
    bind();
    if (config.forceVote() && !startedWithNothingLost) {
      LOG.warn("Voting by force: acknowledged events that only lost disks held are gone");
      forgetBeyondHead();
    }
    var inbox =
        new RaftInbox(
            division,
            eligibility,
            elections,
            files,
            raftMachine,
            history,
            disk::isTooFullToFollow,
            status::noteLeaderContact);
    inbox.listen(peers);
    synchronized (division) {
      elections.start(server);
      if (!config.isDefault()) {
        memory.useLazyWriteBuffer(config.dataDir().resolve("buffer"));
      }
    }
    RatisWakeUps.keepSignals(division);
    if (!config.isDefault()) {
      RatisWakeUps.stopPauseMonitor(server);
    }
    checkSettingsFitMembers();
    divergence.listen(history, division.getRaftLog());
    status.started();
    peers.start(inbox::heartbeat);
    eligibility.startCatchingUp(status, peers, machine, listener::failed);
  }

  private void bind() {
    InetSocketAddress address = config.raft();
    if (address != null && peers instanceof TcpPeers port) {
      try {
        port.bind(address);
      } catch (IOException e) {
        throw new StartException(
            "cannot listen for other nodes on " + Addresses.format(address) + ": " + e.getMessage(),
            e);
      }
    }
  }

  private void checkSettingsFitMembers() {
    int members = membership.members().size();
    if (config.raft() == null && members > 1) {
      throw new StartException(
          "this node is one of " + members + " in its cluster: start it with --raft or --peers");
    }
    secondClusterGuard.membersChanged();
    if (startedAsOnlyVoter && !identity.hadPeers() && config.peers().size() > 1 && !config.join()) {
      throw new StartException(
          "data directory "
              + config.dataDir()
              + " holds a cluster of one, which --peers cannot change: start it with --raft instead, and grow it with `tidemark cluster add`");
    }
  }

  @Override
  public CompletableFuture<?> submit(ByteBuffer entry) {
    RaftClientRequest request =
        RaftClientRequest.newBuilder()
            .setClientId(clientId)
            .setServerId(division.getId())
            .setGroupId(RaftFiles.GROUP)
            .setCallId(++lastCallId)
            .setType(RaftClientRequest.writeRequestType())
            .setMessage(
                Message.valueOf(
                    UnsafeByteOperations.unsafeWrap(
                        entry.array(), entry.arrayOffset(), entry.limit())))
            .build();
    try {
      // The division takes the request on this thread. The server would pass it to a pool.
      return ((RaftClientAsynchronousProtocol) division)
          .submitClientRequestAsync(request)
          .thenAccept(
              reply -> {
                if (!reply.isSuccess()) {
                  throw new NodeUnavailableException("the leader stepped down");
                }
              });
    } catch (IOException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  @Override
  public void purgeThrough(long index) {
    try {
      // The configuration file must outlive the entry that it came from.
      files.syncNames();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    var unused = division.getRaftLog().purge(index);
  }

  @Override
  public boolean isRidOf(long index) {
    try {
      return files.isRidOf(index);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public ConsensusStatus status() {
    return status;
  }

  @Override
  public Membership membership() {
    return membership;
  }

  @Override
  public Peers peers() {
    return peers;
  }

  @Override
  public ConsensusMemory memory() {
    return memory;
  }

  RaftServer.Division division() {
    return division;
  }

  /**
   * Discards what an earlier run had applied beyond the log's end. True if the index had any such
   * events.
   */
  private boolean forgetBeyondHead() {
    lastApplied.forgetEarlierRuns();
    listener.historyEndsAt(log.head());
    return log.dropIndexBeyondHead();
  }

  @Override
  public void close() throws IOException {
    eligibility.close();
    elections.close();
    divergence.close();
    membership.close();
    peers.close();
    server.close();
    lastApplied.close();
  }

  /** Handles each of Ratis's events here first, and then passes it to the listener. */
  private final class RaftEvents implements RaftStateMachine.Events {
    @Override
    public void startedLeading() {
      if (membership.isOnlyVoter() && forgetBeyondHead()) {
        LOG.error(
            "The end of the Raft log was lost, with acknowledged events: the log now ends at position {}",
            log.head());
      }
      listener.startedLeading();
      // Ratis tells of a step-down on another thread, which may have overtaken this one.
      if (!division.getInfo().isLeaderReady()) {
        listener.stoppedLeading();
      }
    }

    @Override
    public void stoppedLeading() {
      status.noteLeaderContact();
      listener.stoppedLeading();
    }

    @Override
    public void leaderChanged(String leader) {
      LOG.info(
          "Node {} leads in term {}{}",
          leader,
          division.getInfo().getCurrentTerm(),
          config.inLog());
      listener.leaderChanged(leader);
    }

    @Override
    public void membersChanged() {
      secondClusterGuard.membersChanged();
      listener.membersChanged();
    }

    @Override
    public void failed(Throwable cause) {
      listener.failed(cause);
    }
  }
}

package dev.tidemark.cluster.replica;

import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.cluster.Consensus;
import dev.tidemark.cluster.ConsensusListener;
import dev.tidemark.cluster.ConsensusStatus;
import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.cluster.Membership;
import dev.tidemark.cluster.Peers;
import dev.tidemark.cluster.StateMachine;
import dev.tidemark.cluster.commit.AppliedCalls;
import dev.tidemark.cluster.commit.AppliedIndex;
import dev.tidemark.cluster.commit.CatalogProposals;
import dev.tidemark.cluster.commit.Committer;
import dev.tidemark.cluster.commit.EntryInFlight;
import dev.tidemark.cluster.commit.LeaderRouter;
import dev.tidemark.cluster.commit.ReadBarrier;
import dev.tidemark.cluster.commit.Sealing;
import dev.tidemark.cluster.commit.VoterPoll;
import dev.tidemark.cluster.disk.DataDirectory;
import dev.tidemark.cluster.disk.DiskShare;
import dev.tidemark.cluster.ledger.Batch;
import dev.tidemark.cluster.ledger.Command;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.cluster.member.ClusterTime;
import dev.tidemark.cluster.member.LeaderHandover;
import dev.tidemark.cluster.member.MemberPoll;
import dev.tidemark.cluster.member.NodeStatusProbe;
import dev.tidemark.cluster.member.Upgrades;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.cluster.snapshot.SegmentTransfer;
import dev.tidemark.cluster.snapshot.Snapshots;
import dev.tidemark.log.EventLog;
import dev.tidemark.runtime.Environment;
import dev.tidemark.runtime.Futures;
import dev.tidemark.runtime.Loop;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * This node's copy of one replicated log. It puts the ledger, group commit, snapshots and the poll
 * of members together on a {@link Consensus}, and starts and stops them. Whoever needs one of these
 * parts is handed that part, and not the replica.
 */
public final class Replica implements Closeable {
  private static final Duration TICK = Duration.ofMillis(20);

  /** What the rest of a node works with. */
  public record Parts(
      Consensus consensus,
      Ledger ledger,
      AppliedIndex appliedIndex,
      Committer committer,
      LeaderRouter router,
      ReadBarrier barrier,
      CatalogProposals proposals,
      Sealing sealing,
      Snapshots snapshots,
      SegmentTransfer transfer,
      ClusterTime time,
      Upgrades upgrades,
      NodeStatusProbe probe,
      LeaderHandover handover) {}

  private final Scheduler scheduler;
  private final ReplicaListener listener;
  private final Parts parts;
  private final DiskShare diskShare;
  private final MemberPoll poll;
  private final Loop ticks;
  private volatile boolean closing;

  /** The caller has opened the log at the snapshot, and closes it after this replica. */
  public Replica(
      ClusterConfig config,
      Environment environment,
      DataDirectory directory,
      Manifest snapshot,
      EventLog log,
      ConsensusFactory consensusFactory,
      ReplicaListener listener)
      throws IOException {
    this.listener = listener;
    scheduler = environment.scheduler();
    diskShare = directory.share();
    var events = new Events();
    Consensus consensus = consensusFactory.open(directory, snapshot, log, new Machine(), events);
    ConsensusStatus status = consensus.status();
    Membership membership = consensus.membership();
    Peers peers = consensus.peers();

    var ledger = new Ledger(log, snapshot, listener::catalogChanged);
    var transfer = new SegmentTransfer(log, peers, membership, scheduler);
    var snapshots =
        new Snapshots(
            directory, snapshot, log, ledger, consensus, transfer, scheduler, events::failed);

    var time = new ClusterTime(environment.clock());
    consensusFactory.timeOfDefault().ifPresent(time::deferTo);
    log.clock().follow(() -> time.agreedMicros().orElse(0));
    // A cluster can have other logs only once all its nodes understand that level.
    int leastLevel = config.isDefault() ? FeatureLevel.FIRST : FeatureLevel.SCALE;
    var upgrades =
        new Upgrades(
            config.nodeId(),
            () -> Math.max(leastLevel, ledger.level()),
            status::term,
            membership::members);
    var probe = new NodeStatusProbe(config, status, peers, log, time);

    var appliedIndex = new AppliedIndex();
    var committer = new Committer(environment, consensus, time, upgrades, config.segmentBytes());
    var router = new LeaderRouter(status, peers, scheduler);
    var calls = new AppliedCalls(router, status, appliedIndex, scheduler);
    var voterPoll = new VoterPoll(consensus, committer.answers(), environment.clock());
    parts =
        new Parts(
            consensus,
            ledger,
            appliedIndex,
            committer,
            router,
            new ReadBarrier(consensus, ledger, committer, voterPoll, calls),
            new CatalogProposals(committer, calls),
            new Sealing(config.raftFileBytes(), committer, calls),
            snapshots,
            transfer,
            time,
            upgrades,
            probe,
            new LeaderHandover(status, membership, probe));

    poll =
        new MemberPoll(
            status, membership, probe, time, log.clock(), upgrades, config, this::commitEmptyEntry);
    ticks =
        scheduler.every(
            NodeThread.MEMBER_POLL,
            config.pace(TICK),
            () -> {
              poll.tick();
              voterPoll.expire();
              committer.expire(environment.clock().nanoTime());
            });
  }

  public Parts parts() {
    return parts;
  }

  /** Joins the cluster. {@code clientAddress} is what this node tells others about reaching it. */
  public void start(String clientAddress) throws IOException {
    parts.transfer().start();
    parts
        .transfer()
        .skip()
        .start(
            () ->
                parts
                    .sealing()
                    .seal(false, promptDeadline())
                    .thenCompose(applied -> parts.snapshots().settled()));
    parts.snapshots().start();
    parts.probe().start(clientAddress);
    parts.committer().start();
    parts.consensus().start();
    poll.tick(); // The first tick of the loop is a period away, and no commit can precede a poll.
    ticks.start();
  }

  /** A failure needs no handling, since the next poll asks again. */
  private void commitEmptyEntry() {
    var unused =
        Futures.attempt(() -> parts.committer().commit(new Command.Barrier(), promptDeadline()));
  }

  private long promptDeadline() {
    return scheduler.clock().deadlineIn(LeaderRouter.PATIENCE);
  }

  @Override
  public void close() throws IOException {
    closing = true;
    parts.committer().close();
    ticks.close();
    parts.consensus().close();
    parts.router().close();
    parts.snapshots().close();
    parts.transfer().close();
  }

  /** Takes each committed entry to the ledger, and the outcomes back to the committer. */
  private final class Machine implements StateMachine {
    /**
     * This node's own entry, between being applied and being answered. Only the apply thread uses
     * it.
     */
    private @Nullable EntryInFlight unanswered;

    @Override
    public boolean apply(long term, long index, ByteBuffer entry) {
      int entryBytes = entry.remaining();
      diskShare.wrote(entryBytes);
      EntryInFlight own = parts.committer().recognise(entry);
      Batch batch = own != null ? own.batch() : Batch.decode(entry);
      Ledger.Effects effects =
          parts
              .ledger()
              .apply(
                  term,
                  index,
                  batch,
                  entryBytes,
                  own != null ? own.decisions() : batch.newDecisions());
      Manifest sealed = effects.sealed();
      if (sealed != null) {
        parts.snapshots().sealed(sealed);
      }
      if (effects.applied()) {
        unanswered = own;
      } else if (own != null) {
        parts.committer().abandonCovered(own);
      }
      return effects.applied();
    }

    @Override
    public void reached(long index) {
      parts.appliedIndex().advanceTo(index);
      EntryInFlight own = unanswered;
      if (own != null) {
        unanswered = null;
        parts.committer().answer(own);
      }
    }

    @Override
    public String logId() {
      return parts.ledger().logId();
    }

    @Override
    public Manifest snapshot() {
      return parts.snapshots().durable();
    }

    @Override
    public CompletableFuture<Optional<Manifest>> installSnapshot(
        String leader, Predicate<Manifest> isInOwnLog) {
      return parts.snapshots().install(leader, isInOwnLog);
    }

    @Override
    public CompletableFuture<?> catchUp(long deadlineNanos) {
      return parts.barrier().catchUp(deadlineNanos);
    }
  }

  /** Handles each event of the consensus here first, and then passes it to the listener. */
  private final class Events implements ConsensusListener {
    /** Only the timer's thread uses it. */
    private @Nullable String lastLeader;

    @Override
    public void startedLeading() {
      listener.startedLeading();
      // The first entry gives a new log its id.
      var unused = Futures.attempt(() -> parts.barrier().confirmLeadership(promptDeadline()));
    }

    @Override
    public void stoppedLeading() {
      listener.stoppedLeading();
    }

    /**
     * Continues on the timer's thread: failing a call runs its caller's code, and this thread may
     * hold a lock.
     */
    @Override
    public void leaderChanged(String leader) {
      scheduler.after(
          0,
          () -> {
            if (closing) {
              return;
            }
            if (lastLeader != null && !lastLeader.equals(leader)) {
              parts.consensus().peers().abandonCalls(lastLeader, "it no longer leads");
            }
            lastLeader = leader;
            listener.leaderChanged(leader);
          });
    }

    @Override
    public void membersChanged() {
      listener.membersChanged();
    }

    @Override
    public void historyEndsAt(long head) {
      listener.historyEndsAt(head);
    }

    @Override
    public void failed(Throwable cause) {
      if (!closing) {
        listener.failed(cause);
      }
    }
  }
}

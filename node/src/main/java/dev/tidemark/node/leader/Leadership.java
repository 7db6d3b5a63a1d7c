package dev.tidemark.node.leader;

import com.google.protobuf.Empty;
import dev.tidemark.cluster.ClusterMember;
import dev.tidemark.cluster.ConsensusStatus;
import dev.tidemark.cluster.Membership;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.Peers;
import dev.tidemark.cluster.commit.CatalogProposals;
import dev.tidemark.cluster.commit.Committer;
import dev.tidemark.cluster.commit.LeaderRouter;
import dev.tidemark.cluster.ledger.Command;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.log.EventLog;
import dev.tidemark.node.proto.ProgressReport;
import dev.tidemark.policy.catalog.ErasureRules;
import dev.tidemark.policy.catalog.Refusal;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Policy;
import dev.tidemark.policy.tracker.Coordinator;
import dev.tidemark.policy.tracker.PolicyWait;
import dev.tidemark.policy.tracker.Progress;
import dev.tidemark.policy.tracker.Tracker;
import dev.tidemark.policy.tracker.WaitResult;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Loop;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.runtime.memory.MemoryPool;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a {@link LeaderTerm} while this node leads, and carries progress to the leader from any
 * node.
 */
public final class Leadership implements Coordinator, AutoCloseable {
  /** While acknowledgements are held, whose timeouts must be prompt. */
  private static final Duration TICK = Duration.ofMillis(10);

  private static final Duration IDLE_TICK = Duration.ofMillis(100);
  private static final Duration PROPOSAL_TIME = Duration.ofSeconds(5);

  private final ConsensusStatus consensus;
  private final Membership membership;
  private final Peers peers;
  private final Ledger ledger;
  private final Committer committer;
  private final CatalogProposals proposals;
  private final Clock clock;
  private final EventLog log;
  private final MemoryPool heldMemory;
  private final ReplicaWatch replicas;
  private final Loop ticks;

  /** Whether a wait has come since the last tick. */
  private volatile boolean held;

  private volatile boolean dozing;

  private final AtomicReference<@Nullable LeaderTerm> term = new AtomicReference<>();

  /** Terms that are over, and whose waits the tracker's thread has yet to fail. */
  private final Queue<LeaderTerm> retired = new ConcurrentLinkedQueue<>();

  public Leadership(
      EventLog log,
      MemoryPool heldMemory,
      ConsensusStatus consensus,
      Membership membership,
      Peers peers,
      Ledger ledger,
      Committer committer,
      CatalogProposals proposals,
      Scheduler scheduler) {
    this.heldMemory = heldMemory;
    this.consensus = consensus;
    this.membership = membership;
    this.peers = peers;
    this.ledger = ledger;
    this.committer = committer;
    this.proposals = proposals;
    clock = scheduler.clock();
    this.log = log;
    replicas = new ReplicaWatch(log, consensus, membership, peers, scheduler);
    peers.handle(
        PeerCall.PROGRESS,
        ProgressReport.parser(),
        report -> {
          track(ProgressMessages.of(report));
          return CompletableFuture.completedFuture(Empty.getDefaultInstance());
        });
    ticks = scheduler.every(NodeThread.TRACKER, this::nanosUntilTick, this::tick);
    ticks.start();
  }

  public @Nullable LeaderTerm current() {
    return term.get();
  }

  /** The memory for held acknowledgements. An append under a policy is refused if it is short. */
  public MemoryPool heldMemory() {
    return heldMemory;
  }

  /** Runs nothing unless this node leads. */
  public void inspect(Consumer<Tracker<?>> look) {
    LeaderTerm current = term.get();
    if (current != null) {
      var unused =
          current.inspect(
              tracker -> {
                look.accept(tracker);
                return true;
              });
    }
  }

  /** Throws {@code NodeUnavailableException} unless this node leads. */
  public LeaderTerm require() {
    LeaderTerm current = term.get();
    if (current == null) {
      throw consensus.notLeader();
    }
    return current;
  }

  public void begin() {
    var next = new LeaderTerm(ledger.catalog(), log.head(), heldMemory, committer.answers(), clock);
    replicas.forget();
    countMembers(next);
    retire(term.getAndSet(next));
    ticks.wake();
  }

  public void end() {
    retire(term.getAndSet(null));
  }

  /**
   * Leaves the term's waits for the tracker's thread to fail. The caller may hold a lock of the
   * consensus, and there may be too many waits for the timer's thread, which the whole node shares.
   */
  private void retire(@Nullable LeaderTerm past) {
    if (past != null) {
      retired.add(past);
      ticks.wake();
    }
  }

  private void endRetiredTerms() {
    for (LeaderTerm past; (past = retired.poll()) != null; ) {
      past.end();
    }
  }

  public void catalogChanged(Catalog catalog) {
    LeaderTerm current = term.get();
    if (current != null) {
      current.update(tracker -> tracker.catalogChanged(catalog, clock.nanoTime()));
    }
  }

  public void membersChanged() {
    LeaderTerm current = term.get();
    if (current != null) {
      countMembers(current);
    }
  }

  private void countMembers(LeaderTerm current) {
    List<ClusterMember> members = membership.members();
    var voters = new TreeSet<>(ClusterMember.voterIds(members));
    var all = new TreeSet<>(members.stream().map(ClusterMember::id).toList());
    current.update(tracker -> tracker.membersChanged(voters, all, clock.nanoTime()));
  }

  public CompletableFuture<WaitResult> hold(PolicyWait wait) {
    LeaderTerm current = require();
    CompletableFuture<WaitResult> result = current.hold(wait);
    held = true;
    if (dozing) {
      ticks.wake();
    }
    for (Policy policy : wait.policies()) {
      if (policy.getReplicas() > 0 || policy.getAllReplicas()) {
        replicas.watch(current);
        break;
      }
    }
    return result;
  }

  private long nanosUntilTick() {
    dozing =
        true; // First, so that a wait which comes meanwhile is either seen here or wakes the loop.
    LeaderTerm current = term.get();
    if (current == null) {
      return Loop.UNTIL_WOKEN;
    }
    dozing = !held && !current.inspect(Tracker::holdsWaits);
    held = false;
    return (dozing ? IDLE_TICK : TICK).toNanos();
  }

  private void tick() {
    endRetiredTerms();
    LeaderTerm current = term.get();
    if (current == null) {
      return;
    }
    current.update(tracker -> tracker.tick(clock.nanoTime()));
    current.sampleRates(ledger.catalog(), log.head());
    for (Change due : current.changesDue(ledger.catalog())) {
      // If this commit is lost, the change comes again.
      var unused =
          committer.commit(new Command.ChangeCatalog(due), clock.deadlineIn(LeaderRouter.PATIENCE));
    }
    if (current.inspect(Tracker::awaitsReplicas)) {
      replicas.watch(current);
    }
  }

  @Override
  public Catalog catalog() {
    return ledger.catalog();
  }

  @Override
  public CompletableFuture<Optional<Refusal>> propose(Change change) {
    Change cleaned =
        ErasureRules.withoutErasedTexts(
            change, position -> log.erased().isErasedEverywhere(position, log.head()));
    return proposals.propose(cleaned, clock.deadlineIn(PROPOSAL_TIME), () -> {});
  }

  @Override
  public void report(Progress progress) {
    // Epoch 0 marks a projection's progress, which is never sent on. Every node runs every
    // projection, and the leader tracks only its own copy.
    if (track(progress) || progress.epoch() == 0) {
      return;
    }
    String leader = consensus.leader();
    if (leader != null && !consensus.isSelf(leader)) {
      ProgressReport report = ProgressMessages.toMessage(progress);
      var unused = peers.callBytes(leader, PeerCall.PROGRESS, report.toByteArray(), PROPOSAL_TIME);
    }
  }

  private boolean track(Progress progress) {
    LeaderTerm current = term.get();
    return current != null
        && current.update(tracker -> tracker.progress(progress, clock.nanoTime()));
  }

  @Override
  public void close() {
    ticks.close();
    end();
    endRetiredTerms();
  }
}

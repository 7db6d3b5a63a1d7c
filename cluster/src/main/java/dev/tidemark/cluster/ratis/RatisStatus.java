package dev.tidemark.cluster.ratis;

import dev.tidemark.cluster.ConsensusStatus;
import dev.tidemark.cluster.Membership;
import dev.tidemark.cluster.StateMachine;
import dev.tidemark.cluster.disk.DiskSpace;
import dev.tidemark.cluster.proto.Description;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.cluster.proto.Memory;
import dev.tidemark.runtime.Clock;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.DivisionInfo;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.jspecify.annotations.Nullable;

/** Answers for this node from Ratis's state and from what the node has stored about itself. */
final class RatisStatus implements ConsensusStatus {
  private static final long CUT_OFF_NANOS = TimeUnit.SECONDS.toNanos(3);

  private final RaftServer.Division division;
  private final String self;
  private final NodeIdentity identity;
  private final Divergence divergence;
  private final Membership membership;
  private final StateMachine machine;
  private final Clock clock;
  private final DiskSpace disk;
  private volatile long leaderContactNanos;
  private volatile boolean started;

  RatisStatus(
      RaftServer.Division division,
      NodeIdentity identity,
      Divergence divergence,
      Membership membership,
      StateMachine machine,
      DiskSpace disk,
      Clock clock) {
    this.disk = disk;
    this.division = division;
    this.identity = identity;
    this.divergence = divergence;
    this.membership = membership;
    this.machine = machine;
    this.clock = clock;
    self = division.getId().toString();
    leaderContactNanos = clock.nanoTime();
  }

  void started() {
    started = true;
  }

  /** Notes that this node leads, or has just heard from its leader. */
  void noteLeaderContact() {
    leaderContactNanos = clock.nanoTime();
  }

  @Override
  public String self() {
    return self;
  }

  @Override
  public Role role() {
    DivisionInfo info = division.getInfo();
    if (!info.isLeader()) {
      return Role.NOT_LEADING;
    }
    return info.isLeaderReady() ? Role.LEADING : Role.ELECTED;
  }

  @Override
  public @Nullable String leader() {
    RaftPeerId id = division.getInfo().getLeaderId();
    return id == null || hasDiverged() ? null : id.toString();
  }

  @Override
  public long term() {
    return division.getInfo().getCurrentTerm();
  }

  @Override
  public long commitIndex() {
    return division.getRaftLog().getLastCommittedIndex();
  }

  @Override
  public String logId() {
    return identity.logId();
  }

  /** Also true on a replica or a joiner, which Ratis goes on calling "starting". */
  @Override
  public boolean isRunning() {
    return started && !division.getInfo().getLifeCycleState().isClosingOrClosed();
  }

  @Override
  public boolean isCutOff() {
    return hasDiverged()
        || (clock.nanoTime() - leaderContactNanos > CUT_OFF_NANOS
            && !division.getInfo().isLeader());
  }

  @Override
  public boolean hasDiverged() {
    return divergence.isFound();
  }

  @Override
  public Description describe() {
    // The term is read before the log, so that the log is at least as new as the term.
    Description.Builder description =
        Description.newBuilder()
            .setLogId(logId())
            .setTerm(term())
            // Other nodes check this before they rely on its vote, and a diverged node gives none.
            .setMemory(hasDiverged() ? Memory.INCOMPLETE : identity.memory())
            .setTellsHistory(true)
            .setShortOfDisk(disk.isBelowReserve())
            .setDivergence(divergence.cause());
    TermIndex last = lastEntry();
    return description
        .setLastEntryTerm(last.getTerm())
        .setLastEntryIndex(last.getIndex())
        .addAllVoters(membership.voterIds())
        .build();
  }

  /** Where this node's Raft log ends, or its snapshot if the log is empty. Term 0 if both are. */
  TermIndex lastEntry() {
    TermIndex last = division.getRaftLog().getLastEntryTermIndex();
    Manifest snapshot = machine.snapshot();
    return last != null ? last : TermIndex.valueOf(snapshot.getRaftTerm(), snapshot.getRaftIndex());
  }

  static TermIndex lastEntryOf(Description node) {
    return TermIndex.valueOf(node.getLastEntryTerm(), node.getLastEntryIndex());
  }
}

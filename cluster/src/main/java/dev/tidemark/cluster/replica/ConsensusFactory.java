package dev.tidemark.cluster.replica;

import dev.tidemark.cluster.Consensus;
import dev.tidemark.cluster.ConsensusListener;
import dev.tidemark.cluster.StateMachine;
import dev.tidemark.cluster.disk.DataDirectory;
import dev.tidemark.cluster.member.ClusterTime;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.segment.DamagedRecordException;
import java.io.IOException;
import java.util.Optional;

/** Gives a {@link Replica} its {@link Consensus}. */
public interface ConsensusFactory {
  /** Reads and repairs what it has stored. It calls neither argument before it is started. */
  Consensus open(
      DataDirectory directory,
      Manifest snapshot,
      EventLog log,
      StateMachine machine,
      ConsensusListener listener)
      throws IOException;

  /** The time that the node's log "default" has agreed on. Empty for that log itself. */
  default Optional<ClusterTime> timeOfDefault() {
    return Optional.empty();
  }

  /**
   * Replaces a damaged segment that the log needs in order to open, which is before there is a
   * consensus. It blocks.
   *
   * @throws StartException if no node has a good copy
   */
  void repairBeforeOpening(
      DataDirectory directory, Manifest snapshot, EventLog log, DamagedRecordException damage);
}

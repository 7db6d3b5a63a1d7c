package dev.tidemark.cluster;

import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.cluster.proto.Memory;
import dev.tidemark.cluster.proto.NodeRecord;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What this node durably knows of itself: its id, its cluster, and whether its memory is whole. */
final class Identity {
  private static final Logger LOG = LoggerFactory.getLogger(Identity.class);

  private final DataDirectory directory;
  private volatile NodeRecord record;

  private Identity(DataDirectory directory, NodeRecord record) {
    this.directory = directory;
    this.record = record;
  }

  /** Reads or creates the record, and repairs the Raft log so that Ratis can start on it. */
  static Identity recover(
      ClusterConfig config, DataDirectory directory, RaftFiles files, Manifest manifest)
      throws IOException {
    LoneFounder.checkNotStopped(directory);
    boolean foundsAlone =
        manifest.getRaftIndex() == 0 && !files.remembersVotes() && config.peers().size() <= 1;
    NodeRecord record =
        directory
            .readNode()
            .orElseGet(
                () ->
                    NodeRecord.newBuilder()
                        .setNodeId(config.nodeId())
                        .setLogId(manifest.getLineage().getLogId())
                        .setFoundedAlone(foundsAlone)
                        .build());
    if (!record.getNodeId().equals(config.nodeId())) {
      throw new StartException(
          "data directory "
              + config.dataDir()
              + " belongs to node \""
              + record.getNodeId()
              + "\", not \""
              + config.nodeId()
              + "\": pass --node "
              + record.getNodeId());
    }
    var identity = new Identity(directory, record);
    files.dropEmptiedConfiguration();
    if (files.isVoteEmptied()) {
      LOG.warn("The Raft term and vote were lost, as happens when the disk is full");
      if (files.hasOtherVoters(config)) {
        identity.remember(Memory.BLANK);
      }
      files.rewriteVote(manifest.getRaftTerm());
    }
    boolean nobodyElseHasIt = !files.hasOtherVoters(config) && !config.forceVote();
    if (!files.remembersVotes()) {
      if (record.getMemory() != Memory.BLANK && nobodyElseHasIt) {
        throw new StartException(
            "the Raft log in "
                + directory.raft()
                + " is missing: restore a backup, or pass --force-vote to go on from the last snapshot");
      }
      identity.store(record.toBuilder().setMemory(Memory.BLANK).build());
    }
    Optional<RaftFiles.Flaw> flaw = files.findFlaw(manifest.getRaftIndex());
    if (flaw.isPresent()) {
      if (!flaw.get().looksTorn() && nobodyElseHasIt) {
        throw new StartException(
            flaw.get().describe()
                + ": restore a backup, or pass --force-vote to drop everything from there on");
      }
      LOG.warn("{}; cutting the log there", flaw.get().describe());
      // First, so that a crash cannot leave a shortened log under a record that says "whole".
      if (identity.memory() == Memory.WHOLE) {
        identity.remember(Memory.INCOMPLETE);
      }
      files.cut(flaw.get());
    } else if (identity.memory() == Memory.WHOLE) {
      // A log whose last files are missing has no flaw, so only this shows that it is short.
      long applied = LastApplied.read(directory.applied()).getEntry().getIndex();
      long last = files.lastIndex(manifest.getRaftIndex());
      if (applied > last) {
        LOG.warn(
            "The Raft log ends at entry {}, though this node had applied entry {}", last, applied);
        identity.remember(Memory.INCOMPLETE);
        files.keepConfiguration();
      }
    }
    files.prepare(manifest.getRaftIndex());
    return identity;
  }

  Memory memory() {
    return record.getMemory();
  }

  String logId() {
    return record.getLogId();
  }

  /** It founded a cluster of one on a blank directory, and has never had another member. */
  boolean foundedAlone() {
    return record.getFoundedAlone();
  }

  boolean hadPeers() {
    return record.getHadPeers();
  }

  synchronized void rememberPeers() {
    store(record.toBuilder().clearFoundedAlone().setHadPeers(true).build());
  }

  synchronized void remember(Memory memory) {
    store(record.toBuilder().setMemory(memory).build());
  }

  /** Cheap when the id is already stored. */
  void belongTo(String logId) {
    if (!logId.isEmpty() && !logId.equals(logId())) {
      synchronized (this) {
        store(record.toBuilder().setLogId(logId).build());
      }
    }
  }

  private void store(NodeRecord changed) {
    try {
      directory.writeNode(changed);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    record = changed;
  }
}

package dev.tidemark.cluster;

/** Ratis has closed this node's membership by itself. */
public final class RaftStoppedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  RaftStoppedException() {
    super("Raft has stopped: this node was removed from its cluster, or its Raft log failed");
  }
}

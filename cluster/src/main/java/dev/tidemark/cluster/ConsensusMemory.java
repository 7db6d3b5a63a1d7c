package dev.tidemark.cluster;

/** The heap that a {@link Consensus} holds for its entries. Any thread, once it has started. */
public interface ConsensusMemory {
  /** For a consensus whose memory need not be watched. */
  ConsensusMemory NONE = new ConsensusMemory() {};

  /** How many are not purged yet. Each takes some heap that only purging frees. */
  default long entries() {
    return 0;
  }

  default long heapBytes() {
    return 0;
  }

  /** Forgets the entries that it can read again. */
  default void dropCache() {}
}

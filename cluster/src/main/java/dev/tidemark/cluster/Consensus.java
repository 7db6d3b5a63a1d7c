package dev.tidemark.cluster;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/**
 * Puts entries in one order that all nodes agree on, and hands them to this node's {@link
 * StateMachine}. An entry is opaque bytes here. A real node uses Ratis, and the simulation has its
 * own implementation.
 */
public interface Consensus extends Closeable {
  /**
   * Begins to follow, vote and answer other nodes. Register every handler with {@link #peers}
   * first.
   *
   * @throws StartException if this node's settings or stored state forbid it
   */
  void start() throws IOException;

  /**
   * On the leader: appends an entry. Success reaches the caller through {@link StateMachine#apply}.
   * If the future fails, the outcome is unknown: the entry may still commit under another leader.
   * This may block while the disk is slow.
   */
  CompletableFuture<?> submit(ByteBuffer entry);

  /** Allows the entries through this index to be deleted. A durable snapshot must cover them. */
  void purgeThrough(long index);

  /** Whether this entry and all earlier ones are deleted, so that no crash can bring them back. */
  boolean isRidOf(long index);

  ConsensusStatus status();

  Membership membership();

  Peers peers();

  default ConsensusMemory memory() {
    return ConsensusMemory.NONE;
  }
}

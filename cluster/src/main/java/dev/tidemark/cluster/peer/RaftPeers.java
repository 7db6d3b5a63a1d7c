package dev.tidemark.cluster.peer;

import dev.tidemark.cluster.Peers;
import java.io.Closeable;
import java.util.function.LongPredicate;

/** One log's calls between nodes, with what Raft needs beyond {@link Peers}. */
public interface RaftPeers extends Peers, Closeable {
  /** Does not connect yet. */
  Line line(String nodeId);

  /**
   * Answers calls from now on.
   *
   * @param onHeartbeat is given the term of each heartbeat of a {@link Line.Rest}, and says without
   *     blocking whether this node follows that term's leader
   */
  void start(LongPredicate onHeartbeat);

  @Override
  void close();
}

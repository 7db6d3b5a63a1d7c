package dev.tidemark.node.logs;

import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.node.LogNode;
import java.io.IOException;
import java.util.function.Consumer;

/** A log that this node has open, with whatever serves it. */
public interface OpenLog extends AutoCloseable {
  /** Opens and starts logs. */
  interface Opener<T extends OpenLog> {
    /** {@code onFailure} has the log closed. */
    T open(String placementId, ClusterConfig config, Consumer<Throwable> onFailure)
        throws IOException;

    /** Deletes what a deleted log has outside this node's data directory. It may block or throw. */
    void forget(String logId);
  }

  LogNode node();

  @Override
  void close();
}

package dev.tidemark.server.grpc.route;

import dev.tidemark.node.logs.OpenLog;
import dev.tidemark.runtime.memory.MemoryPool;

/** A log that calls can be taken to. */
public interface RoutedLog extends OpenLog {
  LocalServices services();

  /** Its share of the memory for open calls. */
  MemoryPool calls();
}

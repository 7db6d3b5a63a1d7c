package dev.tidemark.cluster.disk;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts what one log writes to a disk that is filling up, so that the log which fills it is
 * stopped before the node's other logs are. Any thread.
 */
public final class DiskShare {
  private final AtomicLong writtenBytes = new AtomicLong();
  private volatile int logs = 1;

  /** Counts a Raft entry. */
  public void wrote(int bytes) {
    writtenBytes.addAndGet(bytes);
  }

  /** How many logs the node has, this one included. */
  public void setLogs(int logs) {
    this.logs = logs;
  }

  int logs() {
    return logs;
  }

  /** Since the disk last had plenty of room. */
  long writtenBytes() {
    return writtenBytes.get();
  }

  void startOver() {
    writtenBytes.set(0);
  }
}

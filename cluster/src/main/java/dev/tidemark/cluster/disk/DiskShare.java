package dev.tidemark.cluster.disk;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts what one log writes to a disk that is filling up, so that the log which fills it is
 * stopped before the node's other logs are. Any thread.
 */
public final class DiskShare {
  private final AtomicLong writtenBytes = new AtomicLong();
  private volatile boolean shared;

  /** Since the count began. Guarded by this. */
  private long leastFreeBytes;

  /** Counts a Raft entry. */
  public void wrote(int bytes) {
    writtenBytes.addAndGet(bytes);
  }

  /** Whether the node has other logs. */
  public void setShared(boolean shared) {
    this.shared = shared;
  }

  boolean isShared() {
    return shared;
  }

  long writtenBytes() {
    return writtenBytes.get();
  }

  /** The count starts over while there is plenty of room, and whenever some has been freed. */
  synchronized void review(long freeBytes, long reserveBytes) {
    boolean relieved =
        freeBytes / 2 >= reserveBytes || freeBytes - leastFreeBytes > reserveBytes / 4;
    if (relieved) {
      writtenBytes.set(0);
    }
    leastFreeBytes = relieved ? freeBytes : Math.min(freeBytes, leastFreeBytes);
  }
}

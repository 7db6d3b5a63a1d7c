package dev.tidemark.node;

import dev.tidemark.cluster.ConsensusMemory;
import dev.tidemark.cluster.commit.LeaderRouter;
import dev.tidemark.cluster.disk.DiskShare;
import dev.tidemark.cluster.replica.Replica;
import dev.tidemark.log.EventLog;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Futures;
import java.util.List;

/** What one log takes of its node outside the memory budget, and how to make that less. */
public final class Footprint {
  /** Fewer Raft entries than this are not worth a segment. */
  private static final long MIN_ENTRIES_TO_SEAL = 2000;

  private final EventLog log;
  private final Replica.Parts replica;
  private final DiskShare disk;
  private final Clock clock;

  Footprint(EventLog log, Replica.Parts replica, DiskShare disk, Clock clock) {
    this.log = log;
    this.replica = replica;
    this.disk = disk;
    this.clock = clock;
  }

  public void setDiskShared(boolean shared) {
    disk.setShared(shared);
  }

  /** An estimate of its caches and its Raft entries. */
  public long heapBytes() {
    return log.cacheBytes() + replica.consensus().memory().heapBytes();
  }

  /**
   * Drops its caches. If more than {@code fairBytes} are left, it has its Raft log purged. Slow.
   */
  public void shrink(long fairBytes) {
    ConsensusMemory raft = replica.consensus().memory();
    log.dropCaches();
    raft.dropCache();
    long unsealed =
        replica.consensus().status().commitIndex() - replica.snapshots().durable().getRaftIndex();
    if (raft.heapBytes() > fairBytes && unsealed >= MIN_ENTRIES_TO_SEAL) {
      // A failure needs no handling, since the log will be asked to shrink again.
      var unused =
          Futures.attempt(
              () -> replica.sealing().seal(true, clock.deadlineIn(LeaderRouter.PATIENCE)));
    }
  }

  /** Frees RocksDB's buffers too, for a log that has fallen idle. Slow. */
  public void flush() {
    log.sync(List.of());
  }
}

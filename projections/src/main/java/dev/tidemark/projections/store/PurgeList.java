package dev.tidemark.projections.store;

import dev.tidemark.log.rocks.RocksStore;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The models whose old entries may still be in the store's files. The list is in the store too, so
 * a crash cannot keep a change and lose its purge. Any thread may call.
 */
final class PurgeList {
  /** Shorter and lower than the key of any model. */
  private static final byte[] KEY = {0, 0};

  private final RocksStore database;
  private final StateSender sender;

  /** By model, a number that is new at each marking. */
  private final Map<ModelId, Long> due = new LinkedHashMap<>();

  private long marks;

  /** The transfers that had begun by the last marking. Their snapshots keep old entries alive. */
  private long transfers;

  PurgeList(RocksStore database, StateSender sender) {
    this.database = database;
    this.sender = sender;
    byte[] stored = database.get(KEY);
    for (ByteBuffer in = ByteBuffer.wrap(stored == null ? new byte[0] : stored);
        in.hasRemaining(); ) {
      due.put(new ModelId(in.getLong(), in.getLong()), 0L);
    }
  }

  synchronized void mark(ModelId id) {
    due.put(id, ++marks);
    transfers = sender.begun();
    store();
  }

  /** Slow, and for one thread at a time. False if it has to wait for a transfer. */
  boolean purge() {
    Map<ModelId, Long> taken;
    synchronized (this) {
      if (due.isEmpty() || !sender.hasEnded(transfers)) {
        return due.isEmpty();
      }
      taken = new LinkedHashMap<>(due);
    }
    taken.keySet().forEach(id -> database.compact(id.checkpointKey(), id.endKey()));
    synchronized (this) {
      taken.forEach(due::remove);
      store();
    }
    // The manifest names the first and last key of each file. This writes one that knows only the
    // new files.
    database.flush();
    return true;
  }

  private void store() {
    ByteBuffer out = ByteBuffer.allocate(2 * Long.BYTES * due.size());
    due.keySet().forEach(id -> out.putLong(id.generation()).putLong(id.fingerprint()));
    database.write(batch -> batch.put(KEY, out.array()));
  }
}

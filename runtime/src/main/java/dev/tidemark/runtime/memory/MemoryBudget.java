package dev.tidemark.runtime.memory;

import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/**
 * How much memory a node may hold for its clients and propagators, on the heap and off it together.
 * It only counts: those who hold memory ask it first, and wait or refuse when there is no room.
 *
 * <p>Each {@link MemoryUse} has a pool. Part of the budget is reserved for each pool, so that no
 * use can stop another. The rest is shared, and goes to whichever pool needs it, up to that pool's
 * limit. Any thread may call.
 */
public final class MemoryBudget {
  private static final int HEAP_PARTS = 64;

  /** The other 20 are for the log's and Raft's caches, the JavaScript engine and the collector. */
  private static final int BUDGET_PARTS = 44;

  private final long totalBytes;
  private final Map<MemoryUse, MemoryPool> pools = new EnumMap<>(MemoryUse.class);

  /** The budget of a node whose heap may grow to this size. */
  public MemoryBudget(long heapBytes) {
    long partBytes = heapBytes / HEAP_PARTS;
    totalBytes = BUDGET_PARTS * partBytes;
    var sharedFreeBytes = new AtomicLong(totalBytes);
    for (MemoryUse use : MemoryUse.values()) {
      long reservedBytes = use.reservedParts * partBytes;
      sharedFreeBytes.addAndGet(-reservedBytes);
      pools.put(use, new NodePool(reservedBytes, use.limitParts * partBytes, sharedFreeBytes));
    }
  }

  private MemoryBudget(MemoryBudget whole, BooleanSupplier contested) {
    totalBytes = whole.totalBytes;
    whole.pools.forEach((use, pool) -> pools.put(use, new PoolShare(pool, contested)));
  }

  /** One log's view of this budget. {@code contested} says whether the node has other logs. */
  public MemoryBudget share(BooleanSupplier contested) {
    return new MemoryBudget(this, contested);
  }

  public long totalBytes() {
    return totalBytes;
  }

  public MemoryPool pool(MemoryUse use) {
    return Objects.requireNonNull(pools.get(use));
  }
}

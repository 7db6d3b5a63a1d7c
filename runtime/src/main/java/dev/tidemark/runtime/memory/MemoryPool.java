package dev.tidemark.runtime.memory;

/** The part of a {@link MemoryBudget} that one use draws on. Any thread, and no call blocks. */
public abstract sealed class MemoryPool permits NodePool, PoolShare {
  public abstract long usedBytes();

  /** How much more it could take at this moment, given what the other pools hold. */
  public abstract long freeBytes();

  /** Takes the bytes if there is room. An empty pool always has room, so that work goes on. */
  public final boolean tryTake(long bytes) {
    return tryTake(bytes, 0);
  }

  /** Takes the bytes only if {@code spareBytes} are still free afterwards, or the pool is empty. */
  abstract boolean tryTake(long bytes, long spareBytes);

  /** Counts bytes that are held already, whether or not there is room for them. */
  public abstract void take(long bytes);

  public abstract void release(long bytes);

  /** Returns when some of this pool has been released since the last call, or after the time. */
  abstract void awaitRelease(long millis) throws InterruptedException;
}

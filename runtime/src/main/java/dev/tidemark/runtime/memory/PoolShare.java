package dev.tidemark.runtime.memory;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/**
 * What one log holds of a node's pool. While the node has other logs, it may hold no more than is
 * still free, so each flooded log leaves room for the next.
 */
final class PoolShare extends MemoryPool {
  private final MemoryPool whole;
  private final BooleanSupplier contested;
  private final AtomicLong usedBytes = new AtomicLong();

  PoolShare(MemoryPool whole, BooleanSupplier contested) {
    this.whole = whole;
    this.contested = contested;
  }

  @Override
  public long usedBytes() {
    return usedBytes.get();
  }

  @Override
  public long freeBytes() {
    return Math.max(0, whole.freeBytes() - leftForOthers());
  }

  private long leftForOthers() {
    return contested.getAsBoolean() ? usedBytes.get() : 0;
  }

  @Override
  boolean tryTake(long bytes, long spareBytes) {
    boolean taken = whole.tryTake(bytes, spareBytes + leftForOthers());
    if (taken) {
      usedBytes.addAndGet(bytes);
    }
    return taken;
  }

  @Override
  public void take(long bytes) {
    whole.take(bytes);
    usedBytes.addAndGet(bytes);
  }

  @Override
  public void release(long bytes) {
    usedBytes.addAndGet(-bytes);
    whole.release(bytes);
  }

  @Override
  void awaitRelease(long millis) throws InterruptedException {
    whole.awaitRelease(millis);
  }
}

package dev.tidemark.runtime.memory;

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** The part of a {@link MemoryBudget} that one use draws on. All logs of the node share it. */
final class NodePool extends MemoryPool {
  private final long reservedBytes;
  private final long limitBytes;
  private final AtomicLong sharedFreeBytes;
  private final AtomicLong usedBytes = new AtomicLong();
  private final Semaphore releases = new Semaphore(0);

  NodePool(long reservedBytes, long limitBytes, AtomicLong sharedFreeBytes) {
    this.reservedBytes = reservedBytes;
    this.limitBytes = limitBytes;
    this.sharedFreeBytes = sharedFreeBytes;
  }

  @Override
  public long usedBytes() {
    return usedBytes.get();
  }

  @Override
  public long freeBytes() {
    long used = usedBytes.get();
    long available = Math.max(0, reservedBytes - used) + Math.max(0, sharedFreeBytes.get());
    return Math.max(0, Math.min(limitBytes - used, available));
  }

  @Override
  boolean tryTake(long bytes, long spareBytes) {
    while (true) {
      long used = usedBytes.get();
      if (used > 0 && bytes + spareBytes > freeBytes()) {
        return false;
      } else if (usedBytes.compareAndSet(used, used + bytes)) {
        share(used, used + bytes);
        return true;
      }
    }
  }

  @Override
  public void take(long bytes) {
    long before = usedBytes.getAndAdd(bytes);
    share(before, before + bytes);
  }

  @Override
  public void release(long bytes) {
    long before = usedBytes.getAndAdd(-bytes);
    if (before < bytes) {
      throw new IllegalStateException("released " + bytes + " bytes, of " + before + " taken");
    }
    share(before, before - bytes);
    if (releases.availablePermits() == 0) {
      releases.release();
    }
  }

  private void share(long usedBefore, long usedAfter) {
    long more = Math.max(reservedBytes, usedAfter) - Math.max(reservedBytes, usedBefore);
    if (more != 0) {
      sharedFreeBytes.addAndGet(-more);
    }
  }

  @Override
  void awaitRelease(long millis) throws InterruptedException {
    boolean unused = releases.tryAcquire(millis, TimeUnit.MILLISECONDS);
  }
}

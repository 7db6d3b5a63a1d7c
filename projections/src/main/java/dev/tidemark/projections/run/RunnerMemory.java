package dev.tidemark.projections.run;

import dev.tidemark.runtime.memory.MemoryBudget;
import dev.tidemark.runtime.memory.MemoryClaim;
import dev.tidemark.runtime.memory.MemoryQueue;
import dev.tidemark.runtime.memory.MemoryUse;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One runner's share of the node's memory budget. The runner waits for room before each batch.
 * Between batches it keeps its script and caches if there is room for them, and otherwise drops
 * them, since it can load them again.
 */
final class RunnerMemory implements AutoCloseable {
  /** About the most that a page of events, their parsed forms and a batch of states take. */
  private static final long BATCH_BYTES = 16 << 20;

  /** A script this small is always kept, so that large ones cannot slow it down. */
  private static final long SMALL_SCRIPT_BYTES = 1 << 20;

  private final MemoryQueue live;
  private final MemoryQueue behind;
  private final MemoryClaim batch;
  private final MemoryClaim script;
  private final MemoryClaim caches;
  private final MemoryClaim repair;

  private RunnerMemory(MemoryBudget budget, MemoryQueue live, MemoryQueue behind) {
    this.live = live;
    this.behind = behind;
    batch = new MemoryClaim(budget.pool(MemoryUse.PROJECTION_BATCHES));
    script = new MemoryClaim(budget.pool(MemoryUse.PROJECTION_CACHES));
    caches = new MemoryClaim(budget.pool(MemoryUse.PROJECTION_CACHES));
    repair = new MemoryClaim(budget.pool(MemoryUse.PROJECTION_CACHES));
  }

  /**
   * Returns a factory for the runners of one node. Projections that are behind wait in a separate
   * queue and leave room for one batch, so that slow and rebuilding ones do not hold up those that
   * are live.
   */
  static Supplier<RunnerMemory> sharing(MemoryBudget budget) {
    var live = new MemoryQueue(budget.pool(MemoryUse.PROJECTION_BATCHES), 0);
    var behind = new MemoryQueue(budget.pool(MemoryUse.PROJECTION_BATCHES), BATCH_BYTES);
    return () -> new RunnerMemory(budget, live, behind);
  }

  /** Blocks until other runners' batches leave room for this one. */
  void awaitBatch(boolean caughtUp) throws InterruptedException {
    batch.release();
    (caughtUp ? live : behind).take(batch, BATCH_BYTES);
  }

  /**
   * Gives back the room of a batch, so that other projections need not wait for a runner that is
   * stuck. Any thread may call.
   */
  void releaseBatch() {
    batch.release();
  }

  /**
   * Adjusts the claims to what the runner holds now. Call it after every step, whether or not that
   * worked on a batch.
   */
  void settle(@Nullable ModelBuilder builder, ReloadingScript loadedScript, long repairBytes) {
    repair.set(repairBytes);
    loadedScript.forgetEvent();
    long scriptBytes = loadedScript.heapBytes();
    if (scriptBytes <= SMALL_SCRIPT_BYTES) {
      script.set(scriptBytes);
    } else if (!script.trySet(scriptBytes)) {
      loadedScript.unload();
      script.release();
    }
    if (builder == null) {
      caches.release();
    } else if (!caches.trySet(builder.cachedBytes())) {
      builder.dropCaches();
      caches.release();
    }
    batch.set(builder == null ? 0 : builder.heldBytes());
  }

  @Override
  public void close() {
    batch.release();
    script.release();
    caches.release();
    repair.release();
  }
}

package dev.tidemark.projections.query;

import dev.tidemark.policy.proto.Horizon;
import dev.tidemark.projections.js.KeyState;
import dev.tidemark.projections.store.ModelCheckpoint;
import dev.tidemark.projections.store.ModelId;
import dev.tidemark.projections.store.PendingChanges;
import dev.tidemark.projections.store.RowChange;
import dev.tidemark.projections.store.RowPage;
import dev.tidemark.projections.store.RowPageRequest;
import dev.tidemark.projections.store.StateCache;
import dev.tidemark.projections.store.StateStore;
import dev.tidemark.runtime.memory.MemoryPool;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One generation's rows and progress on this node. Its runner writes, and any thread may read. Rows
 * and progress change together, under the monitor.
 *
 * <p>A batch is readable before it is stored, so that acknowledgements need not wait for the write.
 * Whoever uses the store first completes that write, through {@link #storeBatch}.
 */
public final class QueryModel {
  // Progress over events that the filter leaves out is stored only this often.
  private static final long MAX_UNSTORED_EVENTS = 10_000;

  private final String name;
  private final ModelId id;
  private final StateStore store;
  // At or past the stored checkpoint. Any selected event between the two is in the unstored batch.
  private volatile ModelCheckpoint progress;
  private volatile @Nullable PendingChanges unstored;
  // Counts rebuilds, so that work begun before one is not stored after it.
  private volatile int build;
  // Queries may have been told that it passed this position, so older rows must not be shown.
  private long promised;

  /** The runner's cache, while queries may be answered from it. It is never behind the progress. */
  private volatile @Nullable StateCache sharedCache;

  private final MemoryPool watchMemory;
  private final Set<RowWatch> watches = new LinkedHashSet<>();
  private long changedChars;
  private boolean retired;

  public QueryModel(String name, ModelId id, StateStore store, MemoryPool watchMemory) {
    this.watchMemory = watchMemory;
    this.name = name;
    this.id = id;
    this.store = store;
    progress = store.checkpoint(id);
  }

  public ModelId id() {
    return id;
  }

  public ModelCheckpoint progress() {
    return progress;
  }

  public int build() {
    return build;
  }

  /**
   * A view of the stored state for the runner, which must pass the same cache to {@link #advance}.
   */
  public PendingChanges.Base base(StateCache cache) {
    return new PendingChanges.Base() {
      @Override
      public KeyState get(String key) {
        KeyState cached = cache.get(key);
        if (cached != null) {
          return cached;
        }
        storeBatch();
        String state = store.get(id, ModelId.Table.STATES, key);
        return state != null && progress.transformed()
            ? new KeyState(key, state, store.get(id, ModelId.Table.ROWS, key))
            : KeyState.plain(key, state);
      }

      @Override
      public byte @Nullable [] windowEntry(byte[] key) {
        return QueryModel.this.windowEntry(key);
      }

      @Override
      public byte @Nullable [] firstWindowEntry(byte[] from, byte[] to) {
        storeBatch();
        return store.firstWindowEntry(id, from, to);
      }
    };
  }

  /** Reads one entry of the model's windows, or null if there is none. It waits for no write. */
  public byte @Nullable [] windowEntry(byte[] key) {
    PendingChanges batch = unstored;
    return batch != null && batch.changesWindowEntry(key)
        ? batch.windowEntry(key)
        : store.windowEntry(id, key);
  }

  /**
   * Takes over a batch, whose rows are readable on return. Follow it with {@link #storeBatch}. Does
   * nothing if a rebuild has begun since {@code ofBuild}.
   */
  public synchronized void advance(
      int ofBuild, PendingChanges pending, ModelCheckpoint next, StateCache cache) {
    if (ofBuild != build) {
      return;
    }
    storeBatch();
    boolean worthStoring =
        !pending.isEmpty()
            || next.position() - store.checkpoint(id).position() >= MAX_UNSTORED_EVENTS;
    cache.putAll(pending, next.position());
    // These three allocate nothing, so a full heap cannot part the batch from its progress.
    unstored = worthStoring ? pending : null;
    sharedCache = next.position() >= promised ? cache : null;
    progress = next;
    tellWatches(pending);
  }

  private void tellWatches(PendingChanges pending) {
    List<RowChange> changes = watches.isEmpty() ? List.of() : pending.takeChanges();
    if (!changes.isEmpty()) {
      changedChars += pending.chars();
      var batch = new RowWatch.Batch(changes, changedChars, pending.chars());
      watches.forEach(watch -> watch.offer(batch, pending.edits().keySet()));
    }
  }

  /** Writes the last batch with its checkpoint, unless that has been done. */
  public void storeBatch() {
    if (unstored == null) {
      return; // The runner asks before each read, and need not wait for a query's.
    }
    synchronized (this) {
      PendingChanges batch = unstored;
      if (batch != null) {
        store.write(id, batch, progress);
        unstored = null;
      }
    }
  }

  /** Starts a watch. The callback runs under the monitor when there is news, and must not block. */
  public synchronized RowWatch watch(String selector, boolean exact, Runnable wake) {
    if (retired) {
      throw ProjectionBehindException.gone(name);
    }
    checkNotRebuilding(progress.position());
    var watch = new RowWatch(this, selector, exact, wake, watchMemory);
    watches.add(watch);
    return watch;
  }

  synchronized void forget(RowWatch watch) {
    watches.remove(watch);
    watch.dropQueue();
  }

  /** Ends all watches and refuses new ones, since this generation has stopped. */
  public synchronized void retire() {
    retired = true;
    endWatches("has been replaced, reset or stopped");
  }

  private void endWatches(String why) {
    List.copyOf(watches).forEach(watch -> watch.end("projection \"" + name + "\" " + why));
    watches.clear();
  }

  public synchronized void storeProgress() {
    storeBatch();
    if (!progress.equals(store.checkpoint(id))) {
      store.write(id, progress);
    }
  }

  /** Takes over the result of a repair, and stores it. The runner must not use its cache again. */
  public synchronized void repair(PendingChanges changes, int applied, long catalogVersion) {
    storeBatch();
    ModelCheckpoint repaired = progress.repaired(applied, catalogVersion);
    // It is stored before its progress shows, since whoever sees that may begin the purge.
    store.markForPurge(id);
    store.write(id, changes, repaired);
    store.markForPurge(id);
    sharedCache = null;
    progress = repaired;
    tellWatches(changes);
  }

  /** Moves to the horizon of a rebase that starts from this model's state. */
  public synchronized void rebase(Horizon horizon, long catalogVersion) {
    progress = progress.under(horizon, catalogVersion);
    storeProgress();
  }

  /**
   * Erases the model to make room for another node's copy, which is at that position. Returns the
   * build number to pass to {@link #copy} and {@link #endCopy}.
   */
  public synchronized int beginCopy(long position) {
    rebuild(Long.MAX_VALUE);
    promised = Math.max(promised, position);
    progress = ModelCheckpoint.PARTIAL;
    storeProgress();
    return build;
  }

  /** Stores part of another node's copy. The list has keys and values in turn. */
  public synchronized void copy(int ofBuild, List<byte[]> entries) {
    if (ofBuild == build) {
      store.putAll(entries);
    }
  }

  public synchronized void endCopy(int ofBuild, ModelCheckpoint copied) {
    if (ofBuild == build) {
      progress = copied;
      storeProgress();
    }
  }

  /**
   * Erases the model. Queries fail until it has again reached its present position, or {@code
   * lastValid} if that is lower.
   */
  public synchronized void rebuild(long lastValid) {
    promised = Math.min(lastValid, Math.max(promised, progress.position()));
    sharedCache = null;
    unstored = null;
    endWatches("is being rebuilt");
    store.erase(id);
    progress = ModelCheckpoint.START;
    // Written last and read first, so that the runner never sees a new build with the old progress.
    build = build + 1;
  }

  public synchronized RowPage get(String key, boolean untransformed) {
    checkNotRebuilding(progress.position());
    RowPage cached = getCached(key, untransformed);
    if (cached != null) {
      return cached;
    }
    storeBatch();
    String row = store.get(id, untransformed ? ModelId.Table.STATES : progress.rowTable(), key);
    return RowPage.ofKey(key, row, progress.position());
  }

  /**
   * Like {@link #get}, but it waits for neither the store nor a batch. Null if the key is not
   * cached.
   */
  public @Nullable RowPage getCached(String key, boolean untransformed) {
    StateCache cache = sharedCache;
    return cache == null ? null : cache.row(key, untransformed);
  }

  /** Scans outside the monitor, so a long page does not hold up the runner. */
  public RowPage list(RowPageRequest request) {
    while (true) {
      int ofBuild;
      long passed;
      synchronized (this) {
        ofBuild = build;
        passed = progress.position();
        checkNotRebuilding(passed);
        storeBatch();
      }
      RowPage stored = store.list(id, request);
      synchronized (this) {
        if (ofBuild == build) {
          // If the stored position is the lower one, no selected event lies between the two.
          return new RowPage(
              stored.rows(),
              Math.max(passed, stored.position()),
              stored.nextPageToken(),
              stored.count());
        }
      }
    }
  }

  private void checkNotRebuilding(long position) {
    if (position < promised) {
      throw new ProjectionBehindException(
          name,
          position,
          "is being rebuilt on this node: it is at " + position + " of " + promised);
    }
  }
}

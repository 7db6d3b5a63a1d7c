package dev.tidemark.projections;

import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One generation's rows and progress on this node. Its runner writes, and any thread reads. The
 * monitor makes a write and the progress it brings one step.
 */
final class QueryModel {
  // Progress over events that the filter leaves out is stored only this often.
  private static final long MAX_UNSTORED_EVENTS = 10_000;

  private final String name;
  private final ModelId id;
  private final StateStore store;
  // At or past the stored checkpoint, with no selected event between the two.
  private volatile Checkpoint progress;
  // Counts rebuilds, so that work begun before one is not stored after it.
  private volatile int build;
  // Queries may have been told that it passed this position, so older rows must not be shown.
  private long promised;

  QueryModel(String name, ModelId id, StateStore store) {
    this.name = name;
    this.id = id;
    this.store = store;
    progress = store.checkpoint(id);
  }

  ModelId id() {
    return id;
  }

  Checkpoint progress() {
    return progress;
  }

  int build() {
    return build;
  }

  @Nullable String state(String key) {
    return store.get(id, ModelId.Table.STATES, key);
  }

  /** The rows are readable on return. Does nothing if a rebuild has begun since {@code ofBuild}. */
  synchronized void advance(int ofBuild, Collection<Update> updates, Checkpoint next) {
    if (ofBuild != build) {
      return;
    }
    if (!updates.isEmpty()
        || next.position() - store.checkpoint(id).position() >= MAX_UNSTORED_EVENTS) {
      store.write(id, updates, next);
    }
    progress = next;
  }

  synchronized void storeProgress() {
    if (!progress.equals(store.checkpoint(id))) {
      store.write(id, List.of(), progress);
    }
  }

  /** Forgets everything. Queries fail until it is back where it was, or at {@code lastValid}. */
  synchronized void rebuild(long lastValid) {
    promised = Math.min(lastValid, Math.max(promised, progress.position()));
    store.erase(id);
    progress = Checkpoint.START;
    // Last, since the runner reads it first: a new build never comes with the old progress.
    build = build + 1;
  }

  synchronized Rows get(String key) {
    checkNotRebuilding(progress.position());
    String row = store.get(id, progress.rowTable(), key);
    return new Rows(
        row == null ? List.of() : List.of(new Rows.Row(key, row)), progress.position(), false);
  }

  /** Scans outside the monitor, so a long page does not hold up the runner. */
  Rows list(String prefix, @Nullable String afterKey, int maxRows) {
    while (true) {
      int ofBuild;
      long passed;
      synchronized (this) {
        ofBuild = build;
        passed = progress.position();
        checkNotRebuilding(passed);
      }
      Rows stored = store.list(id, prefix, afterKey, maxRows);
      synchronized (this) {
        if (ofBuild == build) {
          // If the stored position is the lower one, no selected event lies between the two.
          return new Rows(stored.rows(), Math.max(passed, stored.position()), stored.more());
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

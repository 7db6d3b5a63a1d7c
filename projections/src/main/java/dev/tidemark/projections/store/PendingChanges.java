package dev.tidemark.projections.store;

import dev.tidemark.projections.js.KeyState;
import dev.tidemark.projections.js.ScriptFailure;
import dev.tidemark.projections.js.ScriptLimits;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Changes to a query model that are not stored yet. A read sees them in place of what is stored.
 * The changes of the current event are kept or undone together.
 *
 * <p>Beside states and rows it holds window entries: ordered keys and values, in bytes, that
 * windowed projections keep.
 */
public final class PendingChanges {
  /** The stored state beneath the changes. */
  public interface Base {
    KeyState get(String key);

    byte @Nullable [] windowEntry(byte[] key);

    /**
     * The lowest key of a window entry that is at least {@code from} and below {@code to}, or null.
     */
    byte @Nullable [] firstWindowEntry(byte[] from, byte[] to);
  }

  /** A row's index entries before and after a change. */
  record Reindexing(NavigableMap<byte[], byte[]> before, NavigableMap<byte[], byte[]> after) {}

  /** A key's new state, and the row that it had before. */
  public record Edit(@Nullable String oldRow, KeyState update, @Nullable Reindexing reindexing) {
    public boolean changesRow() {
      return !Objects.equals(oldRow, update.row());
    }

    Edit then(Edit later) {
      Reindexing last = later.reindexing;
      return new Edit(
          oldRow,
          later.update,
          reindexing == null || last == null
              ? (last == null ? reindexing : last)
              : new Reindexing(reindexing.before(), last.after()));
    }
  }

  private static final int ENTRY_OVERHEAD_CHARS = 16;
  private static final long ENTRY_HEAP_BYTES = 160;

  private final Base base;
  private final Map<String, Edit> edits = new HashMap<>();

  /** An empty value marks an entry that is deleted. */
  private final NavigableMap<byte[], Optional<byte[]>> windowEntries =
      new TreeMap<>(Arrays::compareUnsigned);

  private List<RowChange> changes = new ArrayList<>();
  private long chars;

  // The current event's changes. Its window entries go straight into the map above, since they must
  // be read in order with the others.
  private final Map<String, Edit> staged = new LinkedHashMap<>();
  private final Deque<Runnable> undoWindowEntries = new ArrayDeque<>();
  private long stagedChars;

  public PendingChanges(Base base) {
    this.base = base;
  }

  public KeyState get(String key) {
    Edit edit = staged.isEmpty() ? null : staged.get(key);
    edit = edit != null ? edit : edits.get(key);
    return edit != null ? edit.update() : base.get(key);
  }

  /**
   * Changes a key. {@code before} is what {@link #get} returned for it, which saves reading it
   * again. Index entries count towards the event's limit too, since they can be far larger than
   * their row.
   */
  public void put(KeyState before, KeyState after, List<String> indexedFields)
      throws ScriptFailure {
    Reindexing reindexing = null;
    count(Math.max(before.sizeChars(), after.sizeChars()));
    if (!indexedFields.isEmpty() && !Objects.equals(before.row(), after.row())) {
      var indexes = new IndexEntries(indexedFields);
      reindexing =
          new Reindexing(
              indexes.entries(after.key(), before.row()),
              indexes.entries(after.key(), after.row()));
      count(
          IndexEntries.sizeBytes(reindexing.before()) + IndexEntries.sizeBytes(reindexing.after()));
    }
    staged.merge(after.key(), new Edit(before.row(), after, reindexing), Edit::then);
  }

  public byte @Nullable [] windowEntry(byte[] key) {
    Optional<byte[]> pendingEntry = windowEntries.get(key);
    return pendingEntry != null ? pendingEntry.orElse(null) : base.windowEntry(key);
  }

  /** A null value deletes the entry. */
  public void putWindowEntry(byte[] key, byte @Nullable [] value) throws ScriptFailure {
    Optional<byte[]> before = windowEntries.put(key, Optional.ofNullable(value));
    undoWindowEntries.push(() -> windowEntries.compute(key, (same, after) -> before));
    count(key.length + (value == null ? 0 : value.length));
  }

  /** As {@link Base#firstWindowEntry}. */
  public byte @Nullable [] firstWindowEntry(byte[] from, byte[] to) {
    if (Arrays.compareUnsigned(from, to) >= 0) {
      return null;
    }
    byte[] pendingEntry = null;
    for (Map.Entry<byte[], Optional<byte[]>> windowEntry :
        windowEntries.subMap(from, to).entrySet()) {
      if (windowEntry.getValue().isPresent()) {
        pendingEntry = windowEntry.getKey();
        break;
      }
    }
    byte[] end = pendingEntry == null ? to : pendingEntry;
    byte[] stored = base.firstWindowEntry(from, end);
    while (stored != null && windowEntries.containsKey(stored)) {
      stored = base.firstWindowEntry(KeyBytes.after(stored), end);
    }
    return stored != null ? stored : pendingEntry;
  }

  private void count(int size) throws ScriptFailure {
    stagedChars += ENTRY_OVERHEAD_CHARS + size;
    if (stagedChars > ScriptLimits.MAX_EFFECT_CHARS) {
      throw ScriptFailure.everywhere(
          "the event changes more than "
              + (ScriptLimits.MAX_EFFECT_CHARS >> 20)
              + " MiB of state and index entries",
          0);
    }
  }

  /** The current event's changes so far. */
  public Collection<Edit> staged() {
    return staged.values();
  }

  public long stagedChars() {
    return stagedChars;
  }

  public void keep(long position) {
    for (Edit edit : staged.values()) {
      edits.merge(edit.update().key(), edit, Edit::then);
      if (edit.changesRow()) {
        changes.add(new RowChange(edit.update().key(), edit.update().row(), position));
      }
    }
    chars += stagedChars;
    endEvent();
  }

  public void undo() {
    undoWindowEntries.forEach(Runnable::run);
    endEvent();
  }

  private void endEvent() {
    staged.clear();
    undoWindowEntries.clear();
    stagedChars = 0;
  }

  public Map<String, Edit> edits() {
    return edits;
  }

  /** An empty value marks an entry that is deleted. */
  public Map<byte[], Optional<byte[]>> windowEntries() {
    return windowEntries;
  }

  /** Returns the changes of rows since the last call, in order, and forgets them. */
  public List<RowChange> takeChanges() {
    List<RowChange> taken = changes;
    changes = new ArrayList<>();
    return taken;
  }

  /** The approximate size of the changes that have been kept. */
  public long chars() {
    return chars;
  }

  /** About how much of the heap the kept changes take. It looks at each of them. */
  public long heapBytes() {
    long bytes = 0;
    for (Edit edit : edits.values()) {
      bytes += ENTRY_HEAP_BYTES + 2L * edit.update().sizeChars();
      Reindexing reindexing = edit.reindexing();
      if (reindexing != null) {
        bytes +=
            IndexEntries.sizeBytes(reindexing.after())
                + ENTRY_HEAP_BYTES * reindexing.after().size();
      }
    }
    for (Map.Entry<byte[], Optional<byte[]>> entry : windowEntries.entrySet()) {
      bytes +=
          ENTRY_HEAP_BYTES
              + entry.getKey().length
              + entry.getValue().map(value -> value.length).orElse(0);
    }
    return bytes;
  }

  public boolean changesWindowEntry(byte[] key) {
    return windowEntries.containsKey(key);
  }

  public boolean isEmpty() {
    return edits.isEmpty() && windowEntries.isEmpty();
  }
}

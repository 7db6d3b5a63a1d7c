package dev.tidemark.projections.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.rocks.RocksBatch;
import dev.tidemark.log.rocks.RocksCursor;
import dev.tidemark.log.rocks.RocksReader;
import dev.tidemark.log.rocks.RocksStore;
import dev.tidemark.projections.js.KeyState;
import dev.tidemark.projections.store.ModelId.Table;
import dev.tidemark.runtime.Environment;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The states, rows and checkpoints of all query models. Any thread may call. */
public final class StateStore implements AutoCloseable {
  /** Its place within the directory of the projections. */
  public static final String DIRECTORY = "state";

  private final Map<ModelId, ModelCheckpoint> checkpoints = new ConcurrentHashMap<>();
  private final RocksStore database;
  private final StateSender sender;
  private final PurgeList purges;
  private volatile Consumer<Throwable> failureListener = failure -> {};

  public StateStore(Path dir, Environment environment) {
    database =
        StateDatabase.open(dir, this::loadCheckpoints, failure -> failureListener.accept(failure));
    sender = new StateSender(database, environment);
    purges = new PurgeList(database, sender);
  }

  /** Sets who is told of each failure, on the thread that met it, which may be a query's. */
  public void onFailure(Consumer<Throwable> listener) {
    failureListener = listener;
  }

  public StateSender sender() {
    return sender;
  }

  /** Writes raw entries. The list has keys and values in turn. */
  public void putAll(List<byte[]> entries) {
    database.write(
        batch -> {
          for (int i = 0; i < entries.size(); i += 2) {
            batch.put(entries.get(i), entries.get(i + 1));
          }
        });
  }

  private void loadCheckpoints(RocksReader reader) {
    checkpoints.clear();
    try (RocksCursor keys = reader.iterate()) {
      keys.seek(new ModelId(0, 0).checkpointKey());
      while (keys.isValid()) {
        ModelId id = ModelId.ofKey(keys.key());
        checkpoints.put(id, ModelCheckpoint.decode(keys.value()));
        keys.seek(id.endKey());
      }
    }
  }

  /** Every model that has a stored checkpoint, oldest generation first. */
  public List<ModelId> models() {
    return checkpoints.keySet().stream()
        .sorted(
            Comparator.comparingLong(ModelId::generation).thenComparingLong(ModelId::fingerprint))
        .toList();
  }

  /** The model's stored checkpoint. It is kept in memory, so this does no I/O. */
  public ModelCheckpoint checkpoint(ModelId id) {
    return checkpoints.getOrDefault(id, ModelCheckpoint.START);
  }

  public @Nullable String get(ModelId id, Table table, String key) {
    byte[] value = database.get(id.key(table, key));
    return value == null ? null : new String(value, UTF_8);
  }

  public byte @Nullable [] windowEntry(ModelId id, byte[] key) {
    return database.get(id.key(Table.WINDOWS, key));
  }

  /**
   * The lowest key of a window entry that is at least {@code from} and below {@code to}, or null.
   */
  public byte @Nullable [] firstWindowEntry(ModelId id, byte[] from, byte[] to) {
    Optional<byte[]> found =
        database.read(
            reader -> {
              try (RocksCursor windowEntries =
                  reader.iterate(id.key(Table.WINDOWS, from), id.key(Table.WINDOWS, to))) {
                windowEntries.seekToFirst();
                return windowEntries.isValid()
                    ? Optional.of(windowEntries.key())
                    : Optional.empty();
              }
            });
    return found.map(key -> Arrays.copyOfRange(key, ModelId.PREFIX_BYTES, key.length)).orElse(null);
  }

  public void write(ModelId id, ModelCheckpoint checkpoint) {
    database.write(batch -> batch.put(id.checkpointKey(), checkpoint.encode()));
    checkpoints.put(id, checkpoint);
  }

  /** Stores the changes, their index entries and the checkpoint in one atomic write. */
  public void write(ModelId id, PendingChanges pending, ModelCheckpoint checkpoint) {
    database.write(
        batch -> {
          for (PendingChanges.Edit edit : pending.edits().values()) {
            KeyState update = edit.update();
            set(batch, id.key(Table.STATES, update.key()), bytes(update.state()));
            if (checkpoint.transformed()) {
              set(batch, id.key(Table.ROWS, update.key()), bytes(update.row()));
            }
            PendingChanges.Reindexing reindexing = edit.reindexing();
            if (reindexing != null) {
              reindex(batch, id, reindexing.before(), reindexing.after());
            }
          }
          for (Map.Entry<byte[], Optional<byte[]>> windowEntry :
              pending.windowEntries().entrySet()) {
            set(
                batch,
                id.key(Table.WINDOWS, windowEntry.getKey()),
                windowEntry.getValue().orElse(null));
          }
          batch.put(id.checkpointKey(), checkpoint.encode());
        });
    checkpoints.put(id, checkpoint);
  }

  private static void reindex(
      RocksBatch batch, ModelId id, Map<byte[], byte[]> before, Map<byte[], byte[]> after) {
    for (byte[] key : before.keySet()) {
      if (!after.containsKey(key)) {
        batch.delete(id.key(Table.INDEXES, key));
      }
    }
    for (Map.Entry<byte[], byte[]> entry : after.entrySet()) {
      if (!Arrays.equals(entry.getValue(), before.get(entry.getKey()))) {
        batch.put(id.key(Table.INDEXES, entry.getKey()), entry.getValue());
      }
    }
  }

  private static void set(RocksBatch batch, byte[] key, byte @Nullable [] value) {
    if (value == null) {
      batch.delete(key);
    } else {
      batch.put(key, value);
    }
  }

  private static byte @Nullable [] bytes(@Nullable String text) {
    return text == null ? null : text.getBytes(UTF_8);
  }

  /**
   * Deletes a model. A write that races with this leaves the model listed, so it can be erased
   * again.
   */
  public void erase(ModelId id) {
    checkpoints.remove(id);
    purges.mark(id);
    database.write(batch -> batch.deleteRange(id.checkpointKey(), id.endKey()));
    purges.mark(id);
  }

  /**
   * Has the next purge cover a model. Call it before a change, for the sake of a crash, and again
   * after it, since a purge may have run in between.
   */
  public void markForPurge(ModelId id) {
    purges.mark(id);
  }

  /**
   * Takes the old entries of erased and marked models out of every file. Slow, and for one thread
   * at a time. False if a transfer that began earlier still needs some of them.
   */
  public boolean purge() {
    return purges.purge();
  }

  /** Reads a page of rows from one snapshot, with the position that is stored in it. */
  public RowPage list(ModelId id, RowPageRequest request) {
    return RowPageReader.read(database, id, request);
  }

  public void flush() {
    database.flush();
  }

  @Override
  public void close() {
    sender.close();
    database.close();
  }
}

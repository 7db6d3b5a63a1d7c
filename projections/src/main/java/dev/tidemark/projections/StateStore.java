package dev.tidemark.projections;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.projections.ModelId.Table;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;

/** The states, rows and checkpoints of all query models. Any thread. */
final class StateStore implements AutoCloseable {
  private static final int MAX_PAGE_BYTES = 2 << 20;

  private final Map<ModelId, Checkpoint> checkpoints = new ConcurrentHashMap<>();
  private final Database database;

  StateStore(Path dir) {
    database = new Database(dir, this::loadCheckpoints);
  }

  private boolean loadCheckpoints(RocksDB db) throws RocksDBException {
    checkpoints.clear();
    try (RocksIterator keys = db.newIterator()) {
      keys.seek(new ModelId(0, 0).checkpointKey());
      while (keys.isValid()) {
        ModelId id = ModelId.ofKey(keys.key());
        checkpoints.put(id, Checkpoint.decode(keys.value()));
        keys.seek(id.endKey());
      }
      keys.status();
    }
    return true;
  }

  Set<ModelId> models() {
    return Set.copyOf(checkpoints.keySet());
  }

  /** From memory. */
  Checkpoint checkpoint(ModelId id) {
    return checkpoints.getOrDefault(id, Checkpoint.START);
  }

  @Nullable String get(ModelId id, Table table, String key) {
    byte[] value = database.<byte @Nullable []>use(db -> db.get(id.key(table, key)));
    return value == null ? null : new String(value, UTF_8);
  }

  /** Stores the updates and the checkpoint in one atomic write. */
  void write(ModelId id, Collection<Update> updates, Checkpoint checkpoint) {
    database.write(
        batch -> {
          for (Update update : updates) {
            batch.put(id.key(Table.STATES, update.key()), update.state().getBytes(UTF_8));
            if (update.row() != null) {
              batch.put(id.key(Table.ROWS, update.key()), update.row().getBytes(UTF_8));
            } else if (checkpoint.transformed()) {
              batch.delete(id.key(Table.ROWS, update.key()));
            }
          }
          batch.put(id.checkpointKey(), checkpoint.encode());
        });
    checkpoints.put(id, checkpoint);
  }

  /** A write that races with this leaves its model listed, so it can be erased again. */
  void erase(ModelId id) {
    checkpoints.remove(id);
    database.write(batch -> batch.deleteRange(id.checkpointKey(), id.endKey()));
  }

  /** Lists rows as of one moment, and gives the position stored at that moment. */
  Rows list(ModelId id, String prefix, @Nullable String afterKey, int maxRows) {
    return database.use(
        db -> {
          try (var end = new Slice(id.endKey());
              var options = new ReadOptions().setIterateUpperBound(end);
              RocksIterator rows = db.newIterator(options)) {
            rows.seek(id.checkpointKey());
            rows.status();
            Checkpoint at = rows.isValid() ? Checkpoint.decode(rows.value()) : Checkpoint.START;
            byte[] first = id.key(at.rowTable(), prefix);
            // A zero byte makes the very next key.
            byte[] next = afterKey == null ? first : id.key(at.rowTable(), afterKey + '\0');
            rows.seek(Arrays.compareUnsigned(next, first) > 0 ? next : first);
            return page(rows, first, maxRows, at.position());
          }
        });
  }

  private static Rows page(RocksIterator rows, byte[] prefix, int maxRows, long position)
      throws RocksDBException {
    var page = new ArrayList<Rows.Row>();
    long bytes = 0;
    for (; rows.isValid(); rows.next()) {
      byte[] key = rows.key();
      if (key.length < prefix.length
          || !Arrays.equals(key, 0, prefix.length, prefix, 0, prefix.length)) {
        break;
      }
      byte[] value = rows.value();
      bytes += key.length + value.length;
      if (page.size() >= maxRows || bytes > MAX_PAGE_BYTES) {
        return new Rows(page, position, true);
      }
      page.add(
          new Rows.Row(
              new String(key, ModelId.PREFIX_BYTES, key.length - ModelId.PREFIX_BYTES, UTF_8),
              new String(value, UTF_8)));
    }
    rows.status();
    return new Rows(page, position, false);
  }

  void flush() {
    database.flush();
  }

  @Override
  public void close() {
    database.close();
  }
}

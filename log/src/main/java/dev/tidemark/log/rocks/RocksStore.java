package dev.tidemark.log.rocks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.rocksdb.BloomFilter;
import org.rocksdb.Checkpoint;
import org.rocksdb.CompactRangeOptions;
import org.rocksdb.FlushOptions;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/**
 * One RocksDB database, for any thread. It has no write-ahead log and one column family, so after a
 * crash it holds all writes up to some point, and none after it. Using it after it is closed
 * throws, where RocksDB itself would crash the process.
 */
public final class RocksStore implements AutoCloseable {
  /** Chooses the exceptions that an open store throws. */
  public interface Owner {
    /** The message of the {@link IllegalStateException} for using a closed store. */
    String closedMessage();

    /**
     * Reports a failure, on the thread that met it, and returns the exception to throw. If the
     * failure is corruption, the store is already marked as damaged.
     */
    RuntimeException failed(RocksFailure failure);
  }

  private interface Operation {
    void run() throws RocksDBException;
  }

  private final Path directory;
  private final RocksSettings settings;
  private final Owner owner;

  private final BloomFilter filter = new BloomFilter(10);
  private final Options options;
  private final WriteOptions writeOptions = new WriteOptions().setDisableWAL(true);
  private RocksDB db;
  private RocksReader latest;

  /** Every use holds the read lock, so that closing waits until no thread is inside RocksDB. */
  private final ReadWriteLock inUse = new ReentrantReadWriteLock();

  private boolean closed;

  private RocksStore(Path directory, RocksSettings settings, Owner owner) {
    this.directory = directory;
    this.settings = settings;
    this.owner = owner;
    options = settings.newOptions(BlockCaches.acquire(settings), filter);
    try {
      db = RocksDB.open(options, directory.toString());
    } catch (RocksDBException e) {
      closeOptions();
      throw new RocksFailure(e);
    }
    latest = new RocksReader(db, null);
  }

  /**
   * Opens the store in a directory, or creates an empty one. The directory's parent must exist.
   *
   * @param check reads what the caller needs at the start, and may throw a {@link RocksFailure}
   * @throws RocksFailure if the store does not open, is marked as damaged or fails the check. It is
   *     then closed, so that the caller can discard its files and try again.
   * @throws IOException if the native library cannot be unpacked
   */
  public static RocksStore open(
      Path directory, RocksSettings settings, Owner owner, Consumer<RocksReader> check)
      throws IOException {
    RocksLibrary.load(directory.resolveSibling("native"));
    var store = new RocksStore(directory, settings, owner);
    try {
      // Checked only now, so that a store which another process holds is never called damaged.
      if (Files.exists(directory.resolve(settings.damageMarker()))) {
        throw new RocksFailure("it was found damaged while in use");
      }
      check.accept(store.latest);
      return store;
    } catch (RuntimeException e) {
      store.close();
      throw e;
    }
  }

  public byte @Nullable [] get(byte[] key) {
    return this.<byte @Nullable []>read(reader -> reader.get(key));
  }

  /** Runs reads, each of which sees the latest writes. The store stays open until they return. */
  public <T extends @Nullable Object> T read(Function<RocksReader, T> work) {
    Lock lock = inUse.readLock();
    lock.lock();
    try {
      if (closed) {
        throw new IllegalStateException(owner.closedMessage());
      }
      return work.apply(latest);
    } catch (RocksFailure e) {
      if (e.isCorruption()) {
        markDamaged(e);
      }
      throw owner.failed(e);
    } finally {
      lock.unlock();
    }
  }

  /** For several reads that must all see the same moment. The caller closes it. */
  public RocksSnapshot snapshot() {
    return read(reader -> new RocksSnapshot(this, new RocksReader(db, db.getSnapshot())));
  }

  /** Writes a batch atomically. It is visible on return, and durable only after a later flush. */
  public void write(Consumer<RocksBatch> fill) {
    run(
        () -> {
          try (var changes = new WriteBatch()) {
            var batch = new RocksBatch(db, writeOptions, changes);
            fill.accept(batch);
            batch.writeNow();
          }
        });
  }

  /** Makes all earlier writes durable. */
  public void flush() {
    run(
        () -> {
          try (var flush = new FlushOptions()) {
            db.flush(
                flush.setWaitForFlush(true).setAllowWriteStall(settings.flushMayStallWrites()));
          }
        });
  }

  /** Makes a copy in a new directory on the same disk. It shares the store's files by links. */
  public void checkpoint(Path target) throws IOException {
    String failure =
        read(
            reader -> {
              try (Checkpoint checkpoint = Checkpoint.create(db)) {
                checkpoint.createCheckpoint(target.toString());
                return "";
              } catch (RocksDBException e) {
                return e.toString(); // The store itself is unharmed.
              }
            });
    if (!failure.isEmpty()) {
      throw new IOException("cannot copy " + directory + ": " + failure);
    }
  }

  /**
   * Goes on with the files of a closed store in place of its own, which it moves to {@code
   * discarded}. No snapshot may be open. After a failure the store is closed.
   */
  public void replaceWith(Path other, Path discarded) throws IOException {
    Lock lock = inUse.writeLock();
    lock.lock();
    try {
      if (closed) {
        throw new IllegalStateException(owner.closedMessage());
      }
      closed = true;
      latest.release();
      db.close();
      Files.move(directory, discarded);
      Files.move(other, directory);
      db = RocksDB.open(options, directory.toString());
      latest = new RocksReader(db, null);
      closed = false;
    } catch (RocksDBException e) {
      throw new IOException(e);
    } finally {
      lock.unlock();
    }
  }

  /** Takes the deleted entries between two keys off the disk. Slow. */
  public void compact(byte[] from, byte[] to) {
    run(
        () -> {
          try (var compaction = new CompactRangeOptions()) {
            // Otherwise a file that only moves down keeps its deleted keys.
            compaction.setBottommostLevelCompaction(
                CompactRangeOptions.BottommostLevelCompaction.kForceOptimized);
            db.compactRange(db.getDefaultColumnFamily(), from, to, compaction);
          }
        });
  }

  void release(RocksReader snapshotReader) {
    run(snapshotReader::release);
  }

  private void run(Operation operation) {
    read(
        reader -> {
          try {
            operation.run();
            return true;
          } catch (RocksDBException e) {
            throw new RocksFailure(e);
          }
        });
  }

  /**
   * Makes the next {@link #open} fail, so that the owner discards the store. Opening reads only a
   * few blocks, and would not notice the damage by itself. If the mark cannot be written, the
   * reason is added to {@code damage} as a suppressed exception.
   */
  public void markDamaged(Exception damage) {
    try {
      Files.writeString(
          directory.resolve(settings.damageMarker()), String.valueOf(damage.getMessage()));
    } catch (IOException e) {
      damage.addSuppressed(e);
    }
  }

  /** Waits for the threads that are using the store. RocksDB flushes as it closes. */
  @Override
  public void close() {
    Lock lock = inUse.writeLock();
    lock.lock();
    try {
      if (!closed) {
        closed = true;
        latest.release();
        db.close();
        closeOptions();
      }
    } finally {
      lock.unlock();
    }
  }

  private void closeOptions() {
    options.close();
    writeOptions.close();
    filter.close();
    BlockCaches.release(settings);
  }
}

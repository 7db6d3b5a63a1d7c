package dev.tidemark.log.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.disk.Disk;
import dev.tidemark.log.disk.StorageException;
import dev.tidemark.log.rocks.RocksBatch;
import dev.tidemark.log.rocks.RocksCursor;
import dev.tidemark.log.rocks.RocksFailure;
import dev.tidemark.log.rocks.RocksReader;
import dev.tidemark.log.rocks.RocksSettings;
import dev.tidemark.log.rocks.RocksStore;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The store that all parts of the {@link Index} share. It starts empty if its files cannot be used,
 * and throws every later failure as a {@link StorageException}.
 */
final class IndexStore implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(IndexStore.class);
  private static final RocksSettings SETTINGS =
      new RocksSettings(
          new RocksSettings.Lookups(InvertedIndex.PREFIX_BYTES),
          /* blockCacheBytes= */ 128L << 20,
          /* writeBufferBytes= */ 32L << 20,
          /* maxOpenFiles= */ 512,
          /* damageMarker= */ "damaged");

  private final Path directory;
  private final RocksStore rocks;
  private volatile Consumer<StorageException> failureListener = failure -> {};

  /** Opens the store, or an empty one in its place if it is damaged or the check throws. */
  IndexStore(Path directory, Consumer<RocksReader> check) {
    this.directory = directory;
    try {
      rocks = openOrDiscard(directory, new Failures(), check);
    } catch (RocksFailure e) {
      throw new StorageException("cannot open the index in " + directory, e.origin());
    } catch (IOException e) {
      throw new StorageException("cannot open the index in " + directory, e);
    }
  }

  private static RocksStore openOrDiscard(
      Path directory, RocksStore.Owner owner, Consumer<RocksReader> check) throws IOException {
    try {
      return RocksStore.open(directory, SETTINGS, owner, check);
    } catch (RocksFailure e) {
      LOG.warn("Cannot open the index in {}: {}", directory, e.getMessage());
    }
    LOG.warn("Rebuilding the index in {} from the segments", directory);
    // The directory is moved first, because a half-deleted database might open.
    Path discarded = directory.resolveSibling("index.discarded");
    Disk.deleteTree(discarded);
    Files.move(directory, discarded);
    Disk.deleteTree(discarded);
    return RocksStore.open(directory, SETTINGS, owner, check);
  }

  byte @Nullable [] get(byte[] key) {
    return rocks.get(key);
  }

  <T extends @Nullable Object> T read(Function<RocksReader, T> work) {
    return rocks.read(work);
  }

  void write(Consumer<RocksBatch> fill) {
    rocks.write(fill);
  }

  void flush() {
    rocks.flush();
  }

  void checkpoint(Path target) throws IOException {
    rocks.checkpoint(target);
  }

  void replaceWith(Path other) {
    try {
      Path discarded = other.resolveSibling(other.getFileName() + ".replaced");
      rocks.replaceWith(other, discarded);
      Disk.force(directory.resolve(".."));
      Disk.deleteTree(discarded);
    } catch (IOException e) {
      throw report(new StorageException("cannot replace the index in " + directory, e));
    }
  }

  /** Visits, in order, the entries whose keys begin with a prefix. */
  void scan(byte[] prefix, BiConsumer<byte[], byte[]> visitor) {
    scan(
        prefix,
        prefix.length,
        (key, value) -> {
          visitor.accept(key, value);
          return true;
        });
  }

  /**
   * Visits entries in order, starting at a key. It stops when the visitor returns false, or at the
   * first key that differs from {@code from} in its first {@code prefixBytes} bytes.
   */
  void scan(byte[] from, int prefixBytes, BiPredicate<byte[], byte[]> visitor) {
    read(
        reader -> {
          try (RocksCursor entries = reader.iterate()) {
            entries.seek(from);
            while (entries.hasPrefix(from, prefixBytes)
                && visitor.test(entries.key(), entries.value())) {
              entries.next();
            }
            return true;
          }
        });
  }

  /**
   * For a key that ends in a position: its value, or else the value of the same key with the
   * nearest earlier position.
   */
  byte @Nullable [] latestThrough(byte[] key) {
    return this.<byte @Nullable []>read(
        reader -> {
          try (RocksCursor entries = reader.iterate()) {
            entries.seekForPrev(key);
            return entries.hasPrefix(key, key.length - Long.BYTES) ? entries.value() : null;
          }
        });
  }

  /**
   * Starts a key with its kind and a stream's name. A zero byte ends the name, since no name
   * contains one.
   */
  static ByteBuffer key(byte kind, String stream, int suffixBytes) {
    byte[] name = stream.getBytes(UTF_8);
    return ByteBuffer.allocate(name.length + 2 + suffixBytes).put(kind).put(name).put((byte) 0);
  }

  static long positionAtEnd(byte[] key) {
    return ByteBuffer.wrap(key).getLong(key.length - Long.BYTES);
  }

  /** Makes the next start rebuild the index, and returns the exception that stops this node. */
  StorageException damaged(String reason) {
    StorageException failure = damage(reason);
    rocks.markDamaged(failure);
    return report(failure);
  }

  private StorageException damage(String reason) {
    return new StorageException(
        "the index in " + directory + " is damaged, and a restart rebuilds it: " + reason);
  }

  private StorageException report(StorageException failure) {
    failureListener.accept(failure);
    return failure;
  }

  void onFailure(Consumer<StorageException> listener) {
    failureListener = listener;
  }

  @Override
  public void close() {
    rocks.close();
  }

  private final class Failures implements RocksStore.Owner {
    @Override
    public String closedMessage() {
      return "the log is closed";
    }

    @Override
    public StorageException failed(RocksFailure failure) {
      if (!failure.isCorruption()) {
        return report(
            new StorageException("the index in " + directory + " failed", failure.origin()));
      }
      StorageException damage = damage(String.valueOf(failure.getMessage()));
      damage.addSuppressed(failure);
      return report(damage);
    }
  }
}

package dev.tidemark.projections.store;

import dev.tidemark.log.rocks.RocksStore;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A query model as a backup holds it: its keys and values in turn, each after its 32-bit length.
 */
public final class ModelFiles {

  private ModelFiles() {}

  /** Creates the store that a node opens in {@code directory}, with the models in these files. */
  public static void restore(Path directory, List<Path> files) throws IOException {
    if (files.isEmpty()) {
      return;
    }
    try (RocksStore database =
        StateDatabase.open(directory.resolve(StateStore.DIRECTORY), reader -> {}, failure -> {})) {
      for (Path file : files) {
        try (var in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
          copy(in, Files.size(file), database);
        }
      }
      database.flush();
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  private static void copy(DataInputStream in, long bytes, RocksStore database) throws IOException {
    for (long left = bytes; left > 0; ) {
      byte[] key = in.readNBytes(in.readInt());
      byte[] value = in.readNBytes(in.readInt());
      database.write(batch -> batch.put(key, value));
      left -= 2L * Integer.BYTES + key.length + value.length;
    }
  }
}

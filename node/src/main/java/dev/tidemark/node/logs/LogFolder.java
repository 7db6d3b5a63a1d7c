package dev.tidemark.node.logs;

import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.cluster.disk.Directories;
import dev.tidemark.cluster.disk.StoredFile;
import dev.tidemark.node.proto.Seat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The directory of one log on this node. It may be a mount point, so it is emptied and not moved.
 */
record LogFolder(Path path) {
  private static final String SEAT = "seat";

  static LogFolder of(Path dataDir, String name) {
    return new LogFolder(parent(dataDir).resolve(name));
  }

  private static Path parent(Path dataDir) {
    return dataDir.resolve("logs");
  }

  /** The names of those that hold a copy. */
  static List<String> namesIn(Path dataDir) throws IOException {
    if (!Files.isDirectory(parent(dataDir))) {
      return List.of();
    }
    try (Stream<Path> folders = Files.list(parent(dataDir))) {
      return folders
          .filter(folder -> Files.exists(folder.resolve(SEAT)))
          .map(folder -> String.valueOf(folder.getFileName()))
          .toList();
    }
  }

  /** Null if it is empty, or holds a restored backup that no log has taken yet. */
  @Nullable Seat seat() throws IOException {
    Path file = path.resolve(SEAT);
    return Files.exists(file) ? StoredFile.read(file, Seat.parser()) : null;
  }

  boolean isEmpty() throws IOException {
    return Directories.holdsOnly(path, Set.of(SEAT + ".tmp"));
  }

  void claim(Seat seat) throws IOException {
    Directories.create(path);
    StoredFile.write(path.resolve(SEAT), seat, FeatureLevel.SCALE);
  }

  /** Deletes all but the seat, which tells a node that crashes meanwhile to go on deleting. */
  void deleteData(Seat seat) throws IOException {
    claim(seat.toBuilder().setDeleting(true).build());
    try (Stream<Path> entries = Files.list(path)) {
      for (Path entry :
          entries.filter(file -> !file.endsWith(SEAT) && !file.endsWith("lost+found")).toList()) {
        Directories.delete(entry);
      }
    }
    StoredFile.sync(path);
  }

  void release() throws IOException {
    Files.delete(path.resolve(SEAT));
    if (!Files.isSymbolicLink(path)) {
      boolean unused = path.toFile().delete(); // A mount point stays.
    }
  }
}

package dev.tidemark.cli.backup;

import dev.tidemark.cluster.StartException;
import dev.tidemark.cluster.backup.Verification;
import dev.tidemark.cluster.backup.Verification.Damage;
import dev.tidemark.cluster.disk.StoredFile;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.log.archive.LogArchive;
import dev.tidemark.log.archive.ObjectStore;
import dev.tidemark.log.disk.StorageException;
import dev.tidemark.node.proto.Seat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The logs in the data directory of a stopped node. */
final class NodeLogs {
  private static final String SEAT = "seat";

  private NodeLogs() {}

  /** The name of the log in a data directory. */
  static String nameOf(Path path) {
    return Files.exists(path.resolve(SEAT))
        ? String.valueOf(path.toAbsolutePath().normalize().getFileName())
        : "default";
  }

  /** Checks the other logs of a node, by name. One that cannot be checked hides no other. */
  static SortedMap<String, Verification> verifyOthers(Path node, @Nullable ObjectStore archive)
      throws IOException {
    var found = new TreeMap<String, Verification>();
    if (!Files.isDirectory(node.resolve("logs"))) {
      return found;
    }
    List<Path> folders;
    try (Stream<Path> listed = Files.list(node.resolve("logs"))) {
      folders =
          listed
              .filter(
                  folder ->
                      Verification.holdsLog(folder)
                          || (Files.isSymbolicLink(folder) && !Files.exists(folder)))
              .toList();
    }
    for (Path folder : folders) {
      String name = String.valueOf(folder.getFileName());
      try {
        if (!isBeingDeleted(folder)) {
          found.put(name, Verification.of(folder, archive));
        }
      } catch (IOException | StartException | StorageException e) {
        Damage damage =
            e instanceof StoredFile.DamagedException flaw
                ? Damage.of(flaw)
                : new Damage(folder, null, null, LogArchive.reasonOf(e));
        found.put(name, new Verification(false, Manifest.getDefaultInstance(), List.of(damage), 0));
      }
    }
    return found;
  }

  private static boolean isBeingDeleted(Path folder) throws IOException {
    Path seat = folder.resolve(SEAT);
    return Files.exists(seat) && StoredFile.read(seat, Seat.parser()).getDeleting();
  }
}

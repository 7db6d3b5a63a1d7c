package dev.tidemark.cluster.disk;

import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.cluster.StartException;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.cluster.proto.NodeRecord;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A node's data directory, held under a lock: where things are, and its two small files. */
public final class DataDirectory implements Closeable {
  public static final String RESTORING = "restoring";

  /** The file that makes a directory a backup. */
  public static final String BACKUP_RECORD = "backup";

  /** Closing any channel of a file drops the process's lock on it, so none is opened twice. */
  private static final Set<Path> LOCKED_HERE = ConcurrentHashMap.newKeySet();

  private final Path root;
  private final FileChannel lock;
  private final DiskShare share = new DiskShare();

  private DataDirectory(Path root, FileChannel lock) {
    this.root = root;
    this.lock = lock;
  }

  /** Creates the directory if need be. Throws {@link StartException} if it is in use. */
  public static DataDirectory lock(Path path) throws IOException {
    if (Files.exists(path) && !Files.isDirectory(path)) {
      throw new StartException("data directory " + path + " is not a directory");
    }
    Path root = Files.createDirectories(path).toRealPath();
    if (LOCKED_HERE.add(root)) {
      try {
        FileChannel channel =
            FileChannel.open(
                root.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (channel.tryLock() != null) {
          return new DataDirectory(root, channel);
        }
        channel.close();
      } catch (IOException e) {
        LOCKED_HERE.remove(root);
        throw e;
      }
      LOCKED_HERE.remove(root);
    }
    throw new StartException(
        "data directory " + path + " is locked: another Tidemark process is using it");
  }

  public Path root() {
    return root;
  }

  public DiskShare share() {
    return share;
  }

  public Path projections() {
    return root().resolve("projections");
  }

  public Path log() {
    return root.resolve("log");
  }

  /** Exists from the start of a restore until it is complete. */
  public Path restoreMarker() {
    return root.resolve(RESTORING);
  }

  /** The file that names the latest Raft entry that this node has ever applied. */
  public Path applied() {
    return root.resolve("applied");
  }

  public Path raft() {
    return root.resolve("raft");
  }

  /** The latest snapshot, or an empty one with index 0. */
  public Manifest readManifest() throws IOException {
    if (Files.exists(restoreMarker())) {
      throw new StartException("the restore into " + root + " did not finish: run it again");
    }
    if (Files.isRegularFile(root.resolve(BACKUP_RECORD))) {
      throw new StartException(
          root + " is a backup: make a data directory of it with `tidemark restore`");
    }
    Path file = root.resolve("manifest");
    return Files.exists(file)
        ? StoredFile.read(file, Manifest.parser())
        : Manifest.getDefaultInstance();
  }

  public void writeManifest(Manifest manifest) throws IOException {
    StoredFile.write(root.resolve("manifest"), manifest, FeatureLevel.of(manifest));
  }

  /** Absent until a node has started here. */
  public Optional<NodeRecord> readNode() throws IOException {
    Path file = root.resolve("node");
    return Files.exists(file)
        ? Optional.of(StoredFile.read(file, NodeRecord.parser()))
        : Optional.empty();
  }

  public void writeNode(NodeRecord node) throws IOException {
    StoredFile.write(root.resolve("node"), node);
    StoredFile.sync(root.resolve(".."));
  }

  @Override
  public void close() throws IOException {
    if (lock.isOpen()) {
      lock.close();
      LOCKED_HERE.remove(root);
    }
  }
}

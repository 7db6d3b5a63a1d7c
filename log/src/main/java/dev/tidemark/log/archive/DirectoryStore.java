package dev.tidemark.log.archive;

import dev.tidemark.log.disk.Disk;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Objects as files in a directory, which other machines may share. It never creates that directory,
 * since a missing one may be a file system that is not mounted.
 */
public final class DirectoryStore implements ObjectStore {
  /** An object ends with checksums of all that it holds, so this much tells its versions apart. */
  private static final int VERSION_BYTES = 256;

  private final Path root;
  private final SecureRandom random = new SecureRandom();

  public DirectoryStore(Path root) {
    this.root = root.toAbsolutePath().normalize();
  }

  @Override
  public String location() {
    return "file:" + root;
  }

  @Override
  public @Nullable Tail tail(String key, int length) throws IOException {
    try (RandomAccessFile file = open(key)) {
      if (file == null) {
        return null;
      }
      long size = file.length();
      return new Tail(
          read(file, Math.max(0, size - length), length),
          size
              + HexFormat.of()
                  .formatHex(read(file, Math.max(0, size - VERSION_BYTES), VERSION_BYTES)));
    }
  }

  @Override
  public byte[] read(String key, long offset, int length) throws IOException {
    try (RandomAccessFile file = open(key)) {
      return file == null ? new byte[0] : read(file, offset, length);
    }
  }

  private static byte[] read(RandomAccessFile file, long offset, int length) throws IOException {
    var bytes = new byte[(int) Math.max(0, Math.min(length, file.length() - offset))];
    file.seek(offset);
    file.readFully(bytes);
    return bytes;
  }

  private @Nullable RandomAccessFile open(String key) throws IOException {
    Path file = root.resolve(key);
    try {
      return new RandomAccessFile(file.toFile(), "r");
    } catch (FileNotFoundException e) {
      requireRoot();
      if (Files.notExists(file)) {
        return null;
      }
      throw e;
    }
  }

  private void requireRoot() throws IOException {
    if (!Files.isDirectory(root)) {
      throw new IOException("there is no such directory");
    }
  }

  /**
   * A file system has no conditional rename. So a writer makes its partial file, deletes those of
   * other writers, and only then compares the version. Of two that overlap, one finds the other's
   * object or has lost its own file, however long it has been paused.
   */
  @Override
  public boolean write(String key, Path file, @Nullable String expected) throws IOException {
    requireRoot();
    Path target = root.resolve(key);
    Path partials = createIfAbsent(createIfAbsent(target.resolveSibling("")).resolve("partial"));
    String prefix = target.getFileName() + ".";
    Path own = partials.resolve(prefix + HexFormat.of().toHexDigits(random.nextLong()));
    try {
      try (var out = new FileOutputStream(own.toFile())) {
        for (Path other : Disk.list(partials)) {
          if (other.getFileName().toString().startsWith(prefix) && !other.equals(own)) {
            Files.deleteIfExists(other);
          }
        }
        Tail present = tail(key, 0);
        if (!Objects.equals(expected, present == null ? null : present.version())) {
          return false;
        }
        Files.copy(file, out);
        out.getFD().sync();
      }
      try {
        Files.move(own, target, StandardCopyOption.ATOMIC_MOVE);
      } catch (NoSuchFileException overtaken) {
        return false;
      }
      Disk.force(target.resolveSibling(""));
      Disk.force(root);
      return true;
    } finally {
      Files.deleteIfExists(own);
    }
  }

  /** It creates no parent. */
  private static Path createIfAbsent(Path directory) throws IOException {
    try {
      return Files.createDirectory(directory);
    } catch (FileAlreadyExistsException e) {
      return directory;
    }
  }

  @Override
  public void delete(String key) throws IOException {
    requireRoot();
    Files.deleteIfExists(root.resolve(key));
  }

  @Override
  public void deleteFolder(String folder) throws IOException {
    requireRoot();
    try {
      Disk.deleteTree(root.resolve(folder));
    } catch (NoSuchFileException e) {
      Disk.deleteTree(root.resolve(folder)); // Another node is deleting it too.
    }
  }
}

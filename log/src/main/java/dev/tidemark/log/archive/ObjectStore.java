package dev.tidemark.log.archive;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Holds objects under keys of the form {@code FOLDER/NAME}. Any thread may call, and every call may
 * block. An {@link IOException} means that the store is away, and its message holds no credential.
 */
public interface ObjectStore extends AutoCloseable {
  /** The end of an object, and a token that changes whenever the object is replaced. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Tail(byte[] bytes, String version) {}

  /** As {@code --archive} names it. */
  String location();

  /** At most so many of an object's last bytes. Null if there is no such object. */
  @Nullable Tail tail(String key, int length) throws IOException;

  /** A range of an object. It is short if the object is, and empty if there is none. */
  byte[] read(String key, long offset, int length) throws IOException;

  /**
   * Stores a file, whole or not at all, and durably.
   *
   * @param expected the version to replace, or null if there must be no such object
   * @return false if the object was not as expected, or another writer came between
   */
  boolean write(String key, Path file, @Nullable String expected) throws IOException;

  void delete(String key) throws IOException;

  /** Deletes every object in a folder. */
  void deleteFolder(String folder) throws IOException;

  @Override
  default void close() {}
}

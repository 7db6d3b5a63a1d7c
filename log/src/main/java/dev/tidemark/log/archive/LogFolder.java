package dev.tidemark.log.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.segment.Segment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * One log's folder in the store. Its object {@code format} tells the real archive from an empty
 * mount point or a mistyped prefix.
 */
public record LogFolder(ObjectStore store, String logId) {
  private static final byte[] FORMAT = "tidemark archive 1\n".getBytes(UTF_8);

  public LogFolder {
    if (!logId.matches("[0-9A-Za-z-]+")) {
      throw new IllegalArgumentException("\"" + logId + "\" is no log id");
    }
  }

  private String formatKey() {
    return logId + "/format";
  }

  SegmentObject objectOf(Segment segment) {
    return SegmentObject.of(store, logId, segment);
  }

  boolean exists() throws IOException {
    ObjectStore.Tail found = store.tail(formatKey(), 2 * FORMAT.length);
    if (found != null && !Arrays.equals(found.bytes(), FORMAT)) {
      throw new IOException(formatKey() + " is damaged, or of a later release");
    }
    return found != null;
  }

  void require() throws IOException {
    if (!exists()) {
      throw new IOException("it has no " + formatKey() + ", so it is not this log's archive");
    }
  }

  /** {@code scratch} is a file to overwrite, as it is below. */
  void create(Path scratch) throws IOException {
    store.write(formatKey(), Files.write(scratch, FORMAT), null);
    require();
  }

  /**
   * Erasure rests on conditional writes, and some stores accept a condition without checking it.
   */
  void requireConditionalWrites(Path scratch) throws IOException {
    Files.write(scratch, FORMAT);
    if (store.write(formatKey(), scratch, null)
        || store.write(formatKey(), scratch, '"' + "0".repeat(32) + '"')) {
      throw new IOException(
          "it ignores the conditions of writes, so an erasure could be undone there");
    }
  }

  /**
   * Deletes all of it. The format goes first, so that a node which still runs the log stops
   * writing.
   */
  public void delete() throws IOException {
    store.delete(formatKey());
    store.deleteFolder(logId);
  }
}

package dev.tidemark.log.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.segment.Segment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One log's folder in the store. Its object {@code format} holds a random id, which tells the real
 * archive from an empty mount point, a mistyped prefix, or another store of the same name.
 *
 * @param archiveId the id that it must have, or empty if any will do
 */
public record ArchiveFolder(ObjectStore store, String logId, String archiveId) {
  private static final String HEADING = "tidemark archive 1\n";
  private static final Pattern FORMAT = Pattern.compile(HEADING + "([0-9a-f]{32})\n");

  public ArchiveFolder(ObjectStore store, String logId) {
    this(store, logId, "");
  }

  public ArchiveFolder {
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

  /** The id in the store, or empty if the folder is not there. */
  String findId() throws IOException {
    ObjectStore.Tail found = store.tail(formatKey(), 128);
    if (found == null) {
      return "";
    }
    Matcher format = FORMAT.matcher(new String(found.bytes(), UTF_8));
    if (!format.matches()) {
      throw new IOException(formatKey() + " is damaged, or of a later release");
    }
    return format.group(1);
  }

  /** Returns the id in the store. */
  String require() throws IOException {
    String found = findId();
    if (found.isEmpty()) {
      throw new IOException("it has no " + formatKey() + ", so it is not this log's archive");
    } else if (!archiveId.isEmpty() && !found.equals(archiveId)) {
      throw new IOException(
          "its %s has the id %s in place of %s, so it is not this log's archive"
              .formatted(formatKey(), found, archiveId));
    }
    return found;
  }

  /**
   * False if another node is still doing the same. {@code scratch} is a file to overwrite, as it is
   * below.
   */
  boolean create(Path scratch) throws IOException {
    var id = new byte[16];
    new SecureRandom().nextBytes(id);
    Files.writeString(scratch, HEADING + HexFormat.of().formatHex(id) + "\n");
    return store.write(formatKey(), scratch, null) || !findId().isEmpty();
  }

  /**
   * Erasure rests on conditional writes, and some stores accept a condition without checking it.
   */
  void requireConditionalWrites(Path scratch) throws IOException {
    Files.writeString(scratch, HEADING + require() + "\n");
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

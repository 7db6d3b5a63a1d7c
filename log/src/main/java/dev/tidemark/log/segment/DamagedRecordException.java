package dev.tidemark.log.segment;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A sealed segment cannot give the record at a position. Importing a good copy repairs it. */
public final class DamagedRecordException extends UnreadableRecordException {
  private static final long serialVersionUID = 1;

  private final transient Segment segment;
  private final transient Path file;

  DamagedRecordException(
      Segment segment, Path file, long position, String reason, @Nullable Throwable cause) {
    this(segment, file, file.toString(), position, reason, cause);
  }

  /** For an object of the archive at a location. Its key stands for the file. */
  public DamagedRecordException(
      Segment segment, String location, String key, long position, String reason) {
    this(segment, Path.of(key), location + "/" + key, position, reason, null);
  }

  private DamagedRecordException(
      Segment segment,
      Path file,
      String place,
      long position,
      String reason,
      @Nullable Throwable cause) {
    super(
        "the record at position " + position + " in " + place + " is damaged: " + reason,
        position,
        cause,
        true);
    this.segment = segment;
    this.file = file;
  }

  public Segment segment() {
    return segment;
  }

  public Path file() {
    return file;
  }
}

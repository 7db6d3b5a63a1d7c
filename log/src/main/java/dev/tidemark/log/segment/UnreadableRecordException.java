package dev.tidemark.log.segment;

import org.jspecify.annotations.Nullable;

/** A record cannot be read at the moment. A later attempt may succeed. */
public abstract sealed class UnreadableRecordException extends RuntimeException
    permits DamagedRecordException, ArchiveUnavailableException {
  private static final long serialVersionUID = 1;

  private final long position;

  UnreadableRecordException(
      String message, long position, @Nullable Throwable cause, boolean traced) {
    super(message, cause, true, traced);
    this.position = position;
  }

  public long position() {
    return position;
  }
}

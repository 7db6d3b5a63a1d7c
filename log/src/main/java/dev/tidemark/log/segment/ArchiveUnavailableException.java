package dev.tidemark.log.segment;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A record is only in the archive, which has not given it. */
public final class ArchiveUnavailableException extends UnreadableRecordException {
  private static final long serialVersionUID = 1;

  private final transient @Nullable CompletableFuture<?> pending;

  public ArchiveUnavailableException(long position, String reason) {
    this(position, reason, null);
  }

  /** For a reader that {@linkplain ArchiveWaits#refusing refuses to wait}. */
  public ArchiveUnavailableException(long position, CompletableFuture<?> pending) {
    this(position, "it is still on its way", pending);
  }

  private ArchiveUnavailableException(
      long position, String reason, @Nullable CompletableFuture<?> pending) {
    super(
        "the event at position "
            + position
            + " is in the archive, which cannot be read now: "
            + reason,
        position,
        null,
        false);
    this.pending = pending;
  }

  /**
   * Completes, in any way, when another attempt is worth making. Null if the archive has failed.
   */
  public @Nullable CompletableFuture<?> pending() {
    return pending;
  }
}

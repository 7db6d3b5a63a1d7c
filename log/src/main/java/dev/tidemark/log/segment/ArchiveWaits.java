package dev.tidemark.log.segment;

import java.util.function.Supplier;

/**
 * Whether the current thread waits when a record has to be fetched from the archive. It does,
 * unless other work is queued behind it and it has said so here.
 */
public final class ArchiveWaits {
  private static final ThreadLocal<ArchiveWaits> OF_THREAD =
      ThreadLocal.withInitial(ArchiveWaits::new);

  private boolean refused;
  private long waits;

  private ArchiveWaits() {}

  /**
   * Runs a read that throws {@link ArchiveUnavailableException} in place of waiting. The fetch
   * begins all the same.
   */
  public static <T> T refusing(Supplier<T> read) {
    ArchiveWaits own = OF_THREAD.get();
    boolean before = own.refused;
    own.refused = true;
    try {
      return read.get();
    } finally {
      own.refused = before;
    }
  }

  /** Returns whether this thread may wait, and if so counts a wait. */
  public static boolean begin() {
    ArchiveWaits own = OF_THREAD.get();
    own.waits += own.refused ? 0 : 1;
    return !own.refused;
  }

  /** How often this thread has waited. */
  public static long count() {
    return OF_THREAD.get().waits;
  }
}

package dev.tidemark.cluster.disk;

import dev.tidemark.runtime.Clock;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.util.concurrent.TimeUnit;

/** How much room is left for a data directory. Cheap enough to ask for each append. Any thread. */
public final class DiskSpace {
  private static final long CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  /** An entry's bytes are in the Raft log, a segment, the index, and perhaps a query model. */
  private static final int COPIES = 4;

  /** More than a leader has in flight, so that a follower is not the first to refuse. */
  private static final long FOLLOWER_SLACK_BYTES = 16 << 20;

  private final FileStore store;
  private final DiskShare share;
  private final long reserveBytes;
  private final Clock clock;
  private volatile long freeBytes;
  private volatile long checkedNanos;

  public DiskSpace(DataDirectory directory, long reserveBytes, Clock clock) throws IOException {
    store = Files.getFileStore(directory.root());
    this.reserveBytes = reserveBytes;
    this.clock = clock;
    share = directory.share();
    freeBytes = store.getUsableSpace();
    checkedNanos = clock.nanoTime();
  }

  public long freeBytes() {
    long now = clock.nanoTime();
    if (now - checkedNanos >= CHECK_NANOS) {
      try {
        freeBytes = store.getUsableSpace();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      checkedNanos = now;
      share.review(freeBytes, reserveBytes);
    }
    return freeBytes;
  }

  /** The free space below which appends are refused. */
  public long reserveBytes() {
    return reserveBytes;
  }

  /** Also true if this log has had its share of the room above the reserve. */
  public boolean isBelowReserve() {
    return freeBytes() < reserveBytes || isOverShare(0);
  }

  public boolean isTooFullToFollow() {
    return freeBytes() < reserveBytes / 2 || isOverShare(FOLLOWER_SLACK_BYTES);
  }

  /** Near the reserve, one of several logs may write no more than is still free above it. */
  private boolean isOverShare(long slackBytes) {
    return share.isShared()
        && freeBytes / 2 < reserveBytes
        && COPIES * (share.writtenBytes() - slackBytes) > Math.max(0, freeBytes - reserveBytes);
  }
}

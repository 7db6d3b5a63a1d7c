package dev.tidemark.cluster;

import dev.tidemark.cluster.proto.Applied;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;

/** Seals the log on request, so that what is in it can be rewritten and leaves the Raft log. */
final class Sealing {
  private static final int MAX_PAD_BYTES = 1 << 20;

  private final int raftFileBytes;
  private final BiFunction<Command, Long, CompletableFuture<Applied>> commit;
  private CompletableFuture<Applied> padding =
      CompletableFuture.completedFuture(Applied.getDefaultInstance());

  Sealing(ClusterConfig config, BiFunction<Command, Long, CompletableFuture<Applied>> commit) {
    raftFileBytes = RaftSettings.fileBytes(config);
    this.commit = commit;
  }

  /**
   * On the leader. With {@code padded}, the Raft file that is open is filled first, so the snapshot
   * covers all of it. Nodes that ask together share that, and ask again if it was not enough.
   */
  CompletableFuture<Applied> seal(boolean padded, long deadlineNanos) {
    if (!padded) {
      return commit.apply(new Command.Seal(), deadlineNanos);
    }
    synchronized (this) {
      if (padding.isDone()) {
        padding = padThenSeal(raftFileBytes, deadlineNanos);
      }
      return padding;
    }
  }

  /** The entry after the one that fills a file begins the next. */
  private CompletableFuture<Applied> padThenSeal(int bytes, long deadlineNanos) {
    int zeros = Math.min(MAX_PAD_BYTES, bytes);
    return bytes == 0
        ? commit.apply(new Command.Seal(), deadlineNanos)
        : commit
            .apply(new Command.Pad(zeros), deadlineNanos)
            .thenCompose(padded -> padThenSeal(bytes - zeros, deadlineNanos));
  }
}

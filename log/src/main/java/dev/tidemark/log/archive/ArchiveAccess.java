package dev.tidemark.log.archive;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;

/**
 * What the logs of a node share to reach the archive.
 *
 * @param fetcher runs a request to the store. Its future fails if that is refused or takes too long
 * @param waitingReaders the threads for reads that wait for the archive, so that no other read
 *     queues behind them
 */
public record ArchiveAccess(
    ObjectStore store,
    BlockCache cache,
    Function<Runnable, CompletableFuture<?>> fetcher,
    Executor waitingReaders) {
  /** For a program that works on a stopped node's directory. Everything runs on its own thread. */
  public static ArchiveAccess direct(ObjectStore store) {
    return new ArchiveAccess(
        store,
        new BlockCache(16 << 20),
        task -> CompletableFuture.runAsync(task, Runnable::run),
        Runnable::run);
  }
}

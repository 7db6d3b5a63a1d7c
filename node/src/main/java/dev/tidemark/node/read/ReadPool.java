package dev.tidemark.node.read;

import dev.tidemark.cluster.snapshot.SegmentTransfer;
import dev.tidemark.log.archive.LogArchive;
import dev.tidemark.log.disk.StorageException;
import dev.tidemark.log.segment.ArchiveUnavailableException;
import dev.tidemark.log.segment.ArchiveWaits;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.runtime.Futures;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.runtime.Worker;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The threads on which a node reads its disk, so that network and Raft threads read only what is
 * almost surely in memory. A read that meets a damaged record waits until another node's copy has
 * replaced it, and runs again. One that has to wait for the archive runs again on other threads.
 */
public final class ReadPool implements AutoCloseable {
  private static final int MAX_REPAIRS = 3;

  private final Worker worker;
  private final LogArchive archive;
  private final SegmentTransfer transfer;
  private final Consumer<Throwable> stopNode;

  public ReadPool(
      Scheduler scheduler,
      LogArchive archive,
      SegmentTransfer transfer,
      Consumer<Throwable> stopNode) {
    this.archive = archive;
    worker = scheduler.worker(NodeThread.READS);
    this.transfer = transfer;
    this.stopNode = stopNode;
  }

  /** Queues a read. It runs on one of the pool's threads, and so does whatever waits for it. */
  public <T> CompletableFuture<T> submit(Supplier<T> read) {
    return watched(repeatIfDamaged(start(read), read, MAX_REPAIRS));
  }

  /** Runs a read on this thread, for data that is in memory. Only a repeat goes to the pool. */
  <T> CompletableFuture<T> runInPlace(Supplier<T> read) {
    try {
      return CompletableFuture.completedFuture(ArchiveWaits.refusing(read));
    } catch (RuntimeException e) {
      return watched(
          repeatIfDamaged(
              repeatIfArchived(CompletableFuture.failedFuture(e), read), read, MAX_REPAIRS));
    }
  }

  private <T> CompletableFuture<T> start(Supplier<T> read) {
    return repeatIfArchived(worker.supply(() -> ArchiveWaits.refusing(read)), read);
  }

  private <T> CompletableFuture<T> repeatIfArchived(
      CompletableFuture<T> attempt, Supplier<T> read) {
    return attempt.exceptionallyCompose(
        failure ->
            Futures.cause(failure) instanceof ArchiveUnavailableException absent
                    && absent.pending() != null
                ? CompletableFuture.supplyAsync(read, archive.waitingReaders())
                : CompletableFuture.failedFuture(failure));
  }

  private <T> CompletableFuture<T> watched(CompletableFuture<T> reading) {
    return reading.whenComplete(
        (result, failure) -> {
          if (failure != null) {
            stopNodeIfStorageFailed(failure);
          }
        });
  }

  private <T> CompletableFuture<T> repeatIfDamaged(
      CompletableFuture<T> attempt, Supplier<T> read, int repairsLeft) {
    return attempt.exceptionallyCompose(
        failure ->
            Futures.cause(failure) instanceof DamagedRecordException damage && repairsLeft > 0
                ? transfer
                    .repair(damage)
                    .thenCompose(
                        repaired ->
                            repaired
                                ? repeatIfDamaged(start(read), read, repairsLeft - 1)
                                : CompletableFuture.failedFuture(damage))
                : CompletableFuture.failedFuture(failure));
  }

  /** Stops the node if a reader's failure is a storage error, which a restart repairs. */
  void stopNodeIfStorageFailed(Throwable failure) {
    if (Futures.cause(failure) instanceof StorageException storage) {
      stopNode.accept(storage);
    }
  }

  @Override
  public void close() {
    worker.close();
  }
}

package dev.tidemark.cluster.snapshot;

import com.google.protobuf.Empty;
import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.Peers;
import dev.tidemark.cluster.disk.Manifests;
import dev.tidemark.cluster.proto.ArchiveOffer;
import dev.tidemark.cluster.proto.IndexCheckpoint;
import dev.tidemark.cluster.proto.IndexChunk;
import dev.tidemark.cluster.proto.IndexChunkRequest;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.archive.ArchiveState;
import dev.tidemark.log.archive.LogArchive;
import dev.tidemark.log.disk.Disk;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.runtime.Futures;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.runtime.Worker;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lets a node that is new or far behind leave the history in the archive. It copies the leader's
 * index in place of the segments, so it needs nothing from the store.
 */
public final class HistorySkip {
  private static final Logger LOG = LoggerFactory.getLogger(HistorySkip.class);
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final Duration STORE_PATIENCE = Duration.ofSeconds(2);

  /** So many of the newest segments are fetched although the archive has them. */
  private static final int RECENT_SEGMENTS = 1;

  private interface Step<T> {
    T run() throws IOException;
  }

  private final EventLog log;
  private final Peers peers;
  private final Scheduler scheduler;
  private final Worker exporter;
  private final IndexCheckpoints checkpoints;

  HistorySkip(EventLog log, Peers peers, Worker exporter, Scheduler scheduler) {
    this.log = log;
    this.peers = peers;
    this.exporter = exporter;
    this.scheduler = scheduler;
    checkpoints = new IndexCheckpoints(log, scheduler.clock());
  }

  /**
   * Answers other nodes.
   *
   * @param snapshotNow takes a snapshot. The other node then adopts one that is not behind the
   *     index
   */
  public void start(Supplier<CompletableFuture<?>> snapshotNow) {
    peers.handle(
        PeerCall.ARCHIVE_OFFER,
        Empty.parser(),
        request -> CompletableFuture.completedFuture(offer()));
    peers.handle(
        PeerCall.INDEX_CHECKPOINT,
        Empty.parser(),
        request ->
            export(checkpoints::begin)
                .thenCompose(
                    checkpoint -> {
                      expireLater();
                      // Without a quorum there is none, and an index that is ahead is still true.
                      return Futures.attempt(() -> snapshotNow.get().thenApply(taken -> checkpoint))
                          .exceptionally(none -> checkpoint);
                    }));
    peers.handle(
        PeerCall.INDEX_CHUNK,
        IndexChunkRequest.parser(),
        request -> export(() -> checkpoints.read(request)));
  }

  private <T> CompletableFuture<T> export(Step<T> step) {
    return exporter.supply(
        () -> {
          try {
            return step.run();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  private void expireLater() {
    scheduler.after(
        IndexCheckpoints.IDLE_TIME.toNanos(),
        () -> {
          var unused =
              export(checkpoints::expire)
                  .whenComplete(
                      (left, failure) -> {
                        if (!Boolean.FALSE.equals(left) && !exporter.isStopped()) {
                          expireLater();
                        }
                      });
        });
  }

  private ArchiveOffer offer() {
    ArchiveState state = log.archive().state();
    var offer =
        ArchiveOffer.newBuilder().setLocation(log.archive().location()).setDropped(state.dropped());
    long last = Math.max(state.dropped(), state.stored() - RECENT_SEGMENTS);
    return (last > 0 ? offer.setLast(Manifests.sealed(log.archiveWriter().segment(last))) : offer)
        .build();
  }

  /**
   * Blocks until the log has, without fetching them, those segments of the leader's snapshot that
   * are best left in the archive. Returns whether there were any.
   */
  boolean leaveInArchive(String leader, Manifest snapshot) {
    LogArchive archive = log.archive();
    if (archive.location().isEmpty() || FeatureLevel.of(snapshot) < FeatureLevel.SCALE) {
      return false;
    }
    ArchiveOffer offer =
        scheduler.await(
            peers.call(
                leader,
                PeerCall.ARCHIVE_OFFER,
                Empty.getDefaultInstance(),
                ArchiveOffer.parser(),
                TIMEOUT));
    Segment last = Manifests.segment(offer.getLast());
    // A node that has a log catches up by segments, as long as the leader has them at hand.
    boolean farBehind =
        log.head() == 0
            || Manifests.segments(snapshot).stream()
                .limit(offer.getDropped())
                .anyMatch(segment -> !log.has(segment));
    if (!offer.hasLast()
        || !offer.getLocation().equals(archive.location())
        || !farBehind
        || log.has(last)) {
      return false;
    }
    archive.belongsTo(snapshot.getLineage().getLogId());
    CompletableFuture<Boolean> shared = archive.findFolder().exceptionally(away -> true);
    if (scheduler.awaitDone(shared, STORE_PATIENCE) && !shared.join()) {
      LOG.warn(
          "Fetching the whole log, since {} is not the same archive here as on {}",
          archive.location(),
          leader);
      return false;
    }
    try {
      if (!log.hasIndexed(last.lastPosition()) && !copyIndex(leader, last.lastPosition())) {
        LOG.warn("Fetching the whole log, since the index of {} is of no use here", leader);
        return false;
      }
      archive.leaveInArchive(last);
      return true;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private boolean copyIndex(String node, long needed) throws IOException {
    IndexCheckpoint checkpoint =
        scheduler.await(
            peers.call(
                node,
                PeerCall.INDEX_CHECKPOINT,
                Empty.getDefaultInstance(),
                IndexCheckpoint.parser(),
                TIMEOUT));
    Path directory = Files.createTempDirectory(log.archive().scratch(), "index-");
    try {
      for (int file = 0; file < checkpoint.getFilesCount(); file++) {
        copyFile(node, checkpoint, file, directory);
      }
      Disk.forceWithFiles(directory);
      return log.adoptIndex(directory, needed);
    } finally {
      var unused = chunk(node, checkpoint, checkpoint.getFilesCount(), 0);
      Disk.deleteTree(directory);
    }
  }

  private void copyFile(String node, IndexCheckpoint checkpoint, int file, Path directory)
      throws IOException {
    IndexCheckpoint.File listed = checkpoint.getFiles(file);
    if (!listed.getName().matches("\\w[\\w.-]*")) {
      throw new IOException(node + " has a strange file in its index");
    }
    try (OutputStream out = Files.newOutputStream(directory.resolve(listed.getName()))) {
      CompletableFuture<IndexChunk> next = chunk(node, checkpoint, file, 0);
      for (long offset = 0; offset < listed.getBytes(); ) {
        IndexChunk chunk = scheduler.await(next);
        if (chunk.getData().isEmpty() || chunk.getCrc() != IndexCheckpoints.crc(chunk.getData())) {
          throw new IOException("the index of " + node + " arrived damaged");
        }
        offset += chunk.getData().size();
        next = offset < listed.getBytes() ? chunk(node, checkpoint, file, offset) : next;
        chunk.getData().writeTo(out);
      }
    }
  }

  private CompletableFuture<IndexChunk> chunk(
      String node, IndexCheckpoint checkpoint, int file, long offset) {
    var request =
        IndexChunkRequest.newBuilder()
            .setTicket(checkpoint.getTicket())
            .setFile(file)
            .setOffset(offset)
            .build();
    return peers.call(node, PeerCall.INDEX_CHUNK, request, IndexChunk.parser(), TIMEOUT);
  }
}

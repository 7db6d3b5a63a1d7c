package dev.tidemark.cluster.snapshot;

import com.google.protobuf.Empty;
import dev.tidemark.cluster.Consensus;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.Peers;
import dev.tidemark.cluster.disk.DataDirectory;
import dev.tidemark.cluster.disk.Manifests;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.disk.StorageException;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.runtime.Futures;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.runtime.Worker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes this node's snapshots durable, and installs the leader's. Both happen on one background
 * thread, so applying never waits for a sync and the stored manifest only moves forward.
 */
public final class Snapshots {
  private static final Logger LOG = LoggerFactory.getLogger(Snapshots.class);
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** How long entries outlive their snapshot, so that a follower just behind needs no transfer. */
  private static final Duration PURGE_DELAY = Duration.ofSeconds(3);

  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(200);

  private final DataDirectory directory;
  private final EventLog log;
  private final Ledger ledger;
  private final Consensus consensus;
  private final Peers peers;
  private final SegmentTransfer transfer;
  private final Consumer<Throwable> onFailure;
  private final Scheduler scheduler;
  private final Worker worker;
  private final AtomicReference<@Nullable Manifest> waiting = new AtomicReference<>();

  private volatile Manifest durable;

  public Snapshots(
      DataDirectory directory,
      Manifest durable,
      EventLog log,
      Ledger ledger,
      Consensus consensus,
      SegmentTransfer transfer,
      Scheduler scheduler,
      Consumer<Throwable> onFailure) {
    this.directory = directory;
    this.durable = durable;
    this.log = log;
    this.ledger = ledger;
    this.consensus = consensus;
    this.scheduler = scheduler;
    this.transfer = transfer;
    this.onFailure = onFailure;
    peers = consensus.peers();
    worker = scheduler.worker(NodeThread.SNAPSHOTS);
  }

  public void start() {
    peers.handle(
        PeerCall.MANIFEST, Empty.parser(), request -> CompletableFuture.completedFuture(durable));
  }

  public Manifest durable() {
    return durable;
  }

  /**
   * Completes with the durable manifest, once every one that was sealed before this call is stored.
   */
  public CompletableFuture<Manifest> settled() {
    return worker.supply(() -> durable);
  }

  /**
   * Stores the manifest in the background. It replaces one that is still waiting, since it lists
   * that one's segments too.
   */
  public void sealed(Manifest manifest) {
    if (waiting.getAndSet(manifest) == null) {
      worker.execute(
          fatalOnFailure(() -> storeAndPurge(Objects.requireNonNull(waiting.getAndSet(null)))));
    }
  }

  private void store(Manifest manifest) {
    if (manifest.getRaftIndex() <= durable.getRaftIndex()) {
      return;
    }
    log.sync(Manifests.segments(manifest));
    try {
      directory.writeManifest(manifest);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    durable = manifest;
  }

  private void storeAndPurge(Manifest manifest) {
    store(manifest);
    long index = manifest.getRaftIndex();
    // A worker that has been stopped meanwhile refuses it, and the next start purges instead.
    var unused =
        scheduler
            .delay(PURGE_DELAY)
            .thenRunAsync(fatalOnFailure(() -> consensus.purgeThrough(index)), worker);
  }

  /**
   * Fetches the segments of the leader's snapshot that are not here, and jumps to it. Those that
   * have arrived stay, so a later attempt resumes. The result is empty if the transfer broke off,
   * or if this node already has all that the snapshot covers.
   */
  public CompletableFuture<Optional<Manifest>> install(
      String leader, Predicate<Manifest> inRaftLog) {
    var installed = new CompletableFuture<Optional<Manifest>>();
    worker.execute(
        fatalOnFailure(
            () -> {
              Manifest manifest = fetch(leader, inRaftLog);
              if (manifest != null && ledger.adopt(manifest)) {
                store(manifest);
                LOG.info(
                    "Caught up to position {} from {}'s snapshot",
                    Manifests.head(manifest),
                    leader);
                installed.complete(Optional.of(manifest));
              } else {
                installed.complete(Optional.empty());
              }
            }));
    return installed;
  }

  private @Nullable Manifest fetch(String leader, Predicate<Manifest> inRaftLog) {
    try {
      Manifest manifest = manifestOf(leader);
      if (!inRaftLog.test(manifest) && transfer.skip().leaveInArchive(leader, manifest)) {
        manifest = manifestOf(leader); // This one covers the index that came from there.
      }
      if (inRaftLog.test(manifest)) {
        // This node has the entries themselves. Ratis could not install such a snapshot anyway.
        return null;
      }
      for (Segment segment : Manifests.segments(manifest)) {
        transfer.ensureSoundCopy(segment);
      }
      return manifest;
    } catch (StorageException e) {
      throw e;
    } catch (RuntimeException e) {
      LOG.warn("A snapshot transfer stopped, and will resume: {}", Futures.cause(e).getMessage());
      scheduler.await(scheduler.delay(PAUSE_AFTER_FAILURE));
      return null;
    }
  }

  private Manifest manifestOf(String node) {
    return scheduler.await(
        peers.call(
            node, PeerCall.MANIFEST, Empty.getDefaultInstance(), Manifest.parser(), TIMEOUT));
  }

  private Runnable fatalOnFailure(Runnable task) {
    return () -> {
      try {
        task.run();
      } catch (RuntimeException | Error e) {
        onFailure.accept(e);
      }
    };
  }

  public void close() {
    worker.close();
  }
}

package dev.tidemark.cluster.snapshot;

import com.google.protobuf.UnsafeByteOperations;
import dev.tidemark.cluster.Membership;
import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.PeerCall;
import dev.tidemark.cluster.Peers;
import dev.tidemark.cluster.disk.Manifests;
import dev.tidemark.cluster.proto.ChunkRequest;
import dev.tidemark.cluster.proto.SegmentChunk;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.RecordChunk;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.runtime.Worker;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Copies sealed segments between nodes, for snapshots and to replace damaged ones. */
public final class SegmentTransfer {
  private static final Logger LOG = LoggerFactory.getLogger(SegmentTransfer.class);
  private static final int CHUNK_BYTES = 1 << 20;
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private final EventLog log;
  private final Peers peers;
  private final SegmentSources sources;
  private final Scheduler scheduler;
  private final Worker exporter;
  private final Worker repairer;
  private final HistorySkip skip;
  private final Map<Segment, CompletableFuture<Boolean>> repairs = new HashMap<>();
  private final Set<Segment> reported = ConcurrentHashMap.newKeySet();

  public SegmentTransfer(EventLog log, Peers peers, Membership membership, Scheduler scheduler) {
    this.log = log;
    this.peers = peers;
    sources =
        new SegmentSources(
            () -> membership.memberIds().stream().filter(id -> !id.equals(peers.self())).toList());
    this.scheduler = scheduler;
    exporter = scheduler.worker(NodeThread.SEGMENT_EXPORT);
    repairer = scheduler.worker(NodeThread.SEGMENT_REPAIR);
    skip = new HistorySkip(log, peers, exporter, scheduler);
  }

  public HistorySkip skip() {
    return skip;
  }

  public void start() {
    peers.handle(
        PeerCall.SEGMENT_CHUNK,
        ChunkRequest.parser(),
        request -> exporter.supply(() -> export(request)));
    log.onDamage(
        damage -> {
          var unused = repair(damage);
        });
  }

  private SegmentChunk export(ChunkRequest request) {
    Segment segment = Manifests.segment(request.getSegment());
    if (!log.has(segment)) {
      throw new NodeUnavailableException("it does not have segment " + segment.number());
    }
    RecordChunk chunk = log.export(segment, request.getFromPosition(), CHUNK_BYTES);
    return SegmentChunk.newBuilder()
        .setRecords(UnsafeByteOperations.unsafeWrap(chunk.records()))
        .setNextPosition(chunk.nextPosition())
        .build();
  }

  /**
   * Blocks until the segment is here, verified and durable. Each chunk comes from any node that can
   * give it.
   */
  void fetch(Segment segment) {
    log.importSegment(
        segment, position -> fetchChunk(peers, segment, position, sources, scheduler));
  }

  public static void fetch(
      Segment segment, EventLog log, Peers peers, Collection<String> nodeIds, Scheduler scheduler) {
    var sources = new SegmentSources(() -> nodeIds);
    log.importSegment(
        segment, position -> fetchChunk(peers, segment, position, sources, scheduler));
  }

  /**
   * Blocks until a snapshot's segment can be adopted. Adopting indexes what is past the head, so a
   * copy that an earlier transfer left must still be sound.
   */
  void ensureSoundCopy(Segment segment) {
    if (!log.has(segment)) {
      fetch(segment);
    } else if (segment.lastPosition() > log.head() && log.isLocal(segment)) {
      try {
        log.verify(segment);
      } catch (DamagedRecordException damage) {
        if (!scheduler.await(repair(damage))) {
          throw damage;
        }
      }
    }
  }

  private static RecordChunk fetchChunk(
      Peers peers, Segment segment, long position, SegmentSources sources, Scheduler scheduler) {
    var request =
        ChunkRequest.newBuilder()
            .setSegment(Manifests.sealed(segment))
            .setFromPosition(position)
            .build();
    SegmentChunk chunk =
        sources.ask(
            nodeId ->
                scheduler.await(
                    peers.call(
                        nodeId, PeerCall.SEGMENT_CHUNK, request, SegmentChunk.parser(), TIMEOUT)));
    return new RecordChunk(chunk.getRecords().toByteArray(), chunk.getNextPosition());
  }

  /**
   * Replaces a damaged segment, and says whether it could. Readers of one segment share a repair.
   */
  public synchronized CompletableFuture<Boolean> repair(DamagedRecordException damage) {
    repairs.values().removeIf(CompletableFuture::isDone);
    return repairs.computeIfAbsent(
        damage.segment(),
        segment -> repairer.supply(() -> replace(damage)).exceptionally(refused -> false));
  }

  private boolean replace(DamagedRecordException damage) {
    try {
      String source = fetchFromAnywhere(damage.segment());
      reported.remove(damage.segment());
      LOG.warn("{}; replaced it with {} copy", damage.getMessage(), source);
      return true;
    } catch (RuntimeException e) {
      if (reported.add(damage.segment())) {
        LOG.error("{}; could not replace it: {}", damage.getMessage(), e.getMessage());
      }
      return false;
    }
  }

  /** Returns whose copy it has taken. */
  private String fetchFromAnywhere(Segment segment) {
    try {
      fetch(segment);
      return "another node's";
    } catch (NodeUnavailableException noPeer) {
      if (!log.isLocal(segment)
          || segment.number() > log.archive().state().stored()
          || !log.archive().isNamed()) {
        throw noPeer;
      }
      log.importFromArchive(segment);
      return "the archive's";
    }
  }

  public void close() {
    exporter.close();
    repairer.close();
  }
}

package dev.tidemark.node.archive;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.archive.ArchiveWriter;
import dev.tidemark.log.archive.ArchivedCopy;
import dev.tidemark.log.archive.ErasureStamp;
import dev.tidemark.log.record.StoredRecord;
import dev.tidemark.log.retention.Reclaimer;
import dev.tidemark.log.retention.View;
import dev.tidemark.log.segment.Segment;
import java.io.IOException;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.function.Predicate;

/**
 * Takes the payloads of hidden events out of archived segments. A pass of the sweeper counts a
 * segment's hidden events in the index, so an object is fetched only if it has something to lose.
 */
public final class ArchiveReclaims {
  private static final double MIN_FRACTION = 0.1;
  private static final int MAX_SKIPPED_PASSES = 1024;

  /** {@code thorough} has any payload removed, and not only a tenth of the segment or more. */
  public record Request(
      Segment segment, long hidden, View view, Reclaimer.Choice choice, boolean thorough) {
    boolean isWorthIt(long removed) {
      long events = segment.lastPosition() - segment.firstPosition() + 1;
      return hidden > removed && (thorough || hidden - removed >= events * MIN_FRACTION);
    }
  }

  /**
   * An object that gave nothing up, as when a propagator holds its events, is left for more and
   * more passes.
   */
  private record Known(long removed, int rest, int restLeft) {}

  private final EventLog log;
  private final LongConsumer onRead;
  private final NavigableMap<Long, Request> waiting = new ConcurrentSkipListMap<>();
  private final Map<Long, Known> known = new ConcurrentHashMap<>();
  private final AtomicLong freedBytes = new AtomicLong();

  ArchiveReclaims(EventLog log, LongConsumer onRead) {
    this.log = log;
    this.onRead = onRead;
  }

  /** For the sweeper's thread. */
  public void offer(Request request) {
    long number = request.segment().number();
    Known last = known.getOrDefault(number, new Known(0, 0, 0));
    if (!request.thorough() && last.restLeft() > 0) {
      known.put(number, new Known(last.removed(), last.rest(), last.restLeft() - 1));
    } else if (request.isWorthIt(last.removed())) {
      waiting.merge(
          number, request, (before, now) -> before.thorough() && !now.thorough() ? before : now);
    }
  }

  public boolean isRunning() {
    return !waiting.isEmpty();
  }

  /** Before compression. */
  public long freedBytes() {
    return freedBytes.get();
  }

  /** For a step of the {@link Archiver}. Returns whether it is done with a segment. */
  boolean reclaimNext() throws IOException {
    Request request = waiting.firstEntry().getValue();
    Segment segment = request.segment();
    ArchiveWriter writer = log.archiveWriter();
    ArchivedCopy copy = writer.look(segment);
    if (!copy.exists() && segment.number() > log.archive().state().stored()) {
      return false; // It is about to be uploaded, perhaps from before the pass.
    } else if (copy.isReadable() && !log.archive().isDamaged(segment)) {
      int rest = 0;
      if (request.isWorthIt(copy.removed())) {
        onRead.accept(copy.rawBytes());
        if (!rewrite(request, copy)) {
          return false;
        }
        long before = copy.removed();
        copy = writer.look(segment);
        Known last = known.get(segment.number());
        rest =
            copy.removed() > before
                ? 0
                : Math.min(MAX_SKIPPED_PASSES, last == null ? 1 : 2 * last.rest() + 1);
      }
      known.put(segment.number(), new Known(copy.removed(), rest, rest));
    }
    waiting.remove(segment.number(), request);
    return true;
  }

  private boolean rewrite(Request request, ArchivedCopy copy) throws IOException {
    Predicate<StoredRecord> remover = log.reclaimer().remover(request.view(), request.choice());
    var changed = new AtomicBoolean();
    var freed = new AtomicLong();
    boolean done =
        log.archiveWriter()
            .rewrite(
                request.segment(),
                copy,
                ErasureStamp.NONE,
                record -> remover.test(record) && !changed.getAndSet(true),
                bytes -> {
                  boolean worthwhile =
                      request.thorough() ? changed.get() : bytes >= copy.rawBytes() * MIN_FRACTION;
                  freed.set(worthwhile ? Math.max(0, bytes) : 0);
                  return worthwhile;
                });
    freedBytes.addAndGet(done ? freed.get() : 0);
    return done;
  }
}

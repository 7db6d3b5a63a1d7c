package dev.tidemark.node.archive;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.archive.ArchiveWriter;
import dev.tidemark.log.archive.ArchivedCopy;
import dev.tidemark.log.archive.ErasureStamp;
import dev.tidemark.log.retention.ErasurePlan;
import dev.tidemark.log.segment.Segment;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Carries out in the archive the erasures that this node has carried out on its disk. Only a step
 * of the {@link Archiver} calls it.
 *
 * <p>Each segment that an erasure reaches ends up with an object whose stamp covers the erasure,
 * even if it had none yet. Every write is conditional, so an upload that began before then fails.
 */
final class ArchiveErasures {
  private final EventLog log;
  private final ArchiveWriter writer;
  private final Uploads uploads;
  private final LongSupplier erasedLocally;
  private final LongConsumer onRead;
  private final Deque<Map.Entry<Segment, Long>> left = new ArrayDeque<>();
  private @Nullable ErasurePlan plan;
  private long planThrough;

  /** {@code onRead} is told the size of each segment that it rewrites. */
  ArchiveErasures(EventLog log, Uploads uploads, LongSupplier erasedLocally, LongConsumer onRead) {
    this.log = log;
    this.uploads = uploads;
    this.erasedLocally = erasedLocally;
    this.onRead = onRead;
    writer = log.archiveWriter();
  }

  /** Any thread. */
  boolean isBehind() {
    return erasedLocally.getAsLong() > log.archive().state().erasedThrough();
  }

  /** Returns whether there is work in the store. It does not ask the store. */
  boolean plan() throws IOException {
    long after = log.archive().state().erasedThrough();
    long through = erasedLocally.getAsLong();
    if (plan == null && through > after) {
      long last = log.reclaimer().lastErasure(after, through);
      if (last == 0) {
        writer.noteErased(through, false);
      } else {
        plan = log.reclaimer().planArchiveErasures(after, last);
        planThrough = through;
        left.addAll(plan.reached().entrySet());
      }
    }
    return plan != null;
  }

  /** Sees to one segment of the plan, and returns whether it is done with it. */
  boolean eraseNext() throws IOException {
    Map.Entry<Segment, Long> next = left.poll();
    if (next == null) {
      writer.noteErased(planThrough, true);
      plan = null;
      return true;
    }
    left.add(next); // One that is held up goes to the back.
    boolean done =
        erase(next.getKey(), writer.stampAt(next.getValue()), Objects.requireNonNull(plan));
    if (done) {
      left.removeLast();
      writer.forgetCached(next.getKey());
    }
    return done;
  }

  private boolean erase(Segment segment, ErasureStamp needed, ErasurePlan erasures)
      throws IOException {
    ArchivedCopy copy = writer.look(segment);
    if (copy.isReadable() && copy.stamp().covers(needed)) {
      uploads.anotherNodeWrites();
      return true;
    } else if (!copy.isReadable() && (copy.exists() || !log.isLocal(segment))) {
      // A damaged object must be mended first. One that is lost holds nothing.
      return !writer.check(segment) && !copy.exists();
    } else if (log.archive().isDamaged(segment) || !uploads.mayWrite()) {
      return false;
    } else if (!copy.exists()) {
      return uploads.upload(segment, copy);
    }
    onRead.accept(copy.rawBytes());
    ErasureStamp stamp = writer.stampAt(erasures.view().asOf()).and(needed);
    boolean written =
        writer.rewrite(
            segment,
            copy,
            stamp,
            log.reclaimer().remover(erasures.view(), erasures.newChoice()),
            freed -> true);
    if (!written) {
      uploads.anotherNodeWrites();
    }
    return written;
  }
}

package dev.tidemark.node.archive;

import dev.tidemark.log.EventLog;
import dev.tidemark.log.archive.ArchiveWriter;
import dev.tidemark.log.archive.ArchivedCopy;
import dev.tidemark.log.archive.ErasedObjects;
import dev.tidemark.log.archive.ErasureStamp;
import dev.tidemark.log.retention.ErasurePlan;
import dev.tidemark.log.segment.Segment;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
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
 * An object that comes back after it was missing or damaged may be older, so it is looked at again.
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

  /** All erasures from the start of the log, for stale objects. */
  private @Nullable ErasurePlan whole;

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
        writer.noteErased(erased -> erased.withThrough(through), false);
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
      var stamps = new HashMap<Long, ErasureStamp>();
      Objects.requireNonNull(plan)
          .reached()
          .forEach((segment, erasure) -> stamps.put(segment.number(), writer.stampAt(erasure)));
      writer.noteErased(erased -> erased.withStamps(stamps).withThrough(planThrough), true);
      plan = null;
      whole = null;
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
    } else if (copy.isAbsent() && !log.isLocal(segment)) {
      // One that is lost holds nothing, until somebody puts it back.
      writer.noteErased(
          erased -> erased.withStamps(Map.of(segment.number(), needed)).withDoubt(segment, true),
          true);
      return !writer.check(segment) && writer.markLost(segment, copy);
    } else if (!copy.isReadable() && copy.exists()) {
      writer.check(segment); // It must be mended first.
      return false;
    } else if (log.archive().isDamaged(segment) || !uploads.mayWrite()) {
      return false;
    } else if (!copy.exists()) {
      return uploads.upload(segment, copy);
    }
    // The new stamp speaks for all earlier erasures too.
    return rewrite(
        segment,
        copy,
        needed,
        isStale(segment, copy) ? wholeThrough(erasures.view().asOf()) : erasures);
  }

  /** A doubted segment whose object is not known to be damaged, if there is one. Any thread. */
  @Nullable Segment nextDoubted() {
    return log.archive().state().erased().doubted().stream()
        .map(writer::segment)
        .filter(segment -> !log.archive().isDamaged(segment))
        .findAny()
        .orElse(null);
  }

  /** Sees to one of them, and returns whether it is done with it. */
  boolean settleNextDoubt() throws IOException {
    Segment segment = nextDoubted();
    if (segment == null || !writer.check(segment)) {
      return segment != null;
    }
    ArchivedCopy copy = writer.look(segment);
    if (!copy.isReadable() || (isStale(segment, copy) && !eraseAgain(segment, copy))) {
      return false;
    }
    writer.noteErased(erased -> erased.withDoubt(segment, false), true);
    writer.forgetCached(segment);
    if (nextDoubted() == null) {
      whole = null;
    }
    return true;
  }

  boolean isStale(Segment segment, ArchivedCopy copy) {
    return log.archive().state().erased().isStale(segment, copy);
  }

  /** Carries out every erasure in a stale copy. False if another node has come between. */
  boolean eraseAgain(Segment segment, ArchivedCopy copy) throws IOException {
    ErasedObjects erased = log.archive().state().erased();
    long last =
        erased.stamps().values().stream().mapToLong(ErasureStamp::position).max().orElseThrow();
    return rewrite(segment, copy, erased.stampOf(segment), wholeThrough(last));
  }

  private ErasurePlan wholeThrough(long position) {
    if (whole == null || whole.view().asOf() != position) {
      whole = log.reclaimer().planArchiveErasures(0, position);
    }
    return whole;
  }

  private boolean rewrite(
      Segment segment, ArchivedCopy copy, ErasureStamp needed, ErasurePlan erasures)
      throws IOException {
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

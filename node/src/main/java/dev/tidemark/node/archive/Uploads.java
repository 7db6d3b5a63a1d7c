package dev.tidemark.node.archive;

import dev.tidemark.cluster.ConsensusStatus;
import dev.tidemark.cluster.commit.LeaderRouter;
import dev.tidemark.cluster.replica.Replica;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.archive.ArchiveState;
import dev.tidemark.log.archive.ArchiveWriter;
import dev.tidemark.log.archive.ArchivedCopy;
import dev.tidemark.log.archive.LogArchive;
import dev.tidemark.log.retention.Reclaimer;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.Scheduler;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Brings one log's sealed segments into the archive, and mends damaged objects. The leader writes,
 * and a follower only once the leader has left that undone for a while. Only a step of the {@link
 * Archiver} calls it.
 */
final class Uploads {
  private static final Duration FOLLOWER_PATIENCE = Duration.ofSeconds(10);
  private static final Duration FIRST_RECHECK = Duration.ofSeconds(2);
  private static final Duration LAST_RECHECK = Duration.ofHours(1);

  /** When a damaged object of which this node has no copy is looked at again. */
  private record Recheck(long dueNanos, long restNanos) {}

  private final EventLog log;
  private final LogArchive archive;
  private final ArchiveWriter writer;
  private final Replica.Parts replica;
  private final LongSupplier erasedLocally;
  private final Scheduler scheduler;
  private final Clock clock;
  private final Map<Segment, Recheck> rechecks = new ConcurrentHashMap<>();
  private @Nullable Long yieldsUntilNanos;

  Uploads(EventLog log, Replica.Parts replica, LongSupplier erasedLocally, Scheduler scheduler) {
    this.log = log;
    this.replica = replica;
    this.erasedLocally = erasedLocally;
    this.scheduler = scheduler;
    archive = log.archive();
    writer = log.archiveWriter();
    clock = scheduler.clock();
  }

  /** Any thread. */
  boolean isBehind() {
    return archive.state().stored() < replica.snapshots().durable().getSegmentsCount();
  }

  /**
   * Sees to the next segment that it has not seen in the archive, and returns whether it is done
   * with it.
   */
  boolean storeNext() throws IOException {
    Segment segment = writer.segment(archive.state().stored() + 1);
    ArchivedCopy copy = writer.look(segment);
    if (copy.isReadable()) {
      anotherNodeWrites();
    } else if (copy.exists() || !log.isLocal(segment)) {
      writer.check(segment); // It is mended apart, so that it holds up no later segment.
    } else if (!mayWrite() || !upload(segment, copy)) {
      return false;
    }
    writer.noteStored(
        segment.number(), segment.number() >= replica.snapshots().durable().getSegmentsCount());
    return true;
  }

  void anotherNodeWrites() {
    yieldsUntilNanos = null;
  }

  boolean mayWrite() {
    ConsensusStatus status = replica.consensus().status();
    if (status.isSelf(status.leader())) {
      return true;
    } else if (yieldsUntilNanos == null) {
      yieldsUntilNanos = clock.deadlineIn(FOLLOWER_PATIENCE);
    }
    return clock.hasReached(yieldsUntilNanos);
  }

  /**
   * Stores this node's copy in place of a missing or damaged one. False if that has to wait.
   *
   * <p>A first upload may come from a node that is behind, since each erasure leaves an object that
   * the upload's condition fails on. But an object that is lost may have had any erasure carried
   * out, so the node that replaces it must first have caught up with them all.
   */
  boolean upload(Segment segment, ArchivedCopy replaced) throws IOException {
    Reclaimer reclaimer = log.reclaimer();
    ArchiveState state = archive.state();
    long imports = reclaimer.imports();
    long erased = erasedLocally.getAsLong();
    if (erased == 0 || erased < state.erasedThrough()) {
      return false;
    }
    if (replaced.exists() || segment.number() <= Math.max(state.stored(), state.dropped())) {
      scheduler.await(replica.barrier().catchUp(clock.deadlineIn(LeaderRouter.PATIENCE)));
      if (reclaimer.lastErasure(erased, log.head()) > 0) {
        return false;
      }
    }
    // A copy that has come from another node meanwhile may hold what this one had erased.
    boolean written =
        writer.upload(
            segment,
            replaced,
            writer.stampAt(erased),
            () -> !reclaimer.isImporting() && reclaimer.imports() == imports);
    if (!written) {
      anotherNodeWrites();
    }
    return written;
  }

  /** A damaged object that is worth a look now, if there is one. Any thread. */
  @Nullable DamagedRecordException nextToMend() {
    for (DamagedRecordException damage : archive.damaged()) {
      Recheck recheck = rechecks.get(damage.segment());
      if (recheck == null || clock.hasReached(recheck.dueNanos())) {
        return damage;
      }
    }
    return null;
  }

  /** Replaces the object with this node's copy, or asks the other nodes for one. */
  boolean mendNext() throws IOException {
    DamagedRecordException damage = nextToMend();
    if (damage == null) {
      return false;
    }
    Segment segment = damage.segment();
    Recheck last = rechecks.get(segment);
    long rest =
        last == null
            ? FIRST_RECHECK.toNanos()
            : Math.min(2 * last.restNanos(), LAST_RECHECK.toNanos());
    ArchivedCopy copy = writer.look(segment);
    if (writer.check(segment) || (log.isLocal(segment) && upload(segment, copy))) {
      rechecks.remove(segment);
      return true;
    }
    rechecks.put(segment, new Recheck(clock.nanoTime() + rest, rest));
    if (!log.isLocal(segment)) {
      var unused =
          replica
              .transfer()
              .repair(damage)
              .thenAccept(
                  fetched -> {
                    if (fetched) {
                      rechecks.remove(segment);
                    }
                  });
    }
    return false;
  }
}

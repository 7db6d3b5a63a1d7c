package dev.tidemark.cluster.ratis;

import com.google.protobuf.ByteString;
import dev.tidemark.cluster.proto.AppliedEntry;
import dev.tidemark.cluster.proto.EntryId;
import dev.tidemark.cluster.proto.History;
import dev.tidemark.cluster.proto.Manifest;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.retention.View;
import dev.tidemark.log.segment.UnreadableRecordException;
import java.io.IOException;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.raftlog.RaftLog;
import org.jspecify.annotations.Nullable;

/**
 * Compares a follower's history with the leader's, before the leader sends it anything.
 *
 * <p>Raft assumes that a leader has every committed entry, and that a term has one leader. Both
 * assumptions fail if voters lose data without knowing it, as when an old copy of a data directory
 * is put back. This checks the first by comparing an entry, an event and a segment, since the
 * leader may have purged the entry or removed the event. It checks the second by comparing which
 * process submitted the entries of a term: their author.
 */
final class HistoryCheck {
  /** Shows every event that has not been removed. */
  private static final View NOTHING_HIDDEN = new View(View.Purpose.FOLLOW, 0, 0, 0);

  private final EventLog log;
  private final LastApplied lastApplied;
  private final Supplier<Manifest> snapshot;

  HistoryCheck(EventLog log, LastApplied lastApplied, Supplier<Manifest> snapshot) {
    this.log = log;
    this.lastApplied = lastApplied;
    this.snapshot = snapshot;
  }

  /** On the apply thread, after each entry that holds commands. */
  void applied(LogEntryProto entry) throws IOException {
    AppliedEntry before = lastApplied.get();
    long head = log.head();
    long fingerprint = head == before.getHead() ? before.getHeadFingerprint() : fingerprintAt(head);
    lastApplied.advance(
        AppliedEntry.newBuilder()
            .setEntry(idOf(entry))
            .setHead(head)
            .setHeadFingerprint(fingerprint)
            .build());
  }

  /** On a follower: everything that the leader compares, except the term. */
  History.Builder describe(RaftLog raftLog) throws IOException {
    AppliedEntry applied = lastApplied.get();
    Manifest manifest = snapshot.get();
    var history = History.newBuilder().setApplied(applied);
    history.getSnapshotBuilder().setTerm(manifest.getRaftTerm()).setIndex(manifest.getRaftIndex());
    if (manifest.getSegmentsCount() > 0) {
      history.setLastSegment(manifest.getSegments(manifest.getSegmentsCount() - 1));
    }
    for (EntryId entry = lastCommandsThrough(raftLog, Long.MAX_VALUE);
        entry != null && entry.getIndex() > applied.getEntry().getIndex();
        entry = lastCommandsThrough(raftLog, entry.getTerm() - 1)) {
      history.addUnapplied(entry);
    }
    return history;
  }

  /**
   * On a node that has diverged: applies its own log as far as it had before its restart, so that
   * the operator can read those events. No leader will ever say that they are committed.
   */
  void replayOwnHistory(RaftLog raftLog) throws IOException {
    EntryId applied = lastApplied.get().getEntry();
    LogEntryProto own = raftLog.get(applied.getIndex());
    if (own != null && idOf(own).equals(applied)) {
      raftLog.updateCommitIndex(applied.getIndex(), applied.getTerm(), false);
    }
  }

  /** On the leader: what in the follower's history contradicts this node's, if anything does. */
  Optional<String> contradiction(History theirs, RaftLog raftLog) throws IOException {
    EntryId applied = theirs.getApplied().getEntry();
    if (lacks(raftLog, applied) || lacks(raftLog, theirs.getSnapshot())) {
      return Optional.of(
          "it has applied Raft entries, through index %d, that the leader does not have"
              .formatted(Math.max(applied.getIndex(), theirs.getSnapshot().getIndex())));
    }
    if (hasOtherEvent(theirs.getApplied())) {
      return Optional.of(
          "its event at position " + theirs.getApplied().getHead() + " is not the leader's");
    }
    Manifest.SealedSegment segment = theirs.getLastSegment();
    if (theirs.hasLastSegment()
        && snapshot.get().getSegmentsList().stream()
            .anyMatch(own -> own.getNumber() == segment.getNumber() && !own.equals(segment))) {
      return Optional.of(
          "its events from position " + segment.getFirstPosition() + " are not the leader's");
    }
    for (EntryId entry : theirs.getUnappliedList()) {
      EntryId own = lastCommandsThrough(raftLog, entry.getTerm());
      if (own != null
          && own.getTerm() == entry.getTerm()
          && !own.getAuthor().equals(entry.getAuthor())) {
        return Optional.of("it has Raft entries from another leader of term " + entry.getTerm());
      }
    }
    return Optional.empty();
  }

  /**
   * Whether this node's log contradicts an entry that the follower has applied. False if the entry
   * has been purged here. The last entry of a snapshot has no author to compare.
   */
  private boolean lacks(RaftLog raftLog, EntryId committed) throws IOException {
    long index = committed.getIndex();
    if (index == 0) {
      return false;
    }
    LogEntryProto own = raftLog.get(index);
    if (own == null) {
      return index >= raftLog.getNextIndex() && index > snapshot.get().getRaftIndex();
    }
    return own.getTerm() != committed.getTerm()
        || (!committed.getAuthor().isEmpty() && !idOf(own).equals(committed));
  }

  private boolean hasOtherEvent(AppliedEntry theirs) {
    boolean appliedHere = theirs.getEntry().getIndex() <= snapshot.get().getRaftIndex();
    if (theirs.getHead() > log.head()) {
      return appliedHere;
    }
    long own = fingerprintAt(theirs.getHead());
    return own != 0 && theirs.getHeadFingerprint() != 0 && own != theirs.getHeadFingerprint();
  }

  /** Mixes the event's id and commit time. 0 if it has been removed or cannot be read. */
  private long fingerprintAt(long position) {
    try {
      Event event = log.eventAtOnce(position, NOTHING_HIDDEN);
      if (event == null) {
        return 0;
      }
      UUID id = event.body().id();
      return (31 * id.getMostSignificantBits() + id.getLeastSignificantBits()) * 0x9E3779B97F4A7C15L
          + event.commitTimeMicros();
    } catch (UnreadableRecordException e) {
      return 0;
    }
  }

  /** The last entry that holds commands and is of this term or an earlier one. */
  private static @Nullable EntryId lastCommandsThrough(RaftLog raftLog, long term)
      throws IOException {
    long low = Math.max(0, raftLog.getStartIndex());
    long high = raftLog.getNextIndex();
    while (low < high) {
      long middle = (low + high) >>> 1;
      TermIndex entry = raftLog.getTermIndex(middle);
      if (entry == null || entry.getTerm() <= term) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    for (long index = low - 1; index >= 0; index--) {
      LogEntryProto entry = raftLog.get(index);
      if (entry == null) {
        return null;
      } else if (entry.hasStateMachineLogEntry()) {
        return idOf(entry);
      }
    }
    return null;
  }

  private static EntryId idOf(LogEntryProto entry) {
    return EntryId.newBuilder()
        .setTerm(entry.getTerm())
        .setIndex(entry.getIndex())
        .setAuthor(
            ByteString.copyFrom(
                entry.getStateMachineLogEntry().getClientId().asReadOnlyByteBuffer()))
        .build();
  }
}

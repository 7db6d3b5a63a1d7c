package dev.tidemark.cluster.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.Redaction;
import dev.tidemark.log.event.SideStreams;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.record.ErasureNotice;
import dev.tidemark.log.record.EventHeader;
import dev.tidemark.log.record.IndexKey;
import dev.tidemark.log.record.StoredRecord;
import dev.tidemark.log.segment.SegmentArchive;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;

/**
 * Carries out erasures in a backup's segments, as each node does in its own. It needs no server, so
 * it does not matter how far the nodes have come.
 */
final class BackupErasure {
  private static final byte[] ERASED = SystemEvents.ERASED.getBytes(UTF_8);
  private static final byte[] NOTICE = ErasureEvents.NOTICE.getBytes(UTF_8);
  private static final byte[] NO_DATA = "{}".getBytes(UTF_8);

  /** A notice at a position, without its lists. */
  private record Cover(long position, boolean keepsFacts, String tagHash) {}

  /**
   * By stream, the position of its last erasure, of its last redaction, and of its last notice of
   * any kind.
   */
  private final Map<String, Long> erased = new HashMap<>();

  private final Map<String, Long> redacted = new HashMap<>();
  private final Map<String, Long> noticed = new HashMap<>();
  private final Map<Long, List<Cover>> byPosition = new HashMap<>();

  /** Notes the erasures that a segment records. Give it the segments in order. */
  void collect(SegmentArchive archive) throws IOException {
    archive.verify(
        record -> {
          if (record.typeIs(ERASED)
              && record.key().stream().startsWith(SystemEvents.METADATA_PREFIX)) {
            erased.put(
                SystemEvents.subjectOf(record.key().stream()), record.placement().position());
          } else if (record.typeIs(NOTICE) && ErasureEvents.holdsNotices(record.key().stream())) {
            collect(record.event());
          }
        });
  }

  private void collect(Event event) {
    ErasureNotice notice = ErasureNotice.parse(event.body().data());
    String stream = SystemEvents.subjectOf(event.stream());
    noticed.put(stream, event.position());
    if (notice.coversStream() && notice.keepFacts()) {
      redacted.put(stream, event.position());
    }
    var cover = new Cover(event.position(), notice.keepFacts(), notice.tagHash());
    notice
        .listed()
        .forEach(at -> byPosition.computeIfAbsent(at, first -> new ArrayList<>(1)).add(cover));
  }

  /**
   * Copies a segment without the erased payloads. Returns false, and writes nothing, if it has
   * none.
   */
  boolean rewrite(SegmentArchive archive, Path target) throws IOException {
    var found = new AtomicBoolean();
    if (!erased.isEmpty() || !noticed.isEmpty()) {
      archive.verify(record -> found.compareAndSet(false, erase(record)));
    }
    if (found.get()) {
      archive.copyTo(target, this::erase);
    }
    return found.get();
  }

  /** Removes or redacts the record's payload, if that is due. Returns whether it was. */
  private boolean erase(StoredRecord record) {
    String stream = record.key().stream();
    List<Cover> covers =
        record.isPayloadRemoved() ? List.of() : coversOf(stream, record.placement().position());
    if (covers.isEmpty() || isTheServersMark(record.event())) {
      return false;
    }
    long last = covers.stream().mapToLong(Cover::position).max().orElseThrow();
    if (SideStreams.isSide(stream) || !covers.stream().allMatch(Cover::keepsFacts)) {
      record.removePayload(last);
    } else if (last > record.removedAsOf()) {
      Set<String> tags = covers.stream().map(Cover::tagHash).collect(Collectors.toSet());
      record.redact(
          last,
          Redaction.of(record.event(), tag -> tags.contains(IndexKey.tag(tag).toHex())).body());
    } else {
      return false;
    }
    return true;
  }

  private List<Cover> coversOf(String stream, long position) {
    String subject = SystemEvents.subjectOf(stream);
    long snapshotsBefore =
        stream.startsWith(SideStreams.SNAPSHOTS_PREFIX) ? noticed.getOrDefault(subject, 0L) : 0;
    var covers = new ArrayList<>(byPosition.getOrDefault(position, List.of()));
    covers.add(new Cover(Math.max(snapshotsBefore, erased.getOrDefault(subject, 0L)), false, ""));
    covers.add(new Cover(redacted.getOrDefault(subject, 0L), true, ""));
    covers.removeIf(cover -> cover.position() <= position);
    return covers;
  }

  /**
   * Fillers hold nothing, and the record of erasures and the two events of a tombstone stay
   * visible.
   */
  private static boolean isTheServersMark(Event event) {
    NewEvent body = event.body();
    EventHeader.Role role = EventHeader.of(event).role();
    return role == EventHeader.Role.FILLER
        || role == EventHeader.Role.TOMBSTONE
        || ErasureEvents.isOwn(event.stream())
        || (body.type().equals(SystemEvents.STREAM_DELETED)
            && Arrays.equals(body.data(), NO_DATA)
            && body.metadata().length == 0
            && body.tags().isEmpty());
  }
}

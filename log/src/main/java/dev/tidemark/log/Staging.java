package dev.tidemark.log;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decides appends and writes them to the open segment, where they wait to be indexed and published.
 * It belongs to the log's writer. Its answers depend only on the appends that came before.
 */
final class Staging {
  private static final int EVENTS_PER_CATCH_UP_BATCH = 10_000;

  private final Segments segments;
  private final Index index;
  private final int maxCachedHeads;
  private final StoredRecord record = new StoredRecord();

  /** Streams as of the last drain, in order of last use. */
  private final Map<String, StreamHead> cachedHeads = new LinkedHashMap<>(16, 0.75f, true);

  private Map<String, StreamHead> stagedHeads = new HashMap<>();
  private Map<Placement.Key, Placement> placements = new LinkedHashMap<>();
  private List<Event> events = new ArrayList<>();
  private long drainedHead;
  private boolean historyLost;

  Staging(Segments segments, Index index, int maxCachedHeads) {
    this.segments = segments;
    this.index = index;
    this.maxCachedHeads = maxCachedHeads;
  }

  long head() {
    return drainedHead + events.size();
  }

  AppendResult append(Append append, long commitTimeMicros) {
    AppendResult repeat = Repeats.find(append, this::find);
    if (repeat != null) {
      return repeat;
    }
    for (StreamWrite write : append.writes()) {
      long actual = headOf(write.stream()).revision();
      if (!write.expectation().isMetBy(actual)) {
        return new AppendResult.Conflict(write.stream(), write.expectation(), actual);
      }
    }
    return write(append, commitTimeMicros);
  }

  AppendResult.@Nullable Written findRepeat(Append append) {
    return Repeats.findWhole(append, this::find);
  }

  private AppendResult.Written write(Append append, long commitTimeMicros) {
    OpenSegment segment = segments.open();
    long first = head() + 1;
    if (segment.nextPosition() != first) {
      throw new StorageException("expected to write " + first + ", not " + segment.nextPosition());
    }
    int size = append.eventCount();
    var revisions = new long[append.writes().size()];
    int ordinal = 0;
    boolean agreesWithIndex = true;
    for (int w = 0; w < revisions.length; w++) {
      StreamWrite write = append.writes().get(w);
      StreamHead stream = headOf(write.stream());
      for (NewEvent body : write.events()) {
        long position = first + ordinal;
        var key = new Placement.Key(write.stream(), body.id());
        stream = stream.after(body.id());
        var at =
            new Placement(position, stream.revision(), write.expectation().code(), ordinal++, size);
        var event = new Event(position, write.stream(), stream.revision(), commitTimeMicros, body);
        record.encode(event, at);
        segment.append(record);
        events.add(event);
        placements.put(key, at);
        agreesWithIndex &= position > index.through() || at.equals(index.find(key, position));
      }
      stagedHeads.put(write.stream(), stream);
      revisions[w] = stream.revision();
    }
    if (!agreesWithIndex) {
      // This is no replay: the index remembers a history that the log has lost.
      index.dropAfter(first - 1);
      historyLost = true;
    }
    return new AppendResult.Written(first, head(), revisions, false);
  }

  /** Indexes what is staged and hands it over for publishing. */
  List<Event> drain() {
    if (events.isEmpty()) {
      return List.of();
    }
    index.add(placements, stagedHeads);
    stagedHeads.forEach(this::cacheHead);
    List<Event> drained = events;
    drainedHead = head();
    // Clearing would cost as much as the largest batch ever staged.
    stagedHeads = new HashMap<>();
    placements = new LinkedHashMap<>();
    events = new ArrayList<>();
    return drained;
  }

  /** Moves, with nothing staged, to the last sealed position, indexing what the index lacks. */
  void jumpToSealed() {
    long target = segments.sealedThrough();
    var reader = new RecordReader(segments);
    var heads = new HashMap<String, StreamHead>();
    var batch = new LinkedHashMap<Placement.Key, Placement>();
    for (long position = index.through() + 1; position <= target; position++) {
      StoredRecord stored = reader.read(position);
      Placement.Key key = stored.key();
      batch.put(key, stored.placement());
      heads.put(
          key.stream(),
          heads
              .computeIfAbsent(key.stream(), stream -> index.headAt(stream, Long.MAX_VALUE))
              .after(key.id()));
      if (batch.size() == EVENTS_PER_CATCH_UP_BATCH || position == target) {
        index.add(batch, heads);
        batch.clear();
        heads.clear();
      }
    }
    cachedHeads.clear();
    drainedHead = target;
  }

  boolean dropIndexBeyondHead() {
    boolean lost = historyLost || index.through() > head();
    if (index.through() > head()) {
      index.dropAfter(head());
    }
    historyLost = false;
    return lost;
  }

  private @Nullable Placement find(Placement.Key key) {
    if (!headOf(key.stream()).mayHold(key.id())) {
      return null;
    }
    Placement staged = placements.get(key);
    return staged != null ? staged : index.find(key, drainedHead);
  }

  private StreamHead headOf(String stream) {
    StreamHead known = stagedHeads.get(stream);
    if (known == null) {
      known = cachedHeads.get(stream);
    }
    if (known == null) {
      known = index.headAt(stream, drainedHead);
      cacheHead(stream, known);
    }
    return known;
  }

  private void cacheHead(String stream, StreamHead head) {
    cachedHeads.put(stream, head);
    if (cachedHeads.size() > maxCachedHeads) {
      cachedHeads.remove(cachedHeads.keySet().iterator().next());
    }
  }
}

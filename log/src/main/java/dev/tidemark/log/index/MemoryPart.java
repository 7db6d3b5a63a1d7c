package dev.tidemark.log.index;

import dev.tidemark.log.event.FilterOptions;
import dev.tidemark.log.event.SideStreams;
import dev.tidemark.log.record.AppendPlacement;
import dev.tidemark.log.record.EventHeader;
import dev.tidemark.log.record.IndexKey;
import dev.tidemark.log.record.IndexedFields;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The index of a run of recent events, on the heap. It takes events until it is frozen, and is then
 * stored in one write. Any thread may read it.
 */
final class MemoryPart {
  // Estimates of the heap that a stream, a key, an id that is not ordered and a position take.
  private static final int STREAM_BYTES = 320;
  private static final int KEY_BYTES = 136;
  private static final int ID_BYTES = 88;
  private static final int POSITION_BYTES = 12;

  /** One stream's events in this part. */
  static final class Tail {
    final StreamHead before;
    final StreamRun run;
    StreamHead head;

    /** The places in the run of the ids that are not ordered. */
    Map<UUID, Integer> otherIds = Map.of();

    private @Nullable PositionList category;

    private final long firstCommitMicros;

    private Tail(StreamHead before, long firstCommitMicros) {
      this.firstCommitMicros = firstCommitMicros;
      this.before = before;
      head = before;
      run = new StreamRun(before.revision() + 1, 1);
    }
  }

  /** It holds the events after this position. */
  final long after;

  // Guarded by this until the part is frozen. They do not change after that.
  final Map<String, Tail> streams = new HashMap<>();
  final Map<IndexKey, PositionList> keys = new HashMap<>();
  final HeaderRuns headers;

  /** Types repeat, so each is hashed only once. */
  private final Map<String, PositionList> byType = new HashMap<>();

  private final Map<String, PositionList> byCategory = new HashMap<>();

  /** The streams whose first event is here. The store has the names of all others. */
  private final List<String> newStreams = new ArrayList<>();

  private long heapBytes;
  private long through;

  MemoryPart(long after) {
    this.after = after;
    through = after;
    headers = new HeaderRuns(after + 1);
  }

  synchronized long heapBytes() {
    return heapBytes;
  }

  synchronized long through() {
    return through;
  }

  /** Returns about how much heap the part now takes. */
  synchronized long add(UUID id, AppendPlacement at, IndexedFields fields, StreamHead before) {
    EventHeader header = fields.header();
    Tail tail = streams.get(header.stream());
    if (tail == null) {
      tail = newTail(header, before);
    }
    if (!tail.head.isOrderedNext(id)) {
      tail.otherIds = tail.otherIds.isEmpty() ? new HashMap<>() : tail.otherIds;
      tail.otherIds.put(id, tail.run.size());
      heapBytes += ID_BYTES;
    }
    tail.head = tail.head.after(id, at);
    tail.run.add(id, at, tail.head.highestOrdered());
    if (header.role() != EventHeader.Role.FILLER) {
      addToKeys(fields, tail.category);
    }
    heapBytes += StreamRun.EVENT_HEAP_BYTES + headers.add(header);
    through = at.position();
    return heapBytes;
  }

  private Tail newTail(EventHeader first, StreamHead before) {
    String stream = first.stream();
    var tail = new Tail(before, first.commitTimeMicros());
    String category = IndexKey.categoryOf(stream);
    if (category != null) {
      tail.category =
          byCategory.computeIfAbsent(category, name -> namedList(IndexKey.category(name), name));
    }
    streams.put(stream, tail);
    if (before.revision() < 0) {
      newStreams.add(stream);
    }
    heapBytes += STREAM_BYTES + 2L * stream.length();
    return tail;
  }

  private void addToKeys(IndexedFields fields, @Nullable PositionList category) {
    EventHeader header = fields.header();
    long position = header.position();
    PositionList type = byType.get(fields.type());
    if (type == null) {
      type = namedList(IndexKey.type(fields.type()), fields.type());
      byType.put(fields.type(), type);
    }
    type.add(position);
    if (category != null) {
      category.add(position);
    }
    if (FilterOptions.isFirst(header.stream(), header.revision())) {
      listOf(IndexKey.firstOfStream(), true).add(position);
    }
    IndexKey compactionKey = header.key();
    if (compactionKey != null) {
      listOf(compactionKey, false).add(position);
    }
    for (IndexKey tag : fields.tags()) {
      listOf(tag, false).add(position);
    }
    IndexKey correlation = fields.correlation();
    if (correlation != null) {
      listOf(correlation, false).add(position);
    }
    if (SideStreams.putsSchedule(header.stream(), fields.type())) {
      listOf(IndexKey.scheduleName(fields.tags().get(0)), false).add(position);
    }
    heapBytes += POSITION_BYTES * ((correlation == null ? 3L : 4L) + fields.tags().size());
  }

  private PositionList namedList(IndexKey key, String name) {
    heapBytes += KEY_BYTES + 2L * name.length();
    return listOf(key, true);
  }

  private PositionList listOf(IndexKey key, boolean counted) {
    PositionList list = keys.get(key);
    if (list == null) {
      list = new PositionList(counted);
      keys.put(key, list);
      heapBytes += KEY_BYTES;
    }
    return list;
  }

  synchronized List<String> newStreams() {
    return new ArrayList<>(newStreams);
  }

  /** As {@link Index#headAt}. Null if this part cannot tell. */
  synchronized @Nullable StreamHead headAt(String stream, long position) {
    Tail tail = position < after ? null : streams.get(stream);
    if (tail == null) {
      return null;
    }
    int count = tail.run.countThrough(position);
    return count == tail.run.size()
        ? tail.head
        : tail.head.withRevision(tail.before.revision() + count);
  }

  /** The stream as it was before this part. Null if it has no event here. */
  synchronized @Nullable StreamHead headBefore(String stream) {
    Tail tail = streams.get(stream);
    return tail == null ? null : tail.before;
  }

  /** Whether the stream's events here begin at or before the revision, and after the time. */
  synchronized boolean isRecentFrom(String stream, long revision, long sinceMicros) {
    Tail tail = streams.get(stream);
    return tail != null
        && tail.run.firstRevision() <= revision
        && tail.firstCommitMicros >= sinceMicros;
  }

  synchronized @Nullable AppendPlacement find(AppendPlacement.Key key) {
    Tail tail = streams.get(key.stream());
    if (tail == null) {
      return null;
    }
    Integer place = tail.otherIds.get(key.id());
    return place != null ? tail.run.placement(place) : tail.run.findOrdered(key.id());
  }

  /**
   * As {@link StreamRun#copyPositions}. Returns the stream's first revision here, if it has one.
   */
  synchronized long copyPositions(String stream, long revision, long[] into) {
    Tail tail = streams.get(stream);
    if (tail == null) {
      return Long.MAX_VALUE;
    }
    tail.run.copyPositions(revision, into);
    return tail.run.firstRevision();
  }

  synchronized int count(IndexKey key, long throughPosition) {
    PositionList list = keys.get(key);
    return list == null ? 0 : list.countThrough(throughPosition);
  }

  /** As {@link PositionList#giveFrom}. */
  synchronized int giveFrom(IndexKey key, long from, int step, int most, LongConsumer receiver) {
    PositionList list = keys.get(key);
    return list == null ? 0 : list.giveFrom(from, step, most, receiver);
  }

  /** Null unless the position is in this part. */
  synchronized @Nullable EventHeader headerAt(long position) {
    return position > after && position <= through ? headers.at(position) : null;
  }
}

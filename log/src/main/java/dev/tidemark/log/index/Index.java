package dev.tidemark.log.index;

import dev.tidemark.log.disk.StorageException;
import dev.tidemark.log.event.ClockChange;
import dev.tidemark.log.event.SideStreams;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.event.Utf8;
import dev.tidemark.log.record.AppendPlacement;
import dev.tidemark.log.record.IndexedFields;
import dev.tidemark.log.rocks.RocksBatch;
import dev.tidemark.log.rocks.RocksFailure;
import dev.tidemark.log.rocks.RocksReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds events by stream and revision, and by stream and id. It also holds the {@link
 * InvertedIndex}, the {@link HeaderIndex}, the {@link RemovalIndex} and the {@link ScheduleIndex}.
 * All of it is a cache of the segments. Recent events are in {@link MemoryParts}, and a look-up
 * asks the store for the rest.
 *
 * <p>It always describes exactly the positions 1 to {@link #through}. During a publish or a replay
 * that may be past the log's head, so every look-up names the last position that counts. Replay
 * does not write the entries again, so a crash during replay changes nothing. Only the log's writer
 * adds and drops events.
 */
public final class Index implements AutoCloseable {
  private static final byte VERSION = 3;

  /** Every entry of this version is valid in the current one. */
  private static final byte OLDEST_VERSION = 2;

  private static final byte[] EXTENT_KEY = {'x'};
  private static final int EXTENT_BYTES = 1 + 2 * Long.BYTES;

  /**
   * Stored as the extent while entries are being dropped. No release accepts it, so a crash
   * meanwhile leads to a rebuild.
   */
  private static final byte[] UNUSABLE = {0};

  private static final int DROPS_PER_BATCH = 10_000;

  /** Looking up a few revisions must not push a whole stream out of the cache. */
  private static final int FEWEST_CACHED = 8;

  private final IndexStore store;
  private final MemoryParts memory;
  private final StoredStreams streams;
  private final PositionCache lastRead;
  private final InvertedIndex inverted;
  private final HeaderIndex headers;
  private final RemovalIndex removals;
  private final ScheduleIndex schedules;
  private long through;
  private volatile long correlatedAfter;

  /**
   * Opens the index, or an empty one if its files cannot be used.
   *
   * @param partBytes the heap that each of the two parts in memory may take. The cache of positions
   *     takes half as much
   * @param background stores a part that is full
   */
  public Index(Path directory, int partBytes, Executor background) {
    store = new IndexStore(directory, Index::checkUsable);
    try {
      through = store.read(Index::extent);
      byte[] stored = store.get(EXTENT_KEY);
      correlatedAfter =
          stored == null || stored.length < EXTENT_BYTES
              ? through
              : ByteBuffer.wrap(stored).getLong(1 + Long.BYTES);
      byte[] extent = extentValue(through);
      // An older release would not expect removals beyond the extent, so the version rises at once.
      if (!Arrays.equals(extent, store.get(EXTENT_KEY))) {
        store.write(batch -> batch.put(EXTENT_KEY, extent));
      }
      removals = new RemovalIndex(store, through);
      ScheduleIndex.undoAfter(store, through);
    } catch (RuntimeException e) {
      store.close();
      throw e;
    }
    memory = new MemoryParts(through, partBytes, background, this::store);
    streams = new StoredStreams(store);
    lastRead = new PositionCache(partBytes / 2);
    inverted = new InvertedIndex(store, memory);
    headers = new HeaderIndex(store, memory);
    schedules =
        new ScheduleIndex(store, inverted, headers, removals, asOf -> new ErasureMarks(this, asOf));
  }

  public void onFailure(Consumer<StorageException> listener) {
    store.onFailure(listener);
  }

  public InvertedIndex inverted() {
    return inverted;
  }

  public HeaderIndex headers() {
    return headers;
  }

  public RemovalIndex removals() {
    return removals;
  }

  public ScheduleIndex schedules() {
    return schedules;
  }

  /**
   * The events through this position were indexed by a release that left out correlation ids and
   * the sources of derived events.
   */
  public long correlatedAfter() {
    return correlatedAfter;
  }

  /**
   * The last position through {@code asOf} that was committed at or before a time, or 0. An event
   * that was stamped in the future counts as committed when the clock was reset.
   */
  public long lastCommittedBy(long micros, long asOf) {
    long low = 0;
    for (long high = asOf; low < high; ) {
      long middle = (low + high + 1) >>> 1;
      if (removals.clock().agesFrom(headers.at(middle), asOf) <= micros) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }

  private static void checkUsable(RocksReader reader) {
    if (extent(reader) < 0) {
      throw new RocksFailure("it has another format, or a crash left it half changed");
    }
    RemovalIndex.checkReadable(reader);
  }

  /** The last position that the store has indexed, or -1 if the store cannot be used. */
  private static long extent(RocksReader reader) {
    byte[] value = reader.get(EXTENT_KEY);
    if (value == null) {
      return 0;
    }
    return value[0] >= OLDEST_VERSION && value[0] <= VERSION
        ? ByteBuffer.wrap(value).getLong(1)
        : -1;
  }

  public long through() {
    return through;
  }

  /** Adds an event, unless its position is indexed already. {@code before} is its stream's head. */
  public void add(UUID id, AppendPlacement at, IndexedFields fields, StreamHead before) {
    if (at.position() <= through) {
      return;
    } else if (at.position() > through + 1) {
      throw new StorageException("expected to index " + (through + 1) + ", not " + at.position());
    }
    // Removals come first, so that the store never has an event without its effect.
    if (SystemEvents.isControl(fields.header().stream())) {
      store.write(batch -> removals.addTo(batch, fields, subject -> revisionAt(subject, through)));
    }
    ClockChange change = fields.clockChange();
    if (change != null) {
      store.write(batch -> removals.addTo(batch, change, this));
    }
    if (SideStreams.holdsSchedules(fields.header().stream())) {
      schedules.add(fields);
    }
    memory.add(id, at, fields, before);
    through = at.position();
  }

  /** One atomic write. */
  private void store(MemoryPart part) {
    store.write(
        batch -> {
          headers.addTo(batch, part.headers);
          streams.addTo(batch, part.streams);
          inverted.addTo(batch, part.keys);
          batch.put(EXTENT_KEY, extentValue(part.through()));
        });
  }

  public @Nullable AppendPlacement find(AppendPlacement.Key key, long atOrBefore) {
    AppendPlacement found = find(key);
    return found == null || found.position() > atOrBefore ? null : found;
  }

  private @Nullable AppendPlacement find(AppendPlacement.Key key) {
    StreamHead stored = null;
    for (MemoryPart part : memory.newestFirst()) {
      AppendPlacement found = part.find(key);
      if (found != null) {
        return found;
      }
      StreamHead before = part.headBefore(key.stream());
      stored = before != null ? before : stored;
    }
    stored = stored != null ? stored : streams.headAt(key.stream(), Long.MAX_VALUE);
    return stored.mayHold(key.id()) ? streams.find(key, stored) : null;
  }

  /** The stream's last revision at or before a position, or -1. */
  public long revisionAt(String stream, long position) {
    return headAt(stream, position).revision();
  }

  /** The stream as it was at a position, except that its bounds on ids may cover later events. */
  public StreamHead headAt(String stream, long position) {
    for (MemoryPart part : memory.newestFirst()) {
      StreamHead head = part.headAt(stream, position);
      if (head != null) {
        return head;
      }
    }
    return streams.headAt(stream, position);
  }

  /**
   * The first names of streams that have one of the prefixes and are not below {@code from}, in the
   * order of their bytes. Every stream that was ever written counts, even by a staged event.
   */
  public List<String> streamNames(Collection<String> prefixes, String from, int most) {
    var ranges = new TreeSet<String>(Utf8::compare);
    for (String prefix : prefixes.stream().sorted(Utf8::compare).toList()) {
      if (ranges.isEmpty() || !prefix.startsWith(ranges.last())) {
        ranges.add(prefix);
      }
    }
    // Taken first, so that a part which leaves memory meanwhile is not missed.
    List<MemoryPart> parts = memory.newestFirst();
    var names = new TreeSet<String>(Utf8::compare);
    for (String prefix : ranges) {
      if (names.size() < most) {
        streams.visitNames(prefix, from, name -> names.add(name) && names.size() < most);
      }
    }
    for (MemoryPart part : parts) {
      for (String name : part.newStreams()) {
        String range = Utf8.compare(name, from) < 0 ? null : ranges.floor(name);
        if (range != null && name.startsWith(range) && names.add(name) && names.size() > most) {
          names.pollLast();
        }
      }
    }
    return List.copyOf(names);
  }

  /** The positions of consecutive revisions, all of which must exist. */
  public long[] positions(String stream, long firstRevision, int count) {
    var positions = new long[count];
    long firstInMemory = Long.MAX_VALUE;
    for (MemoryPart part : memory.newestFirst()) {
      firstInMemory = Math.min(firstInMemory, part.copyPositions(stream, firstRevision, positions));
    }
    if (count > 0 && firstRevision < firstInMemory) {
      copyStored(
          stream, firstRevision, (int) Math.min(count, firstInMemory - firstRevision), positions);
    }
    return positions;
  }

  private void copyStored(String stream, long firstRevision, int count, long[] into) {
    int cached = lastRead.copy(stream, firstRevision, count, into);
    if (cached < count) {
      streams.copyPositions(stream, firstRevision, cached, count, into);
      if (count >= FEWEST_CACHED) {
        lastRead.put(stream, firstRevision, count, into);
      }
    }
  }

  /**
   * Whether the stream's events from this revision on were committed since that time, and reading
   * them needs no stored entry.
   */
  public boolean isRecentFrom(String stream, long revision, long sinceMicros) {
    if (removals.mayHaveCutoff(stream) || removals.compactedThrough(stream, Long.MAX_VALUE) > 0) {
      return false;
    }
    for (MemoryPart part : memory.newestFirst()) {
      if (part.isRecentFrom(stream, revision, sinceMicros)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Forgets the events after a position. This reads the whole index, and a crash meanwhile leads to
   * a rebuild.
   */
  public void dropAfter(long position) {
    memory.storeAll();
    correlatedAfter = Math.min(correlatedAfter, position);
    store.write(batch -> batch.put(EXTENT_KEY, UNUSABLE));
    ScheduleIndex.undoAfter(store, position);
    schedules.lookAgain();
    store.write(
        batch -> {
          store.scan(
              new byte[0],
              (key, value) -> {
                dropAfter(batch, key, value, position);
                if (batch.size() >= DROPS_PER_BATCH) {
                  batch.writeNow();
                }
              });
          batch.put(EXTENT_KEY, extentValue(position));
        });
    memory.restartAfter(position);
    lastRead.clear();
    through = position;
    removals.load();
    flush();
  }

  private void dropAfter(RocksBatch batch, byte[] key, byte[] value, long position) {
    if (StoredStreams.isOwn(key)) {
      streams.dropAfter(batch, key, value, position);
    } else if (key[0] != EXTENT_KEY[0] && IndexStore.positionAtEnd(key) > position) {
      batch.delete(key);
      if (key[0] == InvertedIndex.KIND) {
        inverted.keepThrough(batch, key, value, position);
      } else if (key[0] == HeaderIndex.KIND) {
        headers.keepThrough(batch, value, position);
      }
    }
  }

  /** Copies at least what has been {@linkplain #flush flushed}. Any thread may call. */
  public void checkpoint(Path target) throws IOException {
    store.checkpoint(target);
  }

  /**
   * Goes on from another node's checkpoint, whose directory it takes over. False, and nothing
   * changes, if that is unusable or does not reach a position that is beyond this index.
   */
  public boolean replaceWith(Path checkpoint, long needed) {
    long reach;
    try (var other = new Index(checkpoint, 0, Runnable::run)) {
      reach = other.through;
      if (reach < needed || reach < through) {
        return false;
      }
      correlatedAfter = other.correlatedAfter;
    }
    memory.storeAll();
    store.replaceWith(checkpoint);
    memory.restartAfter(reach);
    through = reach;
    removals.load();
    schedules.lookAgain();
    return true;
  }

  /** Makes all of it durable. Any thread may call. */
  public void flush() {
    memory.storeAll();
    store.flush();
  }

  public StorageException damaged(String reason) {
    return store.damaged(reason);
  }

  @Override
  public void close() {
    try (store) {
      memory.storeAll();
    } catch (StorageException reported) {
      // The next start fills the index from the segments.
    }
  }

  private byte[] extentValue(long position) {
    return ByteBuffer.allocate(EXTENT_BYTES)
        .put(VERSION)
        .putLong(position)
        .putLong(correlatedAfter)
        .array();
  }

  /** About how much heap {@link #dropCaches} would free. */
  public long cacheBytes() {
    return memory.heapBytes() + lastRead.heapBytes();
  }

  /** Stores the recent entries, and forgets all that it has on the heap. */
  public void dropCaches() {
    memory.release();
    lastRead.clear();
  }
}

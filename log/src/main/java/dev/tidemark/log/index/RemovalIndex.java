package dev.tidemark.log.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.event.ClockChange;
import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.SideStreams;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.event.Utf8;
import dev.tidemark.log.record.EventHeader;
import dev.tidemark.log.record.IndexedFields;
import dev.tidemark.log.rocks.RocksBatch;
import dev.tidemark.log.rocks.RocksCursor;
import dev.tidemark.log.rocks.RocksReader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/**
 * The part of the {@link Index} that is made from control events and clock changes: see {@link
 * SystemEvents}. It keeps every past state, so that it can answer for any position. Only the log's
 * writer writes.
 */
public final class RemovalIndex {
  // Every key of these kinds ends in a position.
  static final byte COMPACTION = 'c';
  static final byte ERASURE = 'e';
  static final byte CLOCK = 'k';
  static final byte RETENTION = 'm';

  private static final byte[] KINDS = {COMPACTION, ERASURE, CLOCK, RETENTION};
  private static final int STREAM_HASH_BITS = 1 << 22;

  /**
   * Compaction of a prefix was started at position {@code start}, and covers the events through
   * position {@code stop}.
   */
  private record CompactionPeriod(String prefix, long start, long stop) {}

  /**
   * A request, made by the event at this position, to destroy the payloads of the stream's earlier
   * events.
   */
  public record Erasure(long position, String stream) {}

  private final IndexStore store;
  private final ErasureIndex erasures;

  /**
   * Has a bit set for the hash of each stream that has had metadata or a notice, so that most
   * streams need no look-up.
   */
  private volatile AtomicLongArray streamsWithMetadata = new AtomicLongArray(0);

  private volatile boolean anyRetention;
  private volatile List<CompactionPeriod> periods = List.of();
  private volatile ClockHistory clock = ClockHistory.EMPTY;
  private volatile long firstMaxAgePosition = Long.MAX_VALUE;

  /**
   * Its entries are stored before those of their events, so it first drops those beyond the extent.
   */
  RemovalIndex(IndexStore store, long extent) {
    this.store = store;
    erasures = new ErasureIndex(store);
    var beyond = new ArrayList<byte[]>();
    for (byte[] kind : kinds()) {
      store.scan(
          kind,
          (key, value) -> {
            if (IndexStore.positionAtEnd(key) > extent) {
              beyond.add(key);
            }
          });
    }
    if (!beyond.isEmpty()) {
      store.write(batch -> beyond.forEach(batch::delete));
    }
    load();
  }

  /** Throws if opening it would meet damage. */
  static void checkReadable(RocksReader reader) {
    try (RocksCursor entries = reader.iterate()) {
      for (byte[] kind : kinds()) {
        entries.seek(kind);
        while (entries.hasPrefix(kind, 1)) {
          entries.next();
        }
      }
    }
  }

  /** What the keys of each of its kinds begin with. */
  private static List<byte[]> kinds() {
    var kinds = new ArrayList<byte[]>();
    for (byte[] group : List.of(KINDS, ErasureIndex.KINDS)) {
      for (byte kind : group) {
        kinds.add(new byte[] {kind});
      }
    }
    return kinds;
  }

  /** Fills the fields that are kept in memory from the store. */
  void load() {
    erasures.load(this::setBit);
    firstMaxAgePosition = Long.MAX_VALUE;
    store.scan(
        new byte[] {RETENTION},
        (key, value) ->
            remember(streamOf(key), IndexStore.positionAtEnd(key), RetentionState.decode(value)));
    var changes = new ArrayList<ClockChange>();
    store.scan(
        new byte[] {CLOCK},
        (key, value) -> changes.add(ClockChange.decode(IndexStore.positionAtEnd(key), value)));
    clock = new ClockHistory(List.copyOf(changes));
    var loaded = new ArrayList<CompactionPeriod>();
    store.scan(
        new byte[] {COMPACTION},
        (key, value) ->
            applyCompactionEvent(
                loaded,
                value[0] != 0,
                new String(value, 1, value.length - 1, UTF_8),
                IndexStore.positionAtEnd(key)));
    periods = List.copyOf(loaded);
  }

  /** Adds a control event. All earlier events must already be indexed. */
  void addTo(RocksBatch batch, IndexedFields event, ToLongFunction<String> lastRevision) {
    EventHeader at = event.header();
    if (ErasureEvents.isOwn(at.stream())) {
      erasures.addTo(batch, event);
      setBit(SystemEvents.subjectOf(at.stream()));
      return;
    } else if (at.stream().equals(SystemEvents.COMPACTION_STREAM)) {
      boolean starts = event.type().equals(SystemEvents.COMPACTION_STARTED);
      batch.put(
          key(COMPACTION, at.position()),
          ByteBuffer.allocate(1 + event.controlData().length)
              .put((byte) (starts ? 1 : 0))
              .put(event.controlData())
              .array());
      var updated = new ArrayList<>(periods);
      applyCompactionEvent(updated, starts, new String(event.controlData(), UTF_8), at.position());
      periods = List.copyOf(updated);
      return;
    }
    String stream = SystemEvents.subjectOf(at.stream());
    RetentionState next =
        retention(stream, at.position())
            .after(
                event,
                lastRevision.applyAsLong(stream),
                clock.ageingTime(at.position(), at.commitTimeMicros()));
    batch.put(retentionKey(stream, at.position()), next.encode());
    remember(stream, at.position(), next);
    if (event.type().equals(SystemEvents.ERASED)) {
      batch.put(key(ERASURE, at.position()), stream.getBytes(UTF_8));
    }
  }

  /** Adds a change of the clock. All earlier events must already be in {@code index}. */
  void addTo(RocksBatch batch, ClockChange change, Index index) {
    long before = change.position() - 1;
    if (change.kind() == ClockChange.Kind.RESET) {
      var streams = new LinkedHashSet<String>();
      store.scan(
          new byte[] {RETENTION},
          (key, value) -> {
            if (RetentionState.decode(value).dependsOnTime()) {
              streams.add(streamOf(key));
            }
          });
      for (String stream : streams) {
        long last = index.revisionAt(stream, before);
        long firstVisible =
            new Cutoffs(index, before, change.fromMicros()).firstRevision(stream, last);
        batch.put(
            retentionKey(stream, change.position()),
            retention(stream, before).afterReset(firstVisible, last).encode());
      }
    }
    batch.put(key(CLOCK, change.position()), change.encode());
    clock = clock.with(change);
  }

  public ErasureIndex erasures() {
    return erasures;
  }

  public ClockHistory clock() {
    return clock;
  }

  /** Whether any stream had been given a max-age by that position. */
  public boolean hadMaxAge(long asOf) {
    return firstMaxAgePosition <= asOf;
  }

  private static void applyCompactionEvent(
      List<CompactionPeriod> periods, boolean starts, String prefix, long position) {
    periods.replaceAll(
        period ->
            period.prefix().equals(prefix) && period.stop() == Long.MAX_VALUE
                ? new CompactionPeriod(prefix, period.start(), position)
                : period);
    if (starts) {
      periods.add(new CompactionPeriod(prefix, position, Long.MAX_VALUE));
    }
  }

  public boolean isEmpty() {
    return !anyRetention && periods.isEmpty();
  }

  /** False only if nothing in the stream was ever hidden. */
  public boolean mayAffect(String stream) {
    return !periods.isEmpty() || SideStreams.isSide(stream) || mayHaveCutoff(stream);
  }

  /**
   * False only if the stream, or the subject of a side stream, never had a {@link RetentionState}
   * or a notice.
   */
  boolean mayHaveCutoff(String stream) {
    if (!anyRetention) {
      return false;
    }
    int bit = bitOf(SideStreams.isSide(stream) ? SystemEvents.subjectOf(stream) : stream);
    return (streamsWithMetadata.get(bit / Long.SIZE) & (1L << bit)) != 0
        || stream.startsWith(SystemEvents.METADATA_PREFIX);
  }

  public RetentionState retention(String stream, long asOf) {
    if (stream.startsWith(SystemEvents.METADATA_PREFIX)) {
      return RetentionState.NEWEST_ONLY;
    }
    byte[] value = mayHaveCutoff(stream) ? store.latestThrough(retentionKey(stream, asOf)) : null;
    return value == null ? RetentionState.NONE : RetentionState.decode(value);
  }

  /** The position at which the stream was last deleted or erased, or 0. */
  long lastDeletion(String stream, long asOf) {
    if (!mayHaveCutoff(stream)) {
      return 0;
    }
    byte[] last = retentionKey(stream, asOf);
    return store.read(
        reader -> {
          try (RocksCursor entries = reader.iterate()) {
            entries.seekForPrev(last);
            for (; entries.hasPrefix(last, last.length - Long.BYTES); entries.prev()) {
              long position = IndexStore.positionAtEnd(entries.key());
              // A reset of the clock writes the state of a deleted stream again.
              if (RetentionState.decode(entries.value()).deletion() != RetentionState.Deletion.NONE
                  && clock.changes().stream().noneMatch(change -> change.position() == position)) {
                return position;
              }
            }
            return 0L;
          }
        });
  }

  /**
   * An event of the stream at or before the returned position replaces earlier events with the same
   * key. It is 0 if the stream was never compacted.
   */
  public long compactedThrough(String stream, long asOf) {
    if (SideStreams.isSide(stream)) {
      return asOf;
    }
    long through = 0;
    for (CompactionPeriod period : periods) {
      if (period.start() <= asOf && stream.startsWith(period.prefix())) {
        through = Math.max(through, Math.min(asOf, period.stop()));
      }
    }
    return through;
  }

  /**
   * Visits, in order, the streams with a prefix that have had limits or a deletion, until the
   * visitor returns false.
   */
  public void visitLimited(String prefix, Predicate<String> visitor) {
    byte[] from =
        ByteBuffer.allocate(1 + Utf8.length(prefix))
            .put(RETENTION)
            .put(prefix.getBytes(UTF_8))
            .array();
    String[] last = {""};
    store.scan(
        from,
        from.length,
        (key, value) -> {
          String before = last[0];
          last[0] = streamOf(key);
          return last[0].equals(before) || visitor.test(last[0]);
        });
  }

  /** The prefixes that are compacted or have been. */
  public List<String> everCompacted() {
    return periods.stream().map(CompactionPeriod::prefix).distinct().sorted().toList();
  }

  public List<String> compactedPrefixes(long asOf) {
    return periods.stream()
        .filter(period -> period.start() <= asOf && period.stop() > asOf)
        .map(CompactionPeriod::prefix)
        .sorted()
        .toList();
  }

  /** The {@link SystemEvents#ERASED} events between two positions. */
  public List<Erasure> erasedStreams(long after, long through) {
    var found = new ArrayList<Erasure>();
    store.scan(
        key(ERASURE, after + 1),
        1,
        (key, value) -> {
          long position = IndexStore.positionAtEnd(key);
          return position <= through && found.add(new Erasure(position, new String(value, UTF_8)));
        });
    return found;
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the log's writer writes.
  private void remember(String stream, long position, RetentionState retention) {
    if (retention.limits().maxAgeSeconds() > 0) {
      firstMaxAgePosition = Math.min(firstMaxAgePosition, position);
    }
    setBit(stream);
  }

  private void setBit(String stream) {
    int bit = bitOf(stream);
    if (!anyRetention) {
      streamsWithMetadata =
          new AtomicLongArray(STREAM_HASH_BITS / Long.SIZE); // Most logs never need it.
    }
    streamsWithMetadata.accumulateAndGet(bit / Long.SIZE, 1L << bit, (word, mask) -> word | mask);
    anyRetention = true;
  }

  private static int bitOf(String stream) {
    return (stream.hashCode() * 0x9E3779B9)
        >>> (Integer.numberOfLeadingZeros(STREAM_HASH_BITS) + 1);
  }

  private static byte[] key(byte kind, long position) {
    return ByteBuffer.allocate(1 + Long.BYTES).put(kind).putLong(position).array();
  }

  private static String streamOf(byte[] retentionKey) {
    return new String(retentionKey, 1, retentionKey.length - 2 - Long.BYTES, UTF_8);
  }

  private static byte[] retentionKey(String stream, long position) {
    return IndexStore.key(RETENTION, stream, Long.BYTES).putLong(position).array();
  }
}

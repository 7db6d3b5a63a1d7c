package dev.tidemark.log;

import dev.tidemark.log.append.Append;
import dev.tidemark.log.append.AppendLimits;
import dev.tidemark.log.append.AppendResult;
import dev.tidemark.log.append.LogWriter;
import dev.tidemark.log.append.Merge;
import dev.tidemark.log.append.Repeats;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.archive.ArchiveAccess;
import dev.tidemark.log.archive.ArchiveWriter;
import dev.tidemark.log.archive.LogArchive;
import dev.tidemark.log.disk.StorageException;
import dev.tidemark.log.event.ClockChange;
import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.InvalidInputException;
import dev.tidemark.log.event.Limits;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.StreamState;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.index.Index;
import dev.tidemark.log.index.RetentionState;
import dev.tidemark.log.index.ScheduleIndex;
import dev.tidemark.log.read.Cursor;
import dev.tidemark.log.read.LogReader;
import dev.tidemark.log.read.PositionRange;
import dev.tidemark.log.read.PublishedHead;
import dev.tidemark.log.read.Scan;
import dev.tidemark.log.read.StreamSource;
import dev.tidemark.log.read.TailCache;
import dev.tidemark.log.record.AppendPlacement;
import dev.tidemark.log.retention.ErasedEvents;
import dev.tidemark.log.retention.HiddenEvents;
import dev.tidemark.log.retention.IntactCheck;
import dev.tidemark.log.retention.LogClock;
import dev.tidemark.log.retention.Reclaimer;
import dev.tidemark.log.retention.View;
import dev.tidemark.log.segment.ArchiveWaits;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.RecordChunk;
import dev.tidemark.log.segment.RecordSource;
import dev.tidemark.log.segment.Segment;
import dev.tidemark.log.segment.SegmentCopier;
import dev.tidemark.log.segment.Segments;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * One node's copy of the log. It is not a write-ahead log: only segments that are sealed and synced
 * are durable, and after a start the caller replays the appends that came after them.
 *
 * <p>An append is first <em>staged</em>: later appends see it, and readers do not. {@link #publish}
 * then makes it visible. The <em>head</em> is the last published position.
 *
 * <p>The synchronized methods are for the one thread that writes. Any thread may call the others,
 * and they never wait for the writer. Any method may throw {@link StorageException}, and any read
 * may throw {@link DamagedRecordException}, or {@link ArchiveUnavailableException} for a segment
 * that has left the disk.
 */
public final class EventLog implements AutoCloseable {
  private static final long RECENT_MICROS = TimeUnit.MINUTES.toMicros(5);

  private final Closeable lock;
  private final Segments segments;
  private final Index index;
  private final LogWriter writer;
  private final TailCache tail;
  private final LogReader reader;
  private final SegmentCopier copier;
  private final Reclaimer reclaimer;
  private final PublishedHead head;
  private final LogClock clock;
  private final LogArchive archive;
  private final ArchiveWriter archiveWriter;
  private boolean closed;
  private @Nullable RuntimeException failure;

  private EventLog(
      Closeable lock, Segments segments, Index index, LogArchive archive, Tuning tuning) {
    this.lock = lock;
    this.segments = segments;
    this.index = index;
    this.writer = new LogWriter(segments, index, tuning.cachedHeads());
    this.tail = new TailCache(tuning.tailBytes());
    this.reader = new LogReader(segments, index, tail, tuning.indexedReadDistance());
    this.copier = new SegmentCopier(segments, tuning.blockBytes());
    this.reclaimer = new Reclaimer(segments, index, copier, tail::forgetThrough);
    this.head = new PublishedHead(reader, segments.sealedThrough());
    this.clock = new LogClock(index.removals());
    this.archive = archive;
    this.archiveWriter = new ArchiveWriter(archive, segments, copier, index);
    archive.serve(segments);
  }

  /**
   * Opens the log so that it ends with the given segments. Other segments are deleted, except those
   * that were completely imported. The segments are read only if the index lacks some of their
   * events, and damage that is then found is thrown as {@link DamagedRecordException}.
   */
  public static EventLog open(Path dir, List<Segment> sealed) {
    return open(dir, sealed, Tuning.DEFAULT);
  }

  /**
   * Like {@link #open(Path, List)}, but {@code repairer} is called once for each damaged segment.
   * It must import a good copy or throw, and must not use the log in any other way. The index's
   * bulk writes run on {@code indexWriter}, and not on the thread that appends.
   */
  public static EventLog open(
      Path dir,
      List<Segment> sealed,
      Executor indexWriter,
      BiConsumer<EventLog, DamagedRecordException> repairer) {
    return open(dir, sealed, null, indexWriter, repairer);
  }

  /** The same, for a node that may have an archive. */
  public static EventLog open(
      Path dir,
      List<Segment> sealed,
      @Nullable ArchiveAccess access,
      Executor indexWriter,
      BiConsumer<EventLog, DamagedRecordException> repairer) {
    return open(dir, sealed, Tuning.DEFAULT, access, indexWriter, repairer);
  }

  static EventLog open(Path dir, List<Segment> sealed, Tuning tuning) {
    return open(
        dir,
        sealed,
        tuning,
        null,
        Runnable::run,
        (log, damage) -> {
          throw damage;
        });
  }

  static EventLog open(
      Path dir,
      List<Segment> sealed,
      Tuning tuning,
      @Nullable ArchiveAccess access,
      Executor indexWriter,
      BiConsumer<EventLog, DamagedRecordException> repairer) {
    EventLog log;
    try {
      Closeable lock = LogDirectory.claim(dir);
      try {
        var archive = new LogArchive(dir, sealed, access);
        var segments =
            new Segments(
                dir.resolve("segments"),
                sealed,
                tuning.blockBytes(),
                tuning.mappedSegments(),
                archive);
        var index = new Index(dir.resolve("index"), tuning.indexPartBytes(), indexWriter);
        log = new EventLog(lock, segments, index, archive, tuning);
      } catch (IOException | RuntimeException e) {
        lock.close();
        throw e;
      }
    } catch (IOException e) {
      throw new StorageException("cannot open the log in " + dir, e);
    }
    try {
      log.indexSealedSegments(repairer);
      // Loading Chronicle is slow, and the first append should not pay for it.
      log.segments.openSegment();
      return log;
    } catch (RuntimeException e) {
      log.close();
      throw e;
    }
  }

  /**
   * Decides an append that has passed {@link AppendLimits#check(Append)}. What it writes is staged:
   * later appends see it, and readers do not.
   */
  public synchronized AppendResult append(Append append, long commitTimeMicros) {
    return stage(() -> writer.append(append, commitTimeMicros));
  }

  /**
   * Like {@link #append}, for a merge that has passed {@link AppendLimits#check(Merge)}. One merge
   * may fill in only so many missing revisions. If it reaches that limit, there are fewer outcomes
   * than entries, and the remaining entries must be sent again.
   */
  public synchronized List<Merge.Outcome> merge(Merge merge, long commitTimeMicros) {
    return stage(() -> writer.merge(merge, commitTimeMicros));
  }

  /** Stages a {@link ClockChange}, whose commit time is {@code toMicros}. */
  public synchronized void changeClock(ClockChange.Kind kind, long fromMicros, long toMicros) {
    NewEvent event = new ClockChange(kind, writer.head() + 1, fromMicros, toMicros).toEvent();
    var write = new StreamWrite(Limits.CLOCK_STREAM, Expectation.ANY, List.of(event));
    append(new Append(List.of(write)), toMicros);
  }

  /** Like {@link LogClock#pausedAt}, but staged events count too. */
  public synchronized OptionalLong stagedPause() {
    return index.removals().clock().pausedAt(writer.head());
  }

  /** Whether any stream has ever been given a max-age. Staged events count too. */
  public synchronized boolean hasHadMaxAge() {
    return index.removals().hadMaxAge(writer.head());
  }

  private <T> T stage(Supplier<T> write) {
    checkWritable();
    try {
      return write.get();
    } catch (RuntimeException e) {
      failure = e; // Part of the append may be staged, and must never be published.
      throw e;
    }
  }

  /** Like {@link #findRepeat}, but staged events count too. */
  public synchronized AppendResult.@Nullable Written findStagedRepeat(Append append) {
    return writer.findRepeat(append);
  }

  public synchronized long stagedHead() {
    return writer.head();
  }

  /** Makes everything staged visible at once, and wakes those who wait for it. */
  public synchronized void publish() {
    publish(clock.commitMicros());
  }

  /** Like {@link #publish()}, and also sets the log's commit time, even if nothing is staged. */
  public synchronized void publish(long commitTimeMicros) {
    checkWritable();
    List<Event> events = writer.takeUnpublished();
    clock.committed(writer.head(), commitTimeMicros);
    if (!events.isEmpty()) {
      events.forEach(tail::add);
      head.advance(events);
    }
  }

  /** Publishes, ends the open segment unless it is empty, and returns all sealed segments. */
  public synchronized List<Segment> seal() {
    publish();
    return segments.seal();
  }

  /**
   * Jumps to the end of a peer's snapshot. The snapshot must reach at least to the staged head, and
   * this log must already {@link #has have} all of its segments. If indexing them finds damage,
   * repair it and call this again.
   */
  public synchronized void adopt(List<Segment> sealed, long commitTimeMicros) {
    publish();
    segments.adopt(sealed, head());
    try {
      writer.jumpToSealed();
    } catch (DamagedRecordException e) {
      throw segments.reportDamage(e);
    }
    clock.committed(writer.head(), commitTimeMicros);
    head.jumpTo(writer.head());
  }

  /**
   * Makes the index forget any events after the head. Call it once replay has ended. Returns true
   * if the index held events that the replay did not bring back, which means that this node has
   * lost history.
   */
  public synchronized boolean dropIndexBeyondHead() {
    checkWritable();
    return writer.dropIndexBeyondHead();
  }

  /** Makes sealed segments, their directories and their index entries durable. Slow. */
  public void sync(List<Segment> sealed) {
    segments.sync(sealed);
    index.flush();
  }

  /** About how much heap {@link #dropCaches} would free. */
  public long cacheBytes() {
    return index.cacheBytes() + writer.cacheBytes() + tail.heapBytes();
  }

  /** Frees heap for the node's other logs. Any thread may call it, and no answer changes. */
  public synchronized void dropCaches() {
    checkWritable();
    index.dropCaches();
    writer.dropCaches();
    tail.clear();
  }

  public LogClock clock() {
    return clock;
  }

  /** The last published position. */
  public long head() {
    return head.position();
  }

  /** If this append exactly repeats a published one, the result of that one. Otherwise null. */
  public AppendResult.@Nullable Written findRepeat(Append append) {
    long published = head();
    return Repeats.findExact(append, key -> index.find(key, published));
  }

  /** Looks among published events for a repeat, as {@link Repeats#findLoosely} defines it. */
  public AppendResult.@Nullable Written findLooseRepeat(Append append) {
    long published = head();
    return Repeats.findLoosely(append, key -> index.find(key, published));
  }

  /** Looks among published events for a repeat, as {@link Repeats#findByIds} defines it. */
  public AppendResult.@Nullable Written findRepeatByIds(Append append) {
    long published = head();
    return Repeats.findByIds(append, key -> index.find(key, published));
  }

  public ScheduleIndex schedules() {
    return index.schedules();
  }

  public IntactCheck intactCheck(long since, long asOf) {
    return new IntactCheck(index, since, asOf);
  }

  /** The last position through {@code asOf} that was committed at or before a time, or 0. */
  public long lastCommittedBy(long micros, long asOf) {
    return index.lastCommittedBy(micros, asOf);
  }

  public StreamSource source(String stream) {
    return new StreamSource(index, stream);
  }

  /** The stream's last published revision, or -1 if it does not exist. */
  public long lastRevision(String stream) {
    return index.revisionAt(stream, head());
  }

  /** See {@link Index#streamNames}. {@link #stateOf} tells which of them exist. */
  public List<String> streamNames(Collection<String> prefixes, String from, int most) {
    return index.streamNames(prefixes, from, most);
  }

  public StreamState stateOf(String stream, long asOf) {
    RetentionState retention =
        SystemEvents.isControl(stream)
            ? RetentionState.NONE
            : index.removals().retention(stream, asOf);
    return retention.state(index.revisionAt(stream, asOf));
  }

  /** The prefixes of the streams that are compacted now, in order. */
  public List<String> compactedPrefixes() {
    return index.removals().compactedPrefixes(head());
  }

  /** Whether a node accepted this event without a quorum. */
  public boolean wasSpooled(Event event) {
    AppendPlacement at =
        index.find(new AppendPlacement.Key(event.stream(), event.body().id()), event.position());
    return at != null && at.expectation() == Expectation.SPOOLED.code();
  }

  /** Null if there is no event at the position, or if it is now hidden from subscribers. */
  public @Nullable Event eventAt(long position) {
    return eventAt(position, clock.following(head(), 0));
  }

  /** Null if there is no event at the position, or if the view hides it. */
  public @Nullable Event eventAt(long position, View view) {
    return position < 1 || position > head() ? null : reader.eventAt(position, view);
  }

  /**
   * Like {@link #eventAt(long)}, but {@linkplain ArchiveWaits#refusing never waits} for the
   * archive.
   */
  public @Nullable Event eventAtOnce(long position) {
    return eventAtOnce(position, clock.following(head(), 0));
  }

  public @Nullable Event eventAtOnce(long position, View view) {
    return ArchiveWaits.refusing(() -> Optional.ofNullable(eventAt(position, view))).orElse(null);
  }

  /**
   * The position of a revision, even if it is hidden. It is 0 if the stream did not have that
   * revision yet at position {@code asOf}.
   */
  public long positionOf(String stream, long revision, long asOf) {
    return revision < 0 || revision > index.revisionAt(stream, asOf)
        ? 0
        : index.positions(stream, revision, 1)[0];
  }

  /**
   * The first and last position of the append that holds a published position. The result has only
   * one revision, that of the append's last event.
   */
  public AppendResult.Written appendAt(long position) {
    long published = head();
    if (position < 1 || position > published) {
      throw InvalidInputException.invalid(
          "position", "there is no event at position " + position + "; the head is " + published);
    }
    AppendPlacement at = reader.recordAt(position).placement();
    long revision =
        at.appendLast() == position
            ? at.revision()
            : reader.recordAt(at.appendLast()).placement().revision();
    var written =
        new AppendResult.Written(at.appendFirst(), at.appendLast(), new long[] {revision}, false);
    return index.headers().at(written.last()).stream().equals(ErasureEvents.ORDERS_STREAM)
        ? LogWriter.withNotices(index, written)
        : written;
  }

  /**
   * The streams of the published events from {@code first} through {@code last}, even hidden ones.
   */
  public Set<String> streamsOf(long first, long last) {
    return LongStream.rangeClosed(first, last)
        .mapToObj(position -> index.headers().at(position).stream())
        .collect(Collectors.toUnmodifiableSet());
  }

  /**
   * Reads from a position, which is included. A backward read from beyond the head starts at the
   * head.
   */
  public Scan readAll(long from, boolean backwards, Filter filter) {
    return readAll(from, backwards, filter, clock.reading(head(), Long.MAX_VALUE));
  }

  /** The read ends at the view's position, which must be published. */
  public Scan readAll(long from, boolean backwards, Filter filter, View view) {
    return readAll(from, backwards, filter, view, PositionRange.ALL);
  }

  public Scan readAll(long from, boolean backwards, Filter filter, View view, PositionRange range) {
    return reader.all(from, backwards, filter, view, range);
  }

  /**
   * Reads from a revision, which is included. A backward read from beyond the stream's end starts
   * at its last revision.
   */
  public Scan readStream(String stream, long fromRevision, boolean backwards, Filter filter) {
    return readStream(
        stream, fromRevision, backwards, filter, clock.reading(head(), Long.MAX_VALUE));
  }

  /** The read ends at the view's position, which must be published. */
  public Scan readStream(
      String stream, long fromRevision, boolean backwards, Filter filter, View view) {
    return readStream(stream, fromRevision, backwards, filter, view, PositionRange.ALL);
  }

  public Scan readStream(
      String stream,
      long fromRevision,
      boolean backwards,
      Filter filter,
      View view,
      PositionRange range) {
    return reader.stream(stream, fromRevision, backwards, filter, view, range);
  }

  /**
   * Whether the stream's events from this revision on were written in the last few minutes and none
   * is hidden, so that reading them should not have to wait for the disk.
   */
  public boolean isRecentFrom(String stream, long revision) {
    return index.isRecentFrom(stream, revision, clock.commitMicros() - RECENT_MICROS);
  }

  /** Follows the log after a position, which may be past the head. The callback must not block. */
  public Cursor follow(Filter filter, long after, Runnable onAvailable) {
    return follow(filter, after, now -> clock.following(now, now), onAvailable);
  }

  /**
   * Follows the log, and reads each page in the view that {@code viewAt} gives for the current
   * head.
   */
  public Cursor follow(Filter filter, long after, LongFunction<View> viewAt, Runnable onAvailable) {
    return head.follow(filter, after, viewAt, onAvailable);
  }

  public ErasedEvents erased() {
    return new ErasedEvents(segments, index);
  }

  public HiddenEvents hidden() {
    return new HiddenEvents(index);
  }

  public Reclaimer reclaimer() {
    return reclaimer;
  }

  /**
   * Completes on the apply thread once the position is published, or fails when the log closes. It
   * has no time limit of its own. If the caller cancels the future or times it out, the log forgets
   * it.
   */
  public CompletableFuture<Void> whenHeadReaches(long position) {
    return head.whenReaches(position);
  }

  /**
   * Whether the segment was sealed here, completely imported or left in the archive. It may still
   * be damaged.
   */
  public boolean has(Segment segment) {
    return segments.has(segment);
  }

  /** Whether exactly this segment is part of the log. */
  public boolean hasSealed(Segment segment) {
    return segments.hasSealed(segment);
  }

  /**
   * Returns a segment's records from a position on, each with its CRC checked: as many as fit in
   * {@code maxBytes}, but at least one.
   */
  public RecordChunk export(Segment segment, long fromPosition, int maxBytes) {
    return copier.export(segment, fromPosition, maxBytes);
  }

  /**
   * Pulls a segment from a source of chunks and stores it, durably and atomically, in place of any
   * copy that is here.
   *
   * @throws DamagedRecordException if the source gives anything but this segment; nothing changes
   */
  public void importSegment(Segment segment, LongFunction<RecordChunk> source) {
    reclaimer.countImport(() -> copier.importSegment(segment, source));
  }

  /** Checks every record and the segment's checksum. */
  public void verify(Segment segment) {
    copier.verify(segment, record -> {});
  }

  public LogArchive archive() {
    return archive;
  }

  public ArchiveWriter archiveWriter() {
    return archiveWriter;
  }

  /** False if the segment is read from the archive. */
  public boolean isLocal(Segment segment) {
    return segments.isLocal(segment);
  }

  /** The size of the sealed segments on this node's disk. */
  public long localBytes() {
    return segments.localBytes();
  }

  /** Replaces this node's copy of a segment with the archive's. */
  public void importFromArchive(Segment segment) {
    RecordSource source = archive.open(segment);
    importSegment(
        segment, from -> SegmentCopier.export(source, from, segment.lastPosition(), 1 << 20));
  }

  /**
   * Copies the index into a new directory on this disk. It covers every segment that has been
   * synced.
   */
  public void checkpointIndex(Path target) throws IOException {
    index.checkpoint(target);
  }

  /**
   * Whether the index has the events through a position, so that adopting them reads no segment.
   */
  public synchronized boolean hasIndexed(long position) {
    return index.through() >= position;
  }

  /** See {@link Index#replaceWith}. */
  public synchronized boolean adoptIndex(Path checkpoint, long needed) {
    checkWritable();
    return index.replaceWith(checkpoint, needed);
  }

  /**
   * Sets the listener that is called whenever a read finds damage. It runs on the reader's thread,
   * and must not block.
   */
  public void onDamage(Consumer<DamagedRecordException> listener) {
    segments.onDamage(listener);
  }

  /**
   * Sets the listener that is called when the index fails or the open segment cannot be read. Only
   * a restart repairs either. It runs on the thread that met the failure, and must not wait for the
   * log.
   */
  public void onFailure(Consumer<StorageException> listener) {
    index.onFailure(listener);
    segments.onFailure(listener);
  }

  /** The number of cursors and futures that wait for the head to move. */
  public int waiting() {
    return head.waiting();
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    archive.close();
    try (lock;
        index;
        segments) {
      head.close();
    } catch (IOException e) {
      throw new StorageException("cannot release the log's lock", e);
    }
  }

  private void indexSealedSegments(BiConsumer<EventLog, DamagedRecordException> repairer) {
    var repaired = new HashSet<Segment>();
    while (true) {
      try {
        writer.jumpToSealed();
        return;
      } catch (DamagedRecordException damage) {
        if (!repaired.add(damage.segment())) {
          throw damage;
        }
        repairer.accept(this, damage);
      }
    }
  }

  private void checkWritable() {
    if (closed) {
      throw new IllegalStateException("the log is closed");
    }
    if (failure != null) {
      throw new StorageException("the log takes no writes after a failed one", failure);
    }
  }
}

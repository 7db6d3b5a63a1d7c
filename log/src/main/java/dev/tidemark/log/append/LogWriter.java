package dev.tidemark.log.append;

import dev.tidemark.log.disk.StorageException;
import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.ErasureOrder;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.SideStreams;
import dev.tidemark.log.event.StreamState;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.index.Candidates;
import dev.tidemark.log.index.Index;
import dev.tidemark.log.index.RetentionState;
import dev.tidemark.log.index.StreamHead;
import dev.tidemark.log.record.AppendPlacement;
import dev.tidemark.log.record.EventHeader;
import dev.tidemark.log.record.IndexedFields;
import dev.tidemark.log.record.StoredRecord;
import dev.tidemark.log.retention.IntactCheck;
import dev.tidemark.log.retention.View;
import dev.tidemark.log.retention.Visibility;
import dev.tidemark.log.segment.OpenSegment;
import dev.tidemark.log.segment.RecordReader;
import dev.tidemark.log.segment.Segments;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decides appends and writes them to the open segment, and to the index. They are staged there
 * until they are published. Only the apply thread uses it. Its decisions depend only on the earlier
 * appends, and never on reading a segment.
 */
public final class LogWriter {
  private static final int HEAD_BYTES = 200;
  private static final int NAME_BYTES = 120;

  private final Segments segments;
  private final Index index;
  private final int maxCached;
  private final StoredRecord record = new StoredRecord();

  /** The heads of recently used streams, in order of last use. */
  private Map<String, StreamHead> cachedHeads = newHeadCache();

  private long head;
  private RecentTagsAndTypes recentNames;
  private List<Event> unpublished = new ArrayList<>();
  private boolean historyLost;

  public LogWriter(Segments segments, Index index, int maxCached) {
    this.segments = segments;
    this.index = index;
    this.maxCached = maxCached;
    recentNames = new RecentTagsAndTypes(0, maxCached);
  }

  private static Map<String, StreamHead> newHeadCache() {
    return new LinkedHashMap<>(16, 0.75f, true);
  }

  public long head() {
    return head;
  }

  /** About how much heap {@link #dropCaches} would free. Any thread gets a recent figure. */
  public long cacheBytes() {
    return (long) HEAD_BYTES * cachedHeads.size() + (long) NAME_BYTES * recentNames.size();
  }

  public void dropCaches() {
    cachedHeads = newHeadCache();
    recentNames = new RecentTagsAndTypes(head, maxCached);
  }

  public AppendResult append(Append append, long commitTimeMicros) {
    AppendResult decided = Repeats.find(append, this::find);
    for (int w = 0; decided == null && w < append.writes().size(); w++) {
      decided = findRefusal(append.writes().get(w));
    }
    Condition condition = append.condition();
    if (decided == null && condition != null) {
      decided = findRefusal(condition, commitTimeMicros);
    }
    if (decided == null && append.intactSince() != Append.NO_BASIS && !isIntact(append)) {
      decided = new AppendResult.NotIntact();
    }
    if (decided == null) {
      decided =
          findTakenName(append); // Last, so that a caller with outdated state is told of that.
    }
    NewEvent order = append.erasureOrder();
    if (order != null) {
      decided = decided != null ? decided : erase(append, order, commitTimeMicros);
      return decided instanceof AppendResult.Written written
          ? withNotices(index, written)
          : decided;
    }
    return decided != null ? decided : write(append, commitTimeMicros);
  }

  private AppendResult erase(Append append, NewEvent order, long commitTimeMicros) {
    var targets = new ErasureTargets(index, ErasureOrder.parse(order.data()), head());
    AppendResult refusal = targets.refusal();
    if (refusal != null) {
      return refusal;
    }
    for (StreamWrite notice : targets.notices(order.id(), append.eventCount())) {
      write(new Append(List.of(notice)), commitTimeMicros);
    }
    return write(append, commitTimeMicros);
  }

  /**
   * Widens the append of an erasure's order to the notices before it, which a wait must cover too.
   */
  public static AppendResult.Written withNotices(Index index, AppendResult.Written order) {
    long first = order.first();
    while (first > 1 && ErasureEvents.holdsNotices(index.headers().at(first - 1).stream())) {
      first--;
    }
    return new AppendResult.Written(first, order.last(), order.revisions(), order.replayed());
  }

  private @Nullable AppendResult findTakenName(Append append) {
    for (StreamWrite write : append.writes()) {
      for (NewEvent event : write.events()) {
        if (isPendingElsewhere(write.stream(), event)) {
          return new AppendResult.NameTaken(Schedule.nameOf(event));
        }
      }
    }
    return null;
  }

  private boolean isIntact(Append append) {
    var check = new IntactCheck(index, append.intactSince(), head());
    for (StreamWrite write : append.writes()) {
      if (!write.expectation().equals(Expectation.ANY) && !check.holdsFor(write.stream())) {
        return false;
      }
    }
    Condition condition = append.condition();
    return condition == null || check.holdsFor(condition.query());
  }

  public AppendResult.@Nullable Written findRepeat(Append append) {
    return Repeats.findExact(append, this::find);
  }

  /** Returns fewer outcomes than there are entries if it reaches {@link Merge#MAX_FILLERS}. */
  public List<Merge.Outcome> merge(Merge merge, long commitTimeMicros) {
    Expectation mark = merge.origin().mark;
    var outcomes = new ArrayList<Merge.Outcome>();
    int fillers = 0;
    for (Merge.Entry entry : merge.entries()) {
      String stream = entry.stream();
      AppendPlacement found = find(new AppendPlacement.Key(stream, entry.event().id()));
      if (found != null) {
        outcomes.add(new Merge.Outcome(Merge.Kind.PRESENT, found.position(), found.revision()));
      } else if (findRefusal(new StreamWrite(stream, mark, List.of(entry.event()))) != null
          || isPendingElsewhere(stream, entry.event())
          || (stream.startsWith(SystemEvents.METADATA_PREFIX)
              && headOf(SystemEvents.subjectOf(stream)).hasOwnEvents())) {
        outcomes.add(new Merge.Outcome(Merge.Kind.REFUSED, 0, -1));
      } else {
        for (long next = headOf(stream).revision() + 1; next < entry.revision(); next++) {
          if (fillers++ == Merge.MAX_FILLERS) {
            return outcomes;
          }
          write(stream, SystemEvents.filler(next), mark, 0, 1, commitTimeMicros);
        }
        long revision = write(stream, entry.event(), mark, 0, 1, commitTimeMicros);
        outcomes.add(new Merge.Outcome(Merge.Kind.WRITTEN, head(), revision));
      }
    }
    return outcomes;
  }

  private @Nullable AppendResult findRefusal(StreamWrite write) {
    String stream = write.stream();
    String subject = SystemEvents.subjectOf(stream);
    Expectation expected = write.expectation();
    StreamState state =
        index.removals().retention(subject, head()).state(headOf(subject).revision());
    boolean tombstoned = state.kind() == StreamState.Kind.TOMBSTONED;
    if (!subject.equals(stream)) {
      String removal = SideStreams.isSide(stream) ? SystemEvents.KEY_DELETED : SystemEvents.ERASED;
      if (tombstoned && !write.events().stream().allMatch(event -> event.type().equals(removal))) {
        return new AppendResult.Deleted(subject, true);
      }

      state = RetentionState.NONE.state(headOf(stream).revision());
    } else if (tombstoned) {
      return new AppendResult.Deleted(stream, true);
    } else if (state.kind() == StreamState.Kind.DELETED && expected.equals(Expectation.EXISTS)) {
      return new AppendResult.Deleted(stream, false);
    }
    return expected.isMetBy(state)
        ? null
        : new AppendResult.Conflict(stream, expected, state.lastRevision());
  }

  private boolean isPendingElsewhere(String stream, NewEvent put) {
    if (!SideStreams.putsSchedule(stream, put.type())) {
      return false;
    }
    EventHeader last = index.schedules().lastPut(put.tags().get(0), head());
    return last != null
        && !last.stream().equals(stream)
        && index.schedules().isPending(last.position(), head());
  }

  private @Nullable AppendResult findRefusal(Condition condition, long nowMicros) {
    if (condition.after() > head()) {
      return new AppendResult.PastHead(condition.after(), head());
    }
    long last = recentNames.lastPossibleMatch(condition.query(), head());
    if (last <= condition.after()) {
      return null;
    }
    Candidates matches = new Candidates.Finder(index, 1, last).query(condition.query());
    // A key's deletion is a change after a position. With no position, the key is just absent.
    View.Purpose purpose = condition.after() > 0 ? View.Purpose.FOLLOW : View.Purpose.READ;
    var visibility = new Visibility(index, new View(purpose, head(), nowMicros, head()));
    for (long position = condition.after() + 1; position <= last; ) {
      long next = matches.skip(position);
      if (next == position) {
        EventHeader header = index.headers().at(position);
        if (!visibility.hides(header)) {
          return new AppendResult.Unmet(position, header.stream(), header.revision());
        }
        next++;
      }
      position = next;
    }
    return null;
  }

  private AppendResult.Written write(Append append, long commitTimeMicros) {
    long first = head() + 1;
    int size = append.eventCount();
    var revisions = new long[append.writes().size()];
    int ordinal = 0;
    for (int w = 0; w < revisions.length; w++) {
      StreamWrite write = append.writes().get(w);
      revisions[w] = -1;
      for (NewEvent body : write.events()) {
        revisions[w] =
            write(write.stream(), body, write.expectation(), ordinal++, size, commitTimeMicros);
      }
    }
    return new AppendResult.Written(first, head(), revisions, false);
  }

  /** Returns the event's revision. */
  private long write(
      String stream,
      NewEvent body,
      Expectation expected,
      int ordinal,
      int size,
      long commitTimeMicros) {
    OpenSegment segment = segments.openSegment();
    long position = head() + 1;
    if (segment.nextPosition() != position) {
      throw new StorageException(
          "expected to write " + position + ", not " + segment.nextPosition());
    }
    var key = new AppendPlacement.Key(stream, body.id());
    StreamHead before = headOf(stream);
    long revision = before.revision() + 1;
    var at = new AppendPlacement(position, revision, expected.code(), ordinal, size);
    if (position <= index.through() && !at.equals(index.find(key, position))) {
      // A replay would match the index, so the index holds events that the log has lost.
      index.dropAfter(position - 1);
      historyLost = true;
    }
    var event = new Event(position, stream, revision, commitTimeMicros, body);
    record.encode(event, at);
    segment.append(record);
    unpublished.add(event);
    recentNames.add(event);
    addToIndex(key, at, IndexedFields.of(event), before);
    return revision;
  }

  private void addToIndex(
      AppendPlacement.Key key, AppendPlacement at, IndexedFields fields, StreamHead before) {
    index.add(key.id(), at, fields, before);
    cacheHead(key.stream(), before.after(key.id(), at));
    head = at.position();
  }

  /** Returns the staged events for publishing. */
  public List<Event> takeUnpublished() {
    if (unpublished.isEmpty()) {
      return List.of();
    }
    List<Event> drained = unpublished;
    unpublished = new ArrayList<>();
    return drained;
  }

  /**
   * Moves the head to the last sealed position, and indexes the sealed events that the index lacks.
   * Nothing may be staged.
   */
  public void jumpToSealed() {
    long target = segments.sealedThrough();
    var reader = new RecordReader(segments);
    cachedHeads.clear();
    head = Math.min(target, index.through());
    while (head < target) {
      StoredRecord stored = reader.read(head + 1);
      AppendPlacement.Key key = stored.key();
      addToIndex(key, stored.placement(), stored.indexedFields(), headOf(key.stream()));
    }
    recentNames = new RecentTagsAndTypes(target, maxCached);
  }

  public boolean dropIndexBeyondHead() {
    boolean lost = historyLost || index.through() > head();
    if (index.through() > head()) {
      index.dropAfter(head());
    }
    historyLost = false;
    return lost;
  }

  private @Nullable AppendPlacement find(AppendPlacement.Key key) {
    return headOf(key.stream()).mayHold(key.id()) ? index.find(key, head) : null;
  }

  private StreamHead headOf(String stream) {
    StreamHead known = cachedHeads.get(stream);
    if (known == null) {
      known = index.headAt(stream, head);
      cacheHead(stream, known);
    }
    return known;
  }

  private void cacheHead(String stream, StreamHead head) {
    cachedHeads.put(stream, head);
    if (cachedHeads.size() > maxCached) {
      cachedHeads.remove(cachedHeads.keySet().iterator().next());
    }
  }
}

package dev.tidemark.log;

import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/** Reads of published events. It keeps no state, so any thread may use it. */
final class Reads {
  /** The most positions that one page takes from the index for one stream. */
  private static final int MAX_INDEXED_POSITIONS = 1024;

  private final Segments segments;
  private final Index index;
  private final Tail tail;
  private final int indexedReadDistance;

  Reads(Segments segments, Index index, Tail tail, int indexedReadDistance) {
    this.segments = segments;
    this.index = index;
    this.tail = tail;
    this.indexedReadDistance = indexedReadDistance;
  }

  Event eventAt(long position) {
    Event recent = tail.get(position);
    return recent != null ? recent : recordAt(position).event();
  }

  StoredRecord recordAt(long position) {
    try {
      return new RecordReader(segments).read(position);
    } catch (DamagedRecordException e) {
      throw segments.report(e);
    }
  }

  Scan all(long from, boolean backwards, Filter filter, long head) {
    return new LogScan(from, backwards, new Selector(filter), head);
  }

  Scan stream(String stream, long fromRevision, boolean backwards, Filter filter, long head) {
    return new StreamScan(stream, fromRevision, backwards, new Selector(filter), head);
  }

  /** Reads from one position towards another, both included; step is 1 or -1. */
  Page page(long from, long to, int step, Selector selector, int maxEvents, int maxBytes) {
    var page = new PageBuilder(segments, tail, selector, maxEvents, maxBytes);
    long through = from - step;
    if (!selector.indexedStreams().isEmpty()
        && Math.abs(to - from) >= indexedReadDistance
        && !(step > 0 && tail.get(from) != null)) {
      through = offerFromIndex(page, from, to, step, selector, batchSize(maxEvents));
    } else {
      while (through != to && page.offer(through + step)) {
        through += step;
      }
    }
    return new Page(page.events(), through, through == to);
  }

  /** The nearest few positions of all the streams are among the nearest few of each. */
  private long offerFromIndex(
      PageBuilder page, long from, long to, int step, Selector selector, int few) {
    long[] positions =
        selector.indexedStreams().stream()
            .flatMapToLong(stream -> nearest(stream, from, to, step, few))
            .sorted()
            .toArray();
    long through = from - step;
    for (int i = 0; i < Math.min(few, positions.length); i++) {
      long position = positions[step > 0 ? i : positions.length - 1 - i];
      if (!page.offer(position)) {
        return through;
      }
      through = position;
    }
    return positions.length < few ? to : through;
  }

  private LongStream nearest(String stream, long from, long to, int step, int few) {
    long first = index.revisionAt(stream, Math.min(from, to) - 1) + 1;
    long last = index.revisionAt(stream, Math.max(from, to));
    int count = (int) Math.min(few, last - first + 1);
    return Arrays.stream(index.positions(stream, step > 0 ? first : last - count + 1, count));
  }

  private static int batchSize(int maxEvents) {
    return Math.max(1, Math.min(maxEvents, MAX_INDEXED_POSITIONS));
  }

  private final class LogScan implements Scan {
    private final Selector selector;
    private final long head;
    private final int step;
    private final long end;
    private long next;

    LogScan(long from, boolean backwards, Selector selector, long head) {
      this.selector = selector;
      this.head = head;
      this.step = backwards ? -1 : 1;
      this.end = backwards ? 1 : head;
      this.next =
          backwards ? Math.max(0, Math.min(from, head)) : Math.max(1, Math.min(from, head + 1));
    }

    @Override
    public long head() {
      return head;
    }

    @Override
    public Page next(int maxEvents, int maxBytes) {
      Page page =
          next == end + step
              ? new Page(List.of(), Math.min(end, head), true)
              : page(next, end, step, selector, maxEvents, maxBytes);
      next = page.atEnd() ? end + step : page.through() + step;
      return page;
    }
  }

  private final class StreamScan implements Scan {
    private final String stream;
    private final Selector selector;
    private final long head;
    private final boolean backwards;
    private long nextRevision;
    private long remaining;

    StreamScan(String stream, long from, boolean backwards, Selector selector, long head) {
      this.stream = stream;
      this.selector = selector;
      this.head = head;
      this.backwards = backwards;
      long last = index.revisionAt(stream, head);
      this.nextRevision = backwards ? Math.min(from, last) : Math.max(from, 0);
      this.remaining = Math.max(0, backwards ? nextRevision + 1 : last - nextRevision + 1);
    }

    @Override
    public long head() {
      return head;
    }

    @Override
    public Page next(int maxEvents, int maxBytes) {
      int count = (int) Math.min(remaining, batchSize(maxEvents));
      long lowest = backwards ? nextRevision - count + 1 : nextRevision;
      long[] positions = index.positions(stream, lowest, count);
      var page = new PageBuilder(segments, tail, selector, maxEvents, maxBytes);
      long through = 0;
      int taken = 0;
      for (; taken < count; taken++) {
        long position = positions[backwards ? count - 1 - taken : taken];
        if (position < 1 || position > head) {
          throw index.damaged("it puts an event of stream " + stream + " at " + position);
        }
        if (!page.offer(position)) {
          break;
        }
        through = position;
      }
      for (Event event : page.events()) {
        long place = event.revision() - lowest;
        if (!event.stream().equals(stream)
            || place < 0
            || place >= count
            || positions[(int) place] != event.position()) {
          throw index.damaged("it disagrees with the record at position " + event.position());
        }
      }
      nextRevision += backwards ? -taken : taken;
      remaining -= taken;
      if (remaining == 0) {
        return new Page(page.events(), backwards ? Math.min(1, head) : head, true);
      }
      return new Page(page.events(), through, false);
    }
  }
}

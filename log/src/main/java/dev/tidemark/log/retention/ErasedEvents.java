package dev.tidemark.log.retention;

import dev.tidemark.log.event.ErasureOrder;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.index.Candidates;
import dev.tidemark.log.index.ErasureIndex.Mark;
import dev.tidemark.log.index.ErasureIndex.Notice;
import dev.tidemark.log.index.ErasureIndex.Order;
import dev.tidemark.log.index.ErasureMarks;
import dev.tidemark.log.index.Index;
import dev.tidemark.log.record.AppendPlacement;
import dev.tidemark.log.record.IndexKey;
import dev.tidemark.log.record.StoredRecord;
import dev.tidemark.log.segment.DamagedRecordException;
import dev.tidemark.log.segment.RecordReader;
import dev.tidemark.log.segment.Segments;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells those who clean up after an erasure what it covers, and what was derived from that. Any
 * thread may call. Positions must be published, except for the methods that say otherwise.
 */
public final class ErasedEvents {
  private static final int AT_ONCE = 256;

  /** What is known of an event even when its payload is gone. */
  public record Remains(long position, String stream, String type, UUID id) {}

  private final Segments segments;
  private final Index index;

  public ErasedEvents(Segments segments, Index index) {
    this.segments = segments;
    this.index = index;
  }

  /** As {@link ErasureIndex#lastOrder}. */
  public long lastOrder() {
    return index.removals().erasures().lastOrder();
  }

  /** The orders between two positions. They are read as they are consumed. */
  public Iterable<Order> orders(long after, long through) {
    return paged(
        after, Order::position, from -> index.removals().erasures().orders(from, through, 1));
  }

  /**
   * The notices between two positions, staged ones included. They are read as they are consumed.
   */
  public Iterable<Notice> notices(long after, long through) {
    return paged(
        after,
        Notice::position,
        from -> index.removals().erasures().notices(from, through, AT_ONCE));
  }

  /** The positions of the events that a notice covers in its own stream. */
  public Iterable<Long> positionsOf(Notice notice) {
    if (!notice.body().coversStream()) {
      return notice.body().positions();
    }
    long end = index.revisionAt(notice.stream(), notice.position()) + 1;
    return paged(
        0,
        position -> position,
        after -> {
          long first = index.revisionAt(notice.stream(), after) + 1;
          int count = (int) Math.min(AT_ONCE, end - first);
          return Arrays.stream(index.positions(notice.stream(), first, count)).boxed().toList();
        });
  }

  /** The notices through {@code asOf} that cover an event. Both positions may be staged. */
  public List<Mark> marksOf(long position, long asOf) {
    return new ErasureMarks(index, asOf).of(index.headers().at(position).stream(), position);
  }

  /** Whether an erasure that reaches everywhere covers the event. Both positions may be staged. */
  public boolean isErasedEverywhere(long position, long asOf) {
    return lastOrder() > position
        && position >= 1
        && position <= asOf
        && marksOf(position, asOf).stream().anyMatch(Mark::everywhere);
  }

  /** Whether any event through a position, which may be staged, is a link. */
  public boolean hasLinks(long asOf) {
    return index.inverted().firstFrom(IndexKey.type(SystemEvents.LINK), 1) <= asOf;
  }

  public boolean isHidden(long position, View view) {
    return new Visibility(index, view).hides(index.headers().at(position));
  }

  public Visibility visibility(View view) {
    return new Visibility(index, view);
  }

  public Remains remainsAt(long position) {
    StoredRecord record = recordAt(position);
    return new Remains(
        position, record.key().stream(), record.indexedFields().type(), record.key().id());
  }

  /** The event as it is on this node's disk, even if it is hidden. Null if its payload is gone. */
  public @Nullable Event storedAt(long position) {
    StoredRecord record = recordAt(position);
    return record.isPayloadRemoved() ? null : record.event();
  }

  /** The position of an event, or 0 if the stream has none with that id. */
  public long positionOf(String stream, UUID id, long asOf) {
    AppendPlacement found = index.find(new AppendPlacement.Key(stream, id), asOf);
    return found == null ? 0 : found.position();
  }

  /**
   * The events that projections have derived from some sources. It reads that part of the log after
   * the first source which an earlier release has indexed.
   */
  public SortedSet<Long> derivedFrom(Collection<Remains> sources, long asOf) {
    var found = new TreeSet<Long>();
    var keys = new HashSet<IndexKey>();
    long first = asOf;
    for (Remains source : sources) {
      keys.add(IndexKey.derivedFrom(source.id().toString()));
      first = Math.min(first, source.position());
      found.addAll(indexedAsDerivedFrom(source, asOf));
    }
    var reader = new RecordReader(segments);
    for (long at = first + 1; at <= Math.min(asOf, index.correlatedAfter()); at++) {
      if (read(reader, at).indexedFields().tags().stream().anyMatch(keys::contains)) {
        found.add(at);
      }
    }
    return found;
  }

  /** The same for one source, without what an earlier release has indexed. */
  private List<Long> indexedAsDerivedFrom(Remains source, long asOf) {
    var found = new ArrayList<Long>();
    Candidates derived =
        new Candidates.Finder(index, 1, asOf)
            .indexKey(IndexKey.derivedFrom(source.id().toString()));
    for (long at = derived.skip(source.position() + 1); at <= asOf; at = derived.skip(at + 1)) {
      found.add(at);
    }
    return found;
  }

  /** The events that an order would cover, had they not been merged from a spool after it. */
  public List<Long> spooledAfter(Order order, long asOf) {
    var finder = new Candidates.Finder(index, 1, asOf);
    ErasureOrder body = order.body();
    if (body.root() != 0) {
      return List.of();
    }
    Candidates later =
        body.stream().isEmpty()
            ? finder.indexKey(IndexKey.ofHex(body.tagHash()))
            : finder.filter(new Filter(List.of(body.stream()), List.of(), List.of()));
    var found = new ArrayList<Long>();
    for (long at = later.skip(order.position() + 1); at <= asOf; at = later.skip(at + 1)) {
      if (recordAt(at).placement().expectation() == Expectation.SPOOLED.code()) {
        found.add(at);
      }
    }
    return found;
  }

  private StoredRecord recordAt(long position) {
    return read(new RecordReader(segments), position);
  }

  private StoredRecord read(RecordReader reader, long position) {
    try {
      return reader.read(position);
    } catch (DamagedRecordException e) {
      throw segments.reportDamage(e);
    }
  }

  /**
   * Joins pages, each of which begins after the last position of the one before. An empty one is
   * the end.
   */
  private static <T> Iterable<T> paged(
      long after, ToLongFunction<T> positionOf, LongFunction<List<T>> pageAfter) {
    return () ->
        Stream.iterate(
                pageAfter.apply(after),
                page -> !page.isEmpty(),
                page -> pageAfter.apply(positionOf.applyAsLong(page.get(page.size() - 1))))
            .flatMap(List::stream)
            .iterator();
  }
}

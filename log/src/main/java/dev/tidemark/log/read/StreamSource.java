package dev.tidemark.log.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.FieldCodec;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.FilterOptions;
import dev.tidemark.log.event.InvalidInputException;
import dev.tidemark.log.event.Limits;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.event.Utf8;
import dev.tidemark.log.index.Index;
import dev.tidemark.log.record.IndexKey;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Reads a stream by selecting events from the whole log, and converts between its revisions and
 * positions. A derived stream, such as {@code $ce-order}, is not stored: the index gives its
 * revisions, and each of its events is a link that has the position of its target.
 */
public final class StreamSource {
  public static final String LINK = SystemEvents.LINK;

  private static final String BY_CATEGORY = "$ce-";
  private static final String BY_TYPE = "$et-";
  private static final String BY_CORRELATION = "$bc-";
  private static final String FIRSTS = "$streams";

  private final Index index;
  private final String name;

  /** Null unless the stream is derived. */
  private final @Nullable IndexKey indexKey;

  /** The index keeps no counts of correlation ids, so each count goes on from the one before. */
  private volatile Counted counted = new Counted(0, 0);

  private record Counted(long through, long events) {}

  public StreamSource(Index index, String name) {
    this.index = index;
    this.name = name;
    if (name.startsWith(BY_CATEGORY)) {
      indexKey = IndexKey.category(name.substring(BY_CATEGORY.length()));
    } else if (name.startsWith(BY_TYPE)) {
      indexKey = IndexKey.type(name.substring(BY_TYPE.length()));
    } else if (isByCorrelation(name)) {
      indexKey = IndexKey.correlation(name.substring(BY_CORRELATION.length()));
    } else {
      indexKey = name.equals(FIRSTS) ? IndexKey.firstOfStream() : null;
    }
  }

  public static boolean isDerived(String name) {
    return name.startsWith(BY_CATEGORY)
        || name.startsWith(BY_TYPE)
        || isByCorrelation(name)
        || name.equals(FIRSTS);
  }

  public static boolean isByCorrelation(String name) {
    return name.startsWith(BY_CORRELATION);
  }

  /**
   * The filter that selects a stream's events or, for a derived stream, the targets of its links.
   * Throws {@link InvalidInputException} for a bad name.
   */
  public static Filter filterOf(String name) {
    var filter = new Filter(List.of(name), List.of(), List.of());
    if (name.startsWith(BY_CATEGORY)) {
      String category = name.substring(BY_CATEGORY.length());
      Limits.checkUserStream(category);
      // No category contains a dash, so select only fillers, which are always hidden.
      return category.contains("-")
          ? new Filter(List.of(), List.of(category), List.of(SystemEvents.FILLER))
          : new Filter(List.of(), List.of(category + "-"), List.of());
    } else if (name.startsWith(BY_TYPE)) {
      filter = new Filter(List.of(), List.of(), List.of(name.substring(BY_TYPE.length())));
    } else if (isByCorrelation(name)) {
      String id = name.substring(BY_CORRELATION.length());
      Limits.checkAtMost("correlation id bytes", Utf8.length(id), Limits.MAX_NAME_BYTES, null);
      return Filter.ALL.correlatedBy(id);
    } else if (name.equals(FIRSTS)) {
      filter =
          new Filter(
              List.of(),
              List.of(),
              List.of(),
              List.of(),
              new FilterOptions(null, null, true, null, null, false));
    }
    Limits.check(filter);
    return filter;
  }

  /** The stream's last revision at or before a published position, or -1. */
  public long revisionAt(long position) {
    if (indexKey == null) {
      return index.revisionAt(name, position);
    } else if (!isByCorrelation(name)) {
      return index.inverted().count(indexKey, position) - 1;
    }
    Counted before = counted;
    long events =
        position >= before.through
            ? before.events + index.inverted().countBetween(indexKey, before.through, position)
            : before.events - index.inverted().countBetween(indexKey, position, before.through);
    counted = new Counted(position, events);
    return events - 1;
  }

  /**
   * The position of a revision. It is 0 for a negative revision, and the head for one that the
   * stream has not reached.
   */
  public long positionThrough(long revision, long head) {
    if (revision < 0 || revision > revisionAt(head)) {
      return revision < 0 ? 0 : head;
    } else if (indexKey == null) {
      return index.positions(name, revision, 1)[0];
    }
    long low = 1;
    for (long high = head; low < high; ) {
      long middle = (low + high) >>> 1;
      if (revisionAt(middle) < revision) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /**
   * Converts an event that {@link #filterOf} selects into the form that it has in this stream,
   * which for a derived stream is a link.
   */
  public Event show(Event selected) {
    if (indexKey == null) {
      return selected;
    } else if (isByCorrelation(name) && selected.position() <= index.correlatedAfter()) {
      throw InvalidInputException.invalid(
          "stream",
          name
              + " has events that were indexed without their correlation ids, so it has no revisions. Read the whole log by correlation id instead");
    }
    var link =
        new NewEvent(
            UUID.nameUUIDFromBytes((name + " " + selected.position()).getBytes(UTF_8)),
            LINK,
            (selected.revision() + "@" + selected.stream()).getBytes(UTF_8),
            FieldCodec.EMPTY,
            List.of(),
            "text/plain",
            selected.body().eventTimeMicros());
    return new Event(
        selected.position(),
        name,
        revisionAt(selected.position()),
        selected.commitTimeMicros(),
        link);
  }
}

package dev.tidemark.log.index;

import dev.tidemark.log.event.FieldCodec;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.record.EventHeader;
import dev.tidemark.log.record.IndexKey;
import dev.tidemark.log.record.IndexedFields;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The part of the {@link Index} that knows which schedules are pending. That follows from the
 * positions of their keys, so it can answer for any position.
 *
 * <p>It also keeps the open schedules in a queue by time, on disk. The queue knows only the
 * present, so it proposes schedules and decides nothing.
 */
public final class ScheduleIndex {
  /** A schedule's place in the queue: its time, and the position of the event that put it. */
  public record Due(long micros, long position) implements Comparable<Due> {
    public static final Due FIRST = new Due(Long.MIN_VALUE, 0);
    private static final Due LAST = new Due(Long.MAX_VALUE, Long.MAX_VALUE);

    @Override
    public int compareTo(Due other) {
      return micros != other.micros
          ? Long.compare(micros, other.micros)
          : Long.compare(position, other.position);
    }
  }

  private static final byte QUEUE = 'd';

  /**
   * By position: the time of the schedule that an event puts, and the position of the one that it
   * ends.
   */
  private static final byte CHANGE = 'q';

  private final IndexStore store;
  private final InvertedIndex inverted;
  private final HeaderIndex headers;
  private final RemovalIndex removals;
  private final LongFunction<ErasureMarks> marksAt;

  /**
   * Nothing in the queue is before this. A search from the start would step over all that have
   * left.
   */
  private Due floor = Due.FIRST;

  ScheduleIndex(
      IndexStore store,
      InvertedIndex inverted,
      HeaderIndex headers,
      RemovalIndex removals,
      LongFunction<ErasureMarks> marksAt) {
    this.marksAt = marksAt;
    this.store = store;
    this.inverted = inverted;
    this.headers = headers;
    this.removals = removals;
  }

  /** Adds an event of a stream of schedules. All earlier events must already be indexed. */
  void add(IndexedFields event) {
    IndexKey key = event.header().key();
    if (key == null) {
      return; // A filler.
    }
    long position = event.header().position();
    long ended = inverted.lastThrough(key, position - 1);
    long micros =
        event.controlData().length == 0
            ? NewEvent.NO_TIME
            : ByteBuffer.wrap(event.controlData()).getLong();
    Due before = ended == 0 ? null : putAt(store, ended);
    var due = new Due(micros, position);
    store.write(
        batch -> {
          batch.put(
              changeKey(position),
              ByteBuffer.allocate(2 * Long.BYTES).putLong(micros).putLong(ended).array());
          if (before != null) {
            batch.delete(queueKey(before));
          }
          if (micros != NewEvent.NO_TIME) {
            batch.put(queueKey(due), FieldCodec.EMPTY);
          }
        });
    if (micros != NewEvent.NO_TIME) {
      lowerFloor(due);
    }
  }

  /** Takes back the events after a position. They are stored before the rest of the index is. */
  static void undoAfter(IndexStore store, long position) {
    store.scan(
        changeKey(position + 1),
        1,
        (key, value) -> {
          ByteBuffer change = ByteBuffer.wrap(value);
          var own = new Due(change.getLong(), IndexStore.positionAtEnd(key));
          long ended = change.getLong();
          Due before = ended == 0 || ended > position ? null : putAt(store, ended);
          store.write(
              batch -> {
                batch.delete(key);
                batch.delete(queueKey(own));
                if (before != null) {
                  batch.put(queueKey(before), FieldCodec.EMPTY);
                }
              });
          return true;
        });
  }

  /** Null if the event at the position ends a schedule, and puts none. */
  private static @Nullable Due putAt(IndexStore store, long position) {
    byte[] change = store.get(changeKey(position));
    if (change == null) {
      throw store.damaged("it lacks the schedule at position " + position);
    }
    long micros = ByteBuffer.wrap(change).getLong();
    return micros == NewEvent.NO_TIME ? null : new Due(micros, position);
  }

  /** The event that last put a schedule with this tag, whether or not it is still pending. */
  public @Nullable EventHeader lastPut(String nameTag, long asOf) {
    long position = inverted.lastThrough(IndexKey.scheduleName(IndexKey.tag(nameTag)), asOf);
    return position == 0 ? null : headers.at(position);
  }

  /**
   * Whether the schedule that was put at a position had not ended or been erased, and its stream
   * not been deleted.
   */
  public boolean isPending(long position, long asOf) {
    EventHeader put = headers.at(position);
    IndexKey key = put.key();
    return key != null
        && inverted.firstFrom(key, position + 1) > asOf
        && removals.lastDeletion(SystemEvents.subjectOf(put.stream()), asOf) < position
        && !marksAt.apply(asOf).hide(put.stream(), position);
  }

  /** The first schedules in the queue whose time has come. One thread at a time may ask. */
  public List<Due> dueBy(long nowMicros, int most) {
    Due from;
    synchronized (this) {
      if (floor.micros() > nowMicros) {
        return List.of();
      }
      from = floor;
      floor = Due.LAST; // The writer lowers it for what it adds during the search.
    }
    Due first = from;
    try {
      List<Due> found = queuedFrom(from, most);
      first = found.isEmpty() ? Due.LAST : found.get(0);
      return found.stream().takeWhile(due -> due.micros() <= nowMicros).toList();
    } finally {
      lowerFloor(first);
    }
  }

  /** The queue from a place on. It may hold schedules whose streams have been deleted. */
  public List<Due> queuedFrom(Due from, int most) {
    var found = new ArrayList<Due>();
    store.scan(
        queueKey(from),
        1,
        (key, value) -> {
          found.add(
              new Due(
                  ByteBuffer.wrap(key).getLong(1) ^ Long.MIN_VALUE, IndexStore.positionAtEnd(key)));
          return found.size() < most;
        });
    return found;
  }

  /** Takes a schedule that is no longer pending out of this node's queue. */
  public void discard(Due due) {
    store.write(batch -> batch.delete(queueKey(due)));
  }

  void lookAgain() {
    lowerFloor(Due.FIRST);
  }

  private synchronized void lowerFloor(Due to) {
    floor = to.compareTo(floor) < 0 ? to : floor;
  }

  private static byte[] changeKey(long position) {
    return ByteBuffer.allocate(1 + Long.BYTES).put(CHANGE).putLong(position).array();
  }

  /** With the sign bit flipped, times before 1970 sort first. */
  private static byte[] queueKey(Due due) {
    return ByteBuffer.allocate(1 + 2 * Long.BYTES)
        .put(QUEUE)
        .putLong(due.micros() ^ Long.MIN_VALUE)
        .putLong(due.position())
        .array();
  }
}

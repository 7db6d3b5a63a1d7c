package dev.tidemark.log.index;

import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.ErasureOrder;
import dev.tidemark.log.event.FieldCodec;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.record.ErasureNotice;
import dev.tidemark.log.record.IndexKey;
import dev.tidemark.log.record.IndexedFields;
import dev.tidemark.log.rocks.RocksBatch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The part of the {@link Index} that is made from {@link ErasureEvents}. It lists orders and
 * notices by position, and finds the notices that cover an event. Only the log's writer writes.
 */
public final class ErasureIndex {
  // Every key of these kinds ends in the position of an order or a notice.
  private static final byte NOTICE = 'n';
  private static final byte ORDER = 'o';
  private static final byte BY_STREAM = 'y';
  private static final byte BY_EVENT = 'z';
  static final byte[] KINDS = {NOTICE, ORDER, BY_STREAM, BY_EVENT};

  private static final int KEEPS_FACTS = 1;
  private static final int EVERYWHERE = 2;

  /** An order, and its position. */
  public record Order(long position, ErasureOrder body) {
    /** The position of the user's erasure that it is, or follows up. */
    public long root() {
      return body.root() == 0 ? position : body.root();
    }
  }

  /** A notice, its position, and the stream that it is about. */
  public record Notice(long position, String stream, ErasureNotice body) {}

  /**
   * Says that the notice at a position covers an event.
   *
   * @param wholeStream it covers the event as a part of its stream
   * @param tag the tag that was erased, if one was
   */
  public record Mark(
      long notice,
      boolean keepsFacts,
      boolean everywhere,
      boolean wholeStream,
      @Nullable IndexKey tag) {}

  /** The marks that list one position. Its position is the greatest long if there is none. */
  record Listed(long position, List<Mark> marks) {}

  private final IndexStore store;
  private volatile long lastOrder;
  private volatile boolean any;

  ErasureIndex(IndexStore store) {
    this.store = store;
  }

  /** Fills the fields that are kept in memory, and tells of each stream that has a notice. */
  void load(Consumer<String> affected) {
    lastOrder = 0;
    store.scan(new byte[] {ORDER}, (key, value) -> lastOrder = IndexStore.positionAtEnd(key));
    store.scan(
        new byte[] {NOTICE},
        (key, value) -> {
          any = true;
          affected.accept(FieldCodec.getText(ByteBuffer.wrap(value)));
        });
  }

  void addTo(RocksBatch batch, IndexedFields event) {
    long position = event.header().position();
    if (event.type().equals(ErasureEvents.ORDERED)) {
      batch.put(key(ORDER, position), event.controlData());
      lastOrder = position;
    } else if (event.type().equals(ErasureEvents.NOTICE)) {
      addNotice(
          batch, position, SystemEvents.subjectOf(event.header().stream()), event.controlData());
    }
  }

  private void addNotice(RocksBatch batch, long position, String stream, byte[] data) {
    ByteBuffer value = ByteBuffer.allocate(FieldCodec.textBytes(stream) + data.length);
    FieldCodec.putText(value, stream);
    batch.put(key(NOTICE, position), value.put(data).array());
    ErasureNotice notice = ErasureNotice.parse(data);
    byte[] mark = encodeMark(notice);
    if (notice.coversStream()) {
      batch.put(IndexStore.key(BY_STREAM, stream, Long.BYTES).putLong(position).array(), mark);
    }
    for (long erased : notice.listed()) {
      batch.put(
          ByteBuffer.allocate(1 + 2 * Long.BYTES)
              .put(BY_EVENT)
              .putLong(erased)
              .putLong(position)
              .array(),
          mark);
    }
    any = true;
  }

  boolean isEmpty() {
    return !any;
  }

  /** The position of the latest order, or 0. It may not be published yet. */
  public long lastOrder() {
    return lastOrder;
  }

  /** The first so many orders between two positions. */
  public List<Order> orders(long after, long through, int most) {
    return list(
        ORDER, after, through, most, (at, value) -> new Order(at, ErasureOrder.parse(value)));
  }

  /** The first so many notices between two positions. */
  public List<Notice> notices(long after, long through, int most) {
    return list(
        NOTICE,
        after,
        through,
        most,
        (at, value) -> {
          ByteBuffer in = ByteBuffer.wrap(value);
          return new Notice(
              at,
              FieldCodec.getText(in),
              ErasureNotice.parse(FieldCodec.getBytes(in, in.remaining())));
        });
  }

  private <T> List<T> list(
      byte kind, long after, long through, int most, BiFunction<Long, byte[], T> decoder) {
    var found = new ArrayList<T>();
    store.scan(
        key(kind, after + 1),
        1,
        (key, value) -> {
          long position = IndexStore.positionAtEnd(key);
          return position <= through
              && found.add(decoder.apply(position, value))
              && found.size() < most;
        });
    return found;
  }

  /** The marks of the erasures of a stream as a whole. */
  List<Mark> ofStream(String stream) {
    var marks = new ArrayList<Mark>();
    store.scan(
        IndexStore.key(BY_STREAM, stream, 0).array(),
        (key, value) -> marks.add(decodeMark(key, value)));
    return marks;
  }

  /** The first position from this one on that a notice lists. */
  Listed firstListedFrom(long position) {
    var marks = new ArrayList<Mark>();
    long[] first = {Long.MAX_VALUE};
    store.scan(
        key(BY_EVENT, position),
        1,
        (key, value) -> {
          long erased = ByteBuffer.wrap(key).getLong(1);
          first[0] = Math.min(first[0], erased);
          return erased == first[0] && marks.add(decodeMark(key, value));
        });
    return new Listed(first[0], marks);
  }

  private static byte[] encodeMark(ErasureNotice notice) {
    boolean hasTag = !notice.tagHash().isEmpty();
    ByteBuffer out = ByteBuffer.allocate(1 + (hasTag ? IndexKey.BYTES : 0));
    out.put(
        (byte) ((notice.keepFacts() ? KEEPS_FACTS : 0) | (notice.everywhere() ? EVERYWHERE : 0)));
    return (hasTag ? IndexKey.ofHex(notice.tagHash()).encode(out) : out).array();
  }

  private static Mark decodeMark(byte[] key, byte[] value) {
    ByteBuffer in = ByteBuffer.wrap(value);
    int flags = in.get();
    return new Mark(
        IndexStore.positionAtEnd(key),
        (flags & KEEPS_FACTS) != 0,
        (flags & EVERYWHERE) != 0,
        key[0] == BY_STREAM,
        in.hasRemaining() ? IndexKey.decode(in) : null);
  }

  private static byte[] key(byte kind, long position) {
    return ByteBuffer.allocate(1 + Long.BYTES).put(kind).putLong(position).array();
  }
}

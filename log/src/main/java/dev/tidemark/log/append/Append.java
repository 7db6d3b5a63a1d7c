package dev.tidemark.log.append;

import dev.tidemark.log.disk.StorageException;
import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.ErasureOrder;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.FieldCodec;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.SideStreams;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Writes to distinct streams that take effect together or not at all.
 *
 * @param intactSince the position of the state that it was decided on, or {@link #NO_BASIS}
 */
public record Append(List<StreamWrite> writes, @Nullable Condition condition, long intactSince) {
  public static final long NO_BASIS = -1;

  private static final byte VERSION = 1;

  /** A condition follows the writes. */
  private static final byte CONDITIONAL_VERSION = 2;

  /**
   * After the writes come {@code intactSince}, a byte that says whether there is a condition, and
   * that.
   */
  private static final byte BASED_VERSION = 3;

  public Append(List<StreamWrite> writes) {
    this(writes, null);
  }

  public Append(List<StreamWrite> writes, @Nullable Condition condition) {
    this(writes, condition, NO_BASIS);
  }

  public Append {
    writes = List.copyOf(writes);
  }

  /** Whether it has a basis, or writes to a side stream. */
  public boolean isForApplications() {
    for (StreamWrite write : writes) {
      if (SideStreams.isSide(write.stream())) {
        return true;
      }
    }
    return intactSince != NO_BASIS;
  }

  /** The append that orders a follow-up. */
  public static Append of(ErasureOrder order, UUID id) {
    return new Append(
        List.of(
            new StreamWrite(
                ErasureEvents.ORDERS_STREAM, Expectation.ANY, List.of(order.toEvent(id)))));
  }

  /** Whether its last write is to the stream that records erasures. */
  public boolean recordsErasure() {
    return writes.get(writes.size() - 1).stream().equals(ErasureEvents.ORDERS_STREAM);
  }

  /** The event that orders an erasure, which is always the last, or null if there is none. */
  public @Nullable NewEvent erasureOrder() {
    NewEvent last = recordsErasure() ? writes.get(writes.size() - 1).events().get(0) : null;
    return last != null && last.type().equals(ErasureEvents.ORDERED) ? last : null;
  }

  int eventCount() {
    int count = 0;
    for (StreamWrite write : writes) {
      count += write.events().size();
    }
    return count;
  }

  /** Exactly what {@link #encode} writes. */
  public int encodedBytes() {
    int bytes = 1 + Short.BYTES + (condition == null ? 0 : condition.encodedBytes());
    bytes += intactSince == NO_BASIS ? 0 : Long.BYTES + 1;
    for (StreamWrite write : writes) {
      bytes += FieldCodec.textBytes(write.stream()) + Long.BYTES + Short.BYTES;
      for (NewEvent event : write.events()) {
        bytes += FieldCodec.textBytes(event.type()) + FieldCodec.bodyBytes(event);
      }
    }
    return bytes;
  }

  /** Encodes an append that has passed {@link AppendLimits#check(Append)}. */
  public void encode(ByteBuffer out) {
    byte plain = condition == null ? VERSION : CONDITIONAL_VERSION;
    out.put(intactSince == NO_BASIS ? plain : BASED_VERSION).putShort((short) writes.size());
    for (StreamWrite write : writes) {
      FieldCodec.putText(out, write.stream());
      out.putLong(write.expectation().code()).putShort((short) write.events().size());
      for (NewEvent event : write.events()) {
        FieldCodec.putText(out, event.type());
        FieldCodec.putBody(out, event);
      }
    }
    if (intactSince != NO_BASIS) {
      out.putLong(intactSince).put((byte) (condition == null ? 0 : 1));
    }
    if (condition != null) {
      condition.encode(out);
    }
  }

  /** Reads one append and leaves the buffer just after it. */
  public static Append decode(ByteBuffer in) {
    byte version = in.get();
    if (version < VERSION || version > BASED_VERSION) {
      throw StorageException.wrongVersion("an append", version, BASED_VERSION);
    }
    var writes = new StreamWrite[Short.toUnsignedInt(in.getShort())];
    for (int w = 0; w < writes.length; w++) {
      String stream = FieldCodec.getText(in);
      var expectation = new Expectation(in.getLong());
      var events = new NewEvent[Short.toUnsignedInt(in.getShort())];
      for (int e = 0; e < events.length; e++) {
        events[e] = FieldCodec.getBody(in, FieldCodec.getText(in));
      }
      writes[w] = new StreamWrite(stream, expectation, List.of(events));
    }
    long intactSince = version == BASED_VERSION ? in.getLong() : NO_BASIS;
    boolean conditional = version == BASED_VERSION ? in.get() != 0 : version == CONDITIONAL_VERSION;
    return new Append(List.of(writes), conditional ? Condition.decode(in) : null, intactSince);
  }
}

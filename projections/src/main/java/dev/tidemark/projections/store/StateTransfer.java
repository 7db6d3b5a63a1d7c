package dev.tidemark.projections.store;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The messages by which one node copies a query model from another. Both run the same release. */
public final class StateTransfer {
  private StateTransfer() {}

  /**
   * Asks for the next part of a model.
   *
   * @param horizon the sequence number of the horizon that the model must be under
   * @param beyond a position that the model must be past
   * @param ticket from the last answer, or 0 to begin
   * @param from the first key that is wanted
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Request(ModelId model, long horizon, long beyond, long ticket, byte[] from) {
    public byte[] encode() {
      return ByteBuffer.allocate(5 * Long.BYTES + from.length)
          .putLong(model.generation())
          .putLong(model.fingerprint())
          .putLong(horizon)
          .putLong(beyond)
          .putLong(ticket)
          .put(from)
          .array();
    }

    public static Request decode(byte[] bytes) {
      ByteBuffer in = ByteBuffer.wrap(bytes);
      return new Request(
          new ModelId(in.getLong(), in.getLong()),
          in.getLong(),
          in.getLong(),
          in.getLong(),
          Arrays.copyOfRange(bytes, in.position(), bytes.length));
    }
  }

  /** In place of a ticket: the node has no such state, and never will. */
  public static final long NEVER = 0;

  /** In place of a ticket: the node has no such state yet, or is busy. */
  static final long LATER = -1;

  /**
   * An answer.
   *
   * @param ticket for the next request, or {@link #NEVER} or {@link #LATER}
   * @param entries keys and values in turn. The first part begins with the checkpoint, and a part
   *     with no entries ends the transfer.
   */
  public record Part(long ticket, List<byte[]> entries) {
    /** The answer of a node that has no such state yet. */
    public static Part later() {
      return new Part(LATER, List.of());
    }

    public byte[] encode() {
      byte[] rest = encodeEntries();
      return ByteBuffer.allocate(Long.BYTES + rest.length).putLong(ticket).put(rest).array();
    }

    /** The request for the part after this one, which must have entries. */
    public Request next(Request before) {
      return new Request(
          before.model(),
          before.horizon(),
          0,
          ticket,
          KeyBytes.after(entries.get(entries.size() - 2)));
    }

    /** As {@link ModelFiles} has them. */
    public byte[] encodeEntries() {
      ByteBuffer out =
          ByteBuffer.allocate(entries.stream().mapToInt(each -> Integer.BYTES + each.length).sum());
      entries.forEach(each -> out.putInt(each.length).put(each));
      return out.array();
    }

    public static Part decode(byte[] bytes) {
      ByteBuffer in = ByteBuffer.wrap(bytes);
      var part = new Part(in.getLong(), new ArrayList<>());
      while (in.hasRemaining()) {
        var each = new byte[in.getInt()];
        in.get(each);
        part.entries.add(each);
      }
      return part;
    }
  }
}

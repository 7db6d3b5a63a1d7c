package dev.tidemark.log.record;

import dev.tidemark.log.disk.StorageException;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.FieldCodec;
import dev.tidemark.log.event.FilterOptions;
import dev.tidemark.log.event.Limits;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.QueryItem;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A reusable buffer for one event in its stored form, laid out as in docs/storage.md. Records are
 * copied here before they are checked, so the bytes that are used are the bytes that were checked.
 */
public final class StoredRecord {
  /** The bytes are not the record that was asked for. */
  public static final class Unreadable extends Exception {
    private static final long serialVersionUID = 1;

    Unreadable(String reason) {
      super(reason);
    }
  }

  private static final byte VERSION = 1;

  /** The version of a record whose payload has been removed. */
  private static final byte PAYLOAD_REMOVED_VERSION = 2;

  /** The version of a record that is like the one above, and then has a redacted body. */
  private static final byte REDACTED_VERSION = 3;

  private static final int LENGTH_AT = 4;
  private static final int VERSION_AT = 8;
  private static final int POSITION_AT = 9;
  private static final int REVISION_AT = 17;
  private static final int TIME_AT = 25;
  private static final int EXPECTATION_AT = 33;
  private static final int ORDINAL_AT = 41;
  private static final int APPEND_SIZE_AT = 43;
  private static final int STREAM_AT = 45;
  private static final int MAX_BYTES = Limits.MAX_ENCODED_APPEND_BYTES;

  private final CRC32C crc = new CRC32C();
  private ByteBuffer buffer = ByteBuffer.allocate(512);

  /**
   * Adds this record's CRC to a segment's checksum, which starts at 0. A record whose payload was
   * removed adds the CRC that it had before, so removing payloads never changes a segment's
   * checksum.
   */
  public long addToChecksum(long checksum) {
    int original = originalCrc();
    return (checksum + Integer.toUnsignedLong(original) + 1) * 0x9E3779B97F4A7C15L;
  }

  public boolean isPayloadRemoved() {
    return buffer.get(VERSION_AT) == PAYLOAD_REMOVED_VERSION;
  }

  /** Whether it holds only the {@link Redaction} of its event. */
  public boolean isRedacted() {
    return buffer.get(VERSION_AT) == REDACTED_VERSION;
  }

  private boolean isWhole() {
    return buffer.get(VERSION_AT) == VERSION;
  }

  private int originalCrc() {
    return buffer.getInt(isWhole() ? 0 : offsetAfterId());
  }

  /**
   * If its payload has been removed or redacted, a position at which that had been ordered.
   * Otherwise 0.
   */
  public long removedAsOf() {
    return !isWhole() ? buffer.getLong(offsetAfterId() + Integer.BYTES) : 0;
  }

  /** Removes the payload, which the record must still have, and keeps the {@link IndexedFields}. */
  public void removePayload(long asOf) {
    rewrite(asOf, null);
  }

  /** Like {@link #removePayload}, and puts a redacted body in its place. */
  public void redact(long asOf, NewEvent redacted) {
    rewrite(asOf, redacted);
  }

  private void rewrite(long asOf, @Nullable NewEvent redacted) {
    IndexedFields fields = indexedFields();
    IndexKey key = fields.header().key();
    int original = originalCrc();
    int kept = offsetAfterId();
    int keyCount = fields.tags().size() + (key == null ? 0 : 1);
    int length =
        kept
            + 2 * Integer.BYTES
            + Long.BYTES
            + 2
            + keyCount * IndexKey.BYTES
            + fields.controlData().length
            + (redacted == null ? 0 : FieldCodec.bodyBytes(redacted));
    byte[] start = Arrays.copyOf(buffer.array(), kept);
    reserve(length);
    buffer
        .put(start)
        .putInt(LENGTH_AT, length)
        .put(VERSION_AT, redacted == null ? PAYLOAD_REMOVED_VERSION : REDACTED_VERSION);
    buffer.putInt(original).putLong(asOf).put((byte) (key == null ? 0 : 1));
    if (key != null) {
      key.encode(buffer);
    }
    buffer.put((byte) fields.tags().size());
    fields.tags().forEach(tag -> tag.encode(buffer));
    buffer.putInt(fields.controlData().length).put(fields.controlData());
    if (redacted != null) {
      FieldCodec.putBody(buffer, redacted);
    }
    buffer.putInt(0, computeCrc(length));
  }

  public IndexedFields indexedFields() {
    return isWhole() ? IndexedFields.of(event()) : keptFields();
  }

  /** Like the header of {@link #indexedFields}, without the work for the other fields. */
  public EventHeader header() {
    return isWhole() ? EventHeader.of(event()) : keptFields().header();
  }

  /** Leaves the buffer just after them. */
  private IndexedFields keptFields() {
    String stream = FieldCodec.getText(buffer.position(STREAM_AT));
    String type = FieldCodec.getText(buffer);
    buffer.position(offsetAfterId() + Integer.BYTES + Long.BYTES);
    IndexKey key = buffer.get() == 0 ? null : IndexKey.decode(buffer);
    var tags = new IndexKey[buffer.get()];
    Arrays.setAll(tags, i -> IndexKey.decode(buffer));
    var header =
        new EventHeader(
            buffer.getLong(POSITION_AT),
            stream,
            buffer.getLong(REVISION_AT),
            buffer.getLong(TIME_AT),
            EventHeader.Role.of(stream, type),
            key);
    return new IndexedFields(
        header, type, List.of(tags), FieldCodec.getBytes(buffer, buffer.getInt()), null);
  }

  /** The record must be whole. */
  public boolean matches(List<QueryItem> query) {
    String type = FieldCodec.getText(buffer.position(offsetAfterText(STREAM_AT)));
    return QueryItem.matches(query, type, FieldCodec.getTagsOfBody(buffer));
  }

  public boolean matches(FilterOptions options) {
    return options.matches(
        FieldCodec.getText(buffer.position(STREAM_AT)),
        FieldCodec.getText(buffer),
        buffer.getLong(REVISION_AT));
  }

  /** A record without its payload differs from a complete one from here on. */
  private int offsetAfterId() {
    return offsetAfterText(offsetAfterText(STREAM_AT)) + 2 * Long.BYTES;
  }

  public void encode(Event event, AppendPlacement placement) {
    NewEvent body = event.body();
    int length =
        STREAM_AT
            + FieldCodec.textBytes(event.stream())
            + FieldCodec.textBytes(body.type())
            + FieldCodec.bodyBytes(body);
    if (length > MAX_BYTES) {
      throw new IllegalArgumentException(
          "an event of " + length + " bytes skipped AppendLimits.check");
    }
    reserve(length);
    buffer.putInt(0).putInt(length).put(VERSION);
    buffer.putLong(event.position()).putLong(event.revision()).putLong(event.commitTimeMicros());
    buffer.putLong(placement.expectation());
    buffer.putShort((short) placement.ordinal()).putShort((short) placement.appendSize());
    FieldCodec.putText(buffer, event.stream());
    FieldCodec.putText(buffer, body.type());
    FieldCodec.putBody(buffer, body);
    buffer.putInt(0, computeCrc(length));
  }

  /**
   * Copies the record at an offset into this buffer, and checks it. The source and the offset may
   * both be damaged.
   */
  public void load(ByteBuffer source, int offset, long position) throws Unreadable {
    if (offset < 0 || offset > source.limit() - STREAM_AT) {
      throw new Unreadable("it lies outside the file");
    }
    int length = source.getInt(offset + LENGTH_AT);
    if (length < STREAM_AT || length > MAX_BYTES || length > source.limit() - offset) {
      throw new Unreadable("its length of " + length + " bytes is impossible");
    }
    reserve(length);
    source.get(offset, buffer.array(), 0, length);
    if (length() != length || computeCrc(length) != buffer.getInt(0)) {
      throw new Unreadable("its CRC does not match");
    }
    if (!isWhole() && !isPayloadRemoved() && !isRedacted()) {
      throw StorageException.wrongVersion(
          "record " + position, buffer.get(VERSION_AT), REDACTED_VERSION);
    }
    if (buffer.getLong(POSITION_AT) != position) {
      throw new Unreadable("position " + buffer.getLong(POSITION_AT) + " is in its place");
    }
  }

  /** The record is the first {@link #length} bytes. */
  public byte[] bytes() {
    return buffer.array();
  }

  public int length() {
    return buffer.getInt(LENGTH_AT);
  }

  /** The record must be whole or redacted. */
  public Event event() {
    String stream = FieldCodec.getText(buffer.position(STREAM_AT));
    NewEvent body =
        FieldCodec.getBody(buffer, isWhole() ? FieldCodec.getText(buffer) : keptFields().type());
    return new Event(
        buffer.getLong(POSITION_AT),
        stream,
        buffer.getLong(REVISION_AT),
        buffer.getLong(TIME_AT),
        body);
  }

  public AppendPlacement placement() {
    return new AppendPlacement(
        buffer.getLong(POSITION_AT),
        buffer.getLong(REVISION_AT),
        buffer.getLong(EXPECTATION_AT),
        buffer.getChar(ORDINAL_AT),
        buffer.getChar(APPEND_SIZE_AT));
  }

  public AppendPlacement.Key key() {
    int idAt = offsetAfterText(offsetAfterText(STREAM_AT));
    return new AppendPlacement.Key(
        FieldCodec.getText(buffer.position(STREAM_AT)),
        new UUID(buffer.getLong(idAt), buffer.getLong(idAt + Long.BYTES)));
  }

  public boolean streamIs(byte[] stream) {
    return buffer.getChar(STREAM_AT) == stream.length && textStartsWith(STREAM_AT, stream);
  }

  public boolean streamStartsWith(byte[] prefix) {
    return buffer.getChar(STREAM_AT) >= prefix.length && textStartsWith(STREAM_AT, prefix);
  }

  public boolean typeIs(byte[] type) {
    int typeAt = offsetAfterText(STREAM_AT);
    return buffer.getChar(typeAt) == type.length && textStartsWith(typeAt, type);
  }

  private boolean textStartsWith(int textAt, byte[] prefix) {
    int start = textAt + Short.BYTES;
    return Arrays.equals(buffer.array(), start, start + prefix.length, prefix, 0, prefix.length);
  }

  private int offsetAfterText(int textAt) {
    return textAt + Short.BYTES + buffer.getChar(textAt);
  }

  private void reserve(int length) {
    if (length > buffer.capacity()) {
      buffer = ByteBuffer.allocate(length + length / 2);
    }
    buffer.clear();
  }

  private int computeCrc(int length) {
    crc.reset();
    crc.update(buffer.array(), LENGTH_AT, length - LENGTH_AT);
    return (int) crc.getValue();
  }
}

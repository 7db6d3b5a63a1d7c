package dev.tidemark.log;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.UUID;
import java.util.zip.CRC32C;

/**
 * A reusable buffer for one event in its stored form, laid out as in docs/storage.md. Records are
 * copied here before they are checked, so the bytes that are used are the bytes that were checked.
 */
final class StoredRecord {
  /** The bytes are not the record that was asked for. */
  static final class Unreadable extends Exception {
    private static final long serialVersionUID = 1;

    Unreadable(String reason) {
      super(reason);
    }
  }

  private static final byte VERSION = 1;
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

  /** Folds one more record's CRC into a segment's checksum, which starts at 0. */
  long foldInto(long checksum) {
    return (checksum + Integer.toUnsignedLong(buffer.getInt(0)) + 1) * 0x9E3779B97F4A7C15L;
  }

  void encode(Event event, Placement placement) {
    NewEvent body = event.body();
    int length =
        STREAM_AT
            + Fields.textBytes(event.stream())
            + Fields.textBytes(body.type())
            + Fields.bodyBytes(body);
    if (length > MAX_BYTES) {
      throw new IllegalArgumentException("an event of " + length + " bytes skipped Limits.check");
    }
    reserve(length);
    buffer.putInt(0).putInt(length).put(VERSION);
    buffer.putLong(event.position()).putLong(event.revision()).putLong(event.commitTimeMicros());
    buffer.putLong(placement.expectation());
    buffer.putShort((short) placement.ordinal()).putShort((short) placement.appendSize());
    Fields.putText(buffer, event.stream());
    Fields.putText(buffer, body.type());
    Fields.putBody(buffer, body);
    buffer.putInt(0, computeCrc(length));
  }

  /** Copies in the record at an offset. Neither the source nor the offset is trusted. */
  void load(ByteBuffer source, int offset, long position) throws Unreadable {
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
    if (buffer.get(VERSION_AT) != VERSION) {
      throw StorageException.wrongVersion("record " + position, buffer.get(VERSION_AT), VERSION);
    }
    if (buffer.getLong(POSITION_AT) != position) {
      throw new Unreadable("position " + buffer.getLong(POSITION_AT) + " is in its place");
    }
  }

  /** The record is the first {@link #length} bytes. */
  byte[] bytes() {
    return buffer.array();
  }

  int length() {
    return buffer.getInt(LENGTH_AT);
  }

  Event event() {
    String stream = Fields.getText(buffer.position(STREAM_AT));
    NewEvent body = Fields.getBody(buffer, Fields.getText(buffer));
    return new Event(
        buffer.getLong(POSITION_AT),
        stream,
        buffer.getLong(REVISION_AT),
        buffer.getLong(TIME_AT),
        body);
  }

  Placement placement() {
    return new Placement(
        buffer.getLong(POSITION_AT),
        buffer.getLong(REVISION_AT),
        buffer.getLong(EXPECTATION_AT),
        buffer.getChar(ORDINAL_AT),
        buffer.getChar(APPEND_SIZE_AT));
  }

  Placement.Key key() {
    int idAt = after(after(STREAM_AT));
    return new Placement.Key(
        Fields.getText(buffer.position(STREAM_AT)),
        new UUID(buffer.getLong(idAt), buffer.getLong(idAt + Long.BYTES)));
  }

  boolean streamIs(byte[] stream) {
    return buffer.getChar(STREAM_AT) == stream.length && textStartsWith(STREAM_AT, stream);
  }

  boolean streamStartsWith(byte[] prefix) {
    return buffer.getChar(STREAM_AT) >= prefix.length && textStartsWith(STREAM_AT, prefix);
  }

  boolean typeIs(byte[] type) {
    int typeAt = after(STREAM_AT);
    return buffer.getChar(typeAt) == type.length && textStartsWith(typeAt, type);
  }

  private boolean textStartsWith(int textAt, byte[] prefix) {
    int start = textAt + Short.BYTES;
    return Arrays.equals(buffer.array(), start, start + prefix.length, prefix, 0, prefix.length);
  }

  private int after(int textAt) {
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

package dev.tidemark.projections.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.policy.proto.Projection;
import dev.tidemark.policy.proto.Propagator;
import java.nio.ByteBuffer;
import java.util.UUID;

/**
 * Names the stored state of one generation of a projection, and lays out its keys: the id, a table
 * byte, then the user's key.
 *
 * <p>After a loss of history, another projection may be given the same generation. The fingerprint
 * of the name and source keeps it from using the old state.
 */
public record ModelId(long generation, long fingerprint) {
  static final int PREFIX_BYTES = 2 * Long.BYTES + 1;

  /** Tables are stored by their codes, and the checkpoint sorts first. */
  public enum Table {
    CHECKPOINT(0),
    STATES(1),
    /** Used only by projections with transforms; otherwise the states are the rows. */
    ROWS(2),
    /** See {@link IndexEntries}. */
    INDEXES(3),
    /** What a windowed projection keeps beside its rows. The window package lays it out. */
    WINDOWS(4);

    private final byte code;

    Table(int code) {
      this.code = (byte) code;
    }
  }

  public static ModelId of(Propagator projection) {
    Projection definition = projection.getProjection();
    String dialect =
        definition.getDialect() == Projection.Dialect.FIRST ? "" : " " + definition.getDialect();
    String text = projection.getName() + dialect + "\n" + definition.getSource();
    return new ModelId(
        projection.getGeneration(),
        UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).getLeastSignificantBits());
  }

  static ModelId ofKey(byte[] key) {
    ByteBuffer buffer = ByteBuffer.wrap(key);
    return new ModelId(buffer.getLong(), buffer.getLong());
  }

  byte[] key(Table table, String key) {
    return key(table.code, key.getBytes(UTF_8));
  }

  byte[] key(Table table, byte[] key) {
    return key(table.code, key);
  }

  private byte[] key(byte table, byte[] key) {
    return ByteBuffer.allocate(PREFIX_BYTES + key.length)
        .putLong(generation)
        .putLong(fingerprint)
        .put(table)
        .put(key)
        .array();
  }

  /** Sorts before all of its other keys. */
  public byte[] checkpointKey() {
    return key(Table.CHECKPOINT, "");
  }

  /** Sorts after all of its keys. */
  byte[] endKey() {
    return key((byte) 0xff, new byte[0]);
  }
}

package dev.tidemark.projections;

import java.nio.ByteBuffer;

/**
 * How far a query model has come.
 *
 * @param unapplied how many events it went past without applying. Within a generation the catalog's
 *     list only grows, so a count is enough to notice an entry that this node did apply.
 * @param catalogVersion a version that lists all of those events, and has marked all that it
 *     emitted; 0 if there are neither
 * @param transformed whether its rows are stored apart from its states
 */
record Checkpoint(long position, int unapplied, long catalogVersion, boolean transformed) {
  static final Checkpoint START = new Checkpoint(0, 0, 0, false);

  byte[] encode() {
    return ByteBuffer.allocate(2 * Long.BYTES + Integer.BYTES + 1)
        .putLong(position)
        .putInt(unapplied)
        .putLong(catalogVersion)
        .put((byte) (transformed ? 1 : 0))
        .array();
  }

  static Checkpoint decode(byte[] bytes) {
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    return new Checkpoint(buffer.getLong(), buffer.getInt(), buffer.getLong(), buffer.get() != 0);
  }

  ModelId.Table rowTable() {
    return transformed ? ModelId.Table.ROWS : ModelId.Table.STATES;
  }
}

package dev.tidemark.projections;

import dev.tidemark.policy.proto.Horizon;
import java.nio.ByteBuffer;

/**
 * How far a query model has come.
 *
 * @param unapplied how many events it went past without applying. Within a generation the catalog's
 *     list only grows, so a count is enough to notice an entry that this node did apply.
 * @param catalogVersion a version that lists all of those events, and has marked all that it
 *     emitted; 0 if there are neither
 * @param transformed whether its rows are stored apart from its states
 * @param horizon the sequence of the horizon that it goes on under
 */
record Checkpoint(
    long position, int unapplied, long catalogVersion, boolean transformed, long horizon) {
  static final Checkpoint START = new Checkpoint(0, 0, 0, false, 0);

  /** Marks a model that is being copied from another node, and so is good for nothing yet. */
  static final Checkpoint PARTIAL = new Checkpoint(0, 0, 0, false, -1);

  byte[] encode() {
    return ByteBuffer.allocate(3 * Long.BYTES + Integer.BYTES + 1)
        .putLong(position)
        .putInt(unapplied)
        .putLong(catalogVersion)
        .put((byte) (transformed ? 1 : 0))
        .putLong(horizon)
        .array();
  }

  static Checkpoint decode(byte[] bytes) {
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    return new Checkpoint(
        buffer.getLong(),
        buffer.getInt(),
        buffer.getLong(),
        buffer.get() != 0,
        buffer.hasRemaining() ? buffer.getLong() : 0);
  }

  /** Whether this is the copy that a rebase goes on from, and has yet to take its horizon. */
  boolean isBaseOf(Horizon next) {
    return position == next.getAfter()
        && horizon >= 0
        && (position == 0 ? horizon < next.getSequence() : horizon == next.getSequence() - 1);
  }

  Checkpoint under(Horizon next, long listedAtVersion) {
    return new Checkpoint(
        position,
        unapplied,
        Math.max(catalogVersion, listedAtVersion),
        transformed,
        next.getSequence());
  }

  ModelId.Table rowTable() {
    return transformed ? ModelId.Table.ROWS : ModelId.Table.STATES;
  }
}

package dev.tidemark.projections.store;

import dev.tidemark.policy.catalog.repair.Repairs;
import dev.tidemark.policy.proto.Horizon;
import java.nio.ByteBuffer;

/**
 * How far a query model has come.
 *
 * @param unapplied how many events it has passed without applying them. Within a generation the
 *     catalog's list of such events only grows, so a count is enough to notice that this node
 *     applied one of them.
 * @param catalogVersion a version of the catalog that lists all of those events, and whose emission
 *     mark covers all that the model has emitted; 0 if it has neither skipped nor emitted any
 * @param transformed whether its rows are stored apart from its states
 * @param horizon the sequence number of the horizon under which the model is being built
 */
public record ModelCheckpoint(
    long position, int unapplied, long catalogVersion, boolean transformed, long horizon) {
  public static final ModelCheckpoint START = new ModelCheckpoint(0, 0, 0, false, 0);

  /** Marks a model that is still being copied from another node, and so cannot be used yet. */
  public static final ModelCheckpoint PARTIAL = new ModelCheckpoint(0, 0, 0, false, -1);

  byte[] encode() {
    return ByteBuffer.allocate(3 * Long.BYTES + Integer.BYTES + 1)
        .putLong(position)
        .putInt(unapplied)
        .putLong(catalogVersion)
        .put((byte) (transformed ? 1 : 0))
        .putLong(horizon)
        .array();
  }

  public static ModelCheckpoint decode(byte[] bytes) {
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    return new ModelCheckpoint(
        buffer.getLong(),
        buffer.getInt(),
        buffer.getLong(),
        buffer.get() != 0,
        buffer.hasRemaining() ? buffer.getLong() : 0);
  }

  /**
   * Whether the rebase to this horizon starts from this very state, and has not been applied to it
   * yet.
   */
  public boolean isBaseOf(Horizon next) {
    long rebased = Repairs.firstSequence(next);
    return position == next.getAfter()
        && horizon >= 0
        && (position == 0 ? horizon < rebased : horizon == rebased - 1);
  }

  /** Whether the model is under this horizon, or gets there by taking its repairs over. */
  public boolean canFollow(Horizon latest) {
    return horizon == latest.getSequence()
        || (horizon >= Repairs.firstSequence(latest)
            && horizon < latest.getSequence()
            && position <= Repairs.finishedAfter(latest, horizon).get(0).getAt());
  }

  /** The checkpoint after a repair, which has applied so many retried events. */
  public ModelCheckpoint repaired(int applied, long listedAtVersion) {
    return new ModelCheckpoint(
        position,
        unapplied - applied,
        Math.max(catalogVersion, listedAtVersion),
        transformed,
        horizon + 1);
  }

  public ModelCheckpoint under(Horizon next, long listedAtVersion) {
    return new ModelCheckpoint(
        position,
        unapplied,
        Math.max(catalogVersion, listedAtVersion),
        transformed,
        Repairs.firstSequence(next));
  }

  public ModelId.Table rowTable() {
    return transformed ? ModelId.Table.ROWS : ModelId.Table.STATES;
  }
}

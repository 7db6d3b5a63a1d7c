package dev.tidemark.log.archive;

import dev.tidemark.log.segment.DamagedRecordException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the store had for a segment at one moment: nothing, a damaged table, or a sound one. */
public final class ArchivedCopy implements BlockCache.Part {
  final @Nullable String version;
  private final @Nullable BlockTable table;
  private final @Nullable DamagedRecordException damage;
  private final boolean absent;

  ArchivedCopy(
      String version, @Nullable BlockTable table, @Nullable DamagedRecordException damage) {
    this(version, table, damage, false);
  }

  private ArchivedCopy(
      @Nullable String version,
      @Nullable BlockTable table,
      @Nullable DamagedRecordException damage,
      boolean absent) {
    this.version = version;
    this.table = table;
    this.damage = damage;
    this.absent = absent;
  }

  /** {@code version} is that of the mark in its place, if there is one. */
  static ArchivedCopy absent(@Nullable String version, DamagedRecordException damage) {
    return new ArchivedCopy(version, null, damage, true);
  }

  /** Whether its key is taken, if only by the mark of a lost object. */
  public boolean exists() {
    return version != null;
  }

  /** Whether there is nothing, or only that mark. */
  public boolean isAbsent() {
    return absent;
  }

  /** Whether its table is sound. If not, the methods below throw the damage. */
  public boolean isReadable() {
    return table != null;
  }

  BlockTable table() {
    if (table == null) {
      throw Objects.requireNonNull(damage);
    }
    return table;
  }

  public ErasureStamp stamp() {
    return table().stamp();
  }

  /** How many of its records have lost their payloads. */
  public long removed() {
    return table().removed();
  }

  /** The size of its records before compression. */
  public long rawBytes() {
    return table().rawBytes();
  }

  @Override
  public int heapBytes() {
    return table == null ? 0 : 48 * table.blocks().size();
  }
}

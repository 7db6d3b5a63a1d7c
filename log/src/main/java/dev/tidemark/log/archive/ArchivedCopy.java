package dev.tidemark.log.archive;

import dev.tidemark.log.segment.DamagedRecordException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the store had for a segment at one moment: nothing, a damaged table, or a sound one. */
public final class ArchivedCopy implements BlockCache.Part {
  final @Nullable String version;
  private final @Nullable BlockTable table;
  private final @Nullable DamagedRecordException damage;

  ArchivedCopy(
      @Nullable String version,
      @Nullable BlockTable table,
      @Nullable DamagedRecordException damage) {
    this.version = version;
    this.table = table;
    this.damage = damage;
  }

  public boolean exists() {
    return version != null;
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

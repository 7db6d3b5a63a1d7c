package dev.tidemark.node.archive;

import dev.tidemark.log.archive.ObjectStore;

/**
 * Where a node archives its segments.
 *
 * @param store the node closes it when it stops
 * @param keepLocalBytes how much of the archived segments stays on the disk, over all logs
 */
public record ArchiveSettings(ObjectStore store, long keepLocalBytes) {
  public static final long DEFAULT_KEEP_LOCAL_BYTES = 50L << 30;
}

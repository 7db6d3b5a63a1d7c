package dev.tidemark.log;

/**
 * Sizes that trade memory for speed, and never change an answer.
 *
 * @param tailBytes the heap that the cache of the latest events may take
 * @param cachedHeads how many streams, and how many recent tags and types, the writer remembers
 * @param mappedSegments how many of this log's sealed segments stay mapped, within the limit of the
 *     process
 * @param blockBytes the step by which the open segment's file grows
 * @param indexedReadDistance a filtered read that has at least this many positions to cross asks
 *     the index for candidates, instead of looking at each position
 * @param indexPartBytes the heap that each of the index's two parts in memory may take
 */
record Tuning(
    int tailBytes,
    int cachedHeads,
    int mappedSegments,
    long blockBytes,
    int indexedReadDistance,
    int indexPartBytes) {
  /**
   * One block holds 68 MiB of even the smallest appends, because their records take less than three
   * times their encoded size.
   */
  private static final long BLOCK_BYTES = 256L << 20;

  private static final int INDEX_PART_BYTES =
      (int) Math.min(16 << 20, Runtime.getRuntime().maxMemory() / 32);

  static final Tuning DEFAULT =
      new Tuning(4 << 20, 100_000, 1024, BLOCK_BYTES, 4096, INDEX_PART_BYTES);
}

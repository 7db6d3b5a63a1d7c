package dev.tidemark.log.segment;

import java.util.LinkedHashSet;
import java.util.Set;

/** Limits how many sealed segments stay mapped, over all the logs that share it. Any thread. */
final class MappedSegments {
  /** The system limits the mappings of a process, however many logs that holds. */
  static final MappedSegments OF_PROCESS = new MappedSegments(1024);

  private final int limit;

  /** In order of last use. */
  private final Set<SealedSegment> mapped = new LinkedHashSet<>();

  private MappedSegments(int limit) {
    this.limit = limit;
  }

  /** Unmaps the one that was used least recently, if there are now too many. */
  synchronized void add(SealedSegment segment) {
    mapped.add(segment);
    if (mapped.size() > limit) {
      unmap(mapped.iterator().next());
    }
  }

  /** Notes a use. False if the segment has been unmapped. */
  synchronized boolean use(SealedSegment segment) {
    return mapped.remove(segment) && mapped.add(segment);
  }

  synchronized void unmap(SealedSegment segment) {
    mapped.remove(segment);
    segment.close();
  }
}

package dev.tidemark.log;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Consecutive events that are not in the index yet. A control event comes only first. */
final class IndexBatch {
  record Entry(UUID id, Placement placement, Outline outline) {}

  final long after;
  final List<Entry> entries = new ArrayList<>();

  /** Each stream as these events leave it. */
  final Map<String, StreamHead> heads = new HashMap<>();

  final Map<Placement.Key, Placement> placements = new HashMap<>();

  IndexBatch(long after) {
    this.after = after;
  }

  void add(Placement.Key key, Placement placement, Outline outline, StreamHead head) {
    entries.add(new Entry(key.id(), placement, outline));
    placements.put(key, placement);
    heads.put(key.stream(), head);
  }

  long last() {
    return after + entries.size();
  }
}

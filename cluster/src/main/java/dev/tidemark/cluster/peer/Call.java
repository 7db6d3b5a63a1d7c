package dev.tidemark.cluster.peer;

/** Every kind of call between nodes. The ordinal goes on the wire, so add only at the end. */
public enum Call {
  APPEND_ENTRIES,
  INSTALL_SNAPSHOT,
  REQUEST_VOTE,
  START_ELECTION,
  DESCRIBE,
  BARRIER,
  PROPOSE,
  MANIFEST,
  SEGMENT_CHUNK,
  COMMIT,
  HOLD,
  PROGRESS,
  HEAD_AFTER,
  QUERY,
  STATUS,
  MEMBERSHIP
}

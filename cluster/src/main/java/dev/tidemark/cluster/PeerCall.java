package dev.tidemark.cluster;

/** Every kind of call between nodes. */
public enum PeerCall {
  APPEND_ENTRIES(1),
  INSTALL_SNAPSHOT(2),
  REQUEST_VOTE(3),
  START_ELECTION(4),
  DESCRIBE(5),
  BARRIER(6),
  PROPOSE(7),
  MANIFEST(8),
  SEGMENT_CHUNK(9),
  COMMIT(10),
  HOLD(11),
  PROGRESS(12),
  HEAD_AFTER(13),
  QUERY(14),
  STATUS(15),
  MEMBERSHIP(16),
  SNAPSHOT(17),
  SEAL(18),
  MERGE(19),
  STORAGE(20),
  PROJECTION_STATE(21),
  GROUPS(22),
  CONFIRM_CLOCK(23),
  RESET_CLOCK(24),
  HISTORY(25),
  DIVERGED(26),
  ROWS(27),
  ARCHIVE_OFFER(28),
  INDEX_CHECKPOINT(29),
  INDEX_CHUNK(30),
  LOG_CALL(40),
  LOG_LINE(41),
  HEARTBEATS(42),
  LOG_STATES(43);

  /** What goes on the wire. */
  public final int code;

  PeerCall(int code) {
    this.code = code;
  }
}

package dev.tidemark.runtime;

import java.util.Locale;

/**
 * Every kind of thread that a node starts. The table in docs/architecture.md says what each one
 * owns and what may block on it, and a test keeps the two lists the same.
 */
public enum NodeThread {
  TIMER,

  // What the logs of a node share.
  SHARED,
  SHARED_TIMER,
  LOGS,
  LOG_CHANGE(4, Integer.MAX_VALUE),
  LOG_CALLS(1, 65_536),
  HEARTBEATS,

  // Consensus, and calls between nodes.
  COMMITTER,
  MEMBER_POLL,
  SNAPSHOTS(1, Integer.MAX_VALUE),
  SEGMENT_EXPORT(1, 64),
  SEGMENT_REPAIR(1, 1024),
  MEMBERSHIP(1, 256),
  ELECTIONS,
  VOTE_ELIGIBILITY,
  PEER_ACCEPTOR,
  PEER_READER,
  PEER_WRITER(1, 262_144),
  LINK_READER,
  LINK_WRITER(1, 65_536),

  // Appends, reads and administration.
  TRACKER,
  INDEX(1, Integer.MAX_VALUE),
  READS(Math.max(4, cores()), 16_384),
  WATCH_TIMER,
  SCRIPT_CHECK(1, 256),
  PASSWORD_HASH(1, 256),
  SCHEDULES,
  SWEEPER,
  ERASURES,
  SECRETS,
  SPOOL(1, 2),
  SPOOL_DRAIN,
  LAST_CATALOG(1, 1),
  WEBHOOK,
  ALERTS,

  // The archive. Each log is queued at most once for the first.
  ARCHIVE(2, Integer.MAX_VALUE),
  ARCHIVE_TIMER,
  ARCHIVE_FETCH(8, 4096),
  ARCHIVE_READS(8, 16_384),

  // Subscriptions. Each subscriber is queued at most once, which bounds the queue.
  SUBSCRIPTIONS(Math.max(2, Math.min(8, cores())), Integer.MAX_VALUE),
  SUBSCRIPTIONS_TIMER,

  // Projections.
  PROJECTION,
  PROJECTION_CHECK,
  PROJECTION_TRIAL,
  PROJECTION_CANCEL,
  PROJECTION_WATCHDOG,
  PROJECTION_STORE,

  // The server.
  GRPC,
  GRPC_TIMER,
  HTTP(128, 1024),
  PASSWORDS(1, 32),
  MEMORY_MONITOR;

  /** Fixed, so that how deep a script may recurse does not depend on the JVM's flags. */
  private static final long SCRIPT_STACK_BYTES = 4L << 20;

  private final int threads;
  private final int maxQueued;

  NodeThread() {
    this(1, 1);
  }

  NodeThread(int threads, int maxQueued) {
    this.threads = threads;
    this.maxQueued = maxQueued;
  }

  private static int cores() {
    return Runtime.getRuntime().availableProcessors();
  }

  /** How many threads a {@link Worker} of this kind has. */
  public int threads() {
    return threads;
  }

  /** How many tasks may wait for a {@link Worker} of this kind. */
  public int maxQueued() {
    return maxQueued;
  }

  /** As a thread dump shows it, such as {@code tidemark-projection-orders}. */
  public String threadName(String subject) {
    String name = "tidemark-" + name().toLowerCase(Locale.ROOT).replace('_', '-');
    return subject.isEmpty() ? name : name + "-" + subject;
  }

  /** Whether its loop must stay on one thread: for speed, for its stack, or to be watched. */
  boolean needsOwnThread() {
    return stackBytes() != 0 || this == COMMITTER || this == PROJECTION_WATCHDOG;
  }

  /** 0 is the JVM's default. */
  long stackBytes() {
    return this == PROJECTION || this == PROJECTION_CHECK || this == PROJECTION_TRIAL
        ? SCRIPT_STACK_BYTES
        : 0;
  }
}

package dev.tidemark.policy.catalog;

/**
 * The bounds that keep the catalog under 100 MiB. They decide what a stored change does, so every
 * node must have the same ones.
 */
public final class CatalogLimits {
  public static final int MAX_NAME_LENGTH = 64;
  static final int MAX_POLICIES = 256;
  public static final int MAX_PROPAGATORS = 256;

  static final int MAX_USERS = 1024;

  /** For a user with its roles and tokens. */
  static final int MAX_USER_BYTES = 8 * 1024;

  /** These two count no log "default". */
  static final int MAX_LOGS = 1000;

  static final int MAX_LOGS_ON_A_NODE = 200;

  /** A node that misses more deletions than this keeps the files of the oldest, and says so. */
  static final int MAX_DELETED_LOGS = 1000;

  /** The same, for the moves of one log. */
  static final int MAX_RETIRED_SEATS = 32;

  /** For each list in a policy, and for its count of replicas. */
  static final int MAX_POLICY_ENTRIES = 64;

  static final int MAX_PREFIX_BYTES = 256;

  /** For a projection's source, or a subscription's filter. */
  static final int MAX_DEFINITION_BYTES = 64 * 1024;

  /** Parked and skipped events of one propagator. */
  static final int MAX_UNAPPLIED = 1000;

  /** Once a propagator's parked and skipped events take this much, only positions are added. */
  static final int MAX_UNAPPLIED_DETAIL_BYTES = 64 * 1024;

  /** Longer error texts are cut. */
  public static final int MAX_ERROR_LENGTH = 512;

  /** This many failures in a row make a subscription's event poison. */
  public static final int MAX_STRIKES = 3;

  /** Failing events of one subscription whose attempts are stored. The oldest come first. */
  public static final int MAX_FAILING = 1000;

  /** Events that one change parks or skips. */
  public static final int MAX_SET_ASIDE_AT_ONCE = 100;

  /** Streams that one consumer handles side by side. */
  public static final int MAX_PARALLEL = 256;

  private CatalogLimits() {}
}

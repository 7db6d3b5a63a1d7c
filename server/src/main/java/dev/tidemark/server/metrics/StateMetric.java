package dev.tidemark.server.metrics;

import java.util.Locale;

/** The metrics that are read off the node's state at each scrape, and cost nothing in between. */
enum StateMetric {
  HEAD("The last position applied on this node"),
  READY("1 while this node is in touch with a leader, or is one"),
  RAFT_LEADER("1 on the leader"),
  RAFT_TERM("The current term"),
  RAFT_VOTERS("The members that vote"),
  RAFT_COMMIT_INDEX("The last Raft entry known to be committed"),
  RAFT_APPLIED_INDEX("The last Raft entry applied"),
  RAFT_SNAPSHOT_INDEX("The last Raft entry in a durable snapshot"),
  DISK_FREE_BYTES("Free space on the data directory's disk"),
  DISK_RESERVE_BYTES("The free space below which appends are refused"),
  FEATURE_LEVEL("The feature level of the last entry applied"),
  CLOCK_SKEW_SECONDS("How far this node's clock is ahead of the cluster's time"),
  CLOCK_COMMIT_AHEAD_SECONDS("How far commit time is ahead of the cluster's time"),
  CLOCK_AGEING_PAUSED("1 while no event expires, because a leap of the clock is unconfirmed"),
  SCHEDULE_OVERDUE_SECONDS("How long ago the oldest schedule that is not appended yet was due"),
  ARCHIVE_FAILING("1 while this node cannot read the archive, or cannot write to it"),
  ARCHIVE_DAMAGED_OBJECTS("Objects that were found damaged or missing, and are not mended yet"),
  ARCHIVE_WAITING_SEGMENTS("Sealed segments that this node has not seen in the archive yet"),
  ARCHIVE_LOCAL_BYTES("The size of the sealed segments on this node's disk"),
  ARCHIVE_DROPPED_THROUGH("The events through this position may be only in the archive"),
  POLICY_HELD("Acknowledgements that are held"),
  POLICY_OLDEST_HELD_SECONDS("How long the first of them has waited"),
  POLICY_DOWN("How many of the policy's propagators are down"),
  POLICY_PASSED_LAST("Satisfied waits that this propagator was the last to pass"),
  POLICY_REPLICAS_LAST("Satisfied waits that a replica was the last to pass"),
  POLICY_MISSED("Unsatisfied waits that this propagator had not passed"),
  POLICY_REFUSED("Appends that were refused because a propagator was down"),
  PROPAGATOR_LAG("The head, less the propagator's progress"),
  PROPAGATOR_STATE("1 for the state that the propagator is in"),
  PROPAGATOR_PARKED("Events that are parked"),
  PROPAGATOR_HELD_SECONDS("How long its oldest unfinished event has been in the way"),
  PROPAGATOR_FAILURES("How often that event has failed"),
  PROPAGATOR_CATCH_UP_RATE("Positions that it passes in a second, while it is behind"),
  PROPAGATOR_CATCH_UP_SECONDS("The time left until it reaches the head, while it gains on it"),
  PROPAGATOR_REPLACING("1 while it is taking another subscription's place");

  final String description;

  StateMetric(String description) {
    this.description = description;
  }

  String meterName() {
    return "tidemark." + name().toLowerCase(Locale.ROOT).replace('_', '.');
  }

  boolean isCounter() {
    return this == POLICY_PASSED_LAST
        || this == POLICY_REPLICAS_LAST
        || this == POLICY_MISSED
        || this == POLICY_REFUSED;
  }
}

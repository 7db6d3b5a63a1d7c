package dev.tidemark.policy.tracker;

import java.time.Duration;
import java.util.Map;

/**
 * The waits under one policy that a tracker has ended.
 *
 * @param passedLast by propagator, the satisfied waits that its report ended
 * @param missed by propagator, the unsatisfied waits that it had not passed
 * @param replicasLast the satisfied waits that a replica ended
 * @param refused the appends that were not written, since the policy rejects them while one is down
 */
public record WaitTotals(
    long satisfied,
    long unsatisfied,
    Duration waited,
    Map<String, Long> passedLast,
    Map<String, Long> missed,
    long replicasLast,
    long refused) {}

package dev.tidemark.policy.tracker;

import dev.tidemark.policy.proto.Policy;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Counts how one policy's waits end, and who ended them. Counting allocates nothing. */
final class WaitCounter {
  // Values of endedBy that cannot be the name of a propagator.
  static final String NOBODY = "";
  static final String REPLICAS = " replicas";

  private static final class Share {
    long passedLast;
    long missed;
  }

  private final Map<String, Share> shares = new HashMap<>();
  private long satisfied;
  private long unsatisfied;
  private long replicasLast;
  private long refused;

  /** As nanoseconds, the waits of a fullPolicy queue would overflow within a day. */
  private long waitedMicros;

  /** Forgets the propagators that the policy no longer names. */
  void follow(Policy policy) {
    List<String> named = WaitCondition.namedBy(List.of(policy));
    shares.keySet().retainAll(named);
    named.forEach(name -> shares.computeIfAbsent(name, unused -> new Share()));
  }

  /**
   * {@code endedBy} names the propagator whose report ended the wait, or is one of the two
   * constants.
   */
  void count(WaitResult verdict, String endedBy) {
    waitedMicros += verdict.waitedNanos() / 1000;
    if (verdict.satisfied()) {
      satisfied++;
      Share share = shares.get(endedBy);
      if (share != null) {
        share.passedLast++;
      } else if (endedBy.equals(REPLICAS)) {
        replicasLast++;
      }
      return;
    }
    unsatisfied++;
    for (WaitResult.PropagatorResult line : verdict.propagators()) {
      Share share = shares.get(line.name());
      if (share != null && !line.passed() && !line.exempt()) {
        share.missed++;
      }
    }
  }

  void countRefusal() {
    refused++;
  }

  WaitTotals totals() {
    var passedLast = new TreeMap<String, Long>();
    var missed = new TreeMap<String, Long>();
    shares.forEach(
        (name, share) -> {
          passedLast.put(name, share.passedLast);
          missed.put(name, share.missed);
        });
    return new WaitTotals(
        satisfied,
        unsatisfied,
        Duration.of(waitedMicros, ChronoUnit.MICROS),
        passedLast,
        missed,
        replicasLast,
        refused);
  }
}

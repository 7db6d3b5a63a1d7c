package dev.tidemark.it.faults.inject;

import dev.tidemark.it.faults.stage.Waiting;
import java.time.Duration;
import java.util.List;
import java.util.Random;

/** Makes one node's wall clock jump, and jump back. */
final class ClockFaults {
  /** A node notices a new offset within this time. */
  private static final long NOTICE_MILLIS = 1500;

  private final ShuffledChoices<Duration> jumps;

  ClockFaults(Random random) {
    jumps =
        new ShuffledChoices<>(
            List.of(
                Duration.ofSeconds(3),
                Duration.ofSeconds(20),
                Duration.ofMinutes(10),
                Duration.ofHours(12),
                Duration.ofDays(30),
                Duration.ofDays(365)),
            random);
  }

  /** A third of the time a follower is then given the lead. Last, the nodes reclaim space. */
  void jump(ActiveFault fault, int sign) {
    Duration offset = jumps.deal().multipliedBy(sign);
    boolean takesLead = fault.random.nextInt(3) == 0 && !fault.victim.equals(fault.leader);
    fault.note("by " + offset);
    fault.begin();
    fault.victim.shiftClock(offset);
    Waiting.millis(NOTICE_MILLIS);
    if (takesLead) {
      boolean unused = ProcessFaults.transfer(fault, fault.victim);
    }
    fault.hold();
    Waiting.untilAccepted("a reclaim", () -> fault.log.client().retention().reclaim());
    fault.victim.shiftClock(Duration.ZERO);
    // Otherwise the next round could make a second clock wrong before this one is right.
    Waiting.millis(NOTICE_MILLIS);
  }
}

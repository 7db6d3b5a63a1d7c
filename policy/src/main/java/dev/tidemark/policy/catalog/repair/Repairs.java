package dev.tidemark.policy.catalog.repair;

import dev.tidemark.policy.proto.Horizon;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.proto.Repair;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says which repairs lie before a copy of a projection. A copy is known by its sequence number,
 * which is that of the version's horizon once it has taken over every finished repair.
 */
public final class Repairs {
  private Repairs() {}

  /** The lowest sequence number from which a copy can catch up by itself. */
  public static long firstSequence(Horizon horizon) {
    return horizon.getSequence() - horizon.getRepairsCount();
  }

  /** The finished repairs that a copy has yet to take over, oldest first. */
  public static List<Repair> finishedAfter(Horizon horizon, long sequence) {
    long taken =
        Math.min(Math.max(0, sequence - firstSequence(horizon)), horizon.getRepairsCount());
    return horizon.getRepairsList().subList((int) taken, horizon.getRepairsCount());
  }

  /** The repair that a copy has to work on next, or null. */
  public static @Nullable Repair next(Propagator version, long sequence) {
    if (sequence < version.getHorizon().getSequence()
        && version.getHorizon().getRepairsCount() > 0) {
      return finishedAfter(version.getHorizon(), sequence).get(0);
    }
    return version.hasRepair() ? version.getRepair() : null;
  }

  /** The repairs that are not finished: the one under way, and the one that waits for it. */
  public static List<Repair> unfinished(Propagator version) {
    return Stream.of(version.getRepair(), version.getDue())
        .filter(repair -> !repair.equals(Repair.getDefaultInstance()))
        .toList();
  }

  /** The position through which erasures have no repair among these. */
  public static long clearOfErasuresThrough(List<Repair> repairs) {
    return repairs.stream()
        .filter(repair -> repair.getErasedThrough() > 0)
        .mapToLong(Repair::getAsOf)
        .min()
        .orElse(Long.MAX_VALUE);
  }

  /** Whether a pause or a fault keeps a version's unfinished repairs from going on. */
  public static boolean isHalted(Propagator version, boolean paused) {
    Repair repair = version.getRepair();
    Poison fault = version.getFault();
    return paused
        || (version.hasFault()
            && (fault.getLocal()
                || fault.getPosition() <= Math.max(repair.getErasedThrough(), repair.getAt())));
  }

  /**
   * The position as of which a state was built. After a rebase it may be older than its horizon, so
   * that gives 0.
   */
  public static long builtAt(Horizon horizon) {
    return firstSequence(horizon) == 0 ? horizon.getAsOf() : 0;
  }
}

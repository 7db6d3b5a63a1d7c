package dev.tidemark.policy.catalog;

import static dev.tidemark.policy.catalog.RefusedException.wrongState;

import dev.tidemark.policy.catalog.repair.Repairs;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Horizon;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.proto.Repair;
import dev.tidemark.policy.proto.Uncleaned;
import java.util.List;

/**
 * Begins and finishes the repairs of a projection's version, for one change at {@code head}.
 *
 * @param version the catalog's version after the change
 */
record RepairRules(long version, long head, long timeMicros) {
  /** A copy that is further behind takes another node's state. */
  private static final int MAX_FINISHED = 8;

  private static final int MAX_UNCLEANED = 16;

  /** Begins the next repair, unless one is under way or none is needed. Erasures come first. */
  Propagator.Builder begin(Propagator.Builder projection) {
    if (projection.hasRepair()) {
      return projection;
    } else if (projection.hasDue()) {
      return projection.setRepair(projection.getDue().toBuilder().setId(version)).clearDue();
    }
    List<Long> retried =
        projection.getUnappliedList().stream()
            .filter(poison -> poison.getState() == Poison.State.RETRYING)
            .map(Poison::getPosition)
            .toList();
    return retried.isEmpty()
        ? projection
        : projection.setRepair(
            Repair.newBuilder()
                .setId(version)
                .setAsOf(head)
                .setTimeMicros(timeMicros)
                .addAllRetried(retried));
  }

  /** Starts over if an event that is being retried has been skipped. */
  Propagator.Builder afterSkip(Propagator.Builder projection) {
    boolean outdated =
        projection.getRepair().getRetriedList().stream()
            .map(position -> projection.getUnapplied(UnappliedEvents.indexOf(projection, position)))
            .anyMatch(poison -> poison.getState() != Poison.State.RETRYING);
    return outdated ? begin(projection.clearRepair()) : projection;
  }

  /** For an erasure whose events follow a position, and end at the head. */
  Propagator.Builder erased(Propagator.Builder projection, long after) {
    if (!projection.hasDue()) {
      projection.getDueBuilder().setAsOf(after).setTimeMicros(timeMicros);
    }
    projection.getDueBuilder().setErasedThrough(head);
    return begin(projection);
  }

  /** For a projection that turns out to hold no personal data. */
  Propagator.Builder dropErasures(Propagator.Builder projection) {
    if (projection.getRepair().getErasedThrough() > 0) {
      projection.clearRepair();
    }
    return begin(projection.clearDue().clearUncleaned());
  }

  /** For a projection that turns out to hold personal data after all. */
  void missedErasures(Propagator.Builder projection) {
    Horizon horizon = projection.getHorizon();
    long builtAt = Repairs.firstSequence(horizon) == 0 ? horizon.getAsOf() : 0;
    note(
        projection,
        Uncleaned.newBuilder()
            .setReason(Uncleaned.Reason.UNKNOWN_KEYS)
            .setAfter(builtAt)
            .setThrough(head));
  }

  Propagator hold(Propagator entry, Change.HoldForRepair hold) {
    Propagator.Builder whole = entry.toBuilder();
    Propagator.Builder version = versionOf(whole, hold.getGeneration(), hold.getRepair());
    if (Repairs.isHalted(version.build(), entry.getPaused())) {
      throw wrongState(
          entry.getName(), "projection \"" + entry.getName() + "\" is paused or faulted");
    }
    version
        .getRepairBuilder()
        .setAt(version.hasFault() ? version.getFault().getPosition() - 1 : head);
    return whole.build();
  }

  Propagator finish(Propagator entry, Change.FinishRepair finish) {
    Propagator.Builder whole = entry.toBuilder();
    Propagator.Builder version = versionOf(whole, finish.getGeneration(), finish.getRepair());
    Repair repair = version.getRepair();
    if (finish.hasAt()) {
      if (!repair.hasAt() || repair.getAt() != finish.getAt()) {
        throw movedOn(entry.getName());
      }
      List<Long> applied =
          finish.getAppliedList().stream()
              .filter(repair.getRetriedList()::contains)
              .distinct()
              .toList();
      record(version.getHorizonBuilder(), repair.toBuilder().addAllApplied(applied));
      applied.forEach(
          position -> version.removeUnapplied(UnappliedEvents.indexOf(version, position)));
      List<Long> owed =
          entry.getEmission().getOwedList().stream().filter(at -> !applied.contains(at)).toList();
      whole.getEmissionBuilder().clearOwed().addAllOwed(owed);
    }
    for (Poison failed : finish.getFailedList()) {
      if (UnappliedEvents.indexOf(version, failed.getPosition()) >= 0
          && repair.getRetriedList().contains(failed.getPosition())) {
        UnappliedEvents.put(version, failed, Poison.State.PARKED);
      }
    }
    for (Uncleaned left : finish.getUncleanedList()) {
      note(
          version,
          left.toBuilder().setAfter(repair.getAsOf()).setThrough(repair.getErasedThrough()));
    }
    begin(version.clearRepair());
    return whole.build();
  }

  private static void record(Horizon.Builder horizon, Repair.Builder finished) {
    horizon.setSequence(horizon.getSequence() + 1).addRepairs(finished);
    if (horizon.getRepairsCount() > MAX_FINISHED) {
      horizon.removeRepairs(0).setAfter(-1);
    }
  }

  /** With too many, the oldest also stands for the next, so that no erasure comes to look clean. */
  private static void note(Propagator.Builder version, Uncleaned.Builder left) {
    version.addUncleaned(left);
    if (version.getUncleanedCount() > MAX_UNCLEANED) {
      Uncleaned second = version.getUncleaned(1);
      Uncleaned.Builder oldest = version.removeUncleaned(1).getUncleanedBuilder(0);
      oldest
          .setThrough(second.getThrough())
          .setKeyCount(oldest.getKeyCount() + second.getKeyCount());
    }
  }

  private static Propagator.Builder versionOf(
      Propagator.Builder whole, long generation, long repair) {
    Propagator.Builder version =
        whole.hasNext() && whole.getNext().getGeneration() == generation
            ? whole.getNextBuilder()
            : whole;
    if (version.getGeneration() != generation
        || !version.hasRepair()
        || version.getRepair().getId() != repair) {
      throw movedOn(whole.getName());
    }
    return version;
  }

  private static RefusedException movedOn(String name) {
    return wrongState(name, "projection \"" + name + "\" has moved on");
  }
}

package dev.tidemark.it.faults.inject;

import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;

/** The kinds of fault. docs/faults.md says what each does. */
public enum Fault {
  KILL(Area.PROCESS),
  TERMINATE(Area.PROCESS),
  PAUSE(Area.PROCESS),
  HANDOVER(Area.PROCESS),
  CRASH_IN_SWITCH(Area.PROCESS),
  CRASH_IN_HANDOVER(Area.PROCESS, Area.DISK),
  KILL_ALL(Area.PROCESS, Area.DISK),
  POWER_CUT(Area.DISK),
  POWER_CUT_ALL(Area.DISK, Area.PROCESS),
  FULL_DISK(Area.DISK),
  FLIP_SEGMENT(Area.DISK),
  FLIP_RAFT_LOG(Area.DISK),
  WIPE(Area.DISK),
  WIPE_IN_OUTAGE(Area.DISK, Area.PROCESS),
  CRASH_IN_SNAPSHOT(Area.DISK),
  CRASH_IN_TRANSFER(Area.DISK, Area.PROCESS),
  LOSE_MAJORITY(Area.DISK, Area.PROCESS, Area.NETWORK, Area.CLOCK),
  // While there are fewer than three voters, one wrong clock is no minority.
  REJOIN(Area.DISK, Area.CLOCK),
  CRASH_IN_MEMBERSHIP(Area.DISK, Area.PROCESS, Area.NETWORK, Area.CLOCK),
  PARTITION(Area.NETWORK),
  ONE_WAY_PARTITION(Area.NETWORK),
  SLOW_LINK(Area.NETWORK),
  DEAD_LINK(Area.NETWORK),
  CLOCK_AHEAD(Area.CLOCK),
  CLOCK_BEHIND(Area.CLOCK),
  CONSUMER_CRASH(Area.CLIENT),
  CONSUMER_FREEZE(Area.CLIENT),
  MEMBER_CRASH(Area.CLIENT),
  STALLED_SUBSCRIBERS(Area.CLIENT),
  STALLED_GROUPS(Area.CLIENT),
  NEW_VERSION(Area.CLIENT),
  REPLACEMENT(Area.CLIENT),
  FILTER_CHANGE(Area.CLIENT),
  SINK_KILL(Area.SQL),
  SINK_PAUSE(Area.SQL),
  DATABASE_CRASH(Area.SQL),
  MOVE(Area.LOGS),
  MOVE_CALLED_OFF(Area.LOGS),
  CRASH_IN_MOVE(Area.LOGS, Area.PROCESS, Area.DISK),
  SCRATCH_LOG(Area.LOGS);

  /**
   * The parts of the system that a fault affects. Two faults may overlap only if they share no
   * area.
   */
  enum Area {
    /** Anything that can make a node forget. A majority that forgot would need the operator. */
    DISK,
    /** A node's process, which is never that of the node whose disk is struck. */
    PROCESS,
    NETWORK,
    /** One node's clock, so that wrong clocks stay a minority. */
    CLOCK,
    CLIENT,
    SQL,
    /** Which logs there are, and where. */
    LOGS
  }

  /** The area that it is mainly about. */
  final Area home;

  @SuppressWarnings("ImmutableEnumChecker") // Set.copyOf is immutable.
  final Set<Area> areas;

  Fault(Area home, Area... others) {
    this.home = home;
    areas = Set.copyOf(EnumSet.of(home, others));
  }

  public boolean needsVolumes() {
    return this == POWER_CUT || this == POWER_CUT_ALL || this == FULL_DISK;
  }

  /** Whether a run with so many logs can have it. A node that holds several cannot be removed. */
  public boolean suits(int logs) {
    return logs == 1
        ? home != Area.LOGS
        : this != REJOIN && this != CRASH_IN_MEMBERSHIP && this != LOSE_MAJORITY;
  }

  public boolean shiftsClock() {
    return home == Area.CLOCK;
  }

  /** Whether it leaves the nodes and their links alone, so that no round need wait for it. */
  boolean sparesCluster() {
    return home == Area.CLIENT || home == Area.SQL;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}

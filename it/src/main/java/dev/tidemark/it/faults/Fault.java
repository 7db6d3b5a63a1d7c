package dev.tidemark.it.faults;

import java.util.Locale;

/** The kinds of fault. docs/faults.md says what each does. */
enum Fault {
  KILL,
  KILL_ALL,
  TERMINATE,
  PAUSE,
  PARTITION,
  ONE_WAY_PARTITION,
  POWER_CUT,
  POWER_CUT_ALL,
  FULL_DISK,
  FLIP_SEGMENT,
  FLIP_RAFT_LOG,
  WIPE,
  CRASH_IN_SNAPSHOT,
  CRASH_IN_TRANSFER,
  CONSUMER_CRASH,
  CONSUMER_FREEZE,
  SINK_KILL,
  SINK_PAUSE,
  DATABASE_CRASH,
  HANDOVER,
  CRASH_IN_HANDOVER,
  NEW_VERSION,
  CRASH_IN_SWITCH,
  REJOIN;

  boolean needsVolumes() {
    return this == POWER_CUT || this == POWER_CUT_ALL || this == FULL_DISK;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}

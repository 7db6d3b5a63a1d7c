package dev.tidemark.subscriptions;

import java.util.List;

/** How a group's work is shared out on the leader. */
public record GroupStanding(List<Share> members, int waiting, long delivered) {
  static final GroupStanding IDLE = new GroupStanding(List.of(), 0, 0);

  /** One member's part. */
  public record Share(String name, int inFlight, int maxInFlight, long delivered) {}
}

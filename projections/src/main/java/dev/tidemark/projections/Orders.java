package dev.tidemark.projections;

import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Propagator;
import java.util.Collections;
import java.util.Comparator;

/**
 * What the catalog tells one projection to do.
 *
 * @param awaited whether a policy names it
 * @param catalogVersion the version at which these orders were first seen
 */
record Orders(Propagator projection, boolean awaited, long catalogVersion) {
  private static final Comparator<Poison> BY_POSITION =
      Comparator.comparingLong(Poison::getPosition);

  boolean saysTheSameAs(Orders other) {
    return awaited == other.awaited && projection.equals(other.projection);
  }

  /** The last position that a fault lets it pass. */
  long limit() {
    return projection.hasFault() ? projection.getFault().getPosition() - 1 : Long.MAX_VALUE;
  }

  boolean isUnapplied(long position) {
    return search(position) >= 0;
  }

  int unappliedThrough(long position) {
    int found = search(position);
    return found >= 0 ? found + 1 : -found - 1;
  }

  private int search(long position) {
    if (projection.getUnappliedCount() == 0) {
      return -1;
    }
    Poison probe = Poison.newBuilder().setPosition(position).build();
    return Collections.binarySearch(projection.getUnappliedList(), probe, BY_POSITION);
  }
}

package dev.tidemark.policy.catalog;

import dev.tidemark.policy.catalog.CatalogChanges.ChangeResult;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.ConsumerOptions;
import org.jspecify.annotations.Nullable;

/**
 * Applies changes as release 0.1.0 does, for a cluster that may still have such a node, and for the
 * entries that it wrote.
 */
public final class FirstRules {
  private FirstRules() {}

  /** What that release would misread in this change, in a user's words. Null if nothing. */
  public static @Nullable String newFeatureIn(Change change) {
    Change.PutPropagator put = change.getPutPropagator();
    if (change.hasReplace() || change.hasReplacementStep()) {
      return "replacing a subscription";
    } else if (change.getPutPolicy().getStreamScope()) {
      return "a policy with stream scope";
    } else if (put.hasFilterFrom()) {
      return "changing a filter";
    }
    return put.getSubscription().getOptions().equals(ConsumerOptions.getDefaultInstance())
        ? null
        : "retry-for, handler-timeout or parallel";
  }

  /**
   * As {@link CatalogChanges#apply}, for a change that has no {@link #newFeatureIn new feature}.
   */
  public static ChangeResult apply(Catalog catalog, Change change, long head, long timeMicros) {
    Change.Builder known = change.toBuilder();
    if (change.hasCheckpoint()) {
      known.getCheckpointBuilder().clearFailing();
    } else if (change.hasDetach()) {
      known.getDetachBuilder().clearInHand().clearOldestInHand().clearLastStrike().clearFailing();
    }
    return CatalogChanges.apply(
        catalog, known.build(), head, timeMicros, CatalogChanges.Edition.FIRST);
  }

  /**
   * The change without an empty set of options. That release would store the field without knowing
   * it, and its catalog would then differ from this one's.
   */
  public static Change withoutEmptyOptions(Change change) {
    if (!change.getPutPropagator().getSubscription().hasOptions()) {
      return change;
    }
    Change.Builder known = change.toBuilder();
    known.getPutPropagatorBuilder().getSubscriptionBuilder().clearOptions();
    return known.build();
  }
}

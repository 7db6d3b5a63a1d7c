package dev.tidemark.policy.catalog;

import static dev.tidemark.policy.catalog.CatalogLimits.MAX_DEFINITION_BYTES;
import static dev.tidemark.policy.catalog.RefusedException.checkAtMost;
import static dev.tidemark.policy.catalog.RefusedException.invalid;
import static dev.tidemark.policy.catalog.RefusedException.wrongState;

import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Consumption;
import dev.tidemark.policy.proto.EarlierFilter;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.proto.Subscription;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * How a named subscription's filter changes. A change never reaches an event that the subscription
 * may have delivered or passed, so all that it has reported stays true.
 */
final class FilterRules {
  private static final int MAX_EARLIER_FILTERS = 8;

  private FilterRules() {}

  static boolean selectTheSame(Subscription one, Subscription other) {
    return selection(one).equals(selection(other));
  }

  private static List<Set<?>> selection(Subscription filter) {
    return List.of(
        Set.copyOf(filter.getStreamsList()),
        Set.copyOf(filter.getStreamPrefixesList()),
        Set.copyOf(filter.getTypesList()),
        Set.copyOf(filter.getQueryList()),
        Set.of(filter.getStreamPattern()),
        Set.of(filter.getTypePattern()));
  }

  /** The subscription's definition with the filter that is put. Its options stay. */
  static Subscription change(Propagator old, Change.PutPropagator put, long head) {
    String name = old.getName();
    if (old.getSubscription().hasWebhook()) {
      throw wrongState(
          name,
          "webhook \"%s\" has another filter, and its filter cannot change; delete it first, or choose another name"
              .formatted(name));
    } else if (!put.hasFilterFrom()) {
      throw wrongState(
          name,
          "subscription \"%s\" has another filter, and a filter cannot change without --filter-from. To change only its options, give the filter that it has, which `subscription list --json` shows"
              .formatted(name));
    }
    long from = put.getFilterFrom() == 0 ? head + 1 : put.getFilterFrom();
    if (from < 1 || from > head + 1) {
      throw invalid(
          "filter_from",
          "a filter cannot change from position " + from + ": the next position is " + (head + 1));
    }
    long reached = reached(old.getConsumption(), head);
    if (from <= reached) {
      throw wrongState(
          name,
          "subscription \"%s\" may have passed position %d, so its filter can change from %d at the earliest"
              .formatted(name, reached, reached + 1));
    }
    Subscription before = old.getSubscription();
    Subscription.Builder next =
        put.getSubscription().toBuilder()
            .setOptions(before.getOptions())
            .clearEarlierFilters()
            .addAllEarlierFilters(filtersThrough(before, from - 1));
    while (isTooLarge(next)
        && next.getEarlierFiltersCount() > 1
        && next.getEarlierFilters(0).getThrough() <= old.getConsumption().getCheckpoint()) {
      next.removeEarlierFilters(0);
    }
    String advice = "let the subscription catch up or reset it, since ";
    checkAtMost(
        name,
        advice + "the number of its earlier filters",
        next.getEarlierFiltersCount(),
        MAX_EARLIER_FILTERS);
    checkAtMost(
        name,
        advice + "the size of all its filters in bytes",
        next.build().getSerializedSize(),
        MAX_DEFINITION_BYTES);
    return next.build();
  }

  /** The last position that the subscription may have delivered or passed. */
  static long reached(Consumption consumption, long head) {
    return consumption.getUnaccounted()
        ? head
        : Math.max(consumption.getCheckpoint(), consumption.getDeliveredThrough());
  }

  /** The filters that hold for the positions through {@code last}. */
  private static List<EarlierFilter> filtersThrough(Subscription subscription, long last) {
    var filters = new ArrayList<EarlierFilter>();
    for (EarlierFilter earlier : subscription.getEarlierFiltersList()) {
      filters.add(earlier.toBuilder().setThrough(Math.min(last, earlier.getThrough())).build());
      if (earlier.getThrough() >= last) {
        return filters;
      }
    }
    filters.add(
        EarlierFilter.newBuilder()
            .setFilter(
                subscription.toBuilder().clearOptions().clearEarlierFilters().clearErasures())
            .setThrough(last)
            .build());
    return filters;
  }

  private static boolean isTooLarge(Subscription.Builder subscription) {
    return subscription.getEarlierFiltersCount() > MAX_EARLIER_FILTERS
        || subscription.build().getSerializedSize() > MAX_DEFINITION_BYTES;
  }
}

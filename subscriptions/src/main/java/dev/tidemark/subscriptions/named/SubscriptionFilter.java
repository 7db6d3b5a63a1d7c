package dev.tidemark.subscriptions.named;

import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.FilterOptions;
import dev.tidemark.log.event.QueryItem;
import dev.tidemark.log.read.StreamSource;
import dev.tidemark.policy.proto.Subscription;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Turns a named subscription's definition in the catalog into a filter for the log. */
public final class SubscriptionFilter {
  private SubscriptionFilter() {}

  /** Each filter that it has had, by the last position that the filter holds for. */
  public static NavigableMap<Long, Filter> byLastPosition(Subscription subscription) {
    var filters = new TreeMap<>(Map.of(Long.MAX_VALUE, of(subscription)));
    subscription
        .getEarlierFiltersList()
        .forEach(
            earlier ->
                filters.put(
                    earlier.getThrough(),
                    of(
                        earlier.getFilter().toBuilder()
                            .setErasures(subscription.getErasures())
                            .build())));
    return filters;
  }

  /** The filter that holds now. */
  public static Filter of(Subscription selected) {
    return selected.getErasures() ? ofEvents(selected).withErasures() : ofEvents(selected);
  }

  private static Filter ofEvents(Subscription selected) {
    String stream = selected.getGroup().getStream();
    if (!stream.isEmpty()) {
      return StreamSource.filterOf(stream);
    }
    return new Filter(
        selected.getStreamsList(),
        selected.getStreamPrefixesList(),
        selected.getTypesList(),
        selected.getQueryList().stream()
            .map(item -> new QueryItem(item.getTypesList(), item.getTagsList()))
            .toList(),
        FilterOptions.of(selected.getStreamPattern(), selected.getTypePattern()));
  }
}

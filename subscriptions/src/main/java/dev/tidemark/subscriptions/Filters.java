package dev.tidemark.subscriptions;

import dev.tidemark.log.Filter;
import dev.tidemark.log.QueryItem;
import dev.tidemark.policy.proto.Subscription;

/** Reads what a named subscription selects. */
public final class Filters {
  private Filters() {}

  public static Filter of(Subscription selected) {
    return new Filter(
        selected.getStreamsList(),
        selected.getStreamPrefixesList(),
        selected.getTypesList(),
        selected.getQueryList().stream()
            .map(item -> new QueryItem(item.getTypesList(), item.getTagsList()))
            .toList());
  }
}

package dev.tidemark.subscriptions;

import dev.tidemark.log.Filter;
import dev.tidemark.log.QueryItem;
import dev.tidemark.log.Refinement;
import dev.tidemark.log.StreamSource;
import dev.tidemark.policy.proto.Subscription;

/** Reads what a named subscription selects. */
public final class Filters {
  private Filters() {}

  public static Filter of(Subscription selected) {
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
        Refinement.of(selected.getStreamPattern(), selected.getTypePattern()));
  }
}

package dev.tidemark.server.http.resource;

import dev.tidemark.v1.Filter;
import dev.tidemark.v1.Freshness;
import dev.tidemark.v1.QueryItem;
import dev.tidemark.v1.Start;
import java.util.List;

/** The parameters that several of the routes which read have in common. */
final class ReadParameters {
  private ReadParameters() {}

  static int limit(Fields query) {
    return query.count("limit", 1, 1_000).orElse(100);
  }

  static Freshness freshness(Fields query) {
    query.atMostOneOf("min_position", "stale");
    var freshness = Freshness.newBuilder();
    query.number("min_position").ifPresent(freshness::setMinPosition);
    return (query.flag("stale") ? freshness.setAllowStale(true) : freshness).build();
  }

  /** Selects by types and tags. */
  static Filter.Builder withinStream(Fields query) {
    var filter = Filter.newBuilder().addAllTypes(query.texts("type"));
    List<String> tags = query.texts("tag");
    return tags.isEmpty() ? filter : filter.addQuery(QueryItem.newBuilder().addAllTags(tags));
  }

  static Filter.Builder acrossStreams(Fields query) {
    return withinStream(query)
        .addAllStreams(query.texts("stream"))
        .addAllStreamPrefixes(query.texts("stream_prefix"));
  }

  static Start start(Fields query, long after) {
    return Start.newBuilder().setAfter(after).setLogId(query.name("log_id").orElse("")).build();
  }
}

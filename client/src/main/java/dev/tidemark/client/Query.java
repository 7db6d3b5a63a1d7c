package dev.tidemark.client;

import dev.tidemark.v1.Freshness;
import dev.tidemark.v1.QueryRequest;

/**
 * A look-up in a projection's state. By default it reflects every satisfied append that waited for
 * the projection. Methods return changed copies.
 */
public final class Query {
  final QueryRequest message;

  private Query(QueryRequest.Builder message) {
    this.message = message.build();
  }

  /** One row, or none. A projection without partitions has the single key {@code ""}. */
  public static Query key(String projection, String key) {
    return new Query(QueryRequest.newBuilder().setProjection(projection).setKey(key));
  }

  /** A page of the rows whose keys have this prefix, in key order. {@code ""} matches all. */
  public static Query prefix(String projection, String prefix) {
    return new Query(QueryRequest.newBuilder().setProjection(projection).setKeyPrefix(prefix));
  }

  /** The most rows in a page: 100 by default, and 1,000 at most. */
  public Query withPageSize(int rows) {
    return new Query(message.toBuilder().setPageSize(rows));
  }

  /** Continues after the page that gave this token. */
  public Query withPageToken(String nextPageToken) {
    return new Query(message.toBuilder().setPageToken(nextPageToken));
  }

  /** Waits until the projection has passed this position. */
  public Query withMinPosition(long position) {
    return new Query(
        message.toBuilder().setFreshness(Freshness.newBuilder().setMinPosition(position)));
  }

  /** Accepts whatever state the node has. */
  public Query allowStale() {
    return new Query(message.toBuilder().setFreshness(Freshness.newBuilder().setAllowStale(true)));
  }
}

package dev.tidemark.client;

import com.google.protobuf.NullValue;
import com.google.protobuf.Value;
import dev.tidemark.v1.Freshness;
import dev.tidemark.v1.IndexSelector;
import dev.tidemark.v1.QueryRequest;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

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

  /**
   * A page of the rows that have an indexed field, in the order of its values. Narrow it with
   * {@link #equalTo}, {@link #startingWith} or bounds. A value is a {@link String}, a {@link
   * Number}, a {@link Boolean} or null. If the field is an array, a row matches when any element
   * does.
   */
  public static Query index(String projection, String field) {
    return new Query(
        QueryRequest.newBuilder()
            .setProjection(projection)
            .setIndex(IndexSelector.newBuilder().setField(field)));
  }

  /** Rows whose indexed field has this value. */
  public Query equalTo(@Nullable Object value) {
    return where(index -> index.setEqualTo(value(value)));
  }

  /** Rows whose indexed field is a string with this prefix. */
  public Query startingWith(String prefix) {
    return where(index -> index.setPrefix(prefix));
  }

  /** Rows whose indexed field is of this value's type, and not less. */
  public Query atLeast(Object value) {
    return where(index -> index.getRangeBuilder().setAtLeast(value(value)));
  }

  /** Rows whose indexed field is of this value's type, and greater. */
  public Query above(Object value) {
    return where(index -> index.getRangeBuilder().setAbove(value(value)));
  }

  /** Rows whose indexed field is of this value's type, and not greater. */
  public Query atMost(Object value) {
    return where(index -> index.getRangeBuilder().setAtMost(value(value)));
  }

  /** Rows whose indexed field is of this value's type, and less. */
  public Query below(Object value) {
    return where(index -> index.getRangeBuilder().setBelow(value(value)));
  }

  /** Reverses the order. */
  public Query descending() {
    return new Query(message.toBuilder().setDescending(true));
  }

  /** Also counts the rows of all pages, which takes time in proportion to their number. */
  public Query withCount() {
    return new Query(message.toBuilder().setCount(true));
  }

  private Query where(Consumer<IndexSelector.Builder> condition) {
    if (!message.hasIndex()) {
      throw new IllegalStateException("a condition needs Query.index()");
    }
    QueryRequest.Builder narrowed = message.toBuilder();
    condition.accept(narrowed.getIndexBuilder());
    IndexSelector before = message.getIndex();
    if (before.hasEqualTo()
        || before.hasPrefix()
        || (before.hasRange() && !narrowed.getIndex().hasRange())) {
      throw new IllegalStateException("a query has one of a value, a prefix and a range");
    }
    return new Query(narrowed);
  }

  private static Value.Builder value(@Nullable Object given) {
    if (given == null) {
      return Value.newBuilder().setNullValue(NullValue.NULL_VALUE);
    } else if (given instanceof String text) {
      return Value.newBuilder().setStringValue(text);
    } else if (given instanceof Number number) {
      return Value.newBuilder().setNumberValue(number.doubleValue());
    } else if (given instanceof Boolean truth) {
      return Value.newBuilder().setBoolValue(truth);
    }
    throw new IllegalArgumentException(
        "an indexed value is a String, a Number, a Boolean or null, not a "
            + given.getClass().getName());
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

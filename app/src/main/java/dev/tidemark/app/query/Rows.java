package dev.tidemark.app.query;

import dev.tidemark.app.Tidemark;
import dev.tidemark.app.internal.Json;
import dev.tidemark.client.Query;
import dev.tidemark.client.Subscription;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.v1.WatchResponse;
import java.io.IOException;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * A projection's rows, as records. A query reflects every command that waited for the projection.
 * Fields that the record lacks are ignored, and those that a row lacks are null or zero.
 */
public final class Rows<R> {
  private static final int PAGE_ROWS = 500;

  private final Tidemark tidemark;
  private final String projection;
  private final Class<R> type;

  private Rows(Tidemark tidemark, String projection, Class<R> type) {
    this.tidemark = tidemark;
    this.projection = projection;
    this.type = type;
  }

  /** It is thread-safe, and makes no call until it is used. */
  public static <R> Rows<R> of(Tidemark tidemark, String projection, Class<R> type) {
    return new Rows<>(tidemark, projection, type);
  }

  /** The projection's name. */
  public String projection() {
    return projection;
  }

  /** One row. A projection without partitions has the single key {@code ""}. */
  public Optional<R> get(String key) {
    return tidemark.client().state(projection, key).flatMap(json -> decode(key, json));
  }

  /** The rows whose keys have this prefix, in key order. They are fetched as they are consumed. */
  public Stream<Row<R>> withPrefix(String prefix) {
    return pages(Query.prefix(projection, prefix).withPageSize(PAGE_ROWS));
  }

  /** Rows by an indexed field, such as {@code where("spent", spent -> spent.atLeast(100))}. */
  public Stream<Row<R>> where(String field, UnaryOperator<Query> condition) {
    return pages(condition.apply(Query.index(projection, field).withPageSize(PAGE_ROWS)));
  }

  private Stream<Row<R>> pages(Query query) {
    TidemarkClient client = tidemark.client();
    return Stream.iterate(
            client.query(query),
            Objects::nonNull,
            last ->
                last.getNextPageToken().isEmpty()
                    ? null
                    : client.query(query.withPageToken(last.getNextPageToken())))
        .flatMap(page -> page.getRowsList().stream())
        .flatMap(
            row ->
                decode(row.getKey(), row.getState())
                    .map(state -> new Row<>(row.getKey(), state))
                    .stream());
  }

  /** Gives the row as it is, and again after each change, on a thread of its own. */
  public Subscription watch(String key, Consumer<Optional<R>> observer) {
    return watch(
        Query.key(projection, key), rows -> observer.accept(Optional.ofNullable(rows.get(key))));
  }

  /**
   * Gives all the rows with a prefix as they are, and again after each change. So it suits a few
   * rows.
   */
  public Subscription watchPrefix(String prefix, Consumer<SortedMap<String, R>> observer) {
    return watch(Query.prefix(projection, prefix), observer);
  }

  private Subscription watch(Query query, Consumer<SortedMap<String, R>> observer) {
    var rows = new TreeMap<String, R>();
    TidemarkClient client = tidemark.client();
    Tidemark watched = tidemark.log(client.logName());
    return client.watch(
        query,
        news -> {
          if (news.getFirst()) {
            rows.clear();
          }
          for (WatchResponse.Change change : news.getChangesList()) {
            rows.remove(change.getKey());
            if (change.hasState()) {
              decode(change.getKey(), change.getState())
                  .ifPresent(state -> rows.put(change.getKey(), state));
            }
          }
          if (news.getComplete()) {
            try (Tidemark.Scope unused = watched.enter(client.logName())) {
              observer.accept(new TreeMap<>(rows));
            }
          }
        });
  }

  /**
   * Converts a row's JSON. It is empty for {@code null}.
   *
   * @throws IllegalStateException if the row does not fit the record
   */
  public Optional<R> decode(String key, String json) {
    try {
      return Optional.ofNullable(Json.LENIENT.readValue(json, type));
    } catch (IOException e) {
      throw new IllegalStateException(
          "row \"%s\" of projection \"%s\" is no %s: field \"%s\": %s"
              .formatted(key, projection, type.getSimpleName(), Json.fieldOf(e), Json.reasonOf(e)),
          e);
    }
  }
}

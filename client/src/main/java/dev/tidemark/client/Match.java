package dev.tidemark.client;

import dev.tidemark.v1.Filter;
import dev.tidemark.v1.QueryItem;
import java.util.List;
import java.util.stream.Stream;

/**
 * A query over events' types and tags, to read, subscribe or guard an append by. It is made of
 * items joined by {@link #or}, each matching any of its types and all of its tags. It is immutable.
 *
 * <pre>{@code
 * Match seats = Match.types("Enrolled", "Left").withTags("course:7").or(Match.tags("student:ada"));
 * }</pre>
 */
public final class Match {
  final List<QueryItem> items;

  private Match(Stream<QueryItem> items) {
    this.items = items.toList();
  }

  /** Matches events that have any of these types. */
  public static Match types(String... types) {
    return new Match(Stream.of(QueryItem.newBuilder().addAllTypes(List.of(types)).build()));
  }

  /** Matches events that have all of these tags. */
  public static Match tags(String... tags) {
    return types().withTags(tags);
  }

  /** Matches only those of its events that have all of these tags as well. */
  public Match withTags(String... tags) {
    return new Match(
        items.stream().map(item -> item.toBuilder().addAllTags(List.of(tags)).build()));
  }

  /** Also matches what the other does. */
  public Match or(Match other) {
    return new Match(Stream.concat(items.stream(), other.items.stream()));
  }

  /** For {@link Read#withFilter}, {@link Subscribe#matching} or a named subscription. */
  public Filter filter() {
    return Filter.newBuilder().addAllQuery(items).build();
  }
}

package dev.tidemark.cli.query;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.client.Query;
import dev.tidemark.node.json.JsonText;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that select rows by an indexed field. */
final class IndexOptions {
  @Option(
      names = "--index",
      paramLabel = "FIELD",
      description = "Select and order by this indexed field. A VALUE is JSON, or else a string.")
  @Nullable String field;

  @Option(names = "--eq", paramLabel = "VALUE", description = "The field has this value.")
  @Nullable String equal;

  @Option(
      names = "--starts-with",
      paramLabel = "TEXT",
      description = "It is a string that begins so.")
  @Nullable String startsWith;

  @Option(names = "--ge", paramLabel = "VALUE", description = "It is at least this.")
  @Nullable String atLeast;

  @Option(names = "--gt", paramLabel = "VALUE", description = "It is above this.")
  @Nullable String above;

  @Option(names = "--le", paramLabel = "VALUE", description = "It is at most this.")
  @Nullable String atMost;

  @Option(names = "--lt", paramLabel = "VALUE", description = "It is below this.")
  @Nullable String below;

  /** Null without --index. */
  @Nullable Query query(ClientCommand command, String projection) {
    long lows = given(atLeast, above);
    long highs = given(atMost, below);
    long conditions = given(equal, startsWith) + Math.max(lows, highs);
    if (field == null) {
      if (conditions > 0) {
        throw command.usage("a condition needs --index FIELD");
      }
      return null;
    }
    if (conditions > 1) {
      throw command.usage("give --eq, or --starts-with, or one lower and one upper bound");
    }
    Query query = Query.index(projection, field);
    if (equal != null) {
      return query.equalTo(value(command, equal));
    } else if (startsWith != null) {
      return query.startingWith(startsWith);
    }
    query = bound(command, query, atLeast, Query::atLeast);
    query = bound(command, query, above, Query::above);
    query = bound(command, query, atMost, Query::atMost);
    return bound(command, query, below, Query::below);
  }

  private static long given(@Nullable String one, @Nullable String other) {
    return (one == null ? 0L : 1L) + (other == null ? 0 : 1);
  }

  private static Query bound(
      ClientCommand command,
      Query query,
      @Nullable String text,
      BiFunction<Query, Object, Query> narrow) {
    if (text == null) {
      return query;
    }
    Object value = value(command, text);
    if (value == null) {
      throw command.usage("null cannot be a bound; use --eq null");
    }
    return narrow.apply(query, value);
  }

  private static @Nullable Object value(ClientCommand command, String text) {
    if (!JsonText.isOneValue(text)) {
      return text;
    }
    try {
      Object value = new ObjectMapper().readValue(text, Object.class);
      if (value instanceof Map || value instanceof List) {
        throw command.usage(
            "an indexed value is null, a boolean, a number or a string, not " + text);
      }
      return value;
    } catch (JsonProcessingException e) {
      throw command.usage(text + " is past the limits of a JSON value");
    }
  }
}

package dev.tidemark.server.cli;

import dev.tidemark.client.Query;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.v1.QueryResponse;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "query", description = "Print a projection's state, for one key or for many.")
final class QueryCommand extends ClientCommand {
  private static final int PAGE_ROWS = 1_000;

  @Parameters(index = "0", paramLabel = "PROJECTION", description = "The projection to ask.")
  String projection = "";

  @Parameters(index = "1", arity = "0..1", paramLabel = "KEY", description = "Default: every key.")
  @Nullable String key;

  @Option(names = "--prefix", paramLabel = "P", description = "Only keys that begin so.")
  @Nullable String prefix;

  @Option(names = "--limit", paramLabel = "N", description = "The most rows to print.")
  long limit = Long.MAX_VALUE;

  @Mixin FreshnessOptions freshness = new FreshnessOptions();

  @Override
  boolean staysOnGivenNodes() {
    return freshness.anyNodeAnswers();
  }

  @Override
  void run(TidemarkClient client) {
    Query query = query();
    long left = atLeast(1, "--limit", limit);
    QueryResponse page;
    do {
      page = client.query(query.withPageSize((int) Math.min(left, PAGE_ROWS)));
      for (QueryResponse.Row row : page.getRowsList()) {
        String label = key != null || row.getKey().isEmpty() ? "" : row.getKey() + "  ";
        print(row(row.getKey(), row.getState(), page), label + Json.compact(row.getState()));
      }
      left -= page.getRowsCount();
      query = query.withPageToken(page.getNextPageToken());
    } while (left > 0 && !page.getNextPageToken().isEmpty());

    if (left == limit && !json) {
      String what = key == null ? "no rows" : "no state for key \"" + key + "\"";
      terminal().note(what + " at position " + page.getPosition());
    } else if (left == limit && key != null) {
      terminal().print(row(key, "null", page).toString());
    }
  }

  private static Json row(String key, String state, QueryResponse page) {
    return new Json().put("key", key).putInline("state", state).put("position", page.getPosition());
  }

  private Query query() {
    if (key != null && prefix != null) {
      throw usage("KEY and --prefix exclude each other");
    }
    freshness.check(this);
    Query query =
        key != null
            ? Query.key(projection, key)
            : Query.prefix(projection, Objects.requireNonNullElse(prefix, ""));
    if (freshness.minPosition != null) {
      return query.withMinPosition(freshness.minPosition);
    }
    return freshness.stale ? query.allowStale() : query;
  }
}

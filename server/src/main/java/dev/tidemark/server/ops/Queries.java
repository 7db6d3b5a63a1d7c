package dev.tidemark.server.ops;

import dev.tidemark.cluster.Cluster;
import dev.tidemark.cluster.Futures;
import dev.tidemark.cluster.peer.Call;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.projections.Projections;
import dev.tidemark.projections.Rows;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.Freshness;
import dev.tidemark.v1.QueryRequest;
import dev.tidemark.v1.QueryResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Answers queries from projections' state. */
public final class Queries {
  private static final int DEFAULT_PAGE_SIZE = 100;
  private static final int MAX_PAGE_SIZE = 1000;
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);

  /** Keeps the token of the empty key from being empty itself. */
  private static final String TOKEN_PREFIX = "k";

  private final Cluster cluster;
  private final Leadership leadership;
  private final Projections projections;
  private final Reads reads;
  private final LeaderCall<QueryRequest, QueryResponse> fresh;

  Queries(Cluster cluster, Leadership leadership, Projections projections, Reads reads) {
    this.cluster = cluster;
    this.leadership = leadership;
    this.projections = projections;
    this.reads = reads;
    fresh =
        new LeaderCall<>(
            cluster,
            Call.QUERY,
            QueryRequest.parser(),
            QueryResponse.parser(),
            this::queryAsLeader);
  }

  public CompletableFuture<QueryResponse> query(QueryRequest request, long callerDeadlineNanos) {
    if (Wire.notNegative("page_size", request.getPageSize()) > MAX_PAGE_SIZE) {
      throw new ApiException(
          Errors.error(Reason.LIMIT_EXCEEDED, "a page holds at most " + MAX_PAGE_SIZE + " rows")
              .setName("page_size")
              .setLimit(MAX_PAGE_SIZE));
    }
    long deadlineNanos = Deadlines.atMost(callerDeadlineNanos, LONGEST_WAIT);
    Freshness freshness = request.getFreshness();
    if (!freshness.hasMinPosition() && !freshness.getAllowStale()) {
      return fresh.run(request, deadlineNanos);
    }
    // A projection that this node has not heard of may only just have been put.
    boolean known = cluster.catalog().containsPropagators(request.getProjection());
    return reads
        .fresh(known ? freshness : Freshness.getDefaultInstance(), deadlineNanos)
        .thenCompose(head -> reads.fresh(freshness, deadlineNanos))
        .thenCompose(
            head ->
                answer(request, projection(request), freshness.getMinPosition(), deadlineNanos));
  }

  /**
   * What this reign has acknowledged, this node's copy has passed. What an earlier reign or an
   * earlier generation acknowledged, it may not have, so the query waits for that much.
   */
  private CompletableFuture<QueryResponse> queryAsLeader(QueryRequest request, long deadlineNanos) {
    Reign reign = leadership.require();
    return cluster
        .confirmLeadership(deadlineNanos)
        .thenCompose(
            confirmed -> {
              if (!reign.equals(leadership.current())) {
                throw cluster.notLeader();
              }
              Propagator projection = projection(request);
              long reported =
                  reign.inspect(tracker -> tracker.standing(projection.getName())).position();
              long floor =
                  Math.max(reported, Math.max(reign.startHead(), projection.getGenerationHead()));
              return answer(request, projection, floor, deadlineNanos);
            });
  }

  private Propagator projection(QueryRequest request) {
    Propagator found = cluster.catalog().getPropagatorsMap().get(request.getProjection());
    if (found == null || !found.hasProjection()) {
      throw Errors.unknownPropagator("projection", request.getProjection());
    }
    return found;
  }

  private CompletableFuture<QueryResponse> answer(
      QueryRequest request, Propagator projection, long position, long deadlineNanos) {
    String name = projection.getName();
    long generation = projection.getGeneration();
    String afterKey = afterKey(request.getPageToken());
    int pageSize = request.getPageSize() == 0 ? DEFAULT_PAGE_SIZE : request.getPageSize();
    return Futures.within(
            projections.whenPassed(name, generation, position),
            deadlineNanos,
            () -> behind(name, position))
        .thenCompose(
            passed ->
                reads.despiteDamage(
                    () ->
                        response(
                            request.hasKey()
                                ? projections.get(name, generation, request.getKey())
                                : projections.list(
                                    name,
                                    generation,
                                    request.getKeyPrefix(),
                                    afterKey,
                                    pageSize))));
  }

  private ApiException behind(String name, long needed) {
    long position = projections.position(name);
    return new ApiException(
        Errors.error(
                Reason.PROJECTION_BEHIND,
                "projection \""
                    + name
                    + "\" is at "
                    + position
                    + " and has not reached "
                    + needed
                    + " in time: try again, or accept stale data")
            .setName(name)
            .setPosition(position));
  }

  private static QueryResponse response(Rows rows) {
    var response = QueryResponse.newBuilder().setPosition(rows.position());
    rows.rows()
        .forEach(
            row ->
                response.addRows(
                    QueryResponse.Row.newBuilder().setKey(row.key()).setState(row.state())));
    if (rows.more()) {
      response.setNextPageToken(TOKEN_PREFIX + rows.rows().get(rows.rows().size() - 1).key());
    }
    return response.build();
  }

  private static @Nullable String afterKey(String token) {
    if (!token.isEmpty() && !token.startsWith(TOKEN_PREFIX)) {
      throw Errors.invalid("page_token", "the page token is not one that a query returned");
    }
    return token.isEmpty() ? null : token.substring(TOKEN_PREFIX.length());
  }
}

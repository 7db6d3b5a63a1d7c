package dev.tidemark.node.admin;

import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.node.api.ApiException;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.api.LevelCheck;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Projection;
import dev.tidemark.projections.Projections;
import dev.tidemark.projections.TrialReport;
import dev.tidemark.projections.store.RowPage;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.TryProjectionRequest;
import dev.tidemark.v1.TryProjectionResponse;
import java.util.concurrent.CompletableFuture;

/** Tries a projection's source on this node's log, without storing it. */
public record Trials(Projections projections, Ledger ledger, LevelCheck levels) {
  private static final String DEFAULT_NAME = "test";

  public CompletableFuture<TryProjectionResponse> run(
      TryProjectionRequest request, long deadlineNanos) {
    String name = request.getName().isEmpty() ? DEFAULT_NAME : request.getName();
    return Dialects.choose(
            levels,
            ledger,
            request.getName(),
            request.getSource(),
            request.getDialect(),
            deadlineNanos)
        .thenCompose(definition -> start(name, definition, deadlineNanos))
        .thenApply(Trials::response);
  }

  private CompletableFuture<TrialReport> start(
      String name, Projection definition, long deadlineNanos) {
    var put = Change.PutPropagator.newBuilder().setName(name).setProjection(definition);
    CatalogAdmin.requireWellFormed(Change.newBuilder().setPutPropagator(put).build());
    return projections
        .tryOut(name, definition, deadlineNanos)
        .orElseThrow(
            () ->
                new ApiException(
                    Errors.error(
                        Reason.OVERLOADED,
                        "this node is trying another source: try again in a few seconds")));
  }

  private static TryProjectionResponse response(TrialReport report) {
    var response =
        TryProjectionResponse.newBuilder()
            .setRowCount(report.rows.count())
            .setEmittedCount(report.emitted.count())
            .setFailureCount(report.failures.count())
            .setEvents(report.events())
            .setPosition(report.position())
            .setComplete(report.isComplete());
    for (RowPage.Row row : report.rows.first()) {
      response.addRowsBuilder().setKey(row.key()).setState(row.state());
    }
    for (TrialReport.Emitted event : report.emitted.first()) {
      response
          .addEmittedEventsBuilder()
          .setPosition(event.position())
          .setStream(event.stream())
          .setType(event.type())
          .setData(event.data());
    }
    for (TrialReport.Failure failure : report.failures.first()) {
      response
          .addFailuresBuilder()
          .setPosition(failure.position())
          .setStream(failure.stream())
          .setType(failure.type())
          .setError(failure.error());
    }
    return response.build();
  }
}

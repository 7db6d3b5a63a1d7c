package dev.tidemark.kurrent.source;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.kurrent.convert.EventConversion;
import dev.tidemark.kurrent.convert.JsonConversion;
import dev.tidemark.v1.Dialect;
import dev.tidemark.v1.Projection;
import dev.tidemark.v1.ProjectionsGrpc;
import dev.tidemark.v1.PropagatorRequest;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.StatisticsReq;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.StatisticsResp;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadResp.ReadEvent.RecordedEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * A user's continuous projection on another server.
 *
 * @param reached it has emitted for the events through the latest of these
 * @param writing it has yet to write some of what it has emitted
 */
public record SourceProjection(
    Projection projection, boolean enabled, List<SourceMark> reached, boolean writing) {
  public static List<SourceProjection> readAll(SourceLog log, Consumer<String> problems) {
    var projections = new ArrayList<SourceProjection>();
    for (StatisticsResp.Details details : statistics(log)) {
      try {
        if (!details.getName().startsWith("$")) {
          projections.add(read(log, details));
        }
      } catch (IllegalArgumentException unusable) {
        problems.accept(
            "projection " + details.getName() + " is left out: " + unusable.getMessage());
      }
    }
    return projections;
  }

  /** A server that runs no projections does not have the call. */
  private static List<StatisticsResp.Details> statistics(SourceLog log) {
    var request = StatisticsReq.newBuilder();
    request.getOptionsBuilder().setContinuous(EventConversion.EMPTY);
    var all = new ArrayList<StatisticsResp.Details>();
    try {
      io.kurrent.dbclient.proto.projections.ProjectionsGrpc.newBlockingStub(log.channel)
          .withDeadlineAfter(30, TimeUnit.SECONDS)
          .statistics(request.build())
          .forEachRemaining(one -> all.add(one.getDetails()));
    } catch (StatusRuntimeException failure) {
      requireUnimplemented(failure);
    }
    return all;
  }

  /**
   * A projection emits ahead of its checkpoint, so its position counts too. That alone is not
   * enough, since a stopped one has none after a restart.
   */
  private static SourceProjection read(SourceLog log, StatisticsResp.Details details) {
    String stream = "$projections-" + details.getName();
    var reached = new ArrayList<>(SourceMark.ofStatistics(details.getPosition()));
    boolean writing =
        details.getWritesInProgress() > 0
            || details.getWritePendingEventsBeforeCheckpoint() > 0
            || details.getWritePendingEventsAfterCheckpoint() > 0;
    JsonNode stored;
    try {
      stored =
          JsonConversion.tree(
              log.last(stream).orElse(RecordedEvent.getDefaultInstance()).getData());
    } catch (StatusRuntimeException failure) {
      requireUnimplemented(failure);
      return new SourceProjection(
          ofTidemark(log, details.getName()),
          !details.getStatus().equals("Stopped"),
          reached,
          writing);
    }
    if (!stored.path("handlerType").asText().equalsIgnoreCase("JS")) {
      throw new IllegalArgumentException(stream + " does not define it in JavaScript");
    }
    log.last(stream + "-checkpoint")
        .ifPresent(
            checkpoint ->
                reached.addAll(
                    SourceMark.ofCheckpoint(JsonConversion.tree(checkpoint.getCustomMetadata()))));
    return new SourceProjection(
        Projection.newBuilder()
            .setName(details.getName())
            .setSource(stored.path("query").asText())
            .setDialect(Dialect.KURRENTDB)
            .build(),
        stored.path("enabled").asBoolean(),
        reached,
        writing && details.getStatus().startsWith("Running"));
  }

  /** Another Tidemark has no such streams, and serves its own API on the same port. */
  private static Projection ofTidemark(SourceLog log, String name) {
    return ProjectionsGrpc.newBlockingStub(log.channel)
        .withDeadlineAfter(30, TimeUnit.SECONDS)
        .getProjection(PropagatorRequest.newBuilder().setName(name).build());
  }

  private static void requireUnimplemented(StatusRuntimeException failure) {
    if (failure.getStatus().getCode() != Status.Code.UNIMPLEMENTED) {
      throw failure;
    }
  }
}

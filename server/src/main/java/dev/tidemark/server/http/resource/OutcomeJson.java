package dev.tidemark.server.http.resource;

import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.util.Durations;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.v1.Conflict;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.HeldEvent;
import dev.tidemark.v1.PropagatorReport;
import dev.tidemark.v1.Receipt;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.util.Locale;

/** Receipts and failures, in the fields that the command line gives them. */
final class OutcomeJson {
  private OutcomeJson() {}

  static String word(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  static JsonObject of(Receipt receipt) {
    var json =
        new JsonObject()
            .put("outcome", word(receipt.getOutcome()))
            .put("position", receipt.getPosition());
    if (receipt.getRevisionsCount() > 0) {
      json.put("revision", receipt.getRevisions(receipt.getRevisionsCount() - 1));
    }
    json.put("replayed", receipt.getReplayed())
        .put("policies", receipt.getPoliciesList())
        .put("waited_ms", Durations.toMillis(receipt.getWaited()))
        .put("propagators", receipt.getPropagatorsList().stream().map(OutcomeJson::of).toList());
    if (receipt.hasReplicas()) {
      json.put(
          "replicas",
          new JsonObject()
              .put("needed", receipt.getReplicas().getNeeded())
              .put("applied", receipt.getReplicas().getAppliedList()));
    }
    if (receipt.getOutcome() == Receipt.Outcome.UNSATISFIED) {
      json.put("reason", word(receipt.getReason())).put("message", receipt.getMessage());
    }
    return json;
  }

  static JsonObject withRows(Receipt receipt) {
    return of(receipt)
        .put("rows", receipt.getRowsList().stream().map(OutcomeJson::of).toList())
        .put("rows_cut", receipt.getRowsCut());
  }

  /** The receipt of an unsatisfied policy, or else the error. */
  static JsonObject of(StatusRuntimeException failure) throws InvalidProtocolBufferException {
    var status = StatusProto.fromStatusAndTrailers(failure.getStatus(), failure.getTrailers());
    for (Any detail : status.getDetailsList()) {
      if (detail.is(Receipt.class)) {
        return of(detail.unpack(Receipt.class));
      } else if (detail.is(Error.class)) {
        return of(detail.unpack(Error.class));
      }
    }
    return new JsonObject().put("message", String.valueOf(failure.getMessage()));
  }

  private static JsonObject of(Error error) {
    var json =
        new JsonObject().put("message", error.getMessage()).put("reason", word(error.getReason()));
    if (!error.getName().isEmpty()) {
      json.put("name", error.getName());
    }
    switch (error.getReason()) {
      case CONFLICT -> json.put("conflict", of(error.getConflict()));
      case LIMIT_EXCEEDED -> json.put("limit", error.getLimit());
      case PARTIAL_REPEAT, DUPLICATE_ID -> json.put("id", error.getEventId());
      case BAD_SCRIPT -> json.put("line", error.getLine());
      case POSITION_PAST_HEAD -> json.put("head", error.getHead());
      case PROJECTION_BEHIND, DAMAGED -> json.put("at", error.getPosition());
      default -> {}
    }
    return error.getProvisional() ? json.put("provisional", true) : json;
  }

  private static JsonObject of(Conflict conflict) {
    var json = new JsonObject().put("stream", conflict.getStream());
    if (conflict.getExpected().hasRevision()) {
      json.put("expected", conflict.getExpected().getRevision());
    } else {
      json.put("expected", conflict.getExpected().getExists() ? "exists" : "none");
    }
    return conflict.hasActualRevision()
        ? json.put("actual", conflict.getActualRevision())
        : json.put("actual", "none");
  }

  private static JsonObject of(Receipt.Row row) {
    return new JsonObject()
        .put("projection", row.getProjection())
        .put("key", row.getKey())
        .putCompacted("state", row.hasState() ? row.getState() : "null");
  }

  private static JsonObject of(PropagatorReport report) {
    return new JsonObject()
        .put("name", report.getName())
        .put("passed", report.getPassed())
        .put("position", report.getPosition())
        .put("state", word(report.getState()))
        .putOrNull("error", report.getError())
        .put("lag", report.getLag())
        .put("exempt", report.getExempt())
        .put("in_the_way", report.hasInTheWay() ? of(report.getInTheWay()) : null);
  }

  private static JsonObject of(HeldEvent event) {
    return new JsonObject()
        .put("position", event.getPosition())
        .put("stream", event.getStream())
        .put("type", event.getType())
        .put("held_ms", Durations.toMillis(event.getHeldFor()))
        .put("failures", event.getFailures())
        .putOrNull("error", event.getError())
        .putNullable(
            "next_try_ms", event.hasNextTryIn() ? Durations.toMillis(event.getNextTryIn()) : null);
  }
}

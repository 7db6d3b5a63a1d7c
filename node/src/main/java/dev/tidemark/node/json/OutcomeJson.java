package dev.tidemark.node.json;

import dev.tidemark.v1.Conflict;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.HeldEvent;
import dev.tidemark.v1.PropagatorReport;
import dev.tidemark.v1.Receipt;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Receipts and refusals, as the command line and the HTTP routes give them. */
public final class OutcomeJson {
  private OutcomeJson() {}

  /** Spells a constant such as CATCHING_UP as catching-up. */
  public static String word(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public static long millis(com.google.protobuf.Duration duration) {
    return Duration.ofSeconds(duration.getSeconds(), duration.getNanos()).toMillis();
  }

  public static JsonObject of(Receipt receipt) {
    if (receipt.getOutcome() == Receipt.Outcome.ACCEPTED) {
      return new JsonObject()
          .put("outcome", "accepted")
          .put("position", (String) null)
          .put("accepted_by", List.of(receipt.getAcceptedBy().split(",", -1)));
    }
    var json =
        new JsonObject()
            .put("outcome", word(receipt.getOutcome()))
            .put("position", receipt.getPosition());
    if (receipt.getRevisionsCount() > 0) {
      json.put("revision", receipt.getRevisions(receipt.getRevisionsCount() - 1));
    }
    json.put("replayed", receipt.getReplayed())
        .put("propagators", receipt.getPropagatorsList().stream().map(OutcomeJson::of).toList())
        .put("policies", receipt.getPoliciesList())
        .put("waited_ms", millis(receipt.getWaited()));
    if (receipt.hasReplicas()) {
      json.put(
          "replicas",
          new JsonObject()
              .put("needed", receipt.getReplicas().getNeeded())
              .put("applied", receipt.getReplicas().getAppliedList()));
    }
    if (receipt.getOutcome() == Receipt.Outcome.UNSATISFIED) {
      json.put("reason", word(receipt.getReason()));
    }
    return json;
  }

  /** Adds the rows that an append asked for. */
  public static JsonObject withRows(JsonObject json, Receipt receipt) {
    return json.put("rows", receipt.getRowsList().stream().map(OutcomeJson::of).toList())
        .put("rows_cut", receipt.getRowsCut());
  }

  private static JsonObject of(Receipt.Row row) {
    return new JsonObject()
        .put("projection", row.getProjection())
        .put("key", row.getKey())
        .putCompacted("state", row.hasState() ? row.getState() : "null");
  }

  /** Null for a message that is absent. */
  public static @Nullable JsonObject of(HeldEvent event) {
    if (event.getPosition() == 0) {
      return null;
    }
    return new JsonObject()
        .put("position", event.getPosition())
        .put("stream", event.getStream())
        .put("type", event.getType())
        .put("held_ms", millis(event.getHeldFor()))
        .put("failures", event.getFailures())
        .putOrNull("error", event.getError())
        .putNullable("next_try_ms", event.hasNextTryIn() ? millis(event.getNextTryIn()) : null);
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
        .put("in_the_way", of(report.getInTheWay()));
  }

  /** Adds the reason and its particulars. */
  public static JsonObject withError(JsonObject json, Error error) {
    json.put("reason", word(error.getReason()));
    if (!error.getName().isEmpty()) {
      json.put("name", error.getName());
    }
    switch (error.getReason()) {
      case CONFLICT -> json.put("conflict", of(error.getConflict()));
      case CONDITION_FAILED ->
          json.put("at", error.getPosition()).putOrNull("id", error.getEventId());
      case LIMIT_EXCEEDED, SPOOL_FULL -> json.put("limit", error.getLimit());
      case PARTIAL_REPEAT, DUPLICATE_ID -> json.put("id", error.getEventId());
      case BAD_SCRIPT -> json.put("line", error.getLine());
      case POSITION_PAST_HEAD -> json.put("head", error.getHead());
      case PROJECTION_BEHIND, DAMAGED, ARCHIVE_UNAVAILABLE -> json.put("at", error.getPosition());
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
}

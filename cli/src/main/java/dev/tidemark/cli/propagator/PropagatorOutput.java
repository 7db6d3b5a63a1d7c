package dev.tidemark.cli.propagator;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.cli.terminal.Table;
import dev.tidemark.cli.terminal.Terminal;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.node.json.OutcomeJson;
import dev.tidemark.v1.CatchUp;
import dev.tidemark.v1.ConsumerOptions;
import dev.tidemark.v1.HeldEvent;
import dev.tidemark.v1.PoisonEvent;
import dev.tidemark.v1.Propagator;
import dev.tidemark.v1.PropagatorState;
import dev.tidemark.v1.Rebuild;
import dev.tidemark.v1.RetryFor;
import java.util.List;
import java.util.Locale;

/** Propagators and their poison events, as text and as JSON. */
public final class PropagatorOutput {
  private PropagatorOutput() {}

  public static JsonObject json(Propagator propagator) {
    var json =
        new JsonObject()
            .put("name", propagator.getName())
            .put("kind", Formats.of(propagator.getKind()))
            .put("state", Formats.of(propagator.getState()))
            .put("paused", isPaused(propagator))
            .put("position", propagator.getPosition())
            .put("lag", propagator.getLag())
            .putOrNull("error", propagator.getFault().getError())
            .put("fault", propagator.hasFault() ? json(propagator.getFault()) : null)
            .put("parked", propagator.getParked())
            .put("on_error", Formats.of(propagator.getOnError()))
            .put("policies", propagator.getPoliciesList())
            .put("catch_up", propagator.hasCatchUp() ? json(propagator.getCatchUp()) : null);
    if (propagator.getKind() == Propagator.Kind.WEBHOOK) {
      json.put("url", propagator.getUrl())
          .putOrNull("delivery_error", propagator.getDeliveryError());
    }
    if (propagator.getKind() == Propagator.Kind.PROJECTION) {
      json.put("late_events", propagator.getLateEvents())
          .put("events_processed", propagator.getEventsProcessed())
          .put("rebuild", propagator.hasRebuild() ? json(propagator.getRebuild()) : null);
    } else {
      putConsumption(json, propagator);
      json.put("checkpoint", propagator.getCheckpoint())
          .put("epoch", propagator.getEpoch())
          .put("streams", propagator.getFilter().getStreamsList())
          .put("stream_prefixes", propagator.getFilter().getStreamPrefixesList())
          .put("types", propagator.getFilter().getTypesList())
          .put(
              "query",
              propagator.getFilter().getQueryList().stream()
                  .map(
                      item ->
                          new JsonObject()
                              .put("types", item.getTypesList())
                              .put("tags", item.getTagsList()))
                  .toList());
    }
    return json;
  }

  private static void putConsumption(JsonObject json, Propagator subscription) {
    ConsumerOptions options = subscription.getOptions();
    RetryFor retryFor = options.getRetryFor();
    json.putNullable(
            "retry_for_ms", retryFor.hasDuration() ? Formats.millis(retryFor.getDuration()) : null)
        .put("retries_forever", retryFor.getForever())
        .putNullable(
            "handler_timeout_ms",
            options.hasHandlerTimeout() ? Formats.millis(options.getHandlerTimeout()) : null)
        .put("parallel", Math.max(1, options.getParallel()))
        .put("erasures", subscription.getFilter().getErasures())
        .put("filter_from", Math.max(1, subscription.getFilterFrom()))
        .put("held", OutcomeJson.of(subscription.getHeld()))
        .putOrNull("replacing", subscription.getReplacement().getOld());
  }

  private static JsonObject json(CatchUp rate) {
    return new JsonObject()
        .put("events_per_second", rate.getEventsPerSecond())
        .putNullable(
            "time_left_ms", rate.hasTimeLeft() ? Formats.millis(rate.getTimeLeft()) : null);
  }

  private static JsonObject json(Rebuild rebuild) {
    var json =
        new JsonObject()
            .put("new_version", rebuild.getNewVersion())
            .put("position", rebuild.getPosition())
            .put("events_per_second", rebuild.getEventsPerSecond())
            .put("fault", rebuild.hasFault() ? json(rebuild.getFault()) : null);
    return rebuild.hasTimeLeft()
        ? json.put("time_left_ms", Formats.millis(rebuild.getTimeLeft()))
        : json;
  }

  /** Describes the progress of a projection's rebuild. */
  public static String progress(Propagator projection) {
    Rebuild rebuild = projection.getRebuild();
    return String.format(
        Locale.ROOT,
        "%s at %,d of %,d, %,d events/s, %s",
        rebuild.getNewVersion() ? "building a new version" : "rebuilding",
        rebuild.getPosition(),
        projection.getPosition() + projection.getLag(),
        rebuild.getEventsPerSecond(),
        timeLeft(rebuild.hasTimeLeft(), rebuild.getTimeLeft()));
  }

  private static String timeLeft(boolean known, com.google.protobuf.Duration left) {
    return known ? "about " + (left.getSeconds() + 1) + "s left" : "time left unknown";
  }

  private static String catchUp(Propagator propagator) {
    CatchUp rate = propagator.getCatchUp();
    return String.format(
        Locale.ROOT,
        "%s is catching up at %,d of %,d, %,d events/s, %s",
        propagator.getName(),
        propagator.getPosition(),
        propagator.getPosition() + propagator.getLag(),
        rate.getEventsPerSecond(),
        timeLeft(rate.hasTimeLeft(), rate.getTimeLeft()));
  }

  private static String held(Propagator propagator) {
    HeldEvent event = propagator.getHeld();
    String held =
        "%s has held the event at position %d (%s in %s) for %s"
            .formatted(
                propagator.getName(),
                event.getPosition(),
                event.getType(),
                event.getStream(),
                Formats.of(event.getHeldFor()));
    return event.getFailures() == 0
        ? held
        : "%s; failures: %d; %s; error: %s"
            .formatted(
                held,
                event.getFailures(),
                event.hasNextTryIn()
                    ? "next try in " + Formats.of(event.getNextTryIn())
                    : "trying again now",
                event.getError());
  }

  /** What a subscription that is replacing another is waiting for. */
  static String replacement(Propagator successor) {
    String stage = "once it has caught up";
    if (successor.getReplacement().getWaitsNeedBoth()) {
      stage = "and waits need both for now";
    } else if (successor.getParked() > 0) {
      stage = "once its parked events are retried or skipped";
    } else if (successor.getState() == PropagatorState.OFFLINE) {
      stage = "once it has a consumer and has caught up";
    }
    return "%s replaces %s %s"
        .formatted(successor.getName(), successor.getReplacement().getOld(), stage);
  }

  static JsonObject json(PoisonEvent event) {
    return new JsonObject()
        .put("position", event.getPosition())
        .put("stream", event.getStream())
        .put("type", event.getType())
        .put("state", Formats.of(event.getState()))
        .put("error", event.getError())
        .put("new_version", event.getNewVersion());
  }

  /** A node of release 0.1.0 says so only in the state. */
  private static boolean isPaused(Propagator propagator) {
    return propagator.getPaused() || propagator.getState() == PropagatorState.PAUSED;
  }

  private static String stateOf(Propagator propagator) {
    boolean alsoPaused = propagator.getPaused() && propagator.getState() != PropagatorState.PAUSED;
    return Formats.of(propagator.getState()) + (alsoPaused ? ",paused" : "");
  }

  public static Table table(List<Propagator> propagators) {
    var table = new Table("PROPAGATOR", "KIND", "STATE", "POSITION", "LAG", "PARKED", "POLICIES");
    for (Propagator propagator : propagators) {
      table.row(
          propagator.getName(),
          Formats.of(propagator.getKind()),
          stateOf(propagator),
          propagator.getPosition(),
          propagator.getLag(),
          propagator.getParked(),
          String.join(",", propagator.getPoliciesList()));
    }
    return table;
  }

  /**
   * Prints what does not fit in the table: rebuilds, late events, failing deliveries and what
   * blocks whom.
   */
  public static void printNotes(ClientCommand command, List<Propagator> propagators) {
    Terminal terminal = command.terminal();
    for (Propagator propagator : propagators) {
      String name = propagator.getName();
      if (propagator.getRebuild().hasFault()) {
        printBlocker(
            command,
            "the new version of " + name,
            name,
            propagator.getRebuild().getFault(),
            List.of());
      } else if (propagator.hasRebuild()) {
        terminal.print(name + " is " + progress(propagator));
      } else if (propagator.getHeld().getFailures() > 0
          || propagator.getHeld().getHeldFor().getSeconds() > 0) {
        terminal.print(held(propagator));
      }
      if (propagator.hasCatchUp()
          && !propagator.hasRebuild()
          && propagator.getHeld().getFailures() == 0) {
        terminal.print(catchUp(propagator));
      }
      if (propagator.hasReplacement()) {
        terminal.print(replacement(propagator));
      }
      if (propagator.getLateEvents() > 0) {
        terminal.print(name + " has dropped late events: " + propagator.getLateEvents());
      }
      if (!propagator.getDeliveryError().isEmpty()) {
        terminal.print(name + " is retrying " + propagator.getDeliveryError());
      }
      if (propagator.hasFault()) {
        printBlocker(command, name, name, propagator.getFault(), propagator.getPoliciesList());
      }
    }
  }

  private static void printBlocker(
      ClientCommand command, String who, String name, PoisonEvent fault, List<String> policies) {
    Terminal terminal = command.terminal();
    terminal.print("");
    terminal.print(
        who
            + " is blocked by the event at position "
            + fault.getPosition()
            + " ("
            + fault.getType()
            + " in "
            + fault.getStream()
            + ")");
    terminal.print("  error: " + fault.getError());
    terminal.print(
        "  affected policies: " + (policies.isEmpty() ? "(none)" : String.join(", ", policies)));
    terminal.print(
        "  next: tidemark poison retry|skip "
            + name
            + " "
            + fault.getPosition()
            + command.logOption());
  }
}

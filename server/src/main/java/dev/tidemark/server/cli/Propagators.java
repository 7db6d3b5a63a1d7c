package dev.tidemark.server.cli;

import dev.tidemark.v1.PoisonEvent;
import dev.tidemark.v1.Propagator;
import java.util.List;

/** Propagators and their poison events, as text and as JSON. */
final class Propagators {
  private Propagators() {}

  static Json json(Propagator propagator) {
    var json =
        new Json()
            .put("name", propagator.getName())
            .put("kind", Words.of(propagator.getKind()))
            .put("state", Words.of(propagator.getState()))
            .put("position", propagator.getPosition())
            .put("lag", propagator.getLag())
            .putOrNull("error", propagator.getFault().getError())
            .put("fault", propagator.hasFault() ? json(propagator.getFault()) : null)
            .put("parked", propagator.getParked())
            .put("on_error", Words.of(propagator.getOnError()))
            .put("policies", propagator.getPoliciesList());
    if (propagator.getKind() == Propagator.Kind.SUBSCRIPTION) {
      json.put("checkpoint", propagator.getCheckpoint())
          .put("epoch", propagator.getEpoch())
          .put("streams", propagator.getFilter().getStreamsList())
          .put("stream_prefixes", propagator.getFilter().getStreamPrefixesList())
          .put("types", propagator.getFilter().getTypesList());
    }
    return json;
  }

  static Json json(PoisonEvent event) {
    return new Json()
        .put("position", event.getPosition())
        .put("stream", event.getStream())
        .put("type", event.getType())
        .put("state", Words.of(event.getState()))
        .put("error", event.getError());
  }

  static Table table(List<Propagator> propagators) {
    var table = new Table("PROPAGATOR", "KIND", "STATE", "POSITION", "LAG", "PARKED", "POLICIES");
    for (Propagator propagator : propagators) {
      table.row(
          propagator.getName(),
          Words.of(propagator.getKind()),
          Words.of(propagator.getState()),
          propagator.getPosition(),
          propagator.getLag(),
          propagator.getParked(),
          String.join(",", propagator.getPoliciesList()));
    }
    return table;
  }

  /** Says which event blocks which propagator, whom that affects, and what to do. */
  static void printBlockers(Terminal terminal, List<Propagator> propagators) {
    for (Propagator propagator : propagators) {
      if (!propagator.hasFault()) {
        continue;
      }
      PoisonEvent fault = propagator.getFault();
      String name = propagator.getName();
      String event = fault.getType() + " in " + fault.getStream();
      String policies = String.join(", ", propagator.getPoliciesList());
      terminal.print("");
      terminal.print(
          name
              + " is blocked by the event at position "
              + fault.getPosition()
              + " ("
              + event
              + ")");
      terminal.print("  error: " + fault.getError());
      terminal.print("  affected policies: " + (policies.isEmpty() ? "(none)" : policies));
      terminal.print("  next: tidemark poison retry|skip " + name + " " + fault.getPosition());
    }
  }
}

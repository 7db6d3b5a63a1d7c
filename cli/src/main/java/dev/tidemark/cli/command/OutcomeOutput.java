package dev.tidemark.cli.command;

import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.node.json.OutcomeJson;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.PropagatorReport;
import dev.tidemark.v1.Receipt;
import java.util.ArrayList;
import java.util.List;

/** Receipts and refusals, as the command line prints them. */
public final class OutcomeOutput {
  private OutcomeOutput() {}

  /**
   * For a receipt that is committed or satisfied. An unsatisfied one has a message from the server.
   */
  public static String text(Receipt receipt) {
    if (receipt.getOutcome() == Receipt.Outcome.ACCEPTED) {
      return "accepted by "
          + receipt.getAcceptedBy()
          + " without a quorum; it gets a position once there is a leader";
    }
    var text = new StringBuilder(receipt.getReplayed() ? "already committed" : "committed");
    text.append(" at position ").append(receipt.getPosition());
    if (receipt.getRevisionsCount() > 0) {
      text.append(", revision ").append(receipt.getRevisions(receipt.getRevisionsCount() - 1));
    }
    if (receipt.getOutcome() == Receipt.Outcome.SATISFIED) {
      String policies = String.join("\", \"", receipt.getPoliciesList());
      text.append(policies.isEmpty() ? ";" : "; policy \"" + policies + '"');
      text.append(" satisfied after ").append(Formats.of(receipt.getWaited()));
      List<String> parts = new ArrayList<>();
      for (PropagatorReport report : receipt.getPropagatorsList()) {
        String standing = report.getPassed() ? " passed" : " has not passed";
        parts.add(report.getName() + (report.getExempt() ? " caused it, so is exempt" : standing));
      }
      if (receipt.hasReplicas()) {
        parts.add("applied on " + String.join(" ", receipt.getReplicas().getAppliedList()));
      }
      if (!parts.isEmpty()) {
        text.append(" (").append(String.join(", ", parts)).append(')');
      }
    }
    return text.toString();
  }

  static JsonObject json(Error error) {
    return OutcomeJson.withError(new JsonObject().put("outcome", "rejected"), error);
  }
}

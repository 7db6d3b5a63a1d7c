package dev.tidemark.it.faults;

import dev.tidemark.client.RejectedException;
import dev.tidemark.client.UnknownOutcomeException;
import dev.tidemark.client.UnsatisfiedException;
import dev.tidemark.v1.Receipt;
import java.util.List;
import java.util.concurrent.CompletionException;

/**
 * How an append ended.
 *
 * @param reason the receipt's or the refusal's reason, or what else went wrong
 * @param passed the propagators reported as passed
 * @param behind the other propagators that the receipt names
 * @param replicas how many nodes were reported to have applied it
 */
record Answer(
    Outcome outcome,
    String reason,
    long position,
    List<Long> revisions,
    boolean replayed,
    List<String> passed,
    List<String> behind,
    int replicas) {
  enum Outcome {
    COMMITTED,
    SATISFIED,
    UNSATISFIED,
    REJECTED,
    UNKNOWN,
    /** It never ended, or ended in something that is no outcome. */
    UNANSWERED
  }

  static Answer without(Outcome outcome, String reason) {
    return new Answer(outcome, reason, 0, List.of(), false, List.of(), List.of(), 0);
  }

  static Answer of(Receipt receipt) {
    Outcome outcome =
        switch (receipt.getOutcome()) {
          case COMMITTED -> Outcome.COMMITTED;
          case SATISFIED -> Outcome.SATISFIED;
          case UNSATISFIED -> Outcome.UNSATISFIED;
          default -> Outcome.UNANSWERED;
        };
    return new Answer(
        outcome,
        outcome == Outcome.UNSATISFIED ? receipt.getReason().name() : "",
        receipt.getPosition(),
        List.copyOf(receipt.getRevisionsList()),
        receipt.getReplayed(),
        names(receipt, true),
        names(receipt, false),
        receipt.getReplicas().getAppliedCount());
  }

  static Answer of(Throwable failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    if (cause instanceof UnsatisfiedException unsatisfied) {
      return of(unsatisfied.receipt());
    } else if (cause instanceof RejectedException rejected) {
      return without(Outcome.REJECTED, rejected.reason().name());
    }
    return without(
        cause instanceof UnknownOutcomeException ? Outcome.UNKNOWN : Outcome.UNANSWERED,
        String.valueOf(cause));
  }

  private static List<String> names(Receipt receipt, boolean passed) {
    return List.copyOf(
        receipt.getPropagatorsList().stream()
            .filter(report -> report.getPassed() == passed)
            .map(report -> report.getName().intern())
            .toList());
  }

  boolean written() {
    return outcome == Outcome.COMMITTED
        || outcome == Outcome.SATISFIED
        || outcome == Outcome.UNSATISFIED;
  }
}

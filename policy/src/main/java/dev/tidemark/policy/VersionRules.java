package dev.tidemark.policy;

import static dev.tidemark.policy.RefusedException.wrongState;

import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Propagator;
import java.util.function.UnaryOperator;

/** Sends a change to the version of a projection that it is about, and switches versions. */
record VersionRules(PropagatorRules rules, long head) {
  Propagator retry(Propagator propagator, Change.Verdict verdict) {
    if (verdict.hasPosition()) {
      return judge(propagator, verdict, version -> rules.retry(version, verdict));
    }
    // Only one version may be rebuilt by one change, which has only one generation to give.
    Propagator.Builder retried = rules.retry(propagator, verdict).toBuilder();
    if (propagator.hasNext()) {
      retried.getNextBuilder().clearFault();
    }
    return retried.build();
  }

  Propagator skip(Propagator propagator, Change.Verdict verdict) {
    return judge(propagator, verdict, version -> rules.skip(version, verdict));
  }

  Propagator handlerFailed(Propagator propagator, Change.HandlerFailed failure) {
    return propagator.hasNext() && propagator.getNext().getGeneration() == failure.getGeneration()
        ? propagator.toBuilder().setNext(rules.handlerFailed(propagator.getNext(), failure)).build()
        : rules.handlerFailed(propagator, failure);
  }

  /** Fresh queries wait for the generation's head, so they miss nothing that was acknowledged. */
  Propagator promote(Propagator propagator, Change.Promote promote) {
    if (propagator.getGeneration() == promote.getGeneration()) {
      return propagator;
    }
    Propagator next = propagator.getNext();
    if (!propagator.hasNext()
        || next.getGeneration() != promote.getGeneration()
        || next.hasFault()
        || propagator.getPaused()) {
      throw wrongState(
          promote.getName(),
          "that version of \"" + promote.getName() + "\" is replaced, faulted or paused");
    }
    return next.toBuilder().setGenerationHead(head).setEmission(propagator.getEmission()).build();
  }

  private static Propagator judge(
      Propagator propagator, Change.Verdict verdict, UnaryOperator<Propagator> rule) {
    return !PropagatorRules.isBefore(propagator, verdict)
            && PropagatorRules.isBefore(propagator.getNext(), verdict)
        ? propagator.toBuilder().setNext(rule.apply(propagator.getNext())).build()
        : rule.apply(propagator);
  }
}

package dev.tidemark.policy.catalog;

import static dev.tidemark.policy.catalog.RefusedException.wrongState;

import dev.tidemark.policy.catalog.CatalogChanges.Edition;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Propagator;
import java.util.function.UnaryOperator;

/** Sends a change to the version of a projection that it is about, and switches versions. */
record VersionRules(PropagatorRules rules, long head) {
  Propagator retry(Propagator propagator, Change.Verdict verdict) {
    if (verdict.hasPosition()) {
      return applyToAffectedVersion(
          propagator,
          verdict,
          version ->
              rules.retry(version, verdict, version.getGeneration() == propagator.getGeneration()));
    }
    // A change creates at most one generation, so it can rebuild only one of the two versions.
    Propagator.Builder retried = rules.retry(propagator, verdict, true).toBuilder();
    if (propagator.hasNext()) {
      retried.getNextBuilder().clearFault();
    }
    return retried.build();
  }

  Propagator skip(Propagator propagator, Change.Verdict verdict) {
    return applyToAffectedVersion(propagator, verdict, version -> rules.skip(version, verdict));
  }

  /**
   * A new version parks only what the serving one has not applied either. Otherwise a broken source
   * would reach the head by parking every event, and the switch would take acknowledged events out
   * of the rows.
   */
  Propagator handlerFailed(Propagator propagator, Change.HandlerFailed failure) {
    if (!propagator.hasNext()) {
      return rules.handlerFailed(propagator, failure);
    }
    Propagator next = propagator.getNext();
    Propagator serving = propagator;
    if (next.getGeneration() == failure.getGeneration()) {
      next =
          rules.handlerFailed(next.toBuilder().setParkOnError(false).build(), failure).toBuilder()
              .setParkOnError(next.getParkOnError())
              .build();
    } else {
      serving = rules.handlerFailed(propagator, failure);
    }
    // When both versions fail on an event, either may report it first.
    Propagator.Builder version = next.toBuilder();
    if (next.hasFault() && hasNotApplied(serving, next.getFault().getPosition())) {
      UnappliedEvents.parkOrFault(version.clearFault(), next.getFault());
    }
    return serving.toBuilder().setNext(version).build();
  }

  /** It keeps the skipped events, on which the same source would only fail again. */
  Propagator rebuild(Propagator propagator) {
    String name = propagator.getName();
    if (!propagator.hasProjection()) {
      throw wrongState(name, "\"" + name + "\" is no projection");
    }
    Propagator latest = propagator.hasNext() ? propagator.getNext() : propagator;
    Propagator.Builder version =
        Propagator.newBuilder()
            .setName(name)
            .setProjection(latest.getProjection())
            .setParkOnError(latest.getParkOnError())
            .addAllUnapplied(latest.getUnappliedList());
    return propagator.toBuilder().setNext(rules.rebuild(version)).build();
  }

  /** A projection that is serving goes on with that until the new copy has caught up. */
  Propagator reset(Propagator propagator) {
    boolean beside =
        rules.edition() == Edition.REPAIRS
            && propagator.hasProjection()
            && !propagator.getPaused()
            && !propagator.hasFault()
            && (!propagator.hasNext()
                || propagator.getNext().getProjection().equals(propagator.getProjection()));
    if (!beside) {
      return rules.reset(propagator);
    }
    Propagator.Builder rebuilding = rebuild(propagator).toBuilder();
    rebuilding.getNextBuilder().clearUnapplied();
    return rebuilding.build();
  }

  Propagator rebase(Propagator propagator, Change.Rebase rebase) {
    Propagator.Builder whole = propagator.toBuilder();
    Propagator.Builder version =
        propagator.hasNext() && propagator.getNext().getGeneration() == rebase.getGeneration()
            ? whole.getNextBuilder()
            : whole;
    if (!version.hasProjection()
        || version.getGeneration() != rebase.getGeneration()
        || version.getHorizon().getSequence() != rebase.getSequence()) {
      throw wrongState(rebase.getName(), "projection \"" + rebase.getName() + "\" has moved on");
    }
    version.setHorizon(
        rules.horizon().setSequence(rebase.getSequence() + 1).setAfter(rebase.getAfter()));
    return whole.build();
  }

  private static boolean hasNotApplied(Propagator serving, long position) {
    return UnappliedEvents.indexOf(serving, position) >= 0
        || (serving.hasFault() && serving.getFault().getPosition() <= position);
  }

  /**
   * Makes the next version the serving one. Fresh queries wait until it has reached the head at
   * this change, so they miss nothing that was acknowledged.
   */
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
    return next.toBuilder()
        .setGenerationHead(head)
        .setEmission(propagator.getEmission())
        .setNoPersonalData(propagator.getNoPersonalData())
        .build();
  }

  private static Propagator applyToAffectedVersion(
      Propagator propagator, Change.Verdict verdict, UnaryOperator<Propagator> rule) {
    return !PropagatorRules.isAffectedBy(propagator, verdict)
            && PropagatorRules.isAffectedBy(propagator.getNext(), verdict)
        ? propagator.toBuilder().setNext(rule.apply(propagator.getNext())).build()
        : rule.apply(propagator);
  }
}

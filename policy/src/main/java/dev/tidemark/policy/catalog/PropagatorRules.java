package dev.tidemark.policy.catalog;

import static dev.tidemark.policy.catalog.CatalogLimits.MAX_UNAPPLIED;
import static dev.tidemark.policy.catalog.RefusedException.checkAtMost;
import static dev.tidemark.policy.catalog.RefusedException.checkPosition;
import static dev.tidemark.policy.catalog.RefusedException.wrongState;

import dev.tidemark.policy.catalog.CatalogChanges.Edition;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Consumption;
import dev.tidemark.policy.proto.Horizon;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Propagator;
import java.util.List;

/**
 * How propagators are deleted, resumed and reset, and how their failed events are recorded, retried
 * and skipped, for one change to {@code catalog} at {@code head}.
 */
record PropagatorRules(Catalog catalog, long head, long timeMicros, Edition edition) {
  RepairRules repairs() {
    return new RepairRules(catalog.getVersion() + 1, head, timeMicros);
  }

  Catalog delete(Propagator propagator) {
    String name = propagator.getName();
    Catalog withoutReplacement = ReplacementRules.without(catalog, name);
    List<String> policies = PolicyLookup.naming(withoutReplacement, name);
    if (!policies.isEmpty()) {
      throw wrongState(
          name,
          "\"%s\" cannot be deleted while a policy names it: %s"
              .formatted(name, String.join(", ", policies)));
    }
    return withoutReplacement.toBuilder()
        .removePropagators(name)
        .setRetiredEpoch(
            Math.max(catalog.getRetiredEpoch(), propagator.getConsumption().getEpoch()))
        .build();
  }

  static Propagator resume(Propagator propagator) {
    Propagator.Builder next = propagator.toBuilder().setPaused(false).clearFault();
    if (propagator.hasNext()) {
      next.getNextBuilder().clearFault();
    }
    return next.build();
  }

  /** It starts again with the source or the filter that was put last. */
  Propagator reset(Propagator propagator) {
    Propagator.Builder next = restart(propagator.toBuilder());
    if (propagator.hasNext()) {
      next.clearNext()
          .setProjection(propagator.getNext().getProjection())
          .setParkOnError(propagator.getNext().getParkOnError());
    }
    if (propagator.hasSubscription()) {
      next.setResets(propagator.getResets() + (edition == Edition.FIRST ? 0 : 1));
      next.getSubscriptionBuilder().clearEarlierFilters();
      Consumption old = propagator.getConsumption();
      next.setConsumption(
          Consumption.newBuilder()
              .setEpoch(old.getEpoch())
              .setHolder(old.getHolder())
              .setDeliveredThrough(old.getDeliveredThrough())
              .setUnaccounted(old.getUnaccounted()));
    }
    return next.build();
  }

  /** A version that does not serve yet has nothing to keep, and is simply built again. */
  Propagator retry(Propagator propagator, Change.Verdict verdict, boolean serves) {
    List<Poison> parked = parked(propagator, verdict);
    Propagator.Builder next = propagator.toBuilder();
    if (coversFault(propagator, verdict)) {
      next.clearFault();
    } else if (parked.isEmpty() && verdict.hasPosition()) {
      throw notPoison(verdict);
    }
    if (!propagator.hasProjection()) {
      return mark(next, parked, Poison.State.RETRYING).build();
    } else if (edition == Edition.REPAIRS && serves) {
      return repairs().begin(mark(next, parked, Poison.State.RETRYING)).build();
    }
    return parked.isEmpty() ? next.build() : rebuild(next).build();
  }

  Propagator skip(Propagator propagator, Change.Verdict verdict) {
    Propagator.Builder next =
        mark(propagator.toBuilder(), parked(propagator, verdict), Poison.State.SKIPPED);
    if (coversFault(propagator, verdict)) {
      checkAtMost(
          propagator.getName(),
          "retry some parked events or reset it, since its number of parked and skipped events",
          propagator.getUnappliedCount() + 1L,
          MAX_UNAPPLIED);
      UnappliedEvents.put(next.clearFault(), propagator.getFault(), Poison.State.SKIPPED);
      // Some nodes may have the event in their state. Under the latest rules, they alone build it
      // again.
      if (propagator.getFault().getLocal() && edition != Edition.REPAIRS) {
        rebuild(next);
      }
    } else if (verdict.hasPosition()
        && UnappliedEvents.indexOf(propagator, verdict.getPosition()) < 0) {
      skipUndelivered(next, verdict);
    }
    return repairs().afterSkip(next).build();
  }

  /**
   * Skips an event that is still being tried: by a webhook, whose receiver may be away for ever, or
   * after failures. Such an event can block a subscription without ever being parked or faulting
   * it.
   */
  private void skipUndelivered(Propagator.Builder subscription, Change.Verdict verdict) {
    long position = verdict.getPosition();
    boolean isTried =
        subscription.getSubscription().hasWebhook()
            || subscription.getConsumption().getFailingList().stream()
                .anyMatch(event -> event.getPosition() == position);
    if (!isTried || position <= subscription.getConsumption().getCheckpoint() || position > head) {
      throw notPoison(verdict);
    }
    checkAtMost(
        subscription.getName(),
        "the number of its parked and skipped events",
        subscription.getUnappliedCount() + 1L,
        MAX_UNAPPLIED);
    UnappliedEvents.put(
        subscription,
        Poison.newBuilder().setPosition(position).setError("an operator gave up on it").build(),
        Poison.State.SKIPPED);
    // A consumer leaves out only the events that were listed when it attached, so detach it.
    subscription.getConsumptionBuilder().setAttached(false);
  }

  /** Every node proposes the same failure, so all but the first must alter nothing. */
  Propagator handlerFailed(Propagator propagator, Change.HandlerFailed failure) {
    String name = propagator.getName();
    if (!propagator.hasProjection() || propagator.getGeneration() != failure.getGeneration()) {
      throw wrongState(name, "projection \"" + name + "\" has been reset or replaced");
    }
    long position = failure.getPoison().getPosition();
    checkPosition(name, position, 1, head);
    if (UnappliedEvents.indexOf(propagator, position) >= 0
        || propagator.getFault().getPosition() == position) {
      return propagator;
    }
    if (propagator.hasFault()) {
      throw wrongState(name, "projection \"" + name + "\" is faulted on another event");
    }
    Propagator.Builder next = propagator.toBuilder();
    UnappliedEvents.parkOrFault(
        next, failure.getPoison().toBuilder().setLocal(failure.getLocal()).build());
    return next.build();
  }

  Horizon.Builder horizon() {
    return Horizon.newBuilder().setAsOf(head).setTimeMicros(timeMicros);
  }

  Propagator.Builder restart(Propagator.Builder propagator) {
    return propagator
        .setGeneration(catalog.getVersion() + 1)
        .setGenerationHead(head)
        .setHorizon(horizon())
        .clearFault()
        .clearUnapplied()
        .clearRepair()
        .clearDue()
        .clearUncleaned()
        .clearUntoldThrough()
        .clearSkipsForgottenThrough();
  }

  /**
   * Parked events can be forgotten here because the new generation's progress starts at 0: it
   * passes each of them only by applying it or by parking it again.
   */
  Propagator.Builder rebuild(Propagator.Builder projection) {
    List<Poison> skipped =
        projection.getUnappliedList().stream()
            .filter(p -> p.getState() == Poison.State.SKIPPED)
            .toList();
    return restart(projection).addAllUnapplied(skipped);
  }

  private static Propagator.Builder mark(
      Propagator.Builder propagator, List<Poison> events, Poison.State state) {
    for (Poison event : events) {
      propagator.setUnapplied(
          UnappliedEvents.indexOf(propagator, event.getPosition()),
          event.toBuilder().setState(state));
    }
    return propagator;
  }

  /** Whether a retry or a skip names this propagator's fault or any of its parked events. */
  static boolean isAffectedBy(Propagator propagator, Change.Verdict verdict) {
    return coversFault(propagator, verdict) || !parked(propagator, verdict).isEmpty();
  }

  /** The parked events, those being retried included, that a retry or a skip names. */
  private static List<Poison> parked(Propagator propagator, Change.Verdict verdict) {
    return propagator.getUnappliedList().stream()
        .filter(poison -> poison.getState() != Poison.State.SKIPPED && covers(verdict, poison))
        .limit(verdict.hasAtMost() ? Math.max(0, verdict.getAtMost()) : Long.MAX_VALUE)
        .toList();
  }

  private static boolean coversFault(Propagator propagator, Change.Verdict verdict) {
    return propagator.hasFault() && covers(verdict, propagator.getFault());
  }

  private static boolean covers(Change.Verdict verdict, Poison poison) {
    return !verdict.hasPosition() || verdict.getPosition() == poison.getPosition();
  }

  private static RefusedException notPoison(Change.Verdict verdict) {
    return wrongState(
        verdict.getName(),
        '"'
            + verdict.getName()
            + "\" has no faulting or parked event at position "
            + verdict.getPosition());
  }
}

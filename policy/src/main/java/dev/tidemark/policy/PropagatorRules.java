package dev.tidemark.policy;

import static dev.tidemark.policy.CatalogLimits.MAX_DEFINITION_BYTES;
import static dev.tidemark.policy.CatalogLimits.MAX_PROPAGATORS;
import static dev.tidemark.policy.CatalogLimits.MAX_UNAPPLIED;
import static dev.tidemark.policy.RefusedException.checkAtMost;
import static dev.tidemark.policy.RefusedException.checkName;
import static dev.tidemark.policy.RefusedException.checkPosition;
import static dev.tidemark.policy.RefusedException.invalid;
import static dev.tidemark.policy.RefusedException.unknownPropagator;
import static dev.tidemark.policy.RefusedException.wrongState;

import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Consumption;
import dev.tidemark.policy.proto.Emission;
import dev.tidemark.policy.proto.Group;
import dev.tidemark.policy.proto.Horizon;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.proto.Subscription;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How propagators are defined and operated, for one change to {@code catalog} at {@code head}. */
record PropagatorRules(Catalog catalog, long head, long timeMicros) {

  Catalog put(Change.PutPropagator put) {
    checkDefinition(put);
    Propagator old = catalog.getPropagatorsMap().get(put.getName());
    Propagator.Builder next;
    if (put.getSubscription().hasGroup()) {
      next = putGroup(old, put);
    } else {
      next = old == null ? create(put) : redefine(old, put);
    }
    return catalog.toBuilder().putPropagators(put.getName(), next.build()).build();
  }

  Catalog delete(Propagator propagator) {
    String name = propagator.getName();
    List<String> policies = Policies.naming(catalog, name);
    if (!policies.isEmpty()) {
      throw wrongState(
          name,
          "\"%s\" cannot be deleted while a policy names it: %s"
              .formatted(name, String.join(", ", policies)));
    }
    return catalog.toBuilder()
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

  /** A projection starts again with the source that was put last. */
  Propagator reset(Propagator propagator) {
    Propagator.Builder next = restart(propagator.toBuilder());
    if (propagator.hasNext()) {
      next.clearNext()
          .setProjection(propagator.getNext().getProjection())
          .setParkOnError(propagator.getNext().getParkOnError());
    }
    if (propagator.hasSubscription()) {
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

  Propagator retry(Propagator propagator, Change.Verdict verdict) {
    List<Poison> parked = parked(propagator, verdict);
    Propagator.Builder next = propagator.toBuilder();
    if (coversFault(propagator, verdict)) {
      next.clearFault();
    } else if (parked.isEmpty() && verdict.hasPosition()) {
      throw notPoison(verdict);
    }
    if (propagator.hasProjection()) {
      return parked.isEmpty() ? next.build() : rebuild(next).build();
    }
    return mark(next, parked, Poison.State.RETRYING).build();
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
      Unapplied.put(next.clearFault(), propagator.getFault(), Poison.State.SKIPPED);
      if (propagator.getFault().getLocal()) {
        // Some nodes may have the event in their state, and all must end up the same.
        rebuild(next);
      }
    } else if (verdict.hasPosition() && Unapplied.indexOf(propagator, verdict.getPosition()) < 0) {
      skipUndelivered(next, verdict);
    }
    return next.build();
  }

  /**
   * A webhook tries for ever while its receiver is away, so an event can block it and not be
   * poison.
   */
  private void skipUndelivered(Propagator.Builder webhook, Change.Verdict verdict) {
    long position = verdict.getPosition();
    if (!webhook.getSubscription().hasWebhook()
        || position <= webhook.getConsumption().getCheckpoint()
        || position > head) {
      throw notPoison(verdict);
    }
    checkAtMost(
        webhook.getName(),
        "the number of its parked and skipped events",
        webhook.getUnappliedCount() + 1L,
        MAX_UNAPPLIED);
    Unapplied.put(
        webhook,
        Poison.newBuilder().setPosition(position).setError("an operator gave up on it").build(),
        Poison.State.SKIPPED);
    // An attachment leaves out only what was listed when it began.
    webhook.getConsumptionBuilder().setAttached(false);
  }

  /** Every node proposes the same failure, so all but the first must alter nothing. */
  Propagator handlerFailed(Propagator propagator, Change.HandlerFailed failure) {
    String name = propagator.getName();
    if (!propagator.hasProjection() || propagator.getGeneration() != failure.getGeneration()) {
      throw wrongState(name, "projection \"" + name + "\" has been reset or replaced");
    }
    long position = failure.getPoison().getPosition();
    checkPosition(name, position, 1, head);
    if (Unapplied.indexOf(propagator, position) >= 0
        || propagator.getFault().getPosition() == position) {
      return propagator;
    }
    if (propagator.hasFault()) {
      throw wrongState(name, "projection \"" + name + "\" is faulted on another event");
    }
    Propagator.Builder next = propagator.toBuilder();
    Unapplied.parkOrFault(
        next, failure.getPoison().toBuilder().setLocal(failure.getLocal()).build());
    return next.build();
  }

  private static void checkDefinition(Change.PutPropagator put) {
    checkName(put.hasProjection() ? "projection" : "subscription", put.getName());
    if (put.hasProjection()) {
      if (put.getProjection().getSource().isBlank()) {
        throw invalid("source", "the projection's source is empty");
      }
      checkAtMost(
          "source",
          "the size of the source in bytes",
          put.getProjection().getSourceBytes().size(),
          MAX_DEFINITION_BYTES);
    } else if (put.hasSubscription()) {
      checkAtMost(
          "filter",
          "the size of the filter in bytes",
          put.getSubscription().getSerializedSize(),
          MAX_DEFINITION_BYTES);
    } else {
      throw invalid("definition", "a propagator must be a projection or a subscription");
    }
  }

  private Propagator.Builder create(Change.PutPropagator put) {
    checkAtMost(
        "propagators",
        "the number of projections and subscriptions",
        catalog.getPropagatorsCount() + 1L,
        MAX_PROPAGATORS);
    checkPosition(put.getName(), put.getAfter(), 0, head);
    Propagator.Builder created =
        restart(
            Propagator.newBuilder().setName(put.getName()).setParkOnError(put.getParkOnError()));
    return put.hasProjection()
        ? created
            .setProjection(put.getProjection())
            .setEmission(Emission.newBuilder().setOrigin(created.getGeneration()))
        : created
            .setSubscription(put.getSubscription())
            .setConsumption(
                Consumption.newBuilder()
                    .setEpoch(catalog.getRetiredEpoch())
                    .setCheckpoint(put.getAfter()));
  }

  private Propagator.Builder putGroup(@Nullable Propagator old, Change.PutPropagator put) {
    String name = put.getName();
    if (!put.getUpdates()) {
      if (old != null) {
        throw wrongState(name, "there is a " + kindOf(old) + " named \"" + name + "\" already");
      }
      return create(put);
    } else if (old == null || !old.getSubscription().hasGroup()) {
      throw unknownPropagator(name);
    }
    Group before = old.getSubscription().getGroup();
    Group.Builder group =
        put.getSubscription().getGroup().toBuilder().setStream(before.getStream());
    Propagator.Builder next = old.toBuilder();
    boolean movesStart =
        group.getFrom() != before.getFrom() || group.getFromEnd() != before.getFromEnd();
    if (movesStart && old.getConsumption().getHolder().isEmpty()) {
      checkPosition(name, put.getAfter(), 0, head);
      next.getConsumptionBuilder().setCheckpoint(put.getAfter());
      // The leader's tracker never takes progress back within a generation.
      next = put.getAfter() < old.getConsumption().getCheckpoint() ? restart(next) : next;
    } else {
      group.setFrom(before.getFrom()).setFromEnd(before.getFromEnd());
    }
    next.getSubscriptionBuilder().setGroup(group);
    return next;
  }

  private static String kindOf(Propagator propagator) {
    Subscription subscription = propagator.getSubscription();
    return propagator.hasProjection()
        ? "projection"
        : subscription.hasGroup()
            ? "group"
            : subscription.hasWebhook() ? "webhook" : "subscription";
  }

  private Propagator.Builder redefine(Propagator old, Change.PutPropagator put) {
    String name = old.getName();
    if (old.hasProjection() != put.hasProjection()
        || old.getSubscription().hasGroup()
        || old.getSubscription().hasWebhook() != put.getSubscription().hasWebhook()) {
      throw wrongState(
          name,
          "\"%s\" is a %s; delete it first, or choose another name".formatted(name, kindOf(old)));
    }
    if (old.hasSubscription()
        && !selection(old.getSubscription()).equals(selection(put.getSubscription()))) {
      throw wrongState(
          name,
          "subscription \"%s\" has another filter, and a filter cannot change; delete it first, or choose another name"
              .formatted(name));
    }
    Propagator.Builder redefined = old.toBuilder();
    if (old.hasSubscription()) {
      if (put.getSubscription().hasWebhook()) {
        redefined.getSubscriptionBuilder().setWebhook(put.getSubscription().getWebhook());
      }
      return redefined.setParkOnError(put.getParkOnError());
    }
    if (old.getProjection().getSource().equals(put.getProjection().getSource())) {
      return redefined
          .clearNext()
          .setProjection(put.getProjection())
          .setParkOnError(put.getParkOnError());
    }
    Propagator.Builder version =
        old.getNext().getProjection().equals(put.getProjection())
            ? old.getNext().toBuilder()
            : restart(Propagator.newBuilder().setName(name).setProjection(put.getProjection()));
    return redefined.setNext(version.setParkOnError(put.getParkOnError()));
  }

  Horizon.Builder horizon() {
    return Horizon.newBuilder().setAsOf(head).setTimeMicros(timeMicros);
  }

  private static List<Set<?>> selection(Subscription filter) {
    return List.of(
        Set.copyOf(filter.getStreamsList()),
        Set.copyOf(filter.getStreamPrefixesList()),
        Set.copyOf(filter.getTypesList()),
        Set.copyOf(filter.getQueryList()),
        Set.of(filter.getStreamPattern()),
        Set.of(filter.getTypePattern()));
  }

  private Propagator.Builder restart(Propagator.Builder propagator) {
    return propagator
        .setGeneration(catalog.getVersion() + 1)
        .setGenerationHead(head)
        .setHorizon(horizon())
        .clearFault()
        .clearUnapplied()
        .clearSkipsForgottenThrough();
  }

  /**
   * Parked events can be forgotten here because the new generation's progress starts at 0: it
   * passes each of them only by applying it or by parking it again.
   */
  private Propagator.Builder rebuild(Propagator.Builder projection) {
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
          Unapplied.indexOf(propagator, event.getPosition()), event.toBuilder().setState(state));
    }
    return propagator;
  }

  /** Whether a verdict has anything to decide for this propagator. */
  static boolean isBefore(Propagator propagator, Change.Verdict verdict) {
    return coversFault(propagator, verdict) || !parked(propagator, verdict).isEmpty();
  }

  /** The parked events, those being retried included, that a verdict is about. */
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

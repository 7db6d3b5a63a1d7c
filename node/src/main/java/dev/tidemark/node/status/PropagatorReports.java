package dev.tidemark.node.status;

import dev.tidemark.node.api.ApiMessages;
import dev.tidemark.node.api.CatalogMessages;
import dev.tidemark.node.api.Receipts;
import dev.tidemark.node.leader.LeaderTerm;
import dev.tidemark.node.webhook.Webhooks;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Policy;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.tracker.HeldEvent;
import dev.tidemark.policy.tracker.OldestWait;
import dev.tidemark.policy.tracker.PropagatorPosition;
import dev.tidemark.policy.tracker.PropagatorState;
import dev.tidemark.policy.tracker.Tracker;
import dev.tidemark.policy.tracker.WaitTotals;
import dev.tidemark.projections.Projections;
import dev.tidemark.projections.query.BuildProgress;
import dev.tidemark.runtime.Clock;
import dev.tidemark.v1.PolicyStatus;
import dev.tidemark.v1.StatusResponse;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reports how far each propagator has come, and which acknowledgements each policy holds. */
public final class PropagatorReports {
  private final Projections projections;
  private final Webhooks webhooks;
  private final Clock clock;

  public PropagatorReports(Projections projections, Webhooks webhooks, Clock clock) {
    this.projections = projections;
    this.webhooks = webhooks;
    this.clock = clock;
  }

  /** {@code term} is null on a node that does not lead, which then reports only what it knows. */
  void addTo(StatusResponse.Builder status, Catalog catalog, @Nullable LeaderTerm term) {
    for (Propagator propagator : new TreeMap<>(catalog.getPropagatorsMap()).values()) {
      var message =
          term == null
              ? CatalogMessages.propagator(
                  catalog, propagator, positionWithoutLeader(propagator), status.getHead())
              : describe(catalog, propagator, term, status.getHead());
      status.addPropagators(withLocalDetails(propagator, message));
    }
    for (Policy policy : new TreeMap<>(catalog.getPoliciesMap()).values()) {
      var entry = PolicyStatus.newBuilder().setPolicy(CatalogMessages.policy(policy));
      status.addPolicies(
          term == null ? entry : term.inspect(tracker -> withWaits(entry, policy, tracker)));
    }
  }

  /** A propagator as the leader knows it. */
  public static dev.tidemark.v1.Propagator.Builder describe(
      Catalog catalog, Propagator entry, LeaderTerm term, long head) {
    String name = entry.getName();
    var message =
        CatalogMessages.propagator(
            catalog, entry, term.inspect(tracker -> tracker.positionOf(name)), head);
    HeldEvent held = term.heldBy(name);
    if (held != null) {
      message.setHeld(Receipts.held(held));
    }
    BuildProgress rate = term.catchUpOf(name, head);
    if (rate != null) {
      message.getCatchUpBuilder().setEventsPerSecond(rate.eventsPerSecond());
      if (rate.timeLeft() != null) {
        message.getCatchUpBuilder().setTimeLeft(ApiMessages.duration(rate.timeLeft().toNanos()));
      }
    }
    return message;
  }

  private PolicyStatus.Builder withWaits(
      PolicyStatus.Builder entry, Policy policy, Tracker<?> tracker) {
    long now = clock.nanoTime();
    OldestWait oldest = tracker.oldest(policy, now);
    if (oldest != null) {
      entry
          .setOldestHeld(ApiMessages.duration(oldest.waitedNanos()))
          .addAllWaitingFor(oldest.waitingFor());
    }
    WaitTotals totals = tracker.totals(policy.getName());
    entry
        .getTotalsBuilder()
        .setSatisfied(totals.satisfied())
        .setUnsatisfied(totals.unsatisfied())
        .setWaited(
            com.google.protobuf.Duration.newBuilder()
                .setSeconds(totals.waited().toSeconds())
                .setNanos(totals.waited().toNanosPart()))
        .putAllPassedLast(totals.passedLast())
        .putAllMissed(totals.missed())
        .setReplicasLast(totals.replicasLast())
        .setRefused(totals.refused());
    return entry.setHeld(tracker.held(policy.getName())).addAllDown(tracker.down(policy, now));
  }

  /** Adds what only this node knows: delivery errors, build progress and late events. */
  private dev.tidemark.v1.Propagator.Builder withLocalDetails(
      Propagator entry, dev.tidemark.v1.Propagator.Builder message) {
    if (!entry.hasProjection()) {
      return message.setDeliveryError(webhooks.deliveryError(entry.getName()));
    }
    BuildProgress build =
        projections.buildProgress((entry.hasNext() ? entry.getNext() : entry).getGeneration());
    if (entry.hasNext()
        || (message.getState() == dev.tidemark.v1.PropagatorState.CATCHING_UP
            && build.position() < entry.getGenerationHead())) {
      message.setRebuild(CatalogMessages.rebuild(entry, build));
    }
    return message
        .setLateEvents(projections.lateEvents(entry.getName()))
        .setEventsProcessed(projections.eventsProcessed(entry.getName()));
  }

  /** Without a leader nothing is tracked, so nothing counts as running. */
  private PropagatorPosition positionWithoutLeader(Propagator propagator) {
    PropagatorState state =
        propagator.hasFault()
            ? PropagatorState.FAULTED
            : propagator.getPaused() ? PropagatorState.PAUSED : PropagatorState.OFFLINE;
    return new PropagatorPosition(
        state,
        propagator.hasProjection()
            ? projections.position(propagator.getName())
            : propagator.getConsumption().getCheckpoint());
  }
}

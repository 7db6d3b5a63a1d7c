package dev.tidemark.node.api;

import dev.tidemark.log.event.Filter;
import dev.tidemark.policy.catalog.PolicyLookup;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Policy;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.proto.Subscription;
import dev.tidemark.policy.tracker.PropagatorPosition;
import dev.tidemark.projections.query.BuildProgress;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.PoisonEvent;
import dev.tidemark.v1.Rebuild;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Converts between the API's messages and the catalog's. */
public final class CatalogMessages {
  private CatalogMessages() {}

  public static Policy policy(dev.tidemark.v1.Policy policy) {
    if (policy.getWhenDown() == dev.tidemark.v1.Policy.WhenDown.UNRECOGNIZED) {
      throw Errors.invalid("when_down", "when_down must be COMMIT or REJECT");
    }
    if (policy.getScope() == dev.tidemark.v1.Policy.Scope.UNRECOGNIZED) {
      throw Errors.invalid("scope", "scope must be LOG or STREAM");
    }
    long timeoutMillis =
        TimeUnit.NANOSECONDS.toMillis(ApiMessages.timeoutNanos(policy.getTimeout()));
    if (policy.hasTimeout() && timeoutMillis == 0) {
      throw Errors.invalid("timeout", "a policy's timeout must be at least 1 ms");
    }
    return Policy.newBuilder()
        .setName(policy.getName())
        .addAllAll(policy.getAllList())
        .setAny(policy.getAny())
        .addAllAnyOf(policy.getAnyOfList())
        .setReplicas(policy.getReplicas())
        .setAllReplicas(policy.getAllReplicas())
        .setTimeoutMillis(timeoutMillis)
        .addAllStreamPrefixes(policy.getStreamPrefixesList())
        .setRejectWhenDown(policy.getWhenDown() == dev.tidemark.v1.Policy.WhenDown.REJECT)
        .setStreamScope(policy.getScope() == dev.tidemark.v1.Policy.Scope.STREAM)
        .build();
  }

  public static dev.tidemark.v1.Policy policy(Policy policy) {
    var message =
        dev.tidemark.v1.Policy.newBuilder()
            .setName(policy.getName())
            .addAllAll(policy.getAllList())
            .setAny(policy.getAny())
            .addAllAnyOf(policy.getAnyOfList())
            .setTimeout(
                ApiMessages.duration(TimeUnit.MILLISECONDS.toNanos(policy.getTimeoutMillis())))
            .addAllStreamPrefixes(policy.getStreamPrefixesList())
            .setWhenDown(
                policy.getRejectWhenDown()
                    ? dev.tidemark.v1.Policy.WhenDown.REJECT
                    : dev.tidemark.v1.Policy.WhenDown.COMMIT);
    if (policy.getStreamScope()) {
      message.setScope(dev.tidemark.v1.Policy.Scope.STREAM);
    }
    if (policy.getAllReplicas()) {
      message.setAllReplicas(true);
    } else if (policy.getReplicas() > 0) {
      message.setReplicas(policy.getReplicas());
    }
    return message.build();
  }

  public static Change.PutPropagator.Builder put(String name, OnError onError) {
    if (onError == OnError.UNRECOGNIZED) {
      throw Errors.invalid("on_error", "on_error must be STOP or PARK");
    }
    return Change.PutPropagator.newBuilder().setName(name).setParkOnError(onError == OnError.PARK);
  }

  /** A change to fill in, which has the declaration if the request does. */
  public static Change.Builder declared(boolean hasDeclaration, dev.tidemark.v1.Declaration given) {
    var change = Change.newBuilder();
    if (hasDeclaration) {
      change
          .getDeclarationBuilder()
          .setVersion(given.getVersion())
          .setFingerprint(given.getFingerprint());
    }
    return change;
  }

  public static Subscription subscription(dev.tidemark.v1.Filter message) {
    Filter filter = ApiMessages.filter(message);
    return Subscription.newBuilder()
        .addAllStreams(filter.streams())
        .addAllStreamPrefixes(filter.streamPrefixes())
        .addAllTypes(filter.types())
        .setStreamPattern(message.getStreamPattern())
        .setTypePattern(message.getTypePattern())
        .setErasures(message.getErasures())
        .addAllQuery(
            filter.query().stream()
                .map(
                    item ->
                        dev.tidemark.policy.proto.QueryItem.newBuilder()
                            .addAllTypes(item.types())
                            .addAllTags(item.tags())
                            .build())
                .toList())
        .build();
  }

  public static OnError onError(Propagator propagator) {
    return propagator.getParkOnError() ? OnError.PARK : OnError.STOP;
  }

  public static dev.tidemark.v1.Propagator.Builder propagator(
      Catalog catalog, Propagator propagator, PropagatorPosition progress, long head) {
    var message =
        dev.tidemark.v1.Propagator.newBuilder()
            .setName(propagator.getName())
            .setState(Receipts.state(progress.state()))
            .setPosition(progress.position())
            .setLag(Math.max(0, head - progress.position()))
            .setOnError(onError(propagator))
            .setPaused(propagator.getPaused())
            .setParked(
                (int)
                    propagator.getUnappliedList().stream()
                        .filter(poison -> poison.getState() != Poison.State.SKIPPED)
                        .count())
            .addAllPolicies(PolicyLookup.naming(catalog, propagator.getName()));
    if (propagator.hasFault()) {
      message.setFault(fault(propagator));
    }
    if (propagator.hasProjection()) {
      return message.setKind(dev.tidemark.v1.Propagator.Kind.PROJECTION);
    }
    Subscription subscription = propagator.getSubscription();
    if (subscription.hasOptions()) {
      message.setOptions(OptionMessages.options(subscription.getOptions()));
    }
    subscription
        .getEarlierFiltersList()
        .forEach(earlier -> message.setFilterFrom(earlier.getThrough() + 1));
    var replacement = PolicyLookup.replacementBy(catalog, propagator.getName());
    if (replacement != null) {
      message
          .getReplacementBuilder()
          .setOld(replacement.getOld())
          .setWaitsNeedBoth(replacement.hasBothAfter());
    }
    message
        .getFilterBuilder()
        .addAllStreams(subscription.getStreamsList())
        .addAllStreamPrefixes(subscription.getStreamPrefixesList())
        .addAllTypes(subscription.getTypesList())
        .setStreamPattern(subscription.getStreamPattern())
        .setTypePattern(subscription.getTypePattern())
        .setErasures(subscription.getErasures())
        .addAllQuery(
            subscription.getQueryList().stream()
                .map(
                    item ->
                        dev.tidemark.v1.QueryItem.newBuilder()
                            .addAllTypes(item.getTypesList())
                            .addAllTags(item.getTagsList())
                            .build())
                .toList());
    return message
        .setKind(
            subscription.hasWebhook()
                ? dev.tidemark.v1.Propagator.Kind.WEBHOOK
                : subscription.hasGroup()
                    ? dev.tidemark.v1.Propagator.Kind.GROUP
                    : dev.tidemark.v1.Propagator.Kind.SUBSCRIPTION)
        .setUrl(subscription.getWebhook().getUrl())
        .setCheckpoint(propagator.getConsumption().getCheckpoint())
        .setEpoch(propagator.getConsumption().getEpoch());
  }

  public static Rebuild rebuild(Propagator projection, BuildProgress build) {
    var rebuild =
        Rebuild.newBuilder().setNewVersion(projection.hasNext()).setPosition(build.position());
    if (projection.getNext().hasFault()) {
      return rebuild.setFault(fault(projection.getNext()).setNewVersion(true)).build();
    }
    if (build.timeLeft() != null) {
      rebuild.setTimeLeft(ApiMessages.duration(build.timeLeft().toNanos()));
    }
    return rebuild.setEventsPerSecond(build.eventsPerSecond()).build();
  }

  public static PoisonEvent.Builder fault(Propagator propagator) {
    return poison(propagator.getFault()).setState(PoisonEvent.State.FAULTING);
  }

  public static List<PoisonEvent> poisonEvents(Propagator propagator) {
    var events = new ArrayList<PoisonEvent>();
    propagator.getUnappliedList().forEach(poison -> events.add(poison(poison).build()));
    if (propagator.hasFault()) {
      events.add(fault(propagator).build());
    }
    if (propagator.hasNext()) {
      poisonEvents(propagator.getNext())
          .forEach(event -> events.add(event.toBuilder().setNewVersion(true).build()));
    }
    events.sort(Comparator.comparingLong(PoisonEvent::getPosition));
    return events;
  }

  private static PoisonEvent.Builder poison(Poison poison) {
    return PoisonEvent.newBuilder()
        .setPosition(poison.getPosition())
        .setStream(poison.getStream())
        .setType(poison.getType())
        .setError(poison.getError())
        .setState(PoisonEvent.State.valueOf(poison.getState().name()));
  }

  /** The streams that one version of a projection may read. */
  public static Filter selectionOf(Propagator version) {
    return new Filter(
        version.getProjection().getStreamsList(),
        version.getProjection().getStreamPrefixesList(),
        List.of());
  }
}

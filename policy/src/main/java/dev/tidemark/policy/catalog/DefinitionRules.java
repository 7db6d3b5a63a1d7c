package dev.tidemark.policy.catalog;

import static dev.tidemark.policy.catalog.CatalogLimits.MAX_DEFINITION_BYTES;
import static dev.tidemark.policy.catalog.CatalogLimits.MAX_PROPAGATORS;
import static dev.tidemark.policy.catalog.RefusedException.checkAtMost;
import static dev.tidemark.policy.catalog.RefusedException.checkName;
import static dev.tidemark.policy.catalog.RefusedException.checkPosition;
import static dev.tidemark.policy.catalog.RefusedException.invalid;
import static dev.tidemark.policy.catalog.RefusedException.unknownPropagator;
import static dev.tidemark.policy.catalog.RefusedException.wrongState;

import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.ConsumerOptions;
import dev.tidemark.policy.proto.Consumption;
import dev.tidemark.policy.proto.Emission;
import dev.tidemark.policy.proto.Group;
import dev.tidemark.policy.proto.Projection;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.proto.Subscription;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How propagators are created and redefined, for one change to {@code catalog} at {@code head}. */
record DefinitionRules(PropagatorRules rules, Catalog catalog, long head) {
  Catalog put(Change.PutPropagator put) {
    checkDefinition(put);
    Propagator old = catalog.getPropagatorsMap().get(put.getName());
    Propagator.Builder next;
    if (put.getSubscription().hasGroup()) {
      next = putGroup(old, put);
    } else {
      next = old == null ? create(put) : redefine(old, put);
    }
    if (put.hasSubscription()) {
      setOptions(next.getSubscriptionBuilder(), put.getSubscription());
      next.getSubscriptionBuilder().setErasures(put.getSubscription().getErasures());
      if (old != null
          && !old.getSubscription().getErasures()
          && put.getSubscription().getErasures()) {
        next.setUntoldThrough(FilterRules.reached(old.getConsumption(), head));
      }
    } else if (put.hasNoPersonalData()) {
      setNoPersonalData(next, put.getNoPersonalData());
    }
    return catalog.toBuilder().putPropagators(put.getName(), next.build()).build();
  }

  private void setNoPersonalData(Propagator.Builder projection, boolean holdsNone) {
    if (holdsNone == projection.getNoPersonalData()) {
      return;
    }
    projection.setNoPersonalData(holdsNone);
    for (Propagator.Builder version :
        projection.hasNext()
            ? List.of(projection, projection.getNextBuilder())
            : List.of(projection)) {
      if (holdsNone) {
        rules.repairs().dropErasures(version);
      } else {
        rules.repairs().missedErasures(version);
      }
    }
  }

  static Propagator encryptSecret(Propagator webhook, Change.EncryptSecret change) {
    String secret = webhook.getSubscription().getWebhook().getSecret();
    if (secret.isEmpty() || !secret.equals(change.getSecret())) {
      throw wrongState(change.getName(), "\"" + change.getName() + "\" has another secret now");
    }
    Propagator.Builder next = webhook.toBuilder();
    next.getSubscriptionBuilder()
        .getWebhookBuilder()
        .clearSecret()
        .setEncryptedSecret(change.getEncrypted());
    return next.build();
  }

  /** Empty options are not stored, so a subscription without any is as release 0.1.0 stores it. */
  private static void setOptions(Subscription.Builder stored, Subscription given) {
    ConsumerOptions options = (given.hasOptions() ? given : stored.build()).getOptions();
    if (options.equals(ConsumerOptions.getDefaultInstance())) {
      stored.clearOptions();
    } else {
      stored.setOptions(options);
    }
  }

  private static void checkDefinition(Change.PutPropagator put) {
    checkName(put.hasProjection() ? "projection" : "subscription", put.getName());
    if (put.hasProjection()) {
      if (put.getProjection().getSource().isBlank()
          && put.getProjection().getDialect() != Projection.Dialect.KURRENTDB) {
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
    checkPosition(put.getName(), put.getEmitAfter(), 0, head);
    if (put.getFilterFrom() > 1) {
      throw wrongState(
          put.getName(), "\"" + put.getName() + "\" is new, so its filter holds from the start");
    }
    Propagator.Builder created =
        rules.restart(
            Propagator.newBuilder().setName(put.getName()).setParkOnError(put.getParkOnError()));
    return put.hasProjection()
        ? created
            .setProjection(put.getProjection())
            .setEmission(
                Emission.newBuilder()
                    .setOrigin(created.getGeneration())
                    .setThrough(put.getEmitAfter()))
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
      next = put.getAfter() < old.getConsumption().getCheckpoint() ? rules.restart(next) : next;
    } else {
      group.setFrom(before.getFrom()).setFromEnd(before.getFromEnd());
    }
    next.getSubscriptionBuilder().setGroup(group);
    return next;
  }

  static String kindOf(Propagator propagator) {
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
    Propagator.Builder redefined = old.toBuilder();
    if (old.hasSubscription()) {
      if (!FilterRules.selectTheSame(old.getSubscription(), put.getSubscription())) {
        redefined.setSubscription(FilterRules.change(old, put, head));
      }
      if (put.getSubscription().hasWebhook()) {
        redefined.getSubscriptionBuilder().setWebhook(put.getSubscription().getWebhook());
      }
      return redefined.setParkOnError(put.getParkOnError());
    }
    // Putting the serving source calls a new version off, but a rebuild only if that has failed.
    boolean rebuilds =
        old.getNext().getProjection().equals(put.getProjection()) && !old.getNext().hasFault();
    if (old.getProjection().getSource().equals(put.getProjection().getSource())
        && old.getProjection().getDialect() == put.getProjection().getDialect()
        && !rebuilds) {
      return redefined
          .clearNext()
          .setProjection(put.getProjection())
          .setParkOnError(put.getParkOnError());
    }
    Propagator.Builder version =
        old.getNext().getProjection().equals(put.getProjection())
            ? old.getNext().toBuilder()
            : rules.restart(
                Propagator.newBuilder().setName(name).setProjection(put.getProjection()));
    return redefined.setNext(version.setParkOnError(put.getParkOnError()));
  }
}

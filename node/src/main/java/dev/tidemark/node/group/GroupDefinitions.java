package dev.tidemark.node.group;

import dev.tidemark.cluster.commit.ReadBarrier;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.read.StreamSource;
import dev.tidemark.node.admin.CatalogAdmin;
import dev.tidemark.node.api.ApiMessages;
import dev.tidemark.node.api.CatalogMessages;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.api.OptionMessages;
import dev.tidemark.node.read.ReadPool;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.policy.proto.Subscription;
import dev.tidemark.v1.Group;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.PropagatorResponse;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Creates and changes consumer groups in the catalog. */
public final class GroupDefinitions {
  private static final int DEFAULT_RETRIES = 10;
  private static final long DEFAULT_TIMEOUT_MILLIS = 30_000;

  private final EventLog log;
  private final CatalogAdmin catalog;
  private final Ledger ledger;
  private final ReadBarrier barrier;
  private final ReadPool readPool;

  public GroupDefinitions(
      EventLog log, CatalogAdmin catalog, Ledger ledger, ReadBarrier barrier, ReadPool readPool) {
    this.log = log;
    this.catalog = catalog;
    this.ledger = ledger;
    this.barrier = barrier;
    this.readPool = readPool;
  }

  /** Creates a group, or changes an existing one if {@code updates} is true. */
  public CompletableFuture<PropagatorResponse> put(
      Group group, boolean updates, long deadlineNanos) {
    Subscription.Builder selection =
        CatalogMessages.subscription(group.getFilter()).toBuilder().setGroup(rules(group));
    if (group.hasRetryFor()) {
      selection
          .getOptionsBuilder()
          .setRetryForMillis(OptionMessages.retryForMillis(group.getRetryFor()));
    }
    if (!updates && !group.getStream().isEmpty()) {
      StreamSource.filterOf(group.getStream());
      if (!ApiMessages.filter(group.getFilter().toBuilder().clearErasures().build())
          .equals(Filter.ALL)) {
        throw Errors.invalid("filter", "a filter cannot go with a stream");
      }
    }
    return barrier
        .catchUp(deadlineNanos)
        .thenCompose(
            applied ->
                readPool.submit(
                    () ->
                        startPosition(
                            group,
                            updates
                                ? entry(group.getName()).getSubscription().getGroup().getStream()
                                : group.getStream())))
        .thenCompose(
            after ->
                catalog.change(
                    Change.newBuilder()
                        .setPutPropagator(
                            CatalogMessages.put(group.getName(), OnError.PARK)
                                .setSubscription(selection)
                                .setAfter(after)
                                .setUpdates(updates)),
                    deadlineNanos))
        .thenApply(changed -> PropagatorResponse.getDefaultInstance());
  }

  /** The position after which the group begins. */
  private long startPosition(Group group, String stream) {
    long head = log.head();
    if (group.getFromEnd()) {
      return head;
    } else if (stream.isEmpty() && group.getFrom() - 1 > head) {
      // Such a position comes from another log. The group would skip every event before it.
      throw Errors.pastHead(group.getFrom(), head);
    }
    return stream.isEmpty()
        ? Math.max(0, group.getFrom() - 1)
        : log.source(stream).positionThrough(group.getFrom() - 1, head);
  }

  private static dev.tidemark.policy.proto.Group.Builder rules(Group group) {
    if (group.getStrategy() == Group.Strategy.UNRECOGNIZED) {
      throw Errors.invalid(
          "strategy", "strategy must be ROUND_ROBIN, SINGLE, PINNED or PINNED_BY_CORRELATION");
    }
    long timeoutNanos =
        ApiMessages.notNegative("message_timeout", ApiMessages.nanos(group.getMessageTimeout()));
    return dev.tidemark.policy.proto.Group.newBuilder()
        .setStream(group.getStream())
        .setFrom(ApiMessages.notNegative("from", group.getFrom()))
        .setFromEnd(group.getFromEnd())
        .setStrategyValue(group.getStrategyValue())
        .setMessageTimeoutMillis(
            group.hasMessageTimeout()
                ? TimeUnit.NANOSECONDS.toMillis(timeoutNanos + 999_999)
                : DEFAULT_TIMEOUT_MILLIS)
        .setMaxRetries(
            group.hasMaxRetries()
                ? (int) ApiMessages.notNegative("max_retries", group.getMaxRetries())
                : DEFAULT_RETRIES)
        .setMaxMembers((int) ApiMessages.notNegative("max_members", group.getMaxMembers()))
        .setResolveLinks(group.getResolveLinks())
        .putAllLabels(group.getLabelsMap());
  }

  /** The group's entry in the catalog. Throws if there is no group of that name. */
  Propagator entry(String name) {
    Propagator entry =
        ledger.catalog().getPropagatorsOrDefault(name, Propagator.getDefaultInstance());
    if (!entry.getSubscription().hasGroup()) {
      throw Errors.unknownPropagator("group", name);
    }
    return entry;
  }
}

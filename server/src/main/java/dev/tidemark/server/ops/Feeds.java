package dev.tidemark.server.ops;

import dev.tidemark.cluster.Cluster;
import dev.tidemark.cluster.peer.UnavailableException;
import dev.tidemark.cluster.proto.Lineage;
import dev.tidemark.log.Event;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.Filter;
import dev.tidemark.log.Page;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.subscriptions.Consumer;
import dev.tidemark.subscriptions.ConsumerOutlet;
import dev.tidemark.subscriptions.Flow;
import dev.tidemark.subscriptions.Outlet;
import dev.tidemark.subscriptions.Subscriptions;
import dev.tidemark.v1.ConsumeRequest;
import dev.tidemark.v1.Delivery;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.Start;
import dev.tidemark.v1.SubscribeRequest;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/** Starts subscriptions, once their starting point is known to belong to this log. */
public final class Feeds {
  private final Cluster cluster;
  private final EventLog log;
  private final Subscriptions subscriptions;

  Feeds(Cluster cluster, EventLog log, Subscriptions subscriptions) {
    this.cluster = cluster;
    this.log = log;
    this.subscriptions = subscriptions;
  }

  public CompletableFuture<Flow> subscribe(SubscribeRequest request, Outlet outlet) {
    Filter filter = Wire.filter(request.getFilter());
    return check(request.getStart())
        .thenApply(after -> subscriptions.subscribe(filter, after, outlet));
  }

  public CompletableFuture<Consumer> consume(ConsumeRequest.Attach request, ConsumerOutlet outlet) {
    return check(request.getStart())
        .thenApply(
            after -> {
              String name = request.getName();
              Propagator entry = cluster.catalog().getPropagatorsMap().get(name);
              if (entry != null && entry.getSubscription().hasWebhook()) {
                throw new ApiException(
                    Errors.error(
                            Reason.WRONG_STATE,
                            '"' + name + "\" is a webhook, which only the leader consumes")
                        .setName(name));
              }
              return subscriptions.consume(
                  name, request.hasStart() ? OptionalLong.of(after) : OptionalLong.empty(), outlet);
            });
  }

  private CompletableFuture<Long> check(Start start) {
    long after = Wire.notNegative("after", start.getAfter());
    return cluster
        .catchUp(Deadlines.distant())
        .thenApply(
            applied -> {
              Lineage lineage = cluster.lineage();
              String given = start.getLogId();
              long shared =
                  given.isEmpty() || given.equals(lineage.getLogId())
                      ? Long.MAX_VALUE
                      : lineage.getAncestorsOrDefault(given, 0);
              if (after > shared) {
                throw new ApiException(
                    Errors.error(
                            Reason.WRONG_LOG,
                            "position "
                                + after
                                + " belongs to log "
                                + Errors.cut(given)
                                + ", but this is log "
                                + lineage.getLogId()
                                + (shared == 0
                                    ? ""
                                    : ", restored from that one at position " + shared)
                                + ". Rebuild the read model.")
                        .setPosition(after)
                        .setHead(log.head()));
              }
              if (after > log.head()) {
                throw Errors.pastHead(after, log.head());
              }
              return after;
            });
  }

  /** Every subscription that fails comes by here. */
  public void failed(Throwable cause) {
    cluster.failIfStorage(cause);
  }

  public boolean isCutOff() {
    return cluster.isCutOff();
  }

  public static UnavailableException cutOff() {
    return new UnavailableException("this node has lost touch with the leader: resume at another");
  }

  public String logId() {
    return cluster.lineage().getLogId();
  }

  /**
   * Throws on a heartbeat that would tell a subscriber that all is well while the log moves on
   * without this node.
   */
  public Delivery delivery(Page page, long duplicatesThrough) {
    if (page.atEnd() && page.events().isEmpty() && isCutOff()) {
      throw cutOff();
    }
    var delivery =
        Delivery.newBuilder()
            .setThrough(page.through())
            .setCaughtUp(page.atEnd())
            .setLogId(logId());
    for (Event event : page.events()) {
      delivery.addEvents(
          Wire.event(event).setPossibleDuplicate(event.position() <= duplicatesThrough));
    }
    return delivery.build();
  }
}

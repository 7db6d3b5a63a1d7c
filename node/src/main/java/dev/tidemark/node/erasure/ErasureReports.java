package dev.tidemark.node.erasure;

import dev.tidemark.cluster.commit.ReadBarrier;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.event.ErasureEvents;
import dev.tidemark.log.event.ErasureOrder;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.QueryItem;
import dev.tidemark.node.api.ApiException;
import dev.tidemark.node.api.ApiMessages;
import dev.tidemark.node.api.CatalogMessages;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.read.ReadPool;
import dev.tidemark.node.retention.StorageControl;
import dev.tidemark.policy.catalog.ErasureRules;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.subscriptions.named.SubscriptionFilter;
import dev.tidemark.v1.Erasure;
import dev.tidemark.v1.Erasure.Reader;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.ListErasuresRequest;
import dev.tidemark.v1.ListErasuresResponse;
import dev.tidemark.v1.StorageStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/**
 * Lists erasures: what the log records of each, and how far those have come that were not done when
 * that was written.
 */
public record ErasureReports(
    EventLog log, Ledger ledger, StorageControl storage, ReadBarrier barrier, ReadPool readPool) {
  private static final int DEFAULT_LIMIT = 20;
  private static final int MAX_LIMIT = 100;

  /** With the details of 1,000 propagators for one more erasure, an answer stays within 4 MiB. */
  private static final int MAX_BYTES = 1 << 20;

  private static final List<String> NEVER_REACHED =
      List.of(
          "exports made so far, backups until they are next updated, and copies of backups",
          "other readers' copies, nodes that have left the cluster, and what scripts have written to a node's own log",
          "the names of streams, and the events' ids, types, commit times and hashes of their tags and correlation ids");

  public CompletableFuture<ListErasuresResponse> list(
      ListErasuresRequest request, long deadlineNanos) {
    long through = ApiMessages.notNegative("through", request.getThrough());
    if (ApiMessages.notNegative("limit", request.getLimit()) > MAX_LIMIT) {
      throw new ApiException(
          Errors.error(Reason.LIMIT_EXCEEDED, "a list holds at most " + MAX_LIMIT + " erasures")
              .setName("limit")
              .setLimit(MAX_LIMIT));
    }
    int limit = request.getLimit() == 0 ? DEFAULT_LIMIT : request.getLimit();
    return barrier
        .catchUp(deadlineNanos)
        .thenCompose(applied -> storage.status(deadlineNanos))
        .thenCompose(
            nodes ->
                readPool.submit(() -> list(through == 0 ? log.head() : through, limit, nodes)));
  }

  private ListErasuresResponse list(long through, int limit, StorageStatus nodes) {
    var list = ListErasuresResponse.newBuilder();
    var ordered = new QueryItem(List.of(ErasureEvents.ORDERED), List.of());
    int bytes = 0;
    for (long from = through; from > 0 && list.getErasuresCount() < limit && bytes < MAX_BYTES; ) {
      List<Event> found = ErasureReach.read(log, from, true, ordered, 1);
      from = found.isEmpty() ? 0 : found.get(0).position() - 1;
      if (!found.isEmpty()
          && found.get(0).body().tags().isEmpty()) { // A follow-up has its erasure's tag.
        Erasure erasure = describe(found.get(0), nodes);
        bytes += erasure.getSerializedSize();
        list.addErasures(erasure);
      }
    }
    return list.build();
  }

  private Erasure describe(Event event, StorageStatus nodes) {
    ErasureOrder order = ErasureOrder.parse(event.body().data());
    Catalog catalog = ledger.catalog();
    ErasureReach reach = ErasureReach.of(log, event.position());
    var erasure =
        Erasure.newBuilder()
            .setPosition(event.position())
            .setTime(ApiMessages.timestamp(event.commitTimeMicros()))
            .setUser(order.user())
            .setStream(order.stream())
            .setTagHash(order.tagHash())
            .setKeepFacts(order.keepFacts())
            .setEverywhere(order.everywhere())
            .setEvents(reach.events())
            .setStreams(reach.streams())
            .setFurtherEvents(reach.furtherEvents());
    if (!order.everywhere()) {
      erasure.addNotReached("the error texts of poison events, and events that wait in a spool");
    }
    erasure.addAllNotReached(NEVER_REACHED);
    List<Reader> now =
        new ReaderStates(order, reach, log.erased().hasLinks(reach.orders().last()), true)
            .in(catalog);
    Event end = reach.end();
    if (end == null) {
      nodes
          .getNodesList()
          .forEach(
              node ->
                  erasure
                      .addNodesBuilder()
                      .setId(node.getId())
                      .setDone(node.getErasedThrough() >= reach.orders().last()));
      return erasure.addAllPropagators(now).build();
    }
    ErasureEnd recorded = ErasureEnd.of(end);
    recorded.nodes().forEach(node -> erasure.addNodesBuilder().setId(node).setDone(true));
    recorded
        .propagators()
        .forEach(reader -> erasure.addPropagators(latest(reader.toMessage(), now)));
    return erasure.setFinishTime(ApiMessages.timestamp(end.commitTimeMicros())).build();
  }

  /** A propagator that was not done when the record ended may be by now. */
  private static Reader latest(Reader recorded, List<Reader> now) {
    boolean done =
        recorded.getState() == Reader.State.CLEANED
            || recorded.getState() == Reader.State.CONFIRMED;
    return now.stream()
        .filter(reader -> !done && reader.getName().equals(recorded.getName()))
        .findAny()
        .orElse(recorded);
  }

  /** Where the data of an erased stream may live on, if the erasure stops at the log. */
  List<String> notReachedFrom(String stream) {
    var places = new ArrayList<String>();
    for (Propagator entry : new TreeMap<>(ledger.catalog().getPropagatorsMap()).values()) {
      if (entry.hasProjection()
          && ErasureRules.mayHaveRead(entry.getProjection(), List.of(stream), false)) {
        places.add(
            "projection \"%s\": its state and the events that it emitted, which --everywhere would reach"
                .formatted(entry.getName()));
      } else if (entry.hasSubscription()
          && SubscriptionFilter.byLastPosition(entry.getSubscription()).values().stream()
              .anyMatch(filter -> filter.selectsFrom(stream))) {
        places.add(
            "subscription \"%s\": whatever its consumers have stored%s"
                .formatted(
                    entry.getName(),
                    entry.getSubscription().getErasures()
                        ? ", until they handle the notice that it gets"
                        : ""));
      }
      if (CatalogMessages.poisonEvents(entry).stream()
          .anyMatch(poison -> poison.getStream().equals(stream))) {
        places.add(
            "the error texts of the poison events of \"%s\", until it is reset"
                .formatted(entry.getName()));
      }
    }
    places.add("events that wait in a spool");
    places.addAll(NEVER_REACHED);
    return places;
  }
}

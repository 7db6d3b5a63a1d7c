package dev.tidemark.node.admin;

import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.cluster.NodeUnavailableException;
import dev.tidemark.cluster.commit.CatalogProposals;
import dev.tidemark.cluster.commit.ReadBarrier;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.event.Event;
import dev.tidemark.node.api.ApiException;
import dev.tidemark.node.api.ApiMessages;
import dev.tidemark.node.api.CatalogMessages;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.api.LevelCheck;
import dev.tidemark.node.api.OptionMessages;
import dev.tidemark.node.read.ReadPool;
import dev.tidemark.policy.catalog.CatalogChanges;
import dev.tidemark.policy.catalog.FirstRules;
import dev.tidemark.policy.catalog.Refusal;
import dev.tidemark.policy.proto.Catalog;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Policy;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.projections.Projections;
import dev.tidemark.runtime.NodeThread;
import dev.tidemark.runtime.Worker;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.ListPoisonResponse;
import dev.tidemark.v1.ListPoliciesResponse;
import dev.tidemark.v1.PoisonEvent;
import dev.tidemark.v1.Projection;
import dev.tidemark.v1.PutSubscriptionRequest;
import dev.tidemark.v1.ReplaceSubscriptionRequest;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** Reads and changes the catalog of policies and propagators. */
public final class CatalogAdmin implements AutoCloseable {
  /** Far above any valid change, and far below a Raft entry's limit. */
  private static final int MAX_CHANGE_BYTES = 1 << 20;

  private final Ledger ledger;
  private final ReadBarrier barrier;
  private final CatalogProposals proposals;
  private final LevelCheck levels;
  private final ReadPool readPool;
  private final EventLog log;
  private final Projections projections;

  private final Worker compiler;

  public CatalogAdmin(
      EventLog log,
      Projections projections,
      Ledger ledger,
      ReadBarrier barrier,
      CatalogProposals proposals,
      ReadPool readPool,
      LevelCheck levels) {
    this.levels = levels;

    this.log = log;
    this.ledger = ledger;
    this.barrier = barrier;
    this.proposals = proposals;
    this.readPool = readPool;
    this.projections = projections;
    compiler = levels.scheduler().worker(NodeThread.SCRIPT_CHECK);
  }

  /** Completes with the catalog, once it includes the change. */
  public CompletableFuture<Catalog> change(Change.Builder builder, long deadlineNanos) {
    Change change = builder.build();
    if (change.getSerializedSize() > MAX_CHANGE_BYTES) {
      throw new ApiException(
          Errors.error(Reason.LIMIT_EXCEEDED, "the request is larger than any definition can be")
              .setLimit(MAX_CHANGE_BYTES));
    }
    FeatureLevel.Need need = FeatureLevel.neededBy(change);
    if (need != null) {
      return levels
          .require(need.level(), need.feature(), deadlineNanos)
          .thenCompose(understood -> propose(change, deadlineNanos));
    } else if (levels.isAt(FeatureLevel.CONSUMER_OPTIONS)
        || !change.getPutPropagator().getSubscription().hasOptions()) {
      return propose(change, deadlineNanos);
    }
    return barrier
        .catchUp(deadlineNanos)
        .thenCompose(
            applied ->
                propose(
                    levels.isAt(FeatureLevel.CONSUMER_OPTIONS)
                        ? change
                        : FirstRules.withoutEmptyOptions(change),
                    deadlineNanos));
  }

  private CompletableFuture<Catalog> propose(Change change, long deadlineNanos) {
    var attempts = new AtomicInteger();
    return proposals
        .propose(change, deadlineNanos, attempts::incrementAndGet)
        .thenApply(
            refusal -> {
              boolean changed = refusal.isPresent() && refusal.get().kind() == Refusal.Kind.CHANGED;
              if (refusal.isPresent() && attempts.get() > 1) {
                Catalog catalog = ledger.catalog();
                if (changed && PutConditions.isInEffect(change, catalog, log.head())) {
                  return catalog;
                }
                // The first attempt may have made the change, and so caused this refusal.
                throw new NodeUnavailableException(
                    "the leader changed, so the change may or may not have been made: "
                        + refusal.get().message());
              } else if (refusal.isPresent()) {
                throw new ApiException(Errors.of(refusal.get()).setProvisional(changed));
              }
              return ledger.catalog();
            });
  }

  public CompletableFuture<dev.tidemark.v1.Policy> putPolicy(
      dev.tidemark.v1.Policy request, long deadlineNanos) {
    Policy policy = CatalogMessages.policy(request);
    var change = CatalogMessages.declared(request.hasDeclaration(), request.getDeclaration());
    PutConditions.addTo(change, request);
    return change(change.setPutPolicy(policy), deadlineNanos)
        .thenApply(
            catalog ->
                CatalogMessages.policy(catalog.getPoliciesOrDefault(policy.getName(), policy)));
  }

  public CompletableFuture<ListPoliciesResponse> listPolicies(long deadlineNanos) {
    return catalog(deadlineNanos)
        .thenApply(
            catalog ->
                ListPoliciesResponse.newBuilder()
                    .addAllPolicies(
                        new TreeMap<>(catalog.getPoliciesMap())
                            .values().stream().map(CatalogMessages::policy).toList())
                    .build());
  }

  public CompletableFuture<Catalog> putSubscription(
      PutSubscriptionRequest request, long deadlineNanos) {
    var put =
        CatalogMessages.put(request.getName(), request.getOnError())
            .setSubscription(CatalogMessages.subscription(request.getFilter()));
    if (request.hasOptions()) {
      put.getSubscriptionBuilder().setOptions(OptionMessages.options(request.getOptions()));
    }
    if (request.hasFilterFrom()) {
      put.setFilterFrom(ApiMessages.notNegative("filter_from", request.getFilterFrom()));
    }
    return change(
        CatalogMessages.declared(request.hasDeclaration(), request.getDeclaration())
            .setPutPropagator(put),
        deadlineNanos);
  }

  /** Completes once the replacement has begun. The leader carries it through. */
  public CompletableFuture<Catalog> replaceSubscription(
      ReplaceSubscriptionRequest request, long deadlineNanos) {
    var replace =
        Change.Replace.newBuilder()
            .setOld(request.getOld())
            .setSuccessor(request.getSuccessor())
            .setCancel(request.getCancel());
    return change(Change.newBuilder().setReplace(replace), deadlineNanos);
  }

  public CompletableFuture<Catalog> putProjection(Projection request, long deadlineNanos) {
    return Dialects.choose(
            levels,
            ledger,
            request.getName(),
            request.getSource(),
            request.getDialect(),
            deadlineNanos)
        .thenCompose(
            definition ->
                checkAndPut(
                    request,
                    CatalogMessages.put(request.getName(), request.getOnError())
                        .setProjection(definition),
                    deadlineNanos));
  }

  private CompletableFuture<Catalog> checkAndPut(
      Projection request, Change.PutPropagator.Builder put, long deadlineNanos) {
    if (request.hasNoPersonalData()) {
      put.setNoPersonalData(request.getNoPersonalData());
    }
    var change =
        CatalogMessages.declared(request.hasDeclaration(), request.getDeclaration())
            .setPutPropagator(put);
    requireWellFormed(change.build());
    PutConditions.addTo(change, request);
    put.setEmitAfter(ApiMessages.notNegative("emit_after", request.getEmitAfter()));
    return compiler
        .supply(() -> projections.check(put.getName(), put.getProjection()))
        .thenCompose(
            checked -> change(change.setPutPropagator(put.setProjection(checked)), deadlineNanos));
  }

  /**
   * Applying a put to an empty catalog checks only its name and size. That comes first, so that no
   * script is run for a request that is malformed.
   */
  static void requireWellFormed(Change put) {
    Refusal malformed = CatalogChanges.apply(Catalog.getDefaultInstance(), put, 0, 0).refusal();
    if (malformed != null) {
      throw new ApiException(Errors.of(malformed));
    }
  }

  public CompletableFuture<Projection> getProjection(String name, long deadlineNanos) {
    return propagator("projection", name, deadlineNanos)
        .thenApply(
            found -> {
              if (!found.hasProjection()) {
                throw Errors.unknownPropagator("projection", name);
              }
              Propagator latest = found.hasNext() ? found.getNext() : found;
              var projection =
                  Projection.newBuilder()
                      .setName(name)
                      .setSource(latest.getProjection().getSource())
                      .setDialect(Dialects.shown(latest.getProjection().getDialect()))
                      .setOnError(CatalogMessages.onError(latest));
              return (found.getNoPersonalData() ? projection.setNoPersonalData(true) : projection)
                  .build();
            });
  }

  public CompletableFuture<ListPoisonResponse> listPoison(String name, long deadlineNanos) {
    return propagator("propagator", name, deadlineNanos)
        .thenApply(found -> CatalogMessages.poisonEvents(found))
        .thenCompose(
            events ->
                readPool.submit(
                    () ->
                        ListPoisonResponse.newBuilder()
                            .addAllEvents(events.stream().map(this::withNames).toList())
                            .build()));
  }

  /** Reads the event's stream and type from the log, since a long list keeps only positions. */
  private PoisonEvent withNames(PoisonEvent poison) {
    Event event = poison.getStream().isEmpty() ? log.eventAt(poison.getPosition()) : null;
    return event == null
        ? poison
        : poison.toBuilder().setStream(event.stream()).setType(event.body().type()).build();
  }

  private CompletableFuture<Propagator> propagator(String kind, String name, long deadlineNanos) {
    return catalog(deadlineNanos)
        .thenApply(
            catalog -> {
              Propagator found = catalog.getPropagatorsMap().get(name);
              if (found == null) {
                throw Errors.unknownPropagator(kind, name);
              }
              return found;
            });
  }

  private CompletableFuture<Catalog> catalog(long deadlineNanos) {
    return barrier.catchUp(deadlineNanos).thenApply(applied -> ledger.catalog());
  }

  @Override
  public void close() {
    compiler.close();
  }
}

package dev.tidemark.node.admin;

import dev.tidemark.cluster.commit.ReadBarrier;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.node.read.ReadPool;
import dev.tidemark.policy.catalog.repair.Repairs;
import dev.tidemark.policy.proto.Change;
import dev.tidemark.policy.proto.Poison;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.v1.Dialect;
import dev.tidemark.v1.PreviewRebuildRequest;
import dev.tidemark.v1.Projection;
import dev.tidemark.v1.PropagatorResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** The changes that make a projection fold events again. Each answers with what is lost by that. */
public record Rebuilds(
    RebuildLosses losses,
    CatalogAdmin catalog,
    Ledger ledger,
    ReadBarrier barrier,
    ReadPool readPool,
    Scheduler scheduler) {
  /**
   * A reset and a retry wait this long for their effect, so that a caller's next query usually sees
   * it.
   */
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private static final Duration POLL = Duration.ofMillis(20);

  /** Left of the caller's deadline for the answer. */
  private static final Duration MARGIN = Duration.ofMillis(500);

  /** The warning is empty for a subscription, and for a name that is not in use. */
  public CompletableFuture<PropagatorResponse> preview(
      PreviewRebuildRequest request, long deadlineNanos) {
    return barrier
        .catchUp(deadlineNanos)
        .thenCompose(
            applied ->
                readPool.submit(
                    () -> PropagatorResponse.newBuilder().setWarning(lossOf(request)).build()));
  }

  private String lossOf(PreviewRebuildRequest request) {
    Propagator entry = entry(request.getName());
    if (!entry.hasProjection() || (request.hasSource() && serves(entry, request))) {
      return "";
    }
    return request.hasRetry() ? losses.ofRetry(entry, request.getRetry()) : losses.ofBuild(entry);
  }

  private static boolean serves(Propagator entry, PreviewRebuildRequest put) {
    return put.getSource().equals(entry.getProjection().getSource())
        && (put.getDialect() == Dialect.DIALECT_UNSPECIFIED
            || put.getDialect() == Dialects.shown(entry.getProjection().getDialect()));
  }

  public CompletableFuture<PropagatorResponse> put(Projection projection, long deadlineNanos) {
    return warned(
        about(projection.getName())
            .setSource(projection.getSource())
            .setDialectValue(projection.getDialectValue()),
        () -> catalog.putProjection(projection, deadlineNanos),
        deadlineNanos);
  }

  public CompletableFuture<PropagatorResponse> rebuild(String name, long deadlineNanos) {
    return warned(
        about(name),
        () -> catalog.change(Change.newBuilder().setRebuild(name), deadlineNanos),
        deadlineNanos);
  }

  public CompletableFuture<PropagatorResponse> reset(String name, long deadlineNanos) {
    Predicate<Propagator> building =
        entry -> entry.hasNext() && !entry.getNext().hasFault() && !entry.getPaused();
    return warned(
        about(name),
        () -> changeAndWait(Change.newBuilder().setReset(name), name, building, deadlineNanos),
        deadlineNanos);
  }

  public CompletableFuture<PropagatorResponse> retry(
      Change.Verdict.Builder verdict, long deadlineNanos) {
    String name = verdict.getName();
    Predicate<Propagator> retrying =
        entry ->
            entry.hasRepair()
                && !Repairs.isHalted(entry, entry.getPaused())
                && entry.getUnappliedList().stream()
                    .anyMatch(poison -> poison.getState() == Poison.State.RETRYING);
    return warned(
        about(name).setRetry(verdict.getPosition()),
        () -> changeAndWait(Change.newBuilder().setRetry(verdict), name, retrying, deadlineNanos),
        deadlineNanos);
  }

  private static PreviewRebuildRequest.Builder about(String name) {
    return PreviewRebuildRequest.newBuilder().setName(name);
  }

  private CompletableFuture<PropagatorResponse> warned(
      PreviewRebuildRequest.Builder about,
      Supplier<CompletableFuture<?>> change,
      long deadlineNanos) {
    return preview(about.build(), deadlineNanos)
        .thenCompose(warning -> change.get().thenApply(changed -> warning));
  }

  private CompletableFuture<Boolean> changeAndWait(
      Change.Builder change, String name, Predicate<Propagator> busy, long deadlineNanos) {
    long giveUpNanos = scheduler.clock().atMost(deadlineNanos - MARGIN.toNanos(), PATIENCE);
    return catalog
        .change(change, deadlineNanos)
        .thenCompose(changed -> waitWhile(name, busy, giveUpNanos));
  }

  private CompletableFuture<Boolean> waitWhile(
      String name, Predicate<Propagator> busy, long giveUpNanos) {
    return busy.test(entry(name)) && !scheduler.clock().hasReached(giveUpNanos)
        ? scheduler.delay(POLL).thenCompose(waited -> waitWhile(name, busy, giveUpNanos))
        : CompletableFuture.completedFuture(true);
  }

  private Propagator entry(String name) {
    return ledger.catalog().getPropagatorsOrDefault(name, Propagator.getDefaultInstance());
  }
}

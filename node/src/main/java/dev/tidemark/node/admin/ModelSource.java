package dev.tidemark.node.admin;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.tidemark.cluster.commit.ReadBarrier;
import dev.tidemark.cluster.ledger.Ledger;
import dev.tidemark.log.EventLog;
import dev.tidemark.node.api.ApiException;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.read.ReadPool;
import dev.tidemark.policy.proto.Propagator;
import dev.tidemark.projections.Projections;
import dev.tidemark.projections.store.ModelCheckpoint;
import dev.tidemark.projections.store.ModelId;
import dev.tidemark.projections.store.StateTransfer;
import dev.tidemark.runtime.Scheduler;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.ReadModelRequest;
import dev.tidemark.v1.ReadModelResponse;
import java.nio.BufferUnderflowException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Gives a backup this node's copies of the query models, by the transfer that other nodes use too.
 */
public record ModelSource(
    EventLog log,
    Projections projections,
    Ledger ledger,
    ReadBarrier barrier,
    ReadPool readPool,
    Scheduler scheduler) {
  /** A model that is still being built after this long is taken as far as it has come. */
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  public CompletableFuture<ReadModelResponse> read(ReadModelRequest request, long deadlineNanos) {
    String name = request.getProjection();
    if (!request.getNext().isEmpty()) {
      StateTransfer.Request next = decode(request.getNext());
      return readPool.submit(() -> response(next, part(name, next)).build());
    }
    return barrier
        .catchUp(deadlineNanos)
        .thenCompose(applied -> caughtUp(find(name), deadlineNanos))
        .thenCompose(waited -> readPool.submit(() -> firstPart(find(name))));
  }

  private static StateTransfer.Request decode(ByteString next) {
    try {
      return StateTransfer.Request.decode(next.toByteArray());
    } catch (BufferUnderflowException e) {
      throw Errors.invalid("next", "next is not from an earlier answer");
    }
  }

  private Propagator find(String name) {
    Propagator entry = ledger.catalog().getPropagatorsMap().get(name);
    if (entry == null || !entry.hasProjection()) {
      throw Errors.unknownPropagator("projection", name);
    }
    return entry;
  }

  private CompletableFuture<Boolean> caughtUp(Propagator entry, long deadlineNanos) {
    return scheduler
        .failAt(
            projections.whenPassed(entry.getName(), entry.getGeneration(), log.head()),
            scheduler.clock().atMost(deadlineNanos, PATIENCE),
            () -> unavailable(entry.getName()))
        .handle((passed, behind) -> true);
  }

  private ReadModelResponse firstPart(Propagator entry) {
    if (projections.isStuck(entry.getGeneration())) {
      throw unavailable(entry.getName());
    }
    var unused =
        projections.get(
            entry.getName(), entry.getGeneration(), "", false); // It throws during a rebuild.
    ModelId model = ModelId.of(entry);
    var request =
        new StateTransfer.Request(
            model, entry.getHorizon().getSequence(), -1, 0, model.checkpointKey());
    StateTransfer.Part part = part(entry.getName(), request);
    ModelCheckpoint at =
        part.entries().isEmpty()
            ? ModelCheckpoint.START
            : ModelCheckpoint.decode(part.entries().get(1));
    return response(request, part)
        .setGeneration(model.generation())
        .setHorizon(at.horizon())
        .setPosition(at.position())
        .build();
  }

  private StateTransfer.Part part(String name, StateTransfer.Request request) {
    StateTransfer.Part part = StateTransfer.Part.decode(projections.sendState(request.encode()));
    if (part.ticket() <= 0) {
      throw unavailable(name);
    }
    return part;
  }

  private static ReadModelResponse.Builder response(
      StateTransfer.Request request, StateTransfer.Part part) {
    var response =
        ReadModelResponse.newBuilder()
            .setEntries(UnsafeByteOperations.unsafeWrap(part.encodeEntries()));
    return part.entries().isEmpty()
        ? response
        : response.setNext(ByteString.copyFrom(part.next(request).encode()));
  }

  private static ApiException unavailable(String name) {
    return new ApiException(
        Errors.error(
                Reason.PROJECTION_BEHIND,
                "this node has no whole copy of projection \"" + name + "\" to give now")
            .setName(name));
  }
}

package dev.tidemark.kurrent;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.Value;
import dev.tidemark.kurrent.call.Caller;
import dev.tidemark.kurrent.call.Reply;
import dev.tidemark.kurrent.convert.EventConversion;
import dev.tidemark.kurrent.convert.JsonConversion;
import dev.tidemark.kurrent.convert.KurrentErrors;
import dev.tidemark.kurrent.convert.NativeCallException;
import dev.tidemark.v1.Dialect;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.ListPropagatorsRequest;
import dev.tidemark.v1.ListPropagatorsResponse;
import dev.tidemark.v1.Projection;
import dev.tidemark.v1.ProjectionsGrpc;
import dev.tidemark.v1.Propagator;
import dev.tidemark.v1.PropagatorRequest;
import dev.tidemark.v1.PropagatorResponse;
import dev.tidemark.v1.PropagatorState;
import dev.tidemark.v1.PropagatorsGrpc;
import dev.tidemark.v1.QueryRequest;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.CreateReq;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.CreateResp;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.DeleteReq;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.DeleteResp;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.DisableReq;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.DisableResp;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.EnableReq;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.EnableResp;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.ResetReq;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.ResetResp;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.ResultReq;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.ResultResp;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.StateReq;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.StateResp;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.StatisticsReq;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.StatisticsResp;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.UpdateReq;
import io.kurrent.dbclient.proto.projections.Projectionmanagement.UpdateResp;
import io.kurrent.dbclient.proto.shared.Shared;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Manages and queries projections. */
final class KurrentProjectionsService
    extends io.kurrent.dbclient.proto.projections.ProjectionsGrpc.ProjectionsImplBase {
  /** KurrentDB's system projections whose streams are served from indexes. */
  private static final List<String> ALWAYS_ON =
      List.of("$by_category", "$by_correlation_id", "$by_event_type", "$streams");

  @Override
  public void create(CreateReq request, StreamObserver<CreateResp> observer) {
    CreateReq.Options options = request.getOptions();
    Reply.answer(
        observer,
        caller -> {
          if (!options.hasContinuous()) {
            throw KurrentErrors.unsupported("one-time or transient projections");
          }
          String name = requireUserProjection(options.getContinuous().getName());
          return list(caller)
              .thenCompose(
                  all -> {
                    if (all.stream().anyMatch(other -> other.getName().equals(name))) {
                      throw Status.ALREADY_EXISTS
                          .withDescription("Conflict: a propagator named \"" + name + "\" exists")
                          .asRuntimeException();
                    }
                    return put(
                        caller,
                        Projection.newBuilder()
                            .setName(name)
                            .setSource(options.getQuery())
                            .setDialect(Dialect.KURRENTDB)
                            .build());
                  })
              .thenApply(done -> CreateResp.getDefaultInstance());
        });
  }

  @Override
  public void update(UpdateReq request, StreamObserver<UpdateResp> observer) {
    UpdateReq.Options options = request.getOptions();
    Reply.answer(
        observer,
        caller ->
            caller
                .callUnary(
                    ProjectionsGrpc.getGetProjectionMethod(),
                    named(requireUserProjection(options.getName())))
                .thenCompose(old -> put(caller, updated(old, options.getQuery())))
                .thenApply(done -> UpdateResp.getDefaultInstance()));
  }

  /** A projection keeps its dialect, except that a changed source leaves the first. */
  private static Projection updated(Projection old, String source) {
    boolean leavesFirst = old.getDialect() == Dialect.FIRST && !source.equals(old.getSource());
    return old.toBuilder()
        .setSource(source)
        .setDialect(leavesFirst ? Dialect.KURRENTDB : old.getDialect())
        .build();
  }

  /**
   * While a cluster is being upgraded and has no dialects yet, the source runs as it did before.
   */
  private static CompletableFuture<PropagatorResponse> put(Caller caller, Projection projection) {
    return caller
        .callUnary(ProjectionsGrpc.getPutProjectionMethod(), projection)
        .exceptionallyCompose(
            failure ->
                NativeCallException.is(failure, Error.Reason.WRONG_STATE)
                    ? caller.callUnary(
                        ProjectionsGrpc.getPutProjectionMethod(),
                        projection.toBuilder().clearDialect().build())
                    : CompletableFuture.failedFuture(failure))
        .exceptionally(
            failure -> {
              throw NativeCallException.is(failure, Error.Reason.BAD_SCRIPT)
                  ? Status.FAILED_PRECONDITION
                      .withDescription(NativeCallException.errorOf(failure).getMessage())
                      .asRuntimeException()
                  : KurrentErrors.passOn(failure);
            });
  }

  @Override
  public void delete(DeleteReq request, StreamObserver<DeleteResp> observer) {
    Reply.answer(
        observer,
        caller -> {
          String name = request.getOptions().getName();
          return find(caller, name)
              .thenCompose(
                  projection ->
                      // The deletion of one that a policy names is refused, so its streams must
                      // stay.
                      request.getOptions().getDeleteEmittedStreams()
                              && projection.getPoliciesCount() == 0
                          ? EmittedStreams.delete(caller, name)
                          : completedFuture(true))
              .thenCompose(
                  done ->
                      caller.callUnary(PropagatorsGrpc.getDeletePropagatorMethod(), named(name)))
              .thenApply(done -> DeleteResp.getDefaultInstance());
        });
  }

  @Override
  public void disable(DisableReq request, StreamObserver<DisableResp> observer) {
    Reply.answer(
        observer,
        caller ->
            change(
                    caller,
                    request.getOptions().getName(),
                    PropagatorsGrpc.getPauseMethod(),
                    projection -> projection.getState() != PropagatorState.PAUSED)
                .thenApply(done -> DisableResp.getDefaultInstance()));
  }

  @Override
  public void enable(EnableReq request, StreamObserver<EnableResp> observer) {
    String name = request.getOptions().getName();
    Reply.answer(
        observer,
        caller ->
            ALWAYS_ON.contains(name)
                ? list(caller).thenApply(all -> EnableResp.getDefaultInstance())
                : change(
                        caller,
                        name,
                        PropagatorsGrpc.getResumeMethod(),
                        KurrentProjectionsService::isHalted)
                    .thenApply(done -> EnableResp.getDefaultInstance()));
  }

  @Override
  public void reset(ResetReq request, StreamObserver<ResetResp> observer) {
    Reply.answer(
        observer,
        caller ->
            change(
                    caller,
                    request.getOptions().getName(),
                    PropagatorsGrpc.getResetMethod(),
                    projection -> true)
                .thenApply(done -> ResetResp.getDefaultInstance()));
  }

  /**
   * Looks the projection up first, since the native methods would change any kind of propagator.
   */
  private static CompletableFuture<PropagatorResponse> change(
      Caller caller,
      String name,
      MethodDescriptor<PropagatorRequest, PropagatorResponse> method,
      Predicate<Propagator> isNeeded) {
    return find(caller, name)
        .thenCompose(
            projection ->
                isNeeded.test(projection)
                    ? caller.callUnary(method, named(name))
                    : completedFuture(PropagatorResponse.getDefaultInstance()));
  }

  @Override
  public void statistics(StatisticsReq request, StreamObserver<StatisticsResp> observer) {
    var reply = new Reply<>(observer);
    Caller caller = Caller.current();
    reply.when(
        () -> select(caller, request.getOptions()),
        projections -> {
          projections.forEach(projection -> reply.send(statistics(projection)));
          reply.complete();
        });
  }

  private static CompletableFuture<List<Propagator>> select(
      Caller caller, StatisticsReq.Options options) {
    if (options.hasName() && !ALWAYS_ON.contains(options.getName())) {
      return find(caller, options.getName()).thenApply(List::of);
    }
    return list(caller)
        .thenApply(
            all ->
                Stream.concat(
                        ALWAYS_ON.stream()
                            .map(name -> Propagator.newBuilder().setName(name).build()),
                        all.stream().filter(KurrentProjectionsService::isProjection))
                    .filter(one -> !options.hasTransient() && !options.hasOneTime())
                    .filter(one -> !options.hasName() || one.getName().equals(options.getName()))
                    .toList());
  }

  private static StatisticsResp statistics(Propagator projection) {
    long position = projection.getPosition();
    long head = position + projection.getLag();
    String place = "C:" + position + "/P:" + position;
    boolean badUpdate = projection.getRebuild().hasFault();
    return StatisticsResp.newBuilder()
        .setDetails(
            StatisticsResp.Details.newBuilder()
                .setName(projection.getName())
                .setEffectiveName(projection.getName())
                .setMode("Continuous")
                .setStatus(
                    switch (projection.getState()) {
                      case PAUSED -> "Stopped";
                      case FAULTED -> "Faulted";
                      default -> badUpdate ? "Faulted" : "Running";
                    })
                .setStateReason(
                    (badUpdate ? projection.getRebuild().getFault() : projection.getFault())
                        .getError())
                .setPosition(place)
                .setLastCheckpoint(place)
                .setEventsProcessedAfterRestart(projection.getEventsProcessed())
                .setProgress(head == 0 ? 100 : 100f * position / head))
        .build();
  }

  @Override
  public void state(StateReq request, StreamObserver<StateResp> observer) {
    StateReq.Options o = request.getOptions();
    Reply.answer(
        observer,
        caller ->
            query(caller, row(o.getName(), o.getPartition()).setUntransformed(true))
                .thenApply(state -> StateResp.newBuilder().setState(state).build()));
  }

  @Override
  public void result(ResultReq request, StreamObserver<ResultResp> observer) {
    ResultReq.Options o = request.getOptions();
    Reply.answer(
        observer,
        caller ->
            query(caller, row(o.getName(), o.getPartition()))
                .thenApply(result -> ResultResp.newBuilder().setResult(result).build()));
  }

  private static QueryRequest.Builder row(String projection, String partition) {
    return QueryRequest.newBuilder()
        .setProjection(requireUserProjection(projection))
        .setKey(partition);
  }

  private static CompletableFuture<Value> query(Caller caller, QueryRequest.Builder row) {
    return caller
        .callUnary(ProjectionsGrpc.getQueryMethod(), row.build())
        .exceptionallyCompose(
            failure -> {
              if (!NativeCallException.errorOf(failure).getHalted()) {
                throw KurrentErrors.passOn(failure);
              }
              row.getFreshnessBuilder().setAllowStale(true);
              return caller.callUnary(ProjectionsGrpc.getQueryMethod(), row.build());
            })
        .thenApply(
            rows ->
                JsonConversion.value(rows.getRowsCount() == 0 ? "{}" : rows.getRows(0).getState()));
  }

  /** Projections have no subsystem that could be stuck, so this only shows that they are served. */
  @Override
  public void restartSubsystem(Shared.Empty request, StreamObserver<Shared.Empty> observer) {
    Reply.answer(observer, caller -> list(caller).thenApply(all -> EventConversion.EMPTY));
  }

  private static CompletableFuture<List<Propagator>> list(Caller caller) {
    return caller
        .callUnary(
            PropagatorsGrpc.getListPropagatorsMethod(), ListPropagatorsRequest.getDefaultInstance())
        .thenApply(ListPropagatorsResponse::getPropagatorsList);
  }

  private static CompletableFuture<Propagator> find(Caller caller, String name) {
    requireUserProjection(name);
    return list(caller)
        .thenApply(
            all ->
                all.stream()
                    .filter(one -> isProjection(one) && one.getName().equals(name))
                    .findAny()
                    .orElseThrow(
                        () ->
                            Status.NOT_FOUND
                                .withDescription("there is no projection named \"" + name + "\"")
                                .asRuntimeException()));
  }

  private static String requireUserProjection(String name) {
    if (name.length() > 255) {
      throw KurrentErrors.invalid("the projection's name is too long");
    } else if (name.startsWith("$")) {
      throw KurrentErrors.unsupported(
          ALWAYS_ON.contains(name)
              ? "changing or querying " + name + ", which is always on"
              : "the system projection " + name);
    }
    return name;
  }

  private static PropagatorRequest named(String name) {
    return PropagatorRequest.newBuilder().setName(name).build();
  }

  private static boolean isProjection(Propagator propagator) {
    return propagator.getKind() == Propagator.Kind.PROJECTION;
  }

  private static boolean isHalted(Propagator projection) {
    return projection.getState() == PropagatorState.PAUSED
        || projection.getState() == PropagatorState.FAULTED;
  }
}

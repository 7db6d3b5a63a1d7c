package dev.tidemark.kurrent.group;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.tidemark.kurrent.call.Caller;
import dev.tidemark.kurrent.call.Reply;
import dev.tidemark.kurrent.convert.DuplicateMessages;
import dev.tidemark.kurrent.convert.EventConversion;
import dev.tidemark.kurrent.convert.KurrentErrors;
import dev.tidemark.kurrent.convert.NativeCallException;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Group;
import dev.tidemark.v1.GroupInfo;
import dev.tidemark.v1.GroupsGrpc;
import dev.tidemark.v1.PoisonRequest;
import dev.tidemark.v1.PropagatorRequest;
import dev.tidemark.v1.PropagatorResponse;
import dev.tidemark.v1.PropagatorsGrpc;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.CreateReq;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.CreateResp;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.DeleteReq;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.DeleteResp;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.GetInfoReq;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.GetInfoResp;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.ListReq;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.ListResp;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.ReadReq;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.ReadResp;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.ReplayParkedReq;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.ReplayParkedResp;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.UpdateReq;
import io.kurrent.dbclient.proto.persistentsubscriptions.Persistent.UpdateResp;
import io.kurrent.dbclient.proto.persistentsubscriptions.PersistentSubscriptionsGrpc;
import io.kurrent.dbclient.proto.shared.Shared;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Persistent subscriptions, which are consumer groups. */
public final class PersistentSubscriptionsService
    extends PersistentSubscriptionsGrpc.PersistentSubscriptionsImplBase {
  @Override
  public void create(CreateReq request, StreamObserver<CreateResp> observer) {
    Reply.answer(
        observer,
        caller -> {
          Group group = GroupSettings.group(request.getOptions());
          GroupKey key = GroupKey.of(group);
          return create(caller, group, key.preferredName())
              .exceptionallyCompose(
                  failure -> {
                    if (!NativeCallException.is(failure, Error.Reason.WRONG_STATE)) {
                      throw KurrentErrors.passOn(failure);
                    }
                    return create(caller, group, key.hashedName());
                  })
              .exceptionally(
                  failure -> {
                    throw NativeCallException.is(failure, Error.Reason.WRONG_STATE)
                        ? key.exists()
                        : refusal(key, failure);
                  });
        });
  }

  private static CompletableFuture<CreateResp> create(Caller caller, Group group, String name) {
    GroupKey key = GroupKey.of(group);
    return key.lookUp(caller)
        .thenCompose(
            found -> {
              if (found.isPresent()) {
                throw key.exists();
              }
              return caller.callUnary(
                  GroupsGrpc.getCreateGroupMethod(), group.toBuilder().setName(name).build());
            })
        .thenApply(done -> CreateResp.getDefaultInstance());
  }

  @Override
  public void update(UpdateReq request, StreamObserver<UpdateResp> observer) {
    Reply.answer(
        observer,
        caller -> {
          Group group =
              GroupSettings.group(
                  DuplicateMessages.convert(request, CreateReq.parser()).getOptions());
          return change(
              caller,
              GroupKey.of(group),
              info ->
                  caller.callUnary(
                      GroupsGrpc.getUpdateGroupMethod(),
                      group.toBuilder().setName(info.getGroup().getName()).build()),
              UpdateResp.getDefaultInstance());
        });
  }

  @Override
  public void delete(DeleteReq request, StreamObserver<DeleteResp> observer) {
    DeleteReq.Options o = request.getOptions();
    Reply.answer(
        observer,
        caller ->
            change(
                caller,
                GroupKey.of(o.hasAll(), o.getStreamIdentifier(), o.getGroupName()),
                info ->
                    caller.callUnary(
                        PropagatorsGrpc.getDeletePropagatorMethod(),
                        PropagatorRequest.newBuilder().setName(info.getGroup().getName()).build()),
                DeleteResp.getDefaultInstance()));
  }

  @Override
  public void replayParked(ReplayParkedReq request, StreamObserver<ReplayParkedResp> observer) {
    ReplayParkedReq.Options o = request.getOptions();
    Reply.answer(
        observer,
        caller ->
            change(
                caller,
                GroupKey.of(o.hasAll(), o.getStreamIdentifier(), o.getGroupName()),
                info -> replay(caller, info, o),
                ReplayParkedResp.getDefaultInstance()));
  }

  private static CompletableFuture<PropagatorResponse> replay(
      Caller caller, GroupInfo info, ReplayParkedReq.Options options) {
    if (info.getPropagator().getParked() == 0
        || (options.hasStopAt() && options.getStopAt() == 0)) {
      return completedFuture(PropagatorResponse.getDefaultInstance());
    }
    var retry = PoisonRequest.newBuilder().setName(info.getGroup().getName());
    if (options.getStopAt() > 0) {
      retry.setAtMost((int) Math.min(options.getStopAt(), Integer.MAX_VALUE));
    }
    return caller.callUnary(PropagatorsGrpc.getRetryMethod(), retry.build());
  }

  private static <T> CompletableFuture<T> change(
      Caller caller,
      GroupKey key,
      Function<GroupInfo, CompletableFuture<PropagatorResponse>> action,
      T response) {
    return key.find(caller)
        .thenCompose(action)
        .handle(
            (done, failure) -> {
              if (failure == null) {
                return response;
              }
              throw NativeCallException.is(failure, Error.Reason.UNKNOWN_PROPAGATOR)
                  ? key.doesNotExist()
                  : refusal(key, failure);
            });
  }

  /** KurrentDB counts a start past the log's head among the settings that it refuses. */
  private static RuntimeException refusal(GroupKey key, Throwable failure) {
    return KurrentErrors.of(failure).getStatus().getCode() == Status.Code.OUT_OF_RANGE
        ? key.failed(NativeCallException.errorOf(failure).getMessage())
        : KurrentErrors.passOn(failure);
  }

  @Override
  public StreamObserver<ReadReq> read(StreamObserver<ReadResp> observer) {
    return new MemberCall(Caller.current(), new Reply<>(observer));
  }

  @Override
  public void getInfo(GetInfoReq request, StreamObserver<GetInfoResp> observer) {
    GetInfoReq.Options o = request.getOptions();
    Reply.answer(
        observer,
        caller ->
            GroupKey.of(o.hasAll(), o.getStreamIdentifier(), o.getGroupName())
                .find(caller)
                .thenApply(
                    info ->
                        GetInfoResp.newBuilder()
                            .setSubscriptionInfo(GroupSettings.info(info))
                            .build()));
  }

  @Override
  public void list(ListReq request, StreamObserver<ListResp> observer) {
    Reply.answer(
        observer,
        caller -> GroupKey.list(caller).thenApply(all -> listing(all, request.getOptions())));
  }

  private static ListResp listing(List<GroupInfo> all, ListReq.Options options) {
    List<GroupInfo> chosen = all;
    if (options.hasListForStream()) {
      ListReq.StreamOption source = options.getListForStream();
      String stream = GroupKey.streamOf(source.hasAll(), source.getStream());
      chosen = all.stream().filter(info -> info.getGroup().getStream().equals(stream)).toList();
      if (chosen.isEmpty()) {
        throw new GroupKey(stream, "").doesNotExist();
      }
    }
    return ListResp.newBuilder()
        .addAllSubscriptions(chosen.stream().map(GroupSettings::info).toList())
        .build();
  }

  /** Groups have no subsystem that could be stuck, so this only shows that they are served. */
  @Override
  public void restartSubsystem(Shared.Empty request, StreamObserver<Shared.Empty> observer) {
    Reply.answer(observer, caller -> GroupKey.list(caller).thenApply(all -> EventConversion.EMPTY));
  }
}

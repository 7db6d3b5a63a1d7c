package dev.tidemark.kurrent;

import dev.tidemark.v1.DeleteStreamRequest;
import dev.tidemark.v1.RetentionGrpc;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import io.kurrent.dbclient.proto.shared.Shared;
import io.kurrent.dbclient.proto.streams.StreamsGrpc;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.AppendReq;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.AppendResp;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.BatchAppendReq;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.BatchAppendResp;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.DeleteReq;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.DeleteResp;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadReq;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadResp;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.TombstoneReq;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.TombstoneResp;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** Reads, appends and deletes. */
final class StreamsService extends StreamsGrpc.StreamsImplBase {
  private final Room room;

  StreamsService(Room room) {
    this.room = room;
  }

  @Override
  public void read(ReadReq request, StreamObserver<ReadResp> observer) {
    var reply = new Reply<>(observer);
    try {
      var wanted = ReadOptions.of(request.getOptions());
      if (wanted.given().hasSubscription()) {
        new SubscribeCall(Caller.current(), wanted, reply).begin();
      } else {
        ReadCall.begin(Caller.current(), wanted, reply);
      }
    } catch (StatusRuntimeException refused) {
      reply.fail(refused);
    }
  }

  @Override
  public StreamObserver<AppendReq> append(StreamObserver<AppendResp> observer) {
    return new AppendCall(room, observer);
  }

  @Override
  public StreamObserver<BatchAppendReq> batchAppend(StreamObserver<BatchAppendResp> observer) {
    return new BatchCall(room, observer);
  }

  @Override
  public void delete(DeleteReq request, StreamObserver<DeleteResp> observer) {
    DeleteReq.Options o = request.getOptions();
    long expected =
        Expected.of(o.hasRevision(), o.getRevision(), o.hasNoStream(), o.hasStreamExists());
    Reply.answer(
        observer,
        caller ->
            remove(caller, deletion(o.getStreamIdentifier(), expected))
                .thenApply(
                    position ->
                        DeleteResp.newBuilder()
                            .setPosition(
                                DeleteResp.Position.newBuilder()
                                    .setCommitPosition(position)
                                    .setPreparePosition(position))
                            .build()));
  }

  @Override
  public void tombstone(TombstoneReq request, StreamObserver<TombstoneResp> observer) {
    TombstoneReq.Options o = request.getOptions();
    long expected =
        Expected.of(o.hasRevision(), o.getRevision(), o.hasNoStream(), o.hasStreamExists());
    Reply.answer(
        observer,
        caller ->
            remove(caller, deletion(o.getStreamIdentifier(), expected).setTombstone(true))
                .thenApply(
                    position ->
                        TombstoneResp.newBuilder()
                            .setPosition(
                                TombstoneResp.Position.newBuilder()
                                    .setCommitPosition(position)
                                    .setPreparePosition(position))
                            .build()));
  }

  private static DeleteStreamRequest.Builder deletion(
      Shared.StreamIdentifier stream, long expected) {
    return DeleteStreamRequest.newBuilder()
        .setStream(StreamNames.ofUser(StreamNames.of(stream)))
        .setExpectation(Expected.toNative(expected))
        .setId(UUID.randomUUID().toString());
  }

  private static CompletableFuture<Long> remove(Caller caller, DeleteStreamRequest.Builder order) {
    return caller
        .ask(RetentionGrpc.getDeleteStreamMethod(), order.setPolicy(caller.policy()).build())
        .handle(
            (receipt, failure) -> {
              if (failure == null) {
                return receipt.getPosition();
              } else if (!Refused.errorOf(failure).hasConflict()) {
                throw Failures.passOn(failure);
              }
              // For an absent stream, the native error names an expectation of its own.
              throw Refused.conflict(
                  order.getStream(),
                  Expected.of(order.getExpectation()),
                  Expected.actual(Refused.errorOf(failure).getConflict()));
            });
  }
}

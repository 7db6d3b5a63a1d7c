package dev.tidemark.kurrent;

import dev.tidemark.kurrent.append.AppendCall;
import dev.tidemark.kurrent.append.AppendMemory;
import dev.tidemark.kurrent.append.BatchAppendCall;
import dev.tidemark.kurrent.call.Caller;
import dev.tidemark.kurrent.call.Reply;
import dev.tidemark.kurrent.convert.ExpectedRevision;
import dev.tidemark.kurrent.convert.KurrentErrors;
import dev.tidemark.kurrent.convert.NativeCallException;
import dev.tidemark.kurrent.convert.StreamNames;
import dev.tidemark.kurrent.group.ParkedStream;
import dev.tidemark.kurrent.read.FiniteReadCall;
import dev.tidemark.kurrent.read.ReadOptions;
import dev.tidemark.kurrent.read.SubscribeCall;
import dev.tidemark.v1.DeleteStreamRequest;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.RetentionGrpc;
import dev.tidemark.v1.SetMetadataRequest;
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
import java.util.concurrent.CompletableFuture;

/** Reads, appends and deletes. */
final class KurrentStreamsService extends StreamsGrpc.StreamsImplBase {
  private final AppendMemory memory;

  KurrentStreamsService(AppendMemory memory) {
    this.memory = memory;
  }

  @Override
  public void read(ReadReq request, StreamObserver<ReadResp> observer) {
    var reply = new Reply<>(observer);
    try {
      var wanted = ReadOptions.of(request.getOptions());
      if (wanted.given().hasSubscription()) {
        new SubscribeCall(Caller.current(), wanted, reply).begin();
      } else if (StreamNames.holdsParked(wanted.stream())) {
        ParkedStream.read(Caller.current(), wanted, reply);
      } else {
        FiniteReadCall.begin(Caller.current(), wanted, reply);
      }
    } catch (StatusRuntimeException refused) {
      reply.fail(refused);
    }
  }

  @Override
  public StreamObserver<AppendReq> append(StreamObserver<AppendResp> observer) {
    return new AppendCall(memory, observer);
  }

  @Override
  public StreamObserver<BatchAppendReq> batchAppend(StreamObserver<BatchAppendResp> observer) {
    return new BatchAppendCall(memory, observer);
  }

  @Override
  public void delete(DeleteReq request, StreamObserver<DeleteResp> observer) {
    DeleteReq.Options o = request.getOptions();
    long expected =
        ExpectedRevision.of(o.hasRevision(), o.getRevision(), o.hasNoStream(), o.hasStreamExists());
    Reply.answer(
        observer,
        caller ->
            softDelete(caller, o.getStreamIdentifier(), expected)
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
        ExpectedRevision.of(o.hasRevision(), o.getRevision(), o.hasNoStream(), o.hasStreamExists());
    Reply.answer(
        observer,
        caller ->
            remove(caller, deletion(caller, o.getStreamIdentifier(), expected).setTombstone(true))
                .thenApply(
                    position ->
                        TombstoneResp.newBuilder()
                            .setPosition(
                                TombstoneResp.Position.newBuilder()
                                    .setCommitPosition(position)
                                    .setPreparePosition(position))
                            .build()));
  }

  private static CompletableFuture<Long> softDelete(
      Caller caller, Shared.StreamIdentifier stream, long expected) {
    if (StreamNames.holdsParked(StreamNames.of(stream))) {
      return ParkedStream.delete(caller, StreamNames.of(stream), expected);
    }
    DeleteStreamRequest.Builder request = deletion(caller, stream, expected);
    return remove(caller, request)
        .exceptionallyCompose(
            failure -> {
              Error error = NativeCallException.errorOf(failure);
              if (!error.hasConflict()
                  || error.getConflict().hasActualRevision()
                  || (expected != ExpectedRevision.ANY && expected != ExpectedRevision.NO_STREAM)) {
                throw KurrentErrors.passOn(failure);
              }
              return giveMetadata(caller, request.getStream())
                  .thenCompose(done -> remove(caller, request));
            });
  }

  /** The native call deletes a stream that was never written only if it has metadata. */
  private static CompletableFuture<Boolean> giveMetadata(Caller caller, String stream) {
    return caller
        .callUnary(
            RetentionGrpc.getSetMetadataMethod(),
            SetMetadataRequest.newBuilder()
                .setStream(stream)
                .setExpectation(ExpectedRevision.toNative(ExpectedRevision.NO_STREAM))
                .setId(caller.newId().toString())
                .build())
        .handle(
            (receipt, failure) -> {
              if (failure != null && !NativeCallException.errorOf(failure).hasConflict()) {
                throw KurrentErrors.passOn(failure);
              }
              return true;
            });
  }

  private static DeleteStreamRequest.Builder deletion(
      Caller caller, Shared.StreamIdentifier stream, long expected) {
    return DeleteStreamRequest.newBuilder()
        .setStream(StreamNames.requireUserStream(StreamNames.of(stream)))
        .setExpectation(ExpectedRevision.toNative(expected))
        .setId(caller.newId().toString());
  }

  private static CompletableFuture<Long> remove(
      Caller caller, DeleteStreamRequest.Builder request) {
    return caller
        .callUnary(
            RetentionGrpc.getDeleteStreamMethod(), request.setPolicy(caller.policy()).build())
        .handle(
            (receipt, failure) -> {
              if (failure == null) {
                return receipt.getPosition();
              } else if (!NativeCallException.errorOf(failure).hasConflict()) {
                throw KurrentErrors.passOn(failure);
              }
              // For an absent stream, the native error names an expectation of its own.
              throw NativeCallException.conflict(
                  request.getStream(),
                  ExpectedRevision.of(request.getExpectation()),
                  ExpectedRevision.actual(NativeCallException.errorOf(failure).getConflict()));
            });
  }
}

package dev.tidemark.server.grpc.service;

import dev.tidemark.node.LogOperations;
import dev.tidemark.runtime.Futures;
import dev.tidemark.server.grpc.access.AccessCheck;
import dev.tidemark.server.grpc.status.Statuses;
import dev.tidemark.server.grpc.unary.UnaryCalls;
import dev.tidemark.v1.AppendRequest;
import dev.tidemark.v1.ImportRequest;
import dev.tidemark.v1.ImportResponse;
import dev.tidemark.v1.ListStreamsRequest;
import dev.tidemark.v1.ListStreamsResponse;
import dev.tidemark.v1.PipelineRequest;
import dev.tidemark.v1.PipelineResponse;
import dev.tidemark.v1.ReadPipelineRequest;
import dev.tidemark.v1.ReadPipelineResponse;
import dev.tidemark.v1.ReadRequest;
import dev.tidemark.v1.ReadResponse;
import dev.tidemark.v1.Receipt;
import dev.tidemark.v1.StreamsGrpc;
import io.grpc.stub.StreamObserver;

/** Appends and reads. */
final class StreamsService extends StreamsGrpc.StreamsImplBase {
  private final LogOperations log;
  private final UnaryCalls unary;

  StreamsService(LogOperations log, UnaryCalls unary) {
    this.log = log;
    this.unary = unary;
  }

  @Override
  public void append(AppendRequest request, StreamObserver<Receipt> caller) {
    unary.answer(
        caller,
        deadline ->
            log.appends()
                .append(request, AccessCheck.grants(), deadline, () -> {})
                .thenApply(Statuses::satisfied));
  }

  @Override
  public StreamObserver<PipelineRequest> appendPipeline(StreamObserver<PipelineResponse> caller) {
    return new AppendPipelineCall(log.appends(), log.discovery(), unary, caller);
  }

  @Override
  public void listStreams(ListStreamsRequest request, StreamObserver<ListStreamsResponse> caller) {
    unary.answer(caller, deadline -> log.streams().list(request, AccessCheck.grants(), deadline));
  }

  @Override
  public void import_(ImportRequest request, StreamObserver<ImportResponse> caller) {
    unary.answer(caller, deadline -> log.merges().importEvents(request, deadline));
  }

  @Override
  public void read(ReadRequest request, StreamObserver<ReadResponse> caller) {
    new ReadCall(caller)
        .start(
            Futures.attempt(
                () -> log.reads().open(request, AccessCheck.grants(), unary.deadline())));
  }

  @Override
  public StreamObserver<ReadPipelineRequest> readPipeline(
      StreamObserver<ReadPipelineResponse> caller) {
    return new ReadPipelineCall(log, unary, caller);
  }
}

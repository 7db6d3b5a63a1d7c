package dev.tidemark.kurrent.append;

import dev.tidemark.kurrent.convert.ExpectedRevision;
import dev.tidemark.kurrent.convert.KurrentErrors;
import dev.tidemark.kurrent.convert.NativeCallException;
import dev.tidemark.kurrent.convert.StreamNames;
import dev.tidemark.v1.Conflict;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Receipt;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.kurrentdb.protocol.v2.streams.AppendRequest;
import io.kurrentdb.protocol.v2.streams.AppendResponse;
import io.kurrentdb.protocol.v2.streams.AppendSessionResponse;
import io.kurrentdb.protocol.v2.streams.errors.StreamAlreadyInAppendSessionErrorDetails;
import io.kurrentdb.protocol.v2.streams.errors.StreamRevisionConflictErrorDetails;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** One AppendSession call. Its errors carry a typed detail in place of trailers. */
public final class AppendSessionCall
    extends BufferedAppendCall<AppendRequest, AppendSessionResponse> {
  private final Set<String> streams = new LinkedHashSet<>();

  public AppendSessionCall(AppendMemory memory, StreamObserver<AppendSessionResponse> observer) {
    super(memory, observer);
  }

  @Override
  void gather(AppendRequest message) {
    String stream = StreamNames.requireUserStream(StreamNames.checked(message.getStream()));
    if (!streams.add(stream)) {
      throw Records.detailed(
          Status.Code.ABORTED,
          "stream \"" + stream + "\" is in the session already",
          StreamAlreadyInAppendSessionErrorDetails.newBuilder().setStream(stream).build());
    } else if (message.getRecordsCount() == 0) {
      throw KurrentErrors.invalid("the request for stream \"" + stream + "\" has no records");
    }
    buffer.begin(
        stream,
        message.hasExpectedRevision() ? message.getExpectedRevision() : ExpectedRevision.ANY);
    message.getRecordsList().forEach(record -> buffer.add(Records.event(caller, record)));
  }

  @Override
  CompletableFuture<AppendSessionResponse> commit() {
    if (streams.isEmpty()) {
      throw Status.FAILED_PRECONDITION
          .withDescription("the session has no requests")
          .asRuntimeException();
    }
    return AppendRules.commit(caller, buffer)
        .thenApply(this::response)
        .exceptionallyCompose(
            failure -> {
              if (!NativeCallException.is(failure, Error.Reason.STREAM_DELETED)) {
                throw KurrentErrors.passOn(explain(failure));
              }
              String stream = NativeCallException.errorOf(failure).getName();
              return caller
                  .describe(stream)
                  .thenApply(
                      info -> {
                        throw Records.deleted(stream, info);
                      });
            });
  }

  private AppendSessionResponse response(Receipt receipt) {
    var response = AppendSessionResponse.newBuilder().setPosition(receipt.getPosition());
    for (String stream : streams) {
      long revision = receipt.getRevisions(response.getOutputCount());
      response.addOutput(AppendResponse.newBuilder().setStream(stream).setStreamRevision(revision));
    }
    return response.build();
  }

  @Override
  Throwable explain(Throwable failure) {
    Error error = NativeCallException.errorOf(failure);
    if (error.hasConflict()) {
      Conflict conflict = error.getConflict();
      return Records.detailed(
          Status.Code.FAILED_PRECONDITION,
          error.getMessage(),
          StreamRevisionConflictErrorDetails.newBuilder()
              .setStream(conflict.getStream())
              .setExpectedRevision(ExpectedRevision.of(conflict.getExpected()))
              .setActualRevision(ExpectedRevision.actual(conflict))
              .build());
    }
    return Records.explainSize(failure);
  }
}

package dev.tidemark.kurrent.append;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.tidemark.kurrent.call.Steps;
import dev.tidemark.kurrent.convert.DuplicateMessages;
import dev.tidemark.kurrent.convert.ExpectedRevision;
import dev.tidemark.kurrent.convert.KurrentErrors;
import dev.tidemark.kurrent.convert.NativeCallException;
import dev.tidemark.kurrent.convert.StreamNames;
import dev.tidemark.kurrent.proto.AppendConsistencyViolationErrorDetails;
import dev.tidemark.kurrent.proto.AppendRecordsRequest;
import dev.tidemark.kurrent.proto.AppendRecordsResponse;
import dev.tidemark.kurrent.proto.StreamState;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Receipt;
import dev.tidemark.v1.StreamInfo;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.kurrentdb.protocol.v2.streams.AppendRecord;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** One AppendRecords call: records for any streams, and checks of any streams, all or nothing. */
public final class AppendRecordsCall
    extends BufferedAppendCall<AppendRecordsRequest, AppendRecordsResponse> {
  private static final int MAX_CHECKS = 1000;

  /** No stream has it. Expecting it fails an append, unless that is a repeat. */
  private static final long UNMET = Long.MAX_VALUE;

  /** By stream, in the order of the request. */
  private final Map<String, Long> checks = new LinkedHashMap<>();

  private final List<String> written = new ArrayList<>();

  public AppendRecordsCall(AppendMemory memory, StreamObserver<AppendRecordsResponse> observer) {
    super(memory, observer);
  }

  @Override
  void gather(AppendRecordsRequest request) {
    if (request.getRecordsCount() == 0 || !written.isEmpty()) {
      throw KurrentErrors.invalid("AppendRecords takes one request, with at least one record");
    } else if (request.getChecksCount() > MAX_CHECKS) {
      throw KurrentErrors.invalid("an append may have " + MAX_CHECKS + " checks at most");
    }
    request.getChecksList().forEach(check -> addCheck(check.getStreamState()));
    var byStream = new LinkedHashMap<String, List<AppendRecordsRequest.Record>>();
    for (AppendRecordsRequest.Record record : request.getRecordsList()) {
      byStream
          .computeIfAbsent(userStream(record.getStream()), first -> new ArrayList<>())
          .add(record);
    }
    byStream.forEach(
        (stream, records) -> {
          buffer.begin(stream, ExpectedRevision.ANY);
          written.add(stream);
          for (AppendRecordsRequest.Record record : records) {
            buffer.add(
                Records.event(caller, DuplicateMessages.convert(record, AppendRecord.parser())));
          }
        });
  }

  private void addCheck(StreamState check) {
    long expected = check.getExpected();
    if (expected < ExpectedRevision.TOMBSTONED
        || (expected < ExpectedRevision.NO_STREAM && expected > ExpectedRevision.EXISTS)) {
      throw KurrentErrors.invalid(
          "a check expects a revision, or that the stream is absent (-1), exists (-4), is deleted (-5) or is tombstoned (-6), not "
              + expected);
    } else if (checks.put(userStream(check.getStream()), expected) != null) {
      throw KurrentErrors.invalid("stream \"" + check.getStream() + "\" has more than one check");
    }
  }

  private static String userStream(String name) {
    return StreamNames.requireUserStream(StreamNames.checked(name));
  }

  @Override
  CompletableFuture<AppendRecordsResponse> commit() {
    return Steps.forEach(checks.entrySet(), check -> expect(check.getKey(), check.getValue()))
        .thenCompose(done -> AppendRules.commit(caller, buffer))
        .whenComplete((receipt, failure) -> buffer.release())
        .thenApply(this::response)
        .exceptionallyCompose(this::reportViolations);
  }

  /**
   * The log has no expectations of deletion, so those are looked up. A tombstone is for ever, and a
   * stream that was deleted still is as long as it is not present.
   */
  private CompletableFuture<Boolean> expect(String stream, long expected) {
    if (expected > ExpectedRevision.DELETED) {
      buffer.expect(stream, expected);
      return completedFuture(true);
    }
    return caller
        .describe(stream)
        .thenApply(
            info -> {
              if (stateOf(info) != expected) {
                buffer.expect(stream, UNMET);
              } else if (expected == ExpectedRevision.DELETED) {
                buffer.expect(stream, ExpectedRevision.NO_STREAM);
              }
              return true;
            });
  }

  private AppendRecordsResponse response(Receipt receipt) {
    var response = AppendRecordsResponse.newBuilder().setPosition(receipt.getPosition());
    for (int i = 0; i < written.size(); i++) {
      response.addRevisionsBuilder().setStream(written.get(i)).setRevision(receipt.getRevisions(i));
    }
    return response.build();
  }

  /** The log names only the first check that fails, so the streams of all are looked up. */
  private CompletableFuture<AppendRecordsResponse> reportViolations(Throwable failure) {
    Error error = NativeCallException.errorOf(failure);
    if (!error.hasConflict() && error.getReason() != Error.Reason.STREAM_DELETED) {
      throw KurrentErrors.passOn(failure);
    }
    String failed = error.hasConflict() ? error.getConflict().getStream() : error.getName();
    if (!checks.containsKey(failed)) {
      return caller
          .describe(failed)
          .thenApply(
              info -> {
                throw error.hasConflict()
                    ? KurrentErrors.of(failure)
                    : Records.deleted(failed, info);
              });
    }
    var details = AppendConsistencyViolationErrorDetails.newBuilder();
    List<String> streams = List.copyOf(checks.keySet());
    return Steps.forEach(
            checks.entrySet(),
            check ->
                caller
                    .describe(check.getKey())
                    .thenAccept(
                        info -> {
                          if (check.getKey().equals(failed) || !holds(check.getValue(), info)) {
                            details
                                .addViolationsBuilder()
                                .setCheckIndex(streams.indexOf(check.getKey()))
                                .getStreamStateBuilder()
                                .setStream(check.getKey())
                                .setExpected(check.getValue())
                                .setActual(stateOf(info));
                          }
                        }))
        .thenApply(
            done -> {
              throw Records.detailed(
                  Status.Code.FAILED_PRECONDITION,
                  "stream \"" + failed + "\" is not as its check expects. Nothing was written.",
                  details.build());
            });
  }

  private static long stateOf(StreamInfo info) {
    return switch (info.getState()) {
      case DELETED -> ExpectedRevision.DELETED;
      case TOMBSTONED -> ExpectedRevision.TOMBSTONED;
      default -> ExpectedRevision.actual(info);
    };
  }

  private static boolean holds(long expected, StreamInfo info) {
    long state = stateOf(info);
    if (state == ExpectedRevision.DELETED) {
      return expected == state
          || expected == ExpectedRevision.NO_STREAM
          || expected == ExpectedRevision.actual(info);
    }
    return expected == state
        || (expected == ExpectedRevision.EXISTS
            && state != ExpectedRevision.TOMBSTONED
            && (state >= 0 || info.hasMetadataRevision()));
  }

  @Override
  Throwable explain(Throwable failure) {
    return Records.explainSize(failure);
  }
}

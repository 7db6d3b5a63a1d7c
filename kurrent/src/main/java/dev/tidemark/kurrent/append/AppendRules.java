package dev.tidemark.kurrent.append;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.tidemark.kurrent.call.Caller;
import dev.tidemark.kurrent.convert.EventConversion;
import dev.tidemark.kurrent.convert.ExpectedRevision;
import dev.tidemark.kurrent.convert.KurrentErrors;
import dev.tidemark.kurrent.convert.MetadataJson;
import dev.tidemark.kurrent.convert.NativeCallException;
import dev.tidemark.kurrent.convert.StreamNames;
import dev.tidemark.runtime.Futures;
import dev.tidemark.v1.AppendRequest;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.NewEvent;
import dev.tidemark.v1.Receipt;
import dev.tidemark.v1.RetentionGrpc;
import dev.tidemark.v1.SetMetadataRequest;
import dev.tidemark.v1.StreamInfo;
import dev.tidemark.v1.StreamWrite;
import dev.tidemark.v1.StreamsGrpc;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Commits a gathered append by KurrentDB's rules, where they differ from the native ones. */
final class AppendRules {
  private AppendRules() {}

  /** What is kept of a write while its acknowledgement is held. */
  private record WriteSummary(String stream, long expected, String firstId) {}

  /**
   * Releases the buffer as it goes to the native service. The receipt of an append without events
   * has the position 0, and the revision -1 if there is no stream.
   */
  static CompletableFuture<Receipt> commit(Caller caller, AppendBuffer buffer) {
    return Futures.attempt(() -> adjustExpectations(caller, buffer.writes()))
        .whenComplete((writes, failure) -> buffer.release())
        .thenCompose(writes -> send(caller, writes));
  }

  /**
   * Drops the expectation "exists" for a stream that has only metadata, since to KurrentDB such a
   * stream exists. A stream never loses its metadata, so the look-up cannot go stale.
   */
  private static CompletableFuture<List<StreamWrite>> adjustExpectations(
      Caller caller, List<StreamWrite> writes) {
    CompletableFuture<List<StreamWrite>> result = completedFuture(writes);
    for (int i = 0; i < writes.size(); i++) {
      StreamWrite write = writes.get(i);
      if (write.getExpectation().getExists() && !StreamNames.isMetadata(write.getStream())) {
        int index = i;
        result =
            result.thenCombine(
                caller.describe(write.getStream()),
                (all, info) -> {
                  if (info.getState() == StreamInfo.State.ABSENT && info.hasMetadataRevision()) {
                    all.set(index, write.toBuilder().clearExpectation().build());
                  }
                  return all;
                });
      }
    }
    return result;
  }

  private static CompletableFuture<Receipt> send(Caller caller, List<StreamWrite> writes) {
    StreamWrite first = writes.get(0);
    if (first.getEventsCount() == 0) {
      return checkEmptyAppend(
          caller, first.getStream(), ExpectedRevision.of(first.getExpectation()));
    }
    var outlines = new ArrayList<WriteSummary>(writes.size());
    for (StreamWrite write : writes) {
      outlines.add(
          new WriteSummary(
              write.getStream(),
              ExpectedRevision.of(write.getExpectation()),
              write.getEventsCount() == 0 ? "" : write.getEvents(0).getId()));
    }
    CompletableFuture<Receipt> sent =
        StreamNames.isMetadata(first.getStream())
            ? setMetadata(caller, first)
            : caller.callUnary(
                StreamsGrpc.getAppendMethod(),
                AppendRequest.newBuilder()
                    .addAllWrites(writes)
                    .setPolicy(caller.policy())
                    .setLooseRepeats(true)
                    .build());
    return sent.exceptionallyCompose(failure -> explainPartialRepeat(caller, outlines, failure));
  }

  private static CompletableFuture<Receipt> setMetadata(Caller caller, StreamWrite write) {
    NewEvent event = write.getEvents(0);
    if (write.getEventsCount() > 1 || !event.getType().equals(EventConversion.METADATA)) {
      throw KurrentErrors.unsupported(
          "appending anything but one $metadata event to a metadata stream");
    }
    return caller.callUnary(
        RetentionGrpc.getSetMetadataMethod(),
        SetMetadataRequest.newBuilder()
            .setStream(StreamNames.subjectOf(write.getStream()))
            .setMetadata(MetadataJson.parse(event.getData()))
            .setExpectation(write.getExpectation())
            .setId(event.getId())
            .build());
  }

  private static CompletableFuture<Receipt> checkEmptyAppend(
      Caller caller, String stream, long expected) {
    return caller
        .describe(StreamNames.subjectOf(stream))
        .thenApply(
            info -> {
              long actual = lastRevision(stream, info);
              boolean deleted = isSoftDeleted(stream, info);
              if (info.getState() == StreamInfo.State.TOMBSTONED
                  || (deleted && expected == ExpectedRevision.EXISTS)) {
                throw NativeCallException.deleted(stream);
              } else if (expected == ExpectedRevision.ANY
                  || expected == actual
                  || (expected == ExpectedRevision.EXISTS && actual >= 0)
                  || (expected == ExpectedRevision.NO_STREAM && deleted)) {
                return Receipt.newBuilder().addRevisions(actual).build();
              }
              throw NativeCallException.conflict(stream, expected, actual);
            });
  }

  /**
   * Reports a partial repeat as a wrong expected version, as KurrentDB does. Where KurrentDB would
   * instead store the event id a second time, it reports ALREADY_EXISTS.
   */
  private static CompletableFuture<Receipt> explainPartialRepeat(
      Caller caller, List<WriteSummary> outlines, Throwable failure) {
    Error error = NativeCallException.errorOf(failure);
    WriteSummary write =
        outlines.stream().filter(one -> one.stream.equals(error.getName())).findAny().orElse(null);
    if (error.getReason() != Error.Reason.PARTIAL_REPEAT || write == null) {
      throw KurrentErrors.passOn(failure);
    }
    return caller
        .describe(StreamNames.subjectOf(write.stream))
        .thenApply(
            info -> {
              if (info.getState() == StreamInfo.State.TOMBSTONED) {
                throw NativeCallException.deleted(write.stream);
              }
              long actual = lastRevision(write.stream, info);
              boolean anywhere =
                  write.expected == ExpectedRevision.ANY
                      || write.expected == ExpectedRevision.EXISTS;
              boolean isMet =
                  write.expected == actual
                      || (write.expected == ExpectedRevision.NO_STREAM
                          && isSoftDeleted(write.stream, info));
              boolean duplicates = anywhere ? !write.firstId.equals(error.getEventId()) : isMet;
              if (!duplicates) {
                throw NativeCallException.conflict(write.stream, write.expected, actual);
              }
              throw Status.ALREADY_EXISTS
                  .withDescription(
                      ("event %s is already in stream \"%s\", and Tidemark does not let a stream"
                              + " hold an id twice. Nothing was written.")
                          .formatted(error.getEventId(), write.stream))
                  .asRuntimeException();
            });
  }

  private static long lastRevision(String stream, StreamInfo subject) {
    if (!StreamNames.isMetadata(stream)) {
      return ExpectedRevision.actual(subject);
    }
    return subject.hasMetadataRevision()
        ? subject.getMetadataRevision()
        : ExpectedRevision.NO_STREAM;
  }

  private static boolean isSoftDeleted(String stream, StreamInfo subject) {
    return !StreamNames.isMetadata(stream) && subject.getState() == StreamInfo.State.DELETED;
  }
}

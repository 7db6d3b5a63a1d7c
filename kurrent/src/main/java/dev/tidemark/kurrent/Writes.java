package dev.tidemark.kurrent;

import static java.util.concurrent.CompletableFuture.completedFuture;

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
final class Writes {
  private Writes() {}

  /** What is kept of a write while its acknowledgement is held. */
  private record Outline(String stream, long expected, String firstId) {}

  /**
   * Releases the draft as it goes to the native service. The receipt of an append without events
   * has the position 0, and the revision -1 if there is no stream.
   */
  static CompletableFuture<Receipt> commit(Caller caller, Draft draft) {
    return Reply.attempt(() -> admitted(caller, draft.writes()))
        .whenComplete((writes, failure) -> draft.release())
        .thenCompose(writes -> send(caller, writes));
  }

  /** To KurrentDB, a stream that has only metadata exists. It never stops having some. */
  private static CompletableFuture<List<StreamWrite>> admitted(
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
      return check(caller, first.getStream(), Expected.of(first.getExpectation()));
    }
    var outlines = new ArrayList<Outline>(writes.size());
    for (StreamWrite write : writes) {
      outlines.add(
          new Outline(
              write.getStream(), Expected.of(write.getExpectation()), write.getEvents(0).getId()));
    }
    CompletableFuture<Receipt> sent =
        StreamNames.isMetadata(first.getStream())
            ? setMetadata(caller, first)
            : caller.ask(
                StreamsGrpc.getAppendMethod(),
                AppendRequest.newBuilder()
                    .addAllWrites(writes)
                    .setPolicy(caller.policy())
                    .setLooseRepeats(true)
                    .build());
    return sent.exceptionallyCompose(failure -> explain(caller, outlines, failure));
  }

  private static CompletableFuture<Receipt> setMetadata(Caller caller, StreamWrite write) {
    NewEvent event = write.getEvents(0);
    if (write.getEventsCount() > 1 || !event.getType().equals(Events.METADATA)) {
      throw Failures.unsupported("appending anything but one $metadata event to a metadata stream");
    }
    return caller.ask(
        RetentionGrpc.getSetMetadataMethod(),
        SetMetadataRequest.newBuilder()
            .setStream(StreamNames.subjectOf(write.getStream()))
            .setMetadata(MetadataJson.parse(event.getData()))
            .setExpectation(write.getExpectation())
            .setId(event.getId())
            .build());
  }

  private static CompletableFuture<Receipt> check(Caller caller, String stream, long expected) {
    return caller
        .describe(StreamNames.subjectOf(stream))
        .thenApply(
            info -> {
              long actual = lastRevision(stream, info);
              boolean deleted = isSoftDeleted(stream, info);
              if (info.getState() == StreamInfo.State.TOMBSTONED
                  || (deleted && expected == Expected.EXISTS)) {
                throw Refused.deleted(stream);
              } else if (expected == Expected.ANY
                  || expected == actual
                  || (expected == Expected.EXISTS && actual >= 0)
                  || (expected == Expected.NO_STREAM && deleted)) {
                return Receipt.newBuilder().addRevisions(actual).build();
              }
              throw Refused.conflict(stream, expected, actual);
            });
  }

  /** A partial repeat is a wrong version to KurrentDB, unless it would write the id again. */
  private static CompletableFuture<Receipt> explain(
      Caller caller, List<Outline> outlines, Throwable failure) {
    Error error = Refused.errorOf(failure);
    Outline write =
        outlines.stream().filter(one -> one.stream.equals(error.getName())).findAny().orElse(null);
    if (error.getReason() != Error.Reason.PARTIAL_REPEAT || write == null) {
      throw Failures.passOn(failure);
    }
    return caller
        .describe(StreamNames.subjectOf(write.stream))
        .thenApply(
            info -> {
              if (info.getState() == StreamInfo.State.TOMBSTONED) {
                throw Refused.deleted(write.stream);
              }
              long actual = lastRevision(write.stream, info);
              boolean anywhere =
                  write.expected == Expected.ANY || write.expected == Expected.EXISTS;
              boolean isMet =
                  write.expected == actual
                      || (write.expected == Expected.NO_STREAM
                          && isSoftDeleted(write.stream, info));
              boolean duplicates = anywhere ? !write.firstId.equals(error.getEventId()) : isMet;
              if (!duplicates) {
                throw Refused.conflict(write.stream, write.expected, actual);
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
      return Expected.actual(subject);
    }
    return subject.hasMetadataRevision() ? subject.getMetadataRevision() : Expected.NO_STREAM;
  }

  private static boolean isSoftDeleted(String stream, StreamInfo subject) {
    return !StreamNames.isMetadata(stream) && subject.getState() == StreamInfo.State.DELETED;
  }
}

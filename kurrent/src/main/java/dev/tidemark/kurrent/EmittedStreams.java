package dev.tidemark.kurrent;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import dev.tidemark.kurrent.call.Caller;
import dev.tidemark.kurrent.call.Steps;
import dev.tidemark.kurrent.convert.ExpectedRevision;
import dev.tidemark.kurrent.convert.JsonConversion;
import dev.tidemark.kurrent.convert.KurrentErrors;
import dev.tidemark.kurrent.convert.NativeCallException;
import dev.tidemark.kurrent.convert.StreamNames;
import dev.tidemark.v1.DeleteStreamRequest;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.PropagatorRequest;
import dev.tidemark.v1.PropagatorsGrpc;
import dev.tidemark.v1.ReadRequest;
import dev.tidemark.v1.RetentionGrpc;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Deletes the streams that hold only events of one projection. No list of them is kept, so it reads
 * the log for them, and holds the names of a few at a time.
 */
final class EmittedStreams {
  private static final ByteString DERIVED = ByteString.copyFromUtf8("{\"$from\":[");
  private static final int MAX_NAMES = 1000;

  private final Caller caller;
  private final String projection;

  /** Streams that were found to have other events too, and need no second look. */
  private final Set<String> shared = new HashSet<>();

  private long next = 1;

  private EmittedStreams(Caller caller, String projection) {
    this.caller = caller;
    this.projection = projection;
  }

  /** Pauses the projection first, which also shows that the caller may manage it. */
  static CompletableFuture<Boolean> delete(Caller caller, String projection) {
    var streams = new EmittedStreams(caller, projection);
    return unless(
            Error.Reason.WRONG_STATE,
            caller.callUnary(
                PropagatorsGrpc.getPauseMethod(),
                PropagatorRequest.newBuilder().setName(projection).build()))
        .thenCompose(paused -> Steps.repeat(streams::deleteSome));
  }

  /** Gives false once the rest of the log has no such stream. */
  private CompletableFuture<Boolean> deleteSome() {
    var found = new LinkedHashSet<String>();
    return caller
        .read(
            ReadRequest.newBuilder().setFrom(next),
            event -> {
              String stream = event.getStream();
              next = event.getPosition() + 1;
              if ((!stream.startsWith("$") || StreamNames.holdsResults(stream))
                  && !shared.contains(stream)
                  && isOwn(event)) {
                found.add(stream);
              }
              return found.size() < MAX_NAMES;
            })
        .thenCompose(whole -> Steps.forEach(found, this::deleteIfOwn))
        .thenApply(done -> !found.isEmpty());
  }

  /** The expected revision keeps a stream that someone has written to since it was read. */
  private CompletableFuture<Boolean> deleteIfOwn(String stream) {
    var last = new AtomicLong(ExpectedRevision.NO_STREAM);
    CompletableFuture<Boolean> deleted =
        caller
            .read(
                ReadRequest.newBuilder().setStream(stream),
                event -> {
                  last.set(event.getRevision());
                  return isOwn(event);
                })
            .thenCompose(
                allOwn -> {
                  if (!allOwn && shared.size() < MAX_NAMES) {
                    shared.add(stream);
                  }
                  return allOwn && last.get() >= 0
                      ? softDelete(stream, last.get())
                      : completedFuture(false);
                });
    return unless(Error.Reason.STREAM_DELETED, deleted);
  }

  private CompletableFuture<Boolean> softDelete(String stream, long lastRevision) {
    return unless(
        Error.Reason.CONFLICT,
        caller.callUnary(
            RetentionGrpc.getDeleteStreamMethod(),
            DeleteStreamRequest.newBuilder()
                .setStream(stream)
                .setExpectation(ExpectedRevision.toNative(lastRevision))
                .setId(caller.newId().toString())
                .setPolicy("none")
                .build()));
  }

  private boolean isOwn(Event event) {
    if (!event.getMetadata().startsWith(DERIVED)) {
      return false;
    }
    JsonNode through = JsonConversion.tree(event.getMetadata()).path("$from");
    return projection.equals(through.path(through.size() - 1).textValue());
  }

  /** Gives false in place of a failure for that reason. */
  private static CompletableFuture<Boolean> unless(
      Error.Reason harmless, CompletableFuture<?> call) {
    return call.handle(
        (done, failure) -> {
          if (failure != null && !NativeCallException.is(failure, harmless)) {
            throw KurrentErrors.passOn(failure);
          }
          return failure == null;
        });
  }
}

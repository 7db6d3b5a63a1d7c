package dev.tidemark.kurrent.source;

import dev.tidemark.kurrent.convert.EventConversion;
import dev.tidemark.kurrent.convert.StreamNames;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.kurrent.dbclient.proto.streams.StreamsGrpc;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadReq;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadResp;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadResp.ReadEvent.RecordedEvent;
import java.util.Iterator;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Looks events up in a running KurrentDB. It blocks, and fails with a {@link
 * StatusRuntimeException}.
 */
public final class SourceLog implements AutoCloseable {
  private static final long PATIENCE_MINUTES = 10;

  final ManagedChannel channel;

  /** What identifies an event in both logs. */
  public record EventKey(String stream, long revision, String id) {}

  /** Finds the copy of an event. */
  public interface Copies {
    /** Null if there is none. */
    @Nullable Long positionOf(EventKey event);
  }

  public SourceLog(ConnectionString source) {
    channel = SourceConnector.dial(source);
  }

  /** The position in the copy of the last event before a mark that the copy has, or 0. */
  public long translate(SourceMark mark, Copies copies) {
    long last = mark.included() ? mark.number() : mark.number() - 1;
    if (last < 0 || (mark.stream().isEmpty() && mark.prepare() < 0)) {
      return 0;
    } else if (!mark.stream().isEmpty()) {
      // A link counts as its target where the copy derives the stream, and else as itself.
      ReadReq.Options.Builder options =
          backwards(mark.stream()).setResolveLinks(mark.isInDerivedStream());
      options.getStreamBuilder().setRevision(last);
      return first(options, event -> positionOf(event, copies)).orElse(0L);
    }
    var options = ReadReq.Options.newBuilder().setCount(1);
    options
        .getAllBuilder()
        .getPositionBuilder()
        .setCommitPosition(mark.number())
        .setPreparePosition(mark.prepare());
    // Only a forward read includes the event at which it starts.
    Optional<Long> there =
        mark.included()
            ? first(
                options,
                event ->
                    event.getCommitPosition() == mark.number()
                            && event.getPreparePosition() == mark.prepare()
                        ? positionOf(event, copies)
                        : Optional.<Long>empty())
            : Optional.empty();
    options.setReadDirection(ReadReq.Options.ReadDirection.Backwards).setCount(Long.MAX_VALUE);
    return there.or(() -> first(options, event -> positionOf(event, copies))).orElse(0L);
  }

  private static Optional<Long> positionOf(RecordedEvent event, Copies copies) {
    String stream = event.getStreamIdentifier().getStreamName().toStringUtf8();
    return SourceEvent.isCopied(stream)
        ? Optional.ofNullable(
            copies.positionOf(
                new EventKey(
                    stream,
                    event.getStreamRevision(),
                    EventConversion.uuid(event.getId()).toString())))
        : Optional.empty();
  }

  Optional<RecordedEvent> last(String stream) {
    return first(backwards(stream).setCount(1), Optional::of);
  }

  private static ReadReq.Options.Builder backwards(String stream) {
    var options =
        ReadReq.Options.newBuilder()
            .setReadDirection(ReadReq.Options.ReadDirection.Backwards)
            .setCount(Long.MAX_VALUE);
    options
        .getStreamBuilder()
        .setStreamIdentifier(StreamNames.identifier(stream))
        .setEnd(EventConversion.EMPTY);
    return options;
  }

  /** Reads until the function gives something. A tombstoned stream has no events. */
  private <T> Optional<T> first(
      ReadReq.Options.Builder options, Function<RecordedEvent, Optional<T>> chosen) {
    options
        .setNoFilter(EventConversion.EMPTY)
        .getUuidOptionBuilder()
        .setStructured(EventConversion.EMPTY);
    try (Context.CancellableContext reading = Context.current().withCancellation()) {
      Iterator<ReadResp> answers = open(reading, ReadReq.newBuilder().setOptions(options).build());
      while (answers.hasNext()) {
        ReadResp.ReadEvent read = answers.next().getEvent();
        Optional<T> found = read.hasEvent() ? chosen.apply(read.getEvent()) : Optional.empty();
        if (found.isPresent()) {
          return found;
        }
      }
    } catch (StatusRuntimeException failure) {
      if (failure.getStatus().getCode() != Status.Code.FAILED_PRECONDITION) {
        throw failure;
      }
    }
    return Optional.empty();
  }

  private Iterator<ReadResp> open(Context reading, ReadReq request) {
    Context previous = reading.attach();
    try {
      return StreamsGrpc.newBlockingStub(channel)
          .withDeadlineAfter(PATIENCE_MINUTES, TimeUnit.MINUTES)
          .read(request);
    } finally {
      reading.detach(previous);
    }
  }

  @Override
  public void close() {
    channel.shutdownNow();
  }
}

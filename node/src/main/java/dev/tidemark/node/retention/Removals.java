package dev.tidemark.node.retention;

import com.google.protobuf.ByteString;
import dev.tidemark.log.EventLog;
import dev.tidemark.log.append.AppendResult;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.Expectation;
import dev.tidemark.log.event.Filter;
import dev.tidemark.log.event.Limits;
import dev.tidemark.log.event.SideStreams;
import dev.tidemark.log.event.StreamMetadata;
import dev.tidemark.log.event.StreamState;
import dev.tidemark.log.event.SystemEvents;
import dev.tidemark.log.read.Scan;
import dev.tidemark.node.api.ApiException;
import dev.tidemark.node.api.ApiMessages;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.append.Appends;
import dev.tidemark.node.read.ReadPool;
import dev.tidemark.node.read.Reads;
import dev.tidemark.policy.catalog.PolicyLookup;
import dev.tidemark.v1.AppendRequest;
import dev.tidemark.v1.DeleteStreamRequest;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.Freshness;
import dev.tidemark.v1.NewEvent;
import dev.tidemark.v1.Receipt;
import dev.tidemark.v1.SetCompactionRequest;
import dev.tidemark.v1.SetMetadataRequest;
import dev.tidemark.v1.StreamInfo;
import dev.tidemark.v1.StreamWrite;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Deletes, limits and compacts streams, by appending the system events that say so. */
public final class Removals {
  private static final ByteString NO_DATA = ByteString.copyFromUtf8("{}");

  private final ReadPool readPool;
  private final EventLog log;
  private final Reads reads;
  private final Appends appends;

  public Removals(EventLog log, Reads reads, Appends appends, ReadPool readPool) {
    this.readPool = readPool;
    this.log = log;
    this.reads = reads;
    this.appends = appends;
  }

  public CompletableFuture<StreamInfo> describe(String stream, long deadlineNanos) {
    Limits.checkStream(stream);
    return reads
        .fresh(Freshness.getDefaultInstance(), deadlineNanos)
        .thenCompose(head -> readPool.submit(() -> describeAt(stream, head)));
  }

  private StreamInfo describeAt(String stream, long head) {
    StreamState state = log.stateOf(stream, head);
    var info = StreamInfo.newBuilder().setState(StreamInfo.State.valueOf(state.kind().name()));
    if (state.lastRevision() >= 0) {
      info.setLastRevision(state.lastRevision());
    }
    Scan newest =
        log.readStream(
            SystemEvents.METADATA_PREFIX + stream,
            Long.MAX_VALUE,
            true,
            Filter.ALL,
            log.clock().reading(head, head));
    for (Event event : newest.next(1, 1).events()) {
      info.setMetadataRevision(event.revision());
      if (state.kind() != StreamState.Kind.TOMBSTONED) {
        info.setMetadata(message(effectiveMetadata(event, state)));
      }
    }
    return info.build();
  }

  /**
   * The metadata that is in effect. An append to a deleted stream moves truncate-before without
   * writing a metadata event, so the event alone does not tell.
   */
  private static StreamMetadata effectiveMetadata(Event event, StreamState state) {
    StreamMetadata given =
        event.body().type().equals(SystemEvents.METADATA)
            ? StreamMetadata.parse(event.body().data())
            : StreamMetadata.NONE;
    return given.withTruncateBefore(
        SystemEvents.isSoftDelete(event)
            ? state.restartedAt()
            : Math.max(given.truncateBefore(), state.restartedAt()));
  }

  private static dev.tidemark.v1.StreamMetadata message(StreamMetadata metadata) {
    var message =
        dev.tidemark.v1.StreamMetadata.newBuilder()
            .setMaxCount(metadata.maxCount())
            .setTruncateBefore(metadata.truncateBefore())
            .setCustom(
                metadata.custom().equals(StreamMetadata.NONE.custom()) ? "" : metadata.custom());
    if (metadata.maxAgeSeconds() > 0) {
      message.getMaxAgeBuilder().setSeconds(metadata.maxAgeSeconds());
    }
    return message.build();
  }

  public CompletableFuture<Receipt> setMetadata(SetMetadataRequest request, long deadlineNanos) {
    Limits.checkRemovable(request.getStream());
    var given = request.getMetadata();
    StreamMetadata custom =
        given.getCustom().isEmpty()
            ? StreamMetadata.NONE
            : StreamMetadata.parse(given.getCustomBytes().toByteArray());
    if (custom.maxCount() != 0 || custom.maxAgeSeconds() != 0 || custom.truncateBefore() != 0) {
      throw Errors.invalid("custom", "$maxCount, $maxAge and $tb have fields of their own");
    } else if (given.getMaxAge().getNanos() != 0) {
      throw Errors.invalid("max_age", "max_age must be whole seconds");
    }
    var metadata =
        new StreamMetadata(
            ApiMessages.notNegative("max_count", given.getMaxCount()),
            ApiMessages.notNegative("max_age", given.getMaxAge().getSeconds()),
            ApiMessages.notNegative("truncate_before", given.getTruncateBefore()),
            custom.custom());
    return appends.appendSystem(
        AppendRequest.newBuilder()
            .setPolicy(PolicyLookup.NONE)
            .addWrites(
                metadataWrite(request.getStream(), request.getId(), metadata)
                    .setExpectation(request.getExpectation()))
            .build(),
        deadlineNanos);
  }

  public CompletableFuture<Receipt> delete(DeleteStreamRequest request, long deadlineNanos) {
    String stream = request.getStream();
    String id = request.getId();
    Limits.checkRemovable(stream);
    var append =
        AppendRequest.newBuilder()
            .setPolicy(request.getPolicy())
            .setCausedBy(request.getCausedBy());
    if (request.hasTimeout()) {
      append.setTimeout(request.getTimeout());
    }
    if (request.getTombstone()) {
      append
          .addWrites(
              write(stream, id, SystemEvents.STREAM_DELETED, NO_DATA)
                  .setExpectation(request.getExpectation()))
          .addWrites(
              write(SystemEvents.METADATA_PREFIX + stream, id, SystemEvents.TOMBSTONE, NO_DATA));
      return appends.appendSystem(append.build(), deadlineNanos);
    }
    append
        .addWrites(
            StreamWrite.newBuilder().setStream(stream).setExpectation(request.getExpectation()))
        .addWrites(metadataWrite(stream, id, StreamMetadata.DELETED));
    return appendIfStreamExists(stream, append.build(), deadlineNanos);
  }

  /**
   * A stream that has had events, metadata or schedules always has, so this need not be checked in
   * log order.
   */
  public CompletableFuture<Receipt> appendIfStreamExists(
      String stream, AppendRequest append, long deadlineNanos) {
    Limits.checkStream(stream);
    return reads
        .fresh(Freshness.getDefaultInstance(), deadlineNanos)
        .thenCompose(
            head ->
                readPool.submit(
                    () ->
                        Stream.of("", SystemEvents.METADATA_PREFIX, SideStreams.SCHEDULES_PREFIX)
                            .anyMatch(prefix -> log.lastRevision(prefix + stream) >= 0)))
        .thenCompose(
            exists -> {
              if (!exists) {
                throw Errors.of(new AppendResult.Conflict(stream, Expectation.EXISTS, -1));
              }
              return appends.appendSystem(append, deadlineNanos);
            });
  }

  public CompletableFuture<Receipt> setCompaction(
      SetCompactionRequest request, long deadlineNanos) {
    String prefix = request.getStreamPrefix();
    String type =
        request.getEnabled() ? SystemEvents.COMPACTION_STARTED : SystemEvents.COMPACTION_STOPPED;
    StreamWrite.Builder control =
        write(
            SystemEvents.COMPACTION_STREAM, request.getId(), type, request.getStreamPrefixBytes());
    control.getEventsBuilder(0).setContentType("text/plain");
    return reads
        .fresh(Freshness.getDefaultInstance(), deadlineNanos)
        .thenCompose(
            head -> {
              List<String> now = log.compactedPrefixes();
              if (request.getEnabled()
                  && !now.contains(prefix)
                  && now.size() >= Limits.MAX_FILTER_ENTRIES) {
                throw new ApiException(
                    Errors.error(
                            Reason.LIMIT_EXCEEDED,
                            "at most " + Limits.MAX_FILTER_ENTRIES + " prefixes can be compacted")
                        .setLimit(Limits.MAX_FILTER_ENTRIES));
              }
              return appends.appendSystem(
                  AppendRequest.newBuilder()
                      .setPolicy(PolicyLookup.NONE)
                      .addWrites(control)
                      .build(),
                  deadlineNanos);
            });
  }

  private static StreamWrite.Builder metadataWrite(
      String stream, String id, StreamMetadata metadata) {
    return write(
        SystemEvents.METADATA_PREFIX + stream,
        id,
        SystemEvents.METADATA,
        ByteString.copyFrom(metadata.toJson()));
  }

  /** The write that deletes a stream and has its payloads destroyed. */
  public static StreamWrite.Builder erasingWrite(String stream, String id) {
    return write(SystemEvents.METADATA_PREFIX + stream, id, SystemEvents.ERASED, NO_DATA);
  }

  private static StreamWrite.Builder write(String stream, String id, String type, ByteString data) {
    return StreamWrite.newBuilder()
        .setStream(stream)
        .addEvents(NewEvent.newBuilder().setId(id).setType(type).setData(data));
  }
}

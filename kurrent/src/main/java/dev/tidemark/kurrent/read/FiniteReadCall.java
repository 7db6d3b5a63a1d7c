package dev.tidemark.kurrent.read;

import dev.tidemark.kurrent.call.Caller;
import dev.tidemark.kurrent.call.Reply;
import dev.tidemark.kurrent.call.StreamRelay;
import dev.tidemark.kurrent.convert.EventConversion;
import dev.tidemark.kurrent.convert.MetadataJson;
import dev.tidemark.kurrent.convert.NativeCallException;
import dev.tidemark.kurrent.convert.StreamNames;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.ReadRequest;
import dev.tidemark.v1.ReadResponse;
import dev.tidemark.v1.StreamInfo;
import dev.tidemark.v1.StreamMetadata;
import dev.tidemark.v1.StreamsGrpc;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadReq;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadResp;
import org.jspecify.annotations.Nullable;

/** Serves a Read call that has a count, as opposed to a subscription. */
public final class FiniteReadCall extends StreamRelay<ReadRequest, ReadResponse, ReadResp> {
  private final ReadOptions wanted;
  private final boolean backwards;

  /** For a metadata stream: the stream that it is about. */
  private final @Nullable StreamInfo subject;

  private boolean found;
  private long lastRevision = -1;

  private FiniteReadCall(
      Caller caller, ReadOptions wanted, Reply<ReadResp> reply, @Nullable StreamInfo subject) {
    super(reply, caller.open(StreamsGrpc.getReadMethod()));
    this.wanted = wanted;
    this.subject = subject;
    backwards = wanted.given().getReadDirection() == ReadReq.Options.ReadDirection.Backwards;
  }

  public static void begin(Caller caller, ReadOptions wanted, Reply<ReadResp> reply) {
    if (!StreamNames.isMetadata(wanted.stream())) {
      new FiniteReadCall(caller, wanted, reply, null).sendRequest();
      return;
    }
    reply.when(
        () -> caller.describe(StreamNames.subjectOf(wanted.stream())),
        subject -> {
          if (subject.getState() == StreamInfo.State.TOMBSTONED) {
            throw NativeCallException.deleted(wanted.stream());
          }
          new FiniteReadCall(caller, wanted, reply, subject).sendRequest();
        });
  }

  /** A read that can return no events is still made, since it may be refused or find no stream. */
  private boolean selectsNothing() {
    return wanted.given().getCount() == 0
        || (backwards ? wanted.isAll() && wanted.at() <= 1 : wanted.at() == ReadOptions.END);
  }

  private void sendRequest() {
    var request =
        ReadRequest.newBuilder()
            .setStream(wanted.stream())
            .setResolveLinks(wanted.given().getResolveLinks());
    if (selectsNothing()) {
      startAndHalfClose(request.setLimit(1).setBackwards(true).build());
      return;
    }
    request
        .setFilter(wanted.filter())
        .setBackwards(backwards)
        .setLimit(ReadOptions.unsigned(wanted.given().getCount()));
    if (wanted.at() != ReadOptions.END) {
      // Only a backward read of $all excludes the position at which it starts.
      request.setFrom(backwards && wanted.isAll() ? wanted.at() - 1 : Math.max(0, wanted.at()));
    }
    startAndHalfClose(request.build());
  }

  @Override
  public void translate(ReadResponse page) {
    found |= page.hasLastRevision() || page.getEventsCount() > 0;
    if (page.hasLastRevision()) {
      lastRevision = page.getLastRevision();
    }
    if (!selectsNothing()) {
      page.getEventsList()
          .forEach(event -> reply.send(wanted.response(withCurrentMetadata(event))));
    }
  }

  /**
   * Makes the last event of a metadata stream show the metadata that applies now. KurrentDB writes
   * a new such event when a deleted stream is written again, and Tidemark does not.
   */
  private Event withCurrentMetadata(Event event) {
    if (subject == null
        || !subject.hasMetadataRevision()
        || subject.getMetadataRevision() != event.getRevision()) {
      return event;
    }
    StreamMetadata.Builder metadata = subject.getMetadata().toBuilder();
    if (subject.getState() == StreamInfo.State.DELETED) {
      metadata.setTruncateBefore(MetadataJson.DELETED.getTruncateBefore());
    }
    return event.toBuilder()
        .setType(EventConversion.METADATA)
        .setData(MetadataJson.format(metadata.build()))
        .build();
  }

  @Override
  public void finish() {
    if (!wanted.isAll() && !found) {
      reply.send(
          ReadResp.newBuilder()
              .setStreamNotFound(
                  ReadResp.StreamNotFound.newBuilder()
                      .setStreamIdentifier(StreamNames.identifier(wanted.stream())))
              .build());
    } else if (lastRevision >= 0 && wanted.given().getControlOption().getCompatibility() != 0) {
      reply.send(ReadResp.newBuilder().setLastStreamPosition(lastRevision).build());
    }
    reply.complete();
  }
}

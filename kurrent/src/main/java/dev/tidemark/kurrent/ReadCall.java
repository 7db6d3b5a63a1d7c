package dev.tidemark.kurrent;

import dev.tidemark.v1.Event;
import dev.tidemark.v1.ReadRequest;
import dev.tidemark.v1.ReadResponse;
import dev.tidemark.v1.StreamInfo;
import dev.tidemark.v1.StreamsGrpc;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadReq;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadResp;
import org.jspecify.annotations.Nullable;

/** One finite read. */
final class ReadCall extends Relay<ReadRequest, ReadResponse, ReadResp> {
  private final ReadOptions wanted;
  private final boolean backwards;

  /** For a metadata stream: the stream that it is about. */
  private final @Nullable StreamInfo subject;

  private boolean found;
  private long lastRevision = -1;

  private ReadCall(
      Caller caller, ReadOptions wanted, Reply<ReadResp> reply, @Nullable StreamInfo subject) {
    super(reply, caller.open(StreamsGrpc.getReadMethod()));
    this.wanted = wanted;
    this.subject = subject;
    backwards = wanted.given().getReadDirection() == ReadReq.Options.ReadDirection.Backwards;
  }

  static void begin(Caller caller, ReadOptions wanted, Reply<ReadResp> reply) {
    if (!StreamNames.isMetadata(wanted.stream())) {
      new ReadCall(caller, wanted, reply, null).ask();
      return;
    }
    reply.when(
        () -> caller.describe(StreamNames.subjectOf(wanted.stream())),
        subject -> {
          if (subject.getState() == StreamInfo.State.TOMBSTONED) {
            throw Refused.deleted(wanted.stream());
          }
          new ReadCall(caller, wanted, reply, subject).ask();
        });
  }

  /** Such a read is still made, since it may be refused, or find no stream. */
  private boolean selectsNothing() {
    return wanted.given().getCount() == 0
        || (backwards ? wanted.isAll() && wanted.at() <= 1 : wanted.at() == ReadOptions.END);
  }

  private void ask() {
    var request =
        ReadRequest.newBuilder()
            .setStream(wanted.stream())
            .setResolveLinks(wanted.given().getResolveLinks());
    if (selectsNothing()) {
      startOnly(request.setLimit(1).setBackwards(true).build());
      return;
    }
    request
        .setFilter(wanted.filter())
        .setBackwards(backwards)
        .setLimit(ReadOptions.unsigned(wanted.given().getCount()));
    if (wanted.at() != ReadOptions.END) {
      // Backwards through $all is the one read that leaves out where it starts.
      request.setFrom(backwards && wanted.isAll() ? wanted.at() - 1 : Math.max(0, wanted.at()));
    }
    startOnly(request.build());
  }

  @Override
  void translate(ReadResponse page) {
    found |= page.hasLastRevision() || page.getEventsCount() > 0;
    if (page.hasLastRevision()) {
      lastRevision = page.getLastRevision();
    }
    if (!selectsNothing()) {
      page.getEventsList().forEach(event -> reply.send(wanted.response(inForce(event))));
    }
  }

  /** KurrentDB writes metadata when a deleted stream is revived, and Tidemark does not. */
  private Event inForce(Event event) {
    if (subject == null
        || !subject.hasMetadataRevision()
        || subject.getMetadataRevision() != event.getRevision()) {
      return event;
    }
    boolean deleted = subject.getState() == StreamInfo.State.DELETED;
    return event.toBuilder()
        .setType(Events.METADATA)
        .setData(MetadataJson.format(deleted ? MetadataJson.DELETED : subject.getMetadata()))
        .build();
  }

  @Override
  void finish() {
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

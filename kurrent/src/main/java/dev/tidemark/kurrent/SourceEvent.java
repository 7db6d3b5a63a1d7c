package dev.tidemark.kurrent;

import com.google.protobuf.ByteString;
import dev.tidemark.v1.ImportRequest;
import dev.tidemark.v1.NewEvent;
import io.grpc.StatusRuntimeException;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadResp.ReadEvent.RecordedEvent;
import java.util.List;

/**
 * An event of another server's {@code $all}, as what to import for it.
 *
 * @param entries none for a system event that means nothing here
 * @param loss why it cannot be carried over although it should be, or empty
 */
public record SourceEvent(Place place, List<ImportRequest.Entry> entries, String loss) {
  private static final ByteString NO_DATA = ByteString.copyFromUtf8("{}");

  /** A position in that server's log. */
  public record Place(long commit, long prepare) {}

  static SourceEvent of(RecordedEvent event) {
    var place = new Place(event.getCommitPosition(), event.getPreparePosition());
    String stream = event.getStreamIdentifier().getStreamName().toStringUtf8();
    if (StreamNames.subjectOf(stream).startsWith("$")) {
      return new SourceEvent(place, List.of(), "");
    }
    try {
      return new SourceEvent(place, entries(stream, event), "");
    } catch (StatusRuntimeException unusable) {
      return new SourceEvent(
          place,
          List.of(),
          "%s@%d is left out: %s"
              .formatted(stream, event.getStreamRevision(), unusable.getStatus().getDescription()));
    }
  }

  private static List<ImportRequest.Entry> entries(String stream, RecordedEvent event) {
    String type = event.getMetadataOrDefault(Events.TYPE_KEY, "");
    var body =
        NewEvent.newBuilder()
            .setId(Events.uuid(event.getId()).toString())
            .setType(type)
            .setMetadata(event.getCustomMetadata());
    String created = event.getMetadataOrDefault(Events.CREATED_KEY, "");
    if (created.matches("-?[0-9]{1,18}")) {
      body.setEventTime(Events.timeOfTicks(Long.parseLong(created)));
    }
    var entry = ImportRequest.Entry.newBuilder().setStream(stream);
    if (type.equals(Events.STREAM_DELETED) && event.getStreamRevision() == Long.MAX_VALUE) {
      return List.of(
          entry.setEvent(body.setData(NO_DATA)).build(),
          entry
              .setStream(StreamNames.METADATA_PREFIX + stream)
              .setEvent(body.setType(Events.TOMBSTONE))
              .build());
    }
    if (!StreamNames.isMetadata(stream)) {
      boolean json = event.getMetadataOrDefault(Events.CONTENT_TYPE_KEY, "").equals(Events.JSON);
      body.setData(event.getData()).setContentType(Events.contentType(json, event.getData()));
    } else if (type.equals(Events.TOMBSTONE)) {
      return List.of(); // Another Tidemark's, which came with its $streamDeleted.
    } else {
      body.setType(Events.METADATA)
          .setData(
              MetadataJson.format(
                  type.equals(Events.ERASED)
                      ? MetadataJson.DELETED
                      : MetadataJson.parse(event.getData())));
    }
    if (event.getStreamRevision() >= 0) {
      entry.setRevision(event.getStreamRevision());
    }
    return List.of(entry.setEvent(body).build());
  }
}

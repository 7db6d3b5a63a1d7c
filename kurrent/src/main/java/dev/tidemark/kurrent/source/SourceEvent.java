package dev.tidemark.kurrent.source;

import com.google.protobuf.ByteString;
import dev.tidemark.kurrent.convert.EventConversion;
import dev.tidemark.kurrent.convert.JsonConversion;
import dev.tidemark.kurrent.convert.MetadataJson;
import dev.tidemark.kurrent.convert.StreamNames;
import dev.tidemark.v1.ImportRequest;
import dev.tidemark.v1.NewEvent;
import io.grpc.StatusRuntimeException;
import io.kurrent.dbclient.proto.streams.StreamsOuterClass.ReadResp.ReadEvent.RecordedEvent;
import java.util.List;

/**
 * An event from another server's {@code $all}, converted to the entries to import for it.
 *
 * @param entries none for a system event that means nothing here
 * @param loss why it cannot be carried over although it should be, or empty
 * @param warning what it will no longer do here, or empty
 */
public record SourceEvent(
    Position position, List<ImportRequest.Entry> entries, String loss, String warning) {
  private static final String NOT_ENFORCED =
      "which Tidemark does not enforce: restrict its users with roles";
  private static final ByteString NO_DATA = ByteString.copyFromUtf8("{}");

  /** A position in that server's log. */
  public record Position(long commit, long prepare) {}

  static SourceEvent of(RecordedEvent event) {
    var position = new Position(event.getCommitPosition(), event.getPreparePosition());
    String stream = event.getStreamIdentifier().getStreamName().toStringUtf8();
    if (!isCopied(stream)) {
      return new SourceEvent(
          position,
          List.of(),
          "",
          stream.equals("$settings") ? "$settings has default ACLs, " + NOT_ENFORCED : "");
    }
    try {
      boolean restricts =
          StreamNames.isMetadata(stream) && JsonConversion.tree(event.getData()).hasNonNull("$acl");
      return new SourceEvent(
          position,
          entries(stream, event),
          "",
          restricts ? StreamNames.subjectOf(stream) + " has an $acl, " + NOT_ENFORCED : "");
    } catch (StatusRuntimeException unusable) {
      return new SourceEvent(
          position,
          List.of(),
          "%s@%d is left out: %s"
              .formatted(stream, event.getStreamRevision(), unusable.getStatus().getDescription()),
          "");
    }
  }

  /** Whether it is a user's stream, a projection's results, or the metadata of either. */
  static boolean isCopied(String stream) {
    String subject = StreamNames.subjectOf(stream);
    return !subject.startsWith("$") || StreamNames.holdsResults(subject);
  }

  private static List<ImportRequest.Entry> entries(String stream, RecordedEvent event) {
    String type = event.getMetadataOrDefault(EventConversion.TYPE_KEY, "");
    var body =
        NewEvent.newBuilder()
            .setId(EventConversion.uuid(event.getId()).toString())
            .setType(type)
            .setMetadata(event.getCustomMetadata());
    String created = event.getMetadataOrDefault(EventConversion.CREATED_KEY, "");
    if (created.matches("-?[0-9]{1,18}")) {
      body.setEventTime(EventConversion.timeOfTicks(Long.parseLong(created)));
    }
    var entry = ImportRequest.Entry.newBuilder().setStream(stream);
    if (type.equals(EventConversion.STREAM_DELETED)
        && event.getStreamRevision() == Long.MAX_VALUE) {
      return List.of(
          entry.setEvent(body.setData(NO_DATA)).build(),
          entry
              .setStream(StreamNames.METADATA_PREFIX + stream)
              .setEvent(body.setType(EventConversion.TOMBSTONE))
              .build());
    }
    if (!StreamNames.isMetadata(stream)) {
      boolean json =
          event
              .getMetadataOrDefault(EventConversion.CONTENT_TYPE_KEY, "")
              .equals(EventConversion.JSON);
      body.setData(event.getData())
          .setContentType(EventConversion.contentType(json, event.getData()));
    } else if (type.equals(EventConversion.TOMBSTONE)) {
      return List
          .of(); // The source is a Tidemark, and its $streamDeleted event made the tombstone.
    } else {
      body.setType(EventConversion.METADATA)
          .setData(
              MetadataJson.format(
                  type.equals(EventConversion.ERASED)
                      ? MetadataJson.DELETED
                      : MetadataJson.parse(event.getData())));
    }
    if (event.getStreamRevision() >= 0) {
      entry.setRevision(event.getStreamRevision());
    }
    return List.of(entry.setEvent(body).build());
  }
}

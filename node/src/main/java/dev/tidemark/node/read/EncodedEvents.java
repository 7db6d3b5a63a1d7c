package dev.tidemark.node.read;

import static dev.tidemark.v1.Event.COMMIT_TIME_FIELD_NUMBER;
import static dev.tidemark.v1.Event.CONTENT_TYPE_FIELD_NUMBER;
import static dev.tidemark.v1.Event.DATA_FIELD_NUMBER;
import static dev.tidemark.v1.Event.EVENT_TIME_FIELD_NUMBER;
import static dev.tidemark.v1.Event.ID_FIELD_NUMBER;
import static dev.tidemark.v1.Event.METADATA_FIELD_NUMBER;
import static dev.tidemark.v1.Event.POSITION_FIELD_NUMBER;
import static dev.tidemark.v1.Event.REDACTED_FIELD_NUMBER;
import static dev.tidemark.v1.Event.REVISION_FIELD_NUMBER;
import static dev.tidemark.v1.Event.STREAM_FIELD_NUMBER;
import static dev.tidemark.v1.Event.TAGS_FIELD_NUMBER;
import static dev.tidemark.v1.Event.TYPE_FIELD_NUMBER;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.UnknownFieldSet;
import com.google.protobuf.UnsafeByteOperations;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.log.event.Redaction;
import dev.tidemark.node.api.ApiMessages;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/**
 * Writes a page's events straight into their wire form. Building a message for each, and measuring
 * its strings again to send it, costs as much as reading them from the log.
 */
final class EncodedEvents {
  /** Encodes a field's text once for as long as neighbouring events repeat it. */
  private static final class RepeatedText {
    private String text = "";
    private byte[] bytes = {};

    byte[] encode(String next) {
      if (!next.equals(text)) {
        text = next;
        bytes = next.getBytes(UTF_8);
      }
      return bytes;
    }
  }

  private final RepeatedText stream = new RepeatedText();
  private final RepeatedText type = new RepeatedText();
  private final RepeatedText contentType = new RepeatedText();

  private EncodedEvents() {}

  /**
   * Encodes the events as a repeated field. Parsing it gives the same messages that {@link
   * ApiMessages#event} builds.
   */
  static UnknownFieldSet asField(int number, List<Event> events) {
    int capacity = 0;
    for (Event event : events) {
      capacity += event.sizeBytes();
    }
    byte[] bytes = new byte[capacity];
    CodedOutputStream out = CodedOutputStream.newInstance(bytes);
    var field = UnknownFieldSet.Field.newBuilder();
    var encoder = new EncodedEvents();
    for (Event event : events) {
      int start = out.getTotalBytesWritten();
      try {
        encoder.write(event, out);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      field.addLengthDelimited(
          UnsafeByteOperations.unsafeWrap(bytes, start, out.getTotalBytesWritten() - start));
    }
    return UnknownFieldSet.newBuilder().addField(number, field.build()).build();
  }

  private void write(Event event, CodedOutputStream out) throws IOException {
    NewEvent body = event.body();
    out.writeInt64(POSITION_FIELD_NUMBER, event.position());
    out.writeByteArray(STREAM_FIELD_NUMBER, stream.encode(event.stream()));
    out.writeInt64(REVISION_FIELD_NUMBER, event.revision());
    out.writeByteArray(ID_FIELD_NUMBER, body.id().toString().getBytes(ISO_8859_1));
    out.writeByteArray(TYPE_FIELD_NUMBER, type.encode(body.type()));
    out.writeByteArray(DATA_FIELD_NUMBER, body.data());
    if (body.metadata().length > 0) {
      out.writeByteArray(METADATA_FIELD_NUMBER, body.metadata());
    }
    for (String tag : body.tags()) {
      out.writeString(TAGS_FIELD_NUMBER, tag);
    }
    out.writeByteArray(CONTENT_TYPE_FIELD_NUMBER, contentType.encode(body.contentType()));
    if (body.eventTimeMicros() != NewEvent.NO_TIME) {
      out.writeMessage(EVENT_TIME_FIELD_NUMBER, ApiMessages.timestamp(body.eventTimeMicros()));
    }
    out.writeMessage(COMMIT_TIME_FIELD_NUMBER, ApiMessages.timestamp(event.commitTimeMicros()));
    if (Redaction.marks(body)) {
      out.writeBool(REDACTED_FIELD_NUMBER, true);
    }
  }
}

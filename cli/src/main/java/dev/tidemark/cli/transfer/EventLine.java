package dev.tidemark.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.log.append.Merge;
import dev.tidemark.log.event.InvalidInputException;
import dev.tidemark.log.event.JsonCheck;
import dev.tidemark.log.event.Limits;
import dev.tidemark.node.api.ApiException;
import dev.tidemark.node.api.ApiMessages;
import dev.tidemark.node.api.Errors;
import dev.tidemark.node.json.EventJson;
import dev.tidemark.v1.ImportRequest;
import dev.tidemark.v1.NewEvent;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.TypeConversionException;

/**
 * One event of a JSON Lines file, in the form that {@link EventJson} writes. Inline data is taken
 * as it is written, byte for byte.
 *
 * @param commitTime the time in the line, if any. A log that imports the event assigns its own
 */
public record EventLine(ImportRequest.Entry entry, @Nullable Timestamp commitTime) {
  private static final Set<String> FIELDS =
      Set.of(
          "position",
          "stream",
          "revision",
          "id",
          "type",
          "data",
          "data_base64",
          "metadata",
          "metadata_base64",
          "tags",
          "content_type",
          "redacted",
          "event_time",
          "commit_time");

  // Jackson's limits are raised so that the log's limits are met first. Their messages are clearer.
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNumberLength(Limits.MAX_EVENT_BYTES)
                  .maxNameLength(Limits.MAX_EVENT_BYTES)
                  .build())
          .build();

  /**
   * A line without an id gets one derived from its text and its number, so that importing the file
   * again does not store it twice.
   *
   * @throws IllegalArgumentException if the line is not an event that a log would accept
   */
  public static EventLine parse(String line, long number) {
    var entry = ImportRequest.Entry.newBuilder();
    entry.getEventBuilder().setData(ByteString.copyFromUtf8("{}"));
    Timestamp commitTime = null;
    String text = null;
    var seen = new HashSet<String>();
    try (JsonParser in = JSON.createParser(line.toCharArray())) {
      if (in.nextToken() != JsonToken.START_OBJECT) {
        throw new IllegalArgumentException("an event is a JSON object");
      }
      for (String field; (field = in.nextFieldName()) != null; ) {
        if (!FIELDS.contains(field)) {
          throw new IllegalArgumentException("an event has no field \"" + Errors.cut(field) + '"');
        } else if (!seen.add(field.replace("_base64", ""))) {
          throw new IllegalArgumentException("the event gives \"" + field + "\" twice");
        }
        in.nextToken();
        if (field.equals("commit_time")) {
          commitTime = in.hasToken(JsonToken.VALUE_NULL) ? null : time(field, in);
        } else {
          read(field, in, line, entry);
          text = field.equals("data") && in.hasToken(JsonToken.VALUE_STRING) ? in.getText() : text;
        }
      }
      if (in.nextToken() != null) {
        throw new IllegalArgumentException(
            "something follows the event; each needs a line of its own");
      }
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "it is not JSON: "
              + (e instanceof JsonProcessingException bad ? JsonCheck.describe(bad) : e),
          e);
    }
    for (String needed : List.of("stream", "type")) {
      if (!seen.contains(needed)) {
        throw new IllegalArgumentException("the event needs a string \"" + needed + '"');
      }
    }
    String contentType = entry.getEvent().getContentType();
    if (text != null
        && !contentType.isEmpty()
        && !contentType.toLowerCase(Locale.ROOT).contains("json")) {
      if (!UTF_8.newEncoder().canEncode(text)) {
        throw new IllegalArgumentException("\"data\" holds half a surrogate pair");
      }
      entry.getEventBuilder().setData(ByteString.copyFromUtf8(text));
    }
    if (entry.getEvent().getId().isEmpty()) {
      entry
          .getEventBuilder()
          .setId(UUID.nameUUIDFromBytes((number + " " + line.strip()).getBytes(UTF_8)).toString());
    }
    try {
      ApiMessages.merge(List.of(entry.build()), Merge.Origin.IMPORT);
    } catch (ApiException | InvalidInputException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
    return new EventLine(entry.build(), commitTime);
  }

  private static void read(
      String field, JsonParser in, String line, ImportRequest.Entry.Builder entry)
      throws IOException {
    NewEvent.Builder event = entry.getEventBuilder();
    if (field.equals("data")) {
      event.setData(raw(in, line));
    } else if (field.equals("metadata")) {
      event.setMetadata(raw(in, line));
    } else if (!in.hasToken(JsonToken.VALUE_NULL)) {
      switch (field) {
        case "stream" -> entry.setStream(text(field, in));
        case "revision" -> entry.setRevision(number(field, in));
        case "id" -> event.setId(text(field, in));
        case "type" -> event.setType(text(field, in));
        case "data_base64" -> event.setData(base64(field, in));
        case "metadata_base64" -> event.setMetadata(base64(field, in));
        case "tags" -> event.addAllTags(texts(field, in));
        case "content_type" -> event.setContentType(text(field, in));
        case "event_time" -> event.setEventTime(time(field, in));
        case "redacted" -> in.skipChildren(); // The content type says so too.
        default -> number(field, in);
      }
    }
  }

  private static ByteString raw(JsonParser in, String line) throws IOException {
    int start = (int) in.currentTokenLocation().getCharOffset();
    // The parser is past the end of a number or a word by now, and their text is as written.
    if (in.currentToken().isScalarValue() && !in.hasToken(JsonToken.VALUE_STRING)) {
      return ByteString.copyFromUtf8(in.getText());
    }
    in.skipChildren().finishToken();
    return ByteString.copyFromUtf8(
        line.substring(start, (int) in.currentLocation().getCharOffset()));
  }

  private static String text(String field, JsonParser in) throws IOException {
    if (!in.hasToken(JsonToken.VALUE_STRING)) {
      throw new IllegalArgumentException("the event needs a string for \"" + field + '"');
    }
    return in.getText();
  }

  private static long number(String field, JsonParser in) throws IOException {
    if (!in.hasToken(JsonToken.VALUE_NUMBER_INT)) {
      throw new IllegalArgumentException("the event needs a whole number for \"" + field + '"');
    }
    if (in.getNumberType() == JsonParser.NumberType.BIG_INTEGER) {
      throw new IllegalArgumentException('"' + field + "\" is too large");
    }
    return in.getLongValue();
  }

  private static List<String> texts(String field, JsonParser in) throws IOException {
    if (!in.hasToken(JsonToken.START_ARRAY)) {
      throw new IllegalArgumentException("the event needs a list of strings for \"" + field + '"');
    }
    var texts = new ArrayList<String>();
    while (in.nextToken() != JsonToken.END_ARRAY) {
      texts.add(text(field, in));
    }
    return texts;
  }

  private static ByteString base64(String field, JsonParser in) throws IOException {
    String text = text(field, in);
    try {
      return ByteString.copyFrom(Base64.getDecoder().decode(text));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException('"' + field + "\" is not Base64: " + e.getMessage(), e);
    }
  }

  private static Timestamp time(String field, JsonParser in) throws IOException {
    try {
      Instant time = Formats.parseTime(Errors.cut(text(field, in)));
      return Timestamp.newBuilder()
          .setSeconds(time.getEpochSecond())
          .setNanos(time.getNano())
          .build();
    } catch (TypeConversionException e) {
      throw new IllegalArgumentException('"' + field + "\": " + e.getMessage(), e);
    }
  }
}

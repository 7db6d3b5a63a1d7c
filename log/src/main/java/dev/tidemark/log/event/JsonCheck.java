package dev.tidemark.log.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import dev.tidemark.log.event.InvalidInputException.Kind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;

/** Checks that data declared as JSON is exactly one JSON value in UTF-8. */
public final class JsonCheck {
  // Field names are not pooled, since callers choose them. Of the constraints, only depth can fail.
  static final JsonFactory JSON =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(Limits.MAX_JSON_DEPTH)
                  .maxNumberLength(Limits.MAX_EVENT_BYTES)
                  .maxNameLength(Limits.MAX_EVENT_BYTES)
                  .build())
          .build();

  private JsonCheck() {}

  public static void check(NewEvent event) {
    try (JsonParser parser = parserOf(event.data())) {
      if (parser.nextToken() == null) {
        throw notJson(event, "it is empty");
      }
      parser.skipChildren();
      if (parser.nextToken() != null) {
        throw notJson(event, "it holds more than one value");
      }
    } catch (StreamConstraintsException e) {
      throw new InvalidInputException(
          Kind.LIMIT_EXCEEDED,
          "JSON depth",
          Limits.MAX_JSON_DEPTH,
          event.id(),
          "the data of event %s is nested deeper than the limit of %d levels"
              .formatted(event.id(), Limits.MAX_JSON_DEPTH));
    } catch (JsonProcessingException e) {
      throw notJson(event, describe(e));
    } catch (IOException e) {
      throw notJson(event, "it is not UTF-8");
    }
  }

  /** Says what is wrong with a JSON text and where, without the parser's names for its settings. */
  public static String describe(JsonProcessingException failure) {
    JsonLocation at = failure.getLocation();
    if (failure instanceof StreamConstraintsException || at == null) {
      return "it is nested too deeply, or has a name or a number that is too long";
    } else if (failure.getOriginalMessage().startsWith("Unexpected end-of-input")) {
      return "it ends too early, as when a bracket or a quote is not closed";
    }
    return "there is a mistake near %scolumn %d. Names and strings need double quotes, and commas go only between values"
        .formatted(at.getLineNr() > 1 ? "line " + at.getLineNr() + ", " : "", at.getColumnNr());
  }

  /**
   * Decodes the text first, because from bytes Jackson would accept UTF-16, a byte order mark and
   * over-long sequences.
   */
  private static JsonParser parserOf(byte[] data) throws IOException {
    CharBuffer text = UTF_8.newDecoder().decode(ByteBuffer.wrap(data));
    return JSON.createParser(text.array(), text.arrayOffset(), text.limit());
  }

  private static InvalidInputException notJson(NewEvent event, String reason) {
    return new InvalidInputException(
        Kind.INVALID,
        "data",
        0,
        event.id(),
        "the data of event %s is declared as %s but is not valid JSON: %s"
            .formatted(event.id(), event.contentType(), reason));
  }
}

package dev.tidemark.log.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.StringWriter;
import java.util.StringJoiner;

/**
 * A stream's limits, and any other properties that its owner gives it. A limit of 0 means no limit.
 * It is stored as one JSON object, with the keys that KurrentDB uses.
 *
 * @param truncateBefore hides the revisions below it
 * @param custom a JSON object with all other keys
 */
public record StreamMetadata(
    long maxCount, long maxAgeSeconds, long truncateBefore, String custom) {
  private static final String NO_KEYS = "{}";

  public static final StreamMetadata NONE = new StreamMetadata(0, 0, 0, NO_KEYS);

  /** What a soft delete writes. */
  public static final StreamMetadata DELETED = new StreamMetadata(0, 0, Long.MAX_VALUE, NO_KEYS);

  private static final String MAX_COUNT = "$maxCount";
  private static final String MAX_AGE = "$maxAge";
  private static final String TRUNCATE_BEFORE = "$tb";

  /** Throws {@link InvalidInputException} unless it is an object whose limits are in range. */
  public static StreamMetadata parse(byte[] json) {
    long maxCount = 0;
    long maxAgeSeconds = 0;
    long truncateBefore = 0;
    var custom = new StringWriter();
    try (JsonParser in = JsonCheck.JSON.createParser(json);
        JsonGenerator out = JsonCheck.JSON.createGenerator(custom)) {
      if (in.nextToken() != JsonToken.START_OBJECT) {
        throw invalid("it is no JSON object");
      }
      out.writeStartObject();
      for (String key; (key = in.nextFieldName()) != null; ) {
        in.nextToken();
        switch (key) {
          case MAX_COUNT -> maxCount = limit(key, in, 1);
          case MAX_AGE -> maxAgeSeconds = limit(key, in, 1);
          case TRUNCATE_BEFORE -> truncateBefore = limit(key, in, 0);
          default -> {
            out.writeFieldName(key);
            copyValue(in, out);
          }
        }
      }
      out.writeEndObject();
      if (in.nextToken() != null) {
        throw invalid("something follows the object");
      }
    } catch (IOException e) {
      throw invalid(e instanceof JsonProcessingException bad ? JsonCheck.describe(bad) : e);
    }
    return new StreamMetadata(maxCount, maxAgeSeconds, truncateBefore, custom.toString());
  }

  /** Jackson's own copying would round decimals. */
  private static void copyValue(JsonParser in, JsonGenerator out) throws IOException {
    int depth = 0;
    do {
      JsonToken token = in.currentToken();
      depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
      out.copyCurrentEventExact(in);
    } while (depth > 0 && in.nextToken() != null);
  }

  private static long limit(String key, JsonParser in, long least) throws IOException {
    if (in.hasToken(JsonToken.VALUE_NULL)) {
      return 0;
    }
    if (!in.hasToken(JsonToken.VALUE_NUMBER_INT) || in.getLongValue() < least) {
      throw invalid(key + " must be a whole number of " + least + " or more, not " + in.getText());
    }
    return in.getLongValue();
  }

  private static InvalidInputException invalid(Object problem) {
    return InvalidInputException.invalid("metadata", "the stream metadata is unusable: " + problem);
  }

  public byte[] toJson() {
    var members = new StringJoiner(",", "{", "}");
    add(members, MAX_COUNT, maxCount);
    add(members, MAX_AGE, maxAgeSeconds);
    add(members, TRUNCATE_BEFORE, truncateBefore);
    if (!custom.equals(NO_KEYS)) {
      members.add(custom.substring(1, custom.length() - 1));
    }
    return members.toString().getBytes(UTF_8);
  }

  private static void add(StringJoiner members, String key, long limit) {
    if (limit != 0) {
      members.add('"' + key + "\":" + limit);
    }
  }

  public boolean deletes() {
    return truncateBefore == DELETED.truncateBefore;
  }

  StreamMetadata withoutCustom() {
    return new StreamMetadata(maxCount, maxAgeSeconds, truncateBefore, NO_KEYS);
  }

  public StreamMetadata withTruncateBefore(long revision) {
    return new StreamMetadata(maxCount, maxAgeSeconds, revision, custom);
  }
}

package dev.tidemark.log.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The ids in an event's metadata that tie it to a request. They have the names that KurrentDB and
 * its clients give them.
 */
public final class Correlation {
  /** All events that follow from one request share this id, and the index has it. */
  public static final String ID = "$correlationId";

  /** The ids that an event hands on to those which are derived from it. */
  public static final List<String> INHERITED = List.of(ID, "$traceId", "$spanId");

  /**
   * In the metadata of an event that a projection has derived: the projections that it came
   * through.
   */
  public static final String FROM = "$from";

  /** In the same metadata: the id of the event that it was derived from. */
  public static final String CAUSED_BY = "$causedBy";

  private static final byte[] DERIVED = ("{\"" + FROM + "\":[").getBytes(UTF_8);

  private Correlation() {}

  /** Whether this is the metadata of an event that a projection has derived. */
  public static boolean isDerived(byte[] metadata) {
    return metadata.length >= DERIVED.length
        && Arrays.equals(metadata, 0, DERIVED.length, DERIVED, 0, DERIVED.length);
  }

  /** For a derived event, the id of its source. Otherwise null. */
  public static @Nullable String sourceIdIn(byte[] metadata) {
    return isDerived(metadata) ? idIn(metadata, CAUSED_BY) : null;
  }

  /** The projection that has derived an event. Empty if none has. */
  public static String emitterIn(byte[] metadata) {
    if (!isDerived(metadata)) {
      return "";
    }
    try (JsonParser parser = JsonCheck.JSON.createParser(metadata)) {
      parser.nextToken();
      parser.nextValue();
      String last = "";
      for (String name; (name = parser.nextTextValue()) != null; ) {
        last = name;
      }
      return last;
    } catch (IOException notJson) {
      return "";
    }
  }

  /**
   * Null unless the metadata is a JSON object that has a text under the key, as short as a name.
   */
  public static @Nullable String idIn(byte[] metadata, String key) {
    if (metadata.length == 0) {
      return null;
    }
    try (JsonParser parser = JsonCheck.JSON.createParser(new String(metadata, UTF_8))) {
      if (parser.nextToken() != JsonToken.START_OBJECT) {
        return null;
      }
      for (String field; (field = parser.nextFieldName()) != null; parser.skipChildren()) {
        if (parser.nextToken() == JsonToken.VALUE_STRING && field.equals(key)) {
          return Utf8.length(parser.getText()) <= Limits.MAX_NAME_BYTES ? parser.getText() : null;
        }
      }
      return null;
    } catch (IOException notJson) {
      return null; // Metadata may be any bytes.
    }
  }
}

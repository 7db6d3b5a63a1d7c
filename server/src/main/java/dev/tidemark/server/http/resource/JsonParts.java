package dev.tidemark.server.http.resource;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import dev.tidemark.node.api.ApiException;
import dev.tidemark.node.api.Errors;
import dev.tidemark.v1.Error;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Takes JSON apart one level at a time, so that each part keeps the text that its sender wrote. */
final class JsonParts {
  /** More than any object of these routes has, and than any of their arrays may have. */
  private static final int MAX_FIELDS = 32;

  private static final int MAX_ITEMS = 5_000;

  private static final JsonFactory JSON =
      JsonFactory.builder().disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES).build();

  private interface Reader<T> {
    T read(JsonParser in) throws IOException;
  }

  private JsonParts() {}

  /** {@code what} names the value in a refusal. */
  static Map<String, String> fields(String what, String json) {
    return read(
        what,
        json,
        JsonToken.START_OBJECT,
        "an object",
        in -> {
          var fields = new LinkedHashMap<String, String>();
          while (in.nextToken() != JsonToken.END_OBJECT) {
            String name = in.currentName();
            in.nextToken();
            if (fields.put(name, current(in, json)) != null) {
              throw Errors.invalid(Errors.cut(name), what + " has \"" + name + "\" twice");
            } else if (fields.size() > MAX_FIELDS) {
              throw Errors.invalid(what, what + " has more fields than it can take");
            }
          }
          return fields;
        });
  }

  static List<String> items(String what, String json) {
    return read(
        what,
        json,
        JsonToken.START_ARRAY,
        "an array",
        in -> {
          var items = new ArrayList<String>();
          while (in.nextToken() != JsonToken.END_ARRAY) {
            if (items.size() == MAX_ITEMS) {
              throw new ApiException(
                  Errors.error(
                          Error.Reason.LIMIT_EXCEEDED,
                          what + " has more than " + MAX_ITEMS + " items")
                      .setLimit(MAX_ITEMS));
            }
            items.add(current(in, json));
          }
          return items;
        });
  }

  static String string(String what, String json) {
    String text = read(what, json, JsonToken.VALUE_STRING, "a string", JsonParser::getText);
    if (!UTF_8.newEncoder().canEncode(text)) {
      throw Errors.invalid(what, what + " has half of a surrogate pair, which is no character");
    }
    return text;
  }

  private static String current(JsonParser in, String json) throws IOException {
    int start = (int) in.currentTokenLocation().getCharOffset();
    if (in.currentToken().isStructStart() || in.currentToken() == JsonToken.VALUE_STRING) {
      in.skipChildren().finishToken();
      return json.substring(start, (int) in.currentLocation().getCharOffset());
    }
    return in.getText();
  }

  private static <T> T read(
      String what, String json, JsonToken first, String kind, Reader<T> reader) {
    try (JsonParser in = JSON.createParser(json.toCharArray())) {
      if (in.nextToken() != first) {
        throw Errors.invalid(what, what + " must be " + kind);
      }
      T value = reader.read(in);
      if (in.nextToken() != null) {
        throw Errors.invalid(what, what + " is more than one JSON value");
      }
      return value;
    } catch (JsonProcessingException e) {
      throw Errors.invalid(
          what, what + " is not JSON, or is past a limit: " + e.getOriginalMessage());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

package dev.tidemark.server.http;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import dev.tidemark.node.api.Errors;
import dev.tidemark.server.http.exchange.HttpFailure;
import java.io.IOException;

/** Refuses, without building it, JSON that is malformed or would take too much to build. */
final class JsonLimits {
  private static final int MAX_TOKENS = 250_000;
  private static final int MAX_DEPTH = 32;
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(MAX_DEPTH)
                  .maxTokenCount(MAX_TOKENS)
                  .maxNumberLength(64)
                  .build())
          .build();

  private JsonLimits() {}

  static void check(String text) throws IOException {
    try (JsonParser in = JSON.createParser(text)) {
      in.nextToken();
      in.skipChildren();
      if (in.nextToken() != null) {
        throw new HttpFailure(400, "the request is more than one JSON value");
      }
    } catch (JsonProcessingException e) {
      throw new HttpFailure(
          400,
          "the request is not JSON, or is past a limit: " + Errors.cut(e.getOriginalMessage()));
    }
  }
}

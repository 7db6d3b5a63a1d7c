package dev.tidemark.projections.js;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tidemark.log.event.JsonCheck;

/** JSON on the Java side of a projection. It is loaded only for projections that need it. */
public final class ProjectionJson {
  private static final ObjectMapper MAPPER = new ObjectMapper();

  private ProjectionJson() {}

  public static ObjectNode object() {
    return MAPPER.createObjectNode();
  }

  public static JsonNode parse(String what, String text) throws ScriptFailure {
    try {
      return MAPPER.readTree(text);
    } catch (JsonProcessingException e) {
      throw ScriptFailure.everywhere(what + " cannot be read: " + JsonCheck.describe(e), 0);
    }
  }
}

package dev.tidemark.projections;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;

/** JSON on the Java side of a projection. It is loaded only for projections that need it. */
final class Mapper {
  private static final ObjectMapper MAPPER = new ObjectMapper();

  private Mapper() {}

  static ObjectNode object() {
    return MAPPER.createObjectNode();
  }

  static JsonNode parse(String what, String text) throws ScriptFailure {
    try {
      return MAPPER.readTree(text);
    } catch (JsonProcessingException e) {
      throw ScriptFailure.everywhere(what + " cannot be read: " + e.getOriginalMessage(), 0);
    }
  }
}

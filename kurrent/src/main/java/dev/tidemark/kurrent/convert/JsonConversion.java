package dev.tidemark.kurrent.convert;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import com.google.protobuf.ListValue;
import com.google.protobuf.NullValue;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;

/** Validates JSON, and converts it to and from Protobuf's {@link Value}. */
public final class JsonConversion {
  /** Keeps numbers as they were written. */
  static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  /** Has the same limits as the log's own check of JSON. */
  private static final JsonFactory CHECKING =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(128)
                  .maxNumberLength(1 << 20)
                  .maxNameLength(1 << 20)
                  .build())
          .build();

  private static final double MAX_EXACT_WHOLE = 0x1p53;

  private JsonConversion() {}

  static boolean isOneValue(ByteString data) {
    if (!data.isValidUtf8()) {
      return false;
    }
    try (JsonParser parser = CHECKING.createParser(data.toStringUtf8())) {
      return parser.nextToken() != null && parser.skipChildren().nextToken() == null;
    } catch (IOException notJson) {
      return false;
    }
  }

  public static Value value(String text) {
    try {
      return value(MAPPER.readTree(text));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Value value(JsonNode node) {
    var value = Value.newBuilder();
    switch (node.getNodeType()) {
      case OBJECT -> {
        Struct.Builder fields = value.getStructValueBuilder();
        node.properties().forEach(f -> fields.putFields(f.getKey(), value(f.getValue())));
      }
      case ARRAY -> {
        ListValue.Builder items = value.getListValueBuilder();
        node.forEach(item -> items.addValues(value(item)));
      }
      case STRING -> value.setStringValue(node.textValue());
      case NUMBER -> value.setNumberValue(node.doubleValue());
      case BOOLEAN -> value.setBoolValue(node.booleanValue());
      default -> value.setNullValue(NullValue.NULL_VALUE);
    }
    return value.build();
  }

  public static ObjectNode object(Map<String, Value> fields) {
    ObjectNode object = MAPPER.createObjectNode();
    fields.forEach((key, value) -> object.set(key, node(value)));
    return object;
  }

  private static JsonNode node(Value value) {
    JsonNodeFactory nodes = MAPPER.getNodeFactory();
    return switch (value.getKindCase()) {
      case STRUCT_VALUE -> object(value.getStructValue().getFieldsMap());
      case LIST_VALUE ->
          nodes
              .arrayNode()
              .addAll(
                  value.getListValue().getValuesList().stream().map(JsonConversion::node).toList());
      case STRING_VALUE -> nodes.textNode(value.getStringValue());
      case BOOL_VALUE -> nodes.booleanNode(value.getBoolValue());
      case NUMBER_VALUE -> {
        double number = value.getNumberValue();
        yield number == Math.rint(number) && Math.abs(number) <= MAX_EXACT_WHOLE
            ? nodes.numberNode((long) number)
            : nodes.numberNode(number);
      }
      case NULL_VALUE, KIND_NOT_SET -> nodes.nullNode();
    };
  }

  /** Gives a missing node for bytes that are not JSON. */
  public static JsonNode tree(ByteString json) {
    try {
      return MAPPER.readTree(json.newInput());
    } catch (IOException notJson) {
      return MAPPER.missingNode();
    }
  }
}

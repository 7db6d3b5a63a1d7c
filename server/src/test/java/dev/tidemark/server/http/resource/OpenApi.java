package dev.tidemark.server.http.resource;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SpecVersion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.http.HttpRequest;
import java.util.Locale;

/** Checks requests and answers against the description, and allows no field that it lacks. */
final class OpenApi {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final JsonSchemaFactory SCHEMAS =
      JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V202012);

  static final JsonNode DOCUMENT = load();

  private OpenApi() {}

  private static JsonNode load() {
    try (var in = ResourceRoutes.class.getResourceAsStream("openapi.json")) {
      return JSON.readTree(in);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static JsonNode parse(String json) {
    try {
      return JSON.readTree(json);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static JsonNode resolve(JsonNode node) {
    return node.has("$ref") ? DOCUMENT.at(node.get("$ref").asText().substring(1)) : node;
  }

  static void check(HttpRequest request, String body, int status, String answer) {
    JsonNode operation = operation(request);
    if (operation.isMissingNode()) {
      return;
    }
    JsonNode responses = operation.get("responses");
    JsonNode response =
        resolve(
            responses.path(status < 400 || responses.has("" + status) ? "" + status : "default"));
    assertThat(response.isMissingNode()).as("%s of %s is not described", status, request).isFalse();
    if (!answer.isEmpty()) {
      validate(response.at("/content/application~1json/schema"), parse(answer));
    }
    JsonNode bodySchema = operation.at("/requestBody/content/application~1json/schema");
    if (status < 400 && !body.isEmpty() && !bodySchema.isMissingNode()) {
      validate(bodySchema, parse(body));
    }
  }

  static void checkEvent(HttpRequest request, String name, JsonNode data) {
    validate(
        operation(request).at("/responses/200/content/text~1event-stream/x-events/" + name), data);
  }

  private static JsonNode operation(HttpRequest request) {
    return DOCUMENT.get("paths").properties().stream()
        .filter(
            path ->
                request.uri().getRawPath().matches(path.getKey().replaceAll("\\{\\w+}", "[^/]+")))
        .map(path -> path.getValue().path(request.method().toLowerCase(Locale.ROOT)))
        .findAny()
        .orElse(MissingNode.getInstance());
  }

  private static void validate(JsonNode schema, JsonNode value) {
    assertThat(schema.isObject()).as("there is a schema for %s", value).isTrue();
    ObjectNode whole = (ObjectNode) parse(schema.toString().replace("components/schemas", "$defs"));
    whole.set(
        "$defs",
        parse(
            DOCUMENT.at("/components/schemas").toString().replace("components/schemas", "$defs")));
    close(whole);
    assertThat(SCHEMAS.getSchema(whole).validate(value)).as("%s", value).isEmpty();
  }

  private static void close(JsonNode schema) {
    schema.forEach(OpenApi::close);
    if (schema.has("properties")) {
      ((ObjectNode) schema).put("additionalProperties", false);
    }
  }
}

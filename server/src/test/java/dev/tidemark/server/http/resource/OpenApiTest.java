package dev.tidemark.server.http.resource;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class OpenApiTest {

  private static HttpNode node;

  @BeforeAll
  static void start(@TempDir Path data) {
    node = new HttpNode(data);
  }

  @AfterAll
  static void stop() {
    node.close();
  }

  @Test
  void itIsServedAndHasExactlyTheRoutesWithTheirParametersAndFields() {
    assertThat(node.get("openapi.json")).isEqualTo(OpenApi.DOCUMENT);
    var described = new ArrayList<String>();
    for (var path : OpenApi.DOCUMENT.get("paths").properties()) {
      for (var operation : path.getValue().properties()) {
        String method = operation.getKey().toUpperCase(Locale.ROOT);
        described.add(method + " " + path.getKey());
        check(
            method + " " + path.getKey().substring(4).replaceAll("[{}]", ""), operation.getValue());
      }
    }
    assertThat(node.get("").get("routes"))
        .map(JsonNode::asText)
        .containsExactlyInAnyOrderElementsOf(described);
  }

  @Test
  void theListHasTheMethodsThatCanBeCalled() {
    assertThat(node.get("").get("methods").toString())
        .contains(
            "{\"path\":\"/v1/Policies/Await\",\"fields\":[\"policy\",\"position\",\"timeout\",\"causedBy\"],\"streams\":false}",
            "/v1/Streams/Read\"")
        .doesNotContain("Consume\"");
  }

  /** A route refuses a name that it does not know, with those that it does. */
  private static void check(String route, JsonNode operation) {
    List<String> parameters =
        operation
            .path("parameters")
            .valueStream()
            .map(OpenApi::resolve)
            .filter(parameter -> parameter.get("in").asText().equals("query"))
            .map(parameter -> parameter.get("name").asText())
            .toList();
    String query = parameters.contains("position") ? "?position=1&unheard" : "?unheard";
    String body = route.startsWith("POST streams") ? "{'type': 'T', 'data': 1}" : "";
    assertThat(known(node.refused(400, route + query, body)))
        .as(route)
        .containsExactlyInAnyOrderElementsOf(parameters);

    JsonNode schema = operation.at("/requestBody/content/application~1json/schema");
    if (!schema.isMissingNode()) {
      JsonNode object = OpenApi.resolve(schema.has("anyOf") ? schema.at("/anyOf/0") : schema);
      assertThat(known(node.refused(400, route, "{'unheard': 1}")))
          .as(route)
          .containsExactlyInAnyOrderElementsOf(object.get("properties")::fieldNames);
    }
  }

  private static List<String> known(JsonNode refusal) {
    String message = refusal.get("message").asText();
    assertThat(message).contains("\"unheard\" here");
    return message.endsWith("there are none")
        ? List.of()
        : List.of(message.split("there are: ", 2)[1].split(", "));
  }
}

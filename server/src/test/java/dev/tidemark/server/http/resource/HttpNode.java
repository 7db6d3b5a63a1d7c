package dev.tidemark.server.http.resource;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.node.retention.SweepSettings;
import dev.tidemark.node.spool.SpoolSettings;
import dev.tidemark.node.webhook.AllowList;
import dev.tidemark.server.NodeConfig;
import dev.tidemark.server.ServerNode;
import dev.tidemark.server.security.Security;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A real node with authentication. Every answer of a resource route is held against OpenAPI. */
final class HttpNode implements AutoCloseable {
  private static final String PASSWORD = "correct horse battery";

  record Answer(int status, String text) {
    JsonNode json() {
      return OpenApi.parse(text);
    }
  }

  record Sent(String name, String id, JsonNode data) {}

  /** An open stream of server-sent events. */
  static final class Events implements AutoCloseable {
    private final HttpResponse<InputStream> response;
    private final BufferedReader lines;

    private Events(HttpResponse<InputStream> response) {
      this.response = response;
      lines = new BufferedReader(new InputStreamReader(response.body(), UTF_8));
    }

    /** The next event, which must have this name. */
    Sent next(String expected) throws IOException {
      String name = "message";
      String id = "";
      for (String line; (line = lines.readLine()) != null; ) {
        if (line.startsWith("event: ")) {
          name = line.substring(7);
        } else if (line.startsWith("id: ")) {
          id = line.substring(4);
        } else if (line.startsWith("data: ")) {
          assertThat(name).as(line).isEqualTo(expected);
          JsonNode data = OpenApi.parse(line.substring(6));
          OpenApi.checkEvent(response.request(), name, data);
          return new Sent(name, id, data);
        }
      }
      throw new AssertionError("the stream ended before " + expected);
    }

    /** Waits for the end, and gives the data that came before it. */
    List<String> rest() {
      return lines.lines().filter(line -> line.startsWith("data: ")).toList();
    }

    @Override
    public void close() throws IOException {
      response.body().close();
    }
  }

  private final ServerNode node;
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  HttpNode(Path data) {
    var any = InetSocketAddress.createUnresolved("127.0.0.1", 0);
    node =
        ServerNode.start(
            new NodeConfig(
                new ClusterConfig(data, "n1", null, Map.of(), false, false, 8 << 20, 0, null),
                any,
                null,
                any,
                new AllowList(List.of()),
                SweepSettings.DEFAULT,
                SpoolSettings.DEFAULT,
                new Security(null, PASSWORD)),
            failure -> {});
    await().atMost(Duration.ofMinutes(1)).until(() -> send("GET events", "").status() == 200);
  }

  /** Creates a user, and gives the value of its Authorization header. */
  String user(String name, String roles) {
    ok(
        "POST Users/PutUser",
        "{'user': {'name': '%s', %s}, 'password': '%s'}".formatted(name, roles, PASSWORD));
    return credentials(name);
  }

  private static String credentials(String user) {
    return "Basic " + Base64.getEncoder().encodeToString((user + ":" + PASSWORD).getBytes(UTF_8));
  }

  JsonNode ok(String route, String body, String... headers) {
    Answer answer = send(route, body, headers);
    assertThat(answer.status()).as(answer.text()).isBetween(200, 204);
    return answer.json();
  }

  JsonNode get(String path) {
    return ok("GET " + path, "");
  }

  JsonNode refused(int status, String route, String body, String... headers) {
    Answer answer = send(route, body, headers);
    assertThat(answer.status()).as(route + ": " + answer.text()).isEqualTo(status);
    return answer.json();
  }

  /** The route is a method and a path below /v1/. In the body, ' stands for a double quote. */
  Answer send(String route, String body, String... headers) {
    return sendAsync(route, body, headers).join();
  }

  CompletableFuture<Answer> sendAsync(String route, String body, String... headers) {
    HttpRequest request = request(route, body, headers);
    return http.sendAsync(request, HttpResponse.BodyHandlers.ofString())
        .thenApply(
            response -> {
              OpenApi.check(
                  request, body.replace('\'', '"'), response.statusCode(), response.body());
              return new Answer(response.statusCode(), response.body());
            });
  }

  List<String> metrics() throws IOException, InterruptedException {
    HttpRequest any = request("GET events", "");
    var scrape =
        HttpRequest.newBuilder(any, (name, value) -> true).uri(any.uri().resolve("/metrics"));
    return http.send(scrape.build(), HttpResponse.BodyHandlers.ofString()).body().lines().toList();
  }

  Events open(String route, String... headers) throws IOException, InterruptedException {
    var response =
        http.send(request(route, "", headers), HttpResponse.BodyHandlers.ofInputStream());
    assertThat(response.headers().firstValue("Content-Type")).hasValue("text/event-stream");
    return new Events(response);
  }

  private HttpRequest request(String route, String body, String... headers) {
    String[] parts = route.split(" ", 2);
    var request =
        HttpRequest.newBuilder(
                URI.create("http://127.0.0.1:" + node.httpAddress().getPort() + "/v1/" + parts[1]))
            .method(parts[0], HttpRequest.BodyPublishers.ofString(body.replace('\'', '"')))
            .header("Authorization", credentials("admin"))
            .header(
                "Content-Type",
                route.startsWith("PUT projections") ? "text/javascript" : "application/json");
    for (int i = 0; i < headers.length; i += 2) {
      request.setHeader(headers[i], headers[i + 1]);
    }
    return request.build();
  }

  @Override
  public void close() {
    node.close();
  }
}

package dev.tidemark.cli.released;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tidemark.cli.NodeWithoutQuorum;
import dev.tidemark.cli.OneNode;
import dev.tidemark.server.ServerNode;
import dev.tidemark.v1.BackupsGrpc;
import dev.tidemark.v1.ClusterGrpc;
import dev.tidemark.v1.GroupsGrpc;
import dev.tidemark.v1.LogsGrpc;
import dev.tidemark.v1.PoliciesGrpc;
import dev.tidemark.v1.ProjectionsGrpc;
import dev.tidemark.v1.PropagatorsGrpc;
import dev.tidemark.v1.RetentionGrpc;
import dev.tidemark.v1.SchedulesGrpc;
import dev.tidemark.v1.StreamsGrpc;
import dev.tidemark.v1.SubscriptionsGrpc;
import dev.tidemark.v1.UsersGrpc;
import io.grpc.ServiceDescriptor;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Writer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * The {@link Facts} about the HTTP port: routes, statuses, bodies and metrics. A request is the
 * subject of its facts, so add requests and never edit one.
 */
final class HttpFacts {
  private static final List<ServiceDescriptor> SERVICES =
      List.of(
          BackupsGrpc.getServiceDescriptor(),
          ClusterGrpc.getServiceDescriptor(),
          GroupsGrpc.getServiceDescriptor(),
          LogsGrpc.getServiceDescriptor(),
          PoliciesGrpc.getServiceDescriptor(),
          ProjectionsGrpc.getServiceDescriptor(),
          PropagatorsGrpc.getServiceDescriptor(),
          RetentionGrpc.getServiceDescriptor(),
          SchedulesGrpc.getServiceDescriptor(),
          StreamsGrpc.getServiceDescriptor(),
          SubscriptionsGrpc.getServiceDescriptor(),
          UsersGrpc.getServiceDescriptor());

  /** ReleasedApiTest holds every field's name. These hold how messages and failures are written. */
  private static final String CALLS =
      """
      Projections/PutProjection {"name":"count","source":"fromAll().when({$init: () => ({n: 0}), $any(s) { s.n++; }})"}
      Subscriptions/PutSubscription {"name":"billing"}
      Policies/PutPolicy {"name":"counted","all":["count"],"timeout":"50s"}
      Policies/PutPolicy {"name":"billed","all":["billing"],"timeout":"50s"}
      Streams/Append {"policy":"counted","writes":[{"stream":"a","events":[EVENT1]}]}
      Streams/Append {"policy":"billed","timeout":"0.010s","writes":[{"stream":"a","events":[EVENT2]}]}
      Streams/Append {"writes":[{"stream":"a","expectation":{"revision":7},"events":[EVENT3]}]}
      Streams/Append {"writes":[{"stream":"","events":[EVENT4]}]}
      Streams/Read {"stream":"a"}
      Policies/Await {"policy":"counted","position":1}
      Projections/Query {"projection":"missing"}
      Cluster/GetStatus {}
      Streams/Missing {}
      Logs/CreateLog {"name":"acme"}
      Logs/CreateLog {"name":"brief","nodes":["n1"]}
      Logs/ListLogs {}
      Logs/MoveLog {"name":"brief","from":"n1","to":"missing"}
      Logs/DeleteLog {"name":"brief"}
      Logs/DeleteLog {"name":"missing"}
      Cluster/FindLeader?log=acme {}
      Cluster/FindLeader?log=missing {}
      """;

  /** The resource routes: a method, a path below /v1/, and any body. */
  private static final String REQUESTS =
      """
      PUT projections/totals?log=acme&on_error=park fromAll().foreachStream().when({$init: () => ({n: 0}), $any(s) { s.n++; }})
      PUT policies/totalled?log=acme {"all":["totals"],"timeout":"50s"}
      POST streams/order-1?log=acme&expect=none&policy=totalled&return=totals {"type":"T","data":{"n":1},"metadata":{"by":"x"},"tags":["t"]}
      PUT subscriptions/mail?log=acme {"stream_prefixes":["order-"],"on_error":"park"}
      PUT policies/mailed?log=acme {"all":["mail"],"timeout":"50s"}
      POST streams/order-2?log=acme&policy=mailed&timeout=10ms [{"type":"T","data_base64":"AA==","content_type":"application/octet-stream"},{"type":"T","data":{"n":2}}]
      POST streams/order-1?log=acme&expect=7 {"type":"T","data":1}
      POST streams/order-1?log=missing {"type":"T","data":1}
      POST streams/order-1?log= {"type":"T","data":1}
      POST streams/plain {"type":"T","data":1}
      GET streams/order-2?log=acme
      GET events?log=acme&limit=1
      GET events?unheard
      GET policies/totalled/await?log=acme&position=3
      GET policies/missing/await?position=1
      GET projections/totals/rows?log=acme&limit=1
      GET projections/totals/rows/order-1?log=acme
      GET projections/totals/rows/missing?log=acme
      POST consumers/missing/ack?position=1
      DELETE events
      GET missing
      """;

  private static final String EVENT =
      "{\"id\":\"00000000-0000-7000-8000-00000000000$1\",\"type\":\"T\",\"data\":\"MQ==\"}";
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Pattern LABEL = Pattern.compile("[{,](\\w+)=\"");

  private final Facts facts;
  private final HttpClient http = HttpClient.newHttpClient();
  private String base;

  HttpFacts(Facts facts) {
    this.facts = facts;
  }

  void collect(Path scratch) throws IOException, InterruptedException {
    try (var node = new OneNode(scratch.resolve("http"))) {
      pointAt(node.node);
      for (String call : CALLS.lines().toList()) {
        String[] parts = call.split(" ", 2);
        post("POST /v1/" + call, parts[0], parts[1].replaceAll("EVENT(\\d)", EVENT));
      }
      addResourceRoutes();
      for (ServiceDescriptor service : SERVICES) {
        for (var method : service.getMethods()) {
          String route = method.getFullMethodName().replace("tidemark.v1.", "");
          post("POST /v1/" + route + " with malformed JSON", route, "[");
        }
      }
      for (String path : List.of("/", "/livez", "/readyz", "/v1/Cluster/GetStatus")) {
        send("GET " + path, request(path));
      }
      addMetrics(send("GET /metrics", request("/metrics")));
    }
    try (var node = new NodeWithoutQuorum(scratch.resolve("http-without-quorum"))) {
      pointAt(node.node);
      for (String path : List.of("/livez", "/readyz")) {
        send("GET " + path + " without a quorum", request(path));
      }
    }
  }

  private void addResourceRoutes() throws IOException, InterruptedException {
    for (String line : REQUESTS.lines().toList()) {
      send(line.replaceFirst(" ", " /v1/"), resource(line));
    }
    send(
        "GET /v1/events with Tidemark-Log: missing",
        resource("GET events").header("Tidemark-Log", "missing"));
    send("GET /v1/", resource("GET "));
    addParameters();
    for (String route :
        List.of(
            "GET streams/order-1/subscribe?log=acme",
            "GET events/subscribe?log=acme",
            "GET projections/totals/watch?log=acme")) {
      try (BufferedReader events = open(route)) {
        readUntil("caught_up", route, events);
      }
    }
    String consume = "POST subscriptions/mail/consume?log=acme";
    for (String report :
        List.of(
            "POST consumers/ID/ack?log=acme&position=1",
            "POST consumers/ID/fail?log=acme&position=2&retry=never",
            "DELETE consumers/ID?log=acme")) {
      try (BufferedReader events = open(consume)) {
        String id = JSON.readTree(readUntil("message", consume, events)).get("consumer").asText();
        send(report.replaceFirst(" ", " /v1/"), resource(report.replace("ID", id)));
        http.send(
            resource("DELETE consumers/" + id + "?log=acme").build(),
            HttpResponse.BodyHandlers.discarding());
        events.transferTo(Writer.nullWriter());
      }
    }
  }

  /** OpenApiTest holds the description to what the routes take. */
  private void addParameters() throws IOException, InterruptedException {
    var response =
        http.send(resource("GET openapi.json").build(), HttpResponse.BodyHandlers.ofString());
    JsonNode document = JSON.readTree(response.body());
    for (var path : document.get("paths").properties()) {
      for (var operation : path.getValue().properties()) {
        String subject = operation.getKey().toUpperCase(Locale.ROOT) + " " + path.getKey();
        for (JsonNode given : operation.getValue().path("parameters")) {
          JsonNode parameter =
              given.has("$ref") ? document.at(given.get("$ref").asText().substring(1)) : given;
          facts.add(
              subject,
              "takes "
                  + parameter.get("name").asText()
                  + " in the "
                  + parameter.get("in").asText());
        }
      }
    }
  }

  private HttpRequest.Builder resource(String line) {
    String[] parts = line.split(" ", 3);
    return request("/v1/" + parts[1])
        .header(
            "Content-Type",
            line.startsWith("PUT projections") ? "text/javascript" : "application/json")
        .method(parts[0], HttpRequest.BodyPublishers.ofString(parts.length == 3 ? parts[2] : ""));
  }

  private BufferedReader open(String route) throws IOException, InterruptedException {
    var response = http.send(resource(route).build(), HttpResponse.BodyHandlers.ofInputStream());
    addStatus(route.replaceFirst(" ", " /v1/"), response);
    return new BufferedReader(new InputStreamReader(response.body(), UTF_8));
  }

  /** Adds the server-sent events up to one of that name, and gives its data. */
  private String readUntil(String last, String route, BufferedReader events) throws IOException {
    String name = "message";
    for (String line; (line = events.readLine()) != null; ) {
      if (line.startsWith("event: ")) {
        name = line.substring("event: ".length());
      } else if (line.startsWith("data: ")) {
        String data = line.substring("data: ".length());
        // Whether a consumer must first stand by depends on how soon the one before it has gone.
        if (!name.equals("standby")) {
          facts.addJson(route.replaceFirst(" ", " /v1/") + ", event " + name, data);
        }
        if (name.equals(last)) {
          return data;
        }
        name = "message";
      }
    }
    throw new IOException(route + " ended before " + last);
  }

  private String addStatus(String subject, HttpResponse<?> response) {
    String type = response.headers().firstValue("Content-Type").orElse("no content");
    facts.add(subject, "answers " + response.statusCode() + " with " + type);
    return type;
  }

  private void pointAt(ServerNode node) {
    base = "http://127.0.0.1:" + node.httpAddress().getPort();
  }

  private HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create(base + path));
  }

  private void post(String subject, String route, String body)
      throws IOException, InterruptedException {
    send(
        subject,
        request("/v1/" + route)
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(body)));
  }

  private String send(String subject, HttpRequest.Builder request)
      throws IOException, InterruptedException {
    var response = http.send(request.build(), HttpResponse.BodyHandlers.ofString());
    if (addStatus(subject, response).contains("json")) {
      facts.addJson(subject, response.body());
    }
    return response.body();
  }

  /** Tidemark's own. The JVM's come from a library, and differ between JVMs. */
  private void addMetrics(String scraped) {
    for (String line : scraped.lines().toList()) {
      String[] words = line.split("[ {]", -1);
      if (line.contains("_catch_up_")) {
        continue; // Present only while a propagator happens to be behind.
      }
      if (line.startsWith("# TYPE tidemark_")) {
        facts.add("metric " + words[2], "is a " + words[3]);
      } else if (line.startsWith("tidemark_")) {
        LABEL
            .matcher(line)
            .results()
            .forEach(label -> facts.add("metric " + words[0], "has the label " + label.group(1)));
      }
    }
  }
}

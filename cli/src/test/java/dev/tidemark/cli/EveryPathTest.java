package dev.tidemark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Descriptors;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.TextFormat;
import com.google.protobuf.util.JsonFormat;
import dev.tidemark.client.Read;
import dev.tidemark.cluster.Addresses;
import dev.tidemark.kurrent.proto.AppendRecordsRequest;
import dev.tidemark.kurrent.proto.AppendRecordsResponse;
import dev.tidemark.server.grpc.access.LogHeader;
import dev.tidemark.server.security.Tls;
import dev.tidemark.v1.LogsGrpc;
import dev.tidemark.v1.StreamsGrpc;
import dev.tidemark.v1.User;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.TlsChannelCredentials;
import io.grpc.protobuf.ProtoMethodDescriptorSupplier;
import io.grpc.protobuf.ProtoUtils;
import io.kurrentdb.protocol.v2.streams.AppendRecord;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Walks every method and route of a node. One that is added without a guard fails here. */
@Timeout(180)
class EveryPathTest extends SecureNode {
  private static final Set<String> OPEN =
      Set.of(
          "Gossip/Read",
          "ServerFeatures/GetSupportedMethods",
          "Health/Check",
          "Health/Watch",
          "Health/List");

  /** Any user gets an answer, which must show nothing of others'. */
  private static final Set<String> HARMLESS =
      Set.of(
          "Cluster/FindLeader",
          "Cluster/ListNodes",
          "Logs/ListLogs",
          "ServerReflection/ServerReflectionInfo",
          "Groups/ListGroups",
          "Policies/Await",
          "Schedules/ListSchedules",
          "Streams/ListStreams",
          "PersistentSubscriptions/List",
          "PersistentSubscriptions/GetInfo",
          "PersistentSubscriptions/Read");

  private static final String ID = "\"0a0a0a0a-0000-4000-8000-000000000000\"";
  private static final String WRITE =
      "writes {stream: 'secret-1' events {id: " + ID + " type: 'T' data: '1'}}";
  private static final String STREAM = "stream_identifier {stream_name: 'secret-1'}";
  private static final String MESSAGE =
      "{id {string: "
          + ID
          + "} metadata {key: 'type' value: 'T'} metadata {key: 'content-type' value: 'application/json'} data: '1'}";

  /** Requests that the admin could make, by their type. The others are sent empty. */
  private static final Map<String, List<String>> REQUESTS =
      Map.ofEntries(
          request("v1.AppendRequest", WRITE),
          request("v1.PipelineRequest", "entries {append {" + WRITE + "}}"),
          request("v1.ReadRequest", "stream: 'secret-1'"),
          request(
              "v1.ReadPipelineRequest",
              "entries {read {stream: 'secret-1'}} entries {query {projection: 'secret-count' key: 'secret-1'}}"),
          request("v1.SubscribeRequest", "stream: '$$secret-1'"),
          request("v1.ConsumeRequest", "attach {name: 'secret'}"),
          request("v1.MemberRequest", "join {group: 'secret-group'}"),
          request("v1.QueryRequest", "projection: 'secret-count'"),
          request("v1.WatchRequest", "projection: 'secret-count'"),
          request("v1.AwaitRequest", "policy: 'replicated' position: 1"),
          request(
              "v1.ScheduledEvent",
              "name: 'a' stream: 'secret-1' delay {} event {id: " + ID + " type: 'T' data: '1'}"),
          request("v1.CancelScheduleRequest", "name: 'a' stream: 'secret-1' id: " + ID),
          request("v1.DescribeStreamRequest", "stream: 'secret-1'"),
          request("v1.SetMetadataRequest", "stream: 'secret-1' id: " + ID),
          request("v1.DeleteStreamRequest", "stream: 'secret-1' id: " + ID),
          request(
              "client.streams.ReadReq",
              "options {stream {"
                  + STREAM
                  + " start {}} count: 1 no_filter {} uuid_option {string {}}}"),
          request(
              "client.streams.AppendReq",
              "options {" + STREAM + " any {}}",
              "proposed_message " + MESSAGE),
          request(
              "client.streams.BatchAppendReq",
              "correlation_id {string: "
                  + ID
                  + "} options {"
                  + STREAM
                  + " any {}} is_final: true proposed_messages "
                  + MESSAGE),
          request("client.streams.DeleteReq", "options {" + STREAM + " any {}}"),
          request("client.streams.TombstoneReq", "options {" + STREAM + " any {}}"),
          request(
              "subscriptions.ReadReq",
              "options {"
                  + STREAM
                  + " group_name: 'secret-group' buffer_size: 1 uuid_option {string {}}}"),
          request(
              "subscriptions.GetInfoReq", "options {" + STREAM + " group_name: 'secret-group'}"),
          request("subscriptions.ListReq", "options {list_all_subscriptions {}}"),
          request("projections.StateReq", "options {name: 'secret-count'}"),
          request("projections.ResultReq", "options {name: 'secret-count'}"),
          request(
              "v2.streams.AppendRequest",
              "stream: 'secret-1' records {schema {name: 'T' format: SCHEMA_FORMAT_JSON} data: '1'}"));

  private record Outcome(Status.Code code, String answers) {}

  @Test
  void noMethodServesAStrangerOrGoesBeyondAUsersRoles() throws Exception {
    long head = node.client.admin().status().getHead();
    ManagedChannel channel = channel();
    try {
      assertThat(node.node.methods()).hasSizeGreaterThan(70);
      for (MethodDescriptor<?, ?> method : node.node.methods()) {
        String name = method.getFullMethodName().replaceFirst(".*\\.", "");
        if (OPEN.contains(name)) {
          continue;
        }
        for (String stranger : Arrays.asList(null, "Bearer " + token + "x")) {
          assertThat(call(channel, method, stranger))
              .as(name)
              .isEqualTo(new Outcome(Status.Code.UNAUTHENTICATED, ""));
        }
        Outcome outcome = call(channel, method, "Bearer " + token);
        if (HARMLESS.contains(name)) {
          assertThat(outcome.answers()).as(name).doesNotContain("secret");
        } else if (outcome.code() != Status.Code.PERMISSION_DENIED) {
          assertThat(outcome.answers())
              .as("%s ended %s", name, outcome.code())
              .containsAnyOf("FORBIDDEN", "AccessDenied")
              .doesNotContain("read {", "query {");
        }
      }
    } finally {
      channel.shutdownNow();
    }
    assertThat(node.client.admin().status().getHead()).isEqualTo(head);
  }

  /** The admin of one log gets nothing of another, and a user of "default" nothing of that one. */
  @Test
  void noMethodCrossesFromOneLogToAnother() throws Exception {
    String tenant = "Bearer " + tenantToken();
    long head = node.client.admin().status().getHead();
    ManagedChannel channel = channel();
    try {
      for (MethodDescriptor<?, ?> method : node.node.methods()) {
        String name = method.getFullMethodName().replaceFirst(".*\\.", "");
        if (OPEN.contains(name) || name.equals("Logs/ListLogs")) {
          continue;
        }
        for (String log : List.of("other", "absent")) {
          assertThat(call(channel, method, tenant, log))
              .as("%s in %s", name, log)
              .isEqualTo(new Outcome(Status.Code.PERMISSION_DENIED, ""));
        }
        assertThat(call(channel, method, "Bearer " + token, "own"))
            .as(name)
            .isEqualTo(new Outcome(Status.Code.PERMISSION_DENIED, ""));

        Outcome inDefault = call(channel, method, tenant, "default");
        if (HARMLESS.contains(name)) {
          assertThat(inDefault.answers()).as(name).doesNotContain("secret");
        } else if (inDefault.code() != Status.Code.PERMISSION_DENIED) {
          assertThat(inDefault.answers())
              .as("%s ended %s", name, inDefault.code())
              .containsAnyOf("FORBIDDEN", "AccessDenied")
              .doesNotContain("read {", "query {");
        }
        if (name.matches("(Users|Logs)/.*|Cluster/(AddNode|RemoveNode|TransferLeadership)")) {
          assertThat(call(channel, method, tenant, "own").code())
              .as(name)
              .isEqualTo(Status.Code.PERMISSION_DENIED);
        }
      }
      assertThat(call(channel, LogsGrpc.getListLogsMethod(), tenant, null).answers())
          .contains("\"own\"")
          .doesNotContain("other", "default");
    } finally {
      channel.shutdownNow();
    }
    assertThat(node.client.admin().status().getHead()).isEqualTo(head);
    assertThat(node.client.log("other").admin().status().getHead()).isZero();
  }

  @Test
  void norDoesAnyResourceRoute() throws Exception {
    String tenant = "Bearer " + tenantToken();
    HttpClient http =
        HttpClient.newBuilder().sslContext(Tls.load(certificates, "n2").context()).build();
    String base = "https://" + Addresses.format(node.node.httpAddress());
    String listed =
        http.send(
                HttpRequest.newBuilder(URI.create(base + "/v1/"))
                    .header("Authorization", tenant)
                    .build(),
                HttpResponse.BodyHandlers.ofString())
            .body();
    List<MatchResult> routes =
        Pattern.compile(
                "\"(GET|PUT|POST) (/v1/(?:streams|events|policies|projections|subscriptions)[^\"]*)\"")
            .matcher(listed)
            .results()
            .toList();
    assertThat(routes).hasSizeGreaterThan(10);

    for (MatchResult route : routes) {
      String path = route.group(2).replaceAll("\\{\\w+}", "secret-1");
      boolean script = path.startsWith("/v1/projections");
      String body =
          route.group(1).equals("GET") || path.endsWith("consume")
              ? ""
              : path.startsWith("/v1/streams")
                  ? "{\"type\": \"T\", \"data\": 1}"
                  : script ? "fromAll()" : "{}";
      var request =
          HttpRequest.newBuilder(
                  URI.create(
                      base + path + "?log=other" + (path.endsWith("await") ? "&position=1" : "")))
              .header("Authorization", tenant)
              .header("Content-Type", script ? "text/javascript" : "application/json")
              .method(route.group(1), HttpRequest.BodyPublishers.ofString(body));
      HttpResponse<String> answer =
          http.send(request.build(), HttpResponse.BodyHandlers.ofString());
      assertThat(answer.statusCode()).as("%s: %s", route.group(), answer.body()).isEqualTo(403);
    }
    var scrape =
        HttpRequest.newBuilder(URI.create(base + "/metrics?log=own"))
            .header("Authorization", tenant);
    assertThat(http.send(scrape.build(), HttpResponse.BodyHandlers.ofString()).statusCode())
        .isEqualTo(403);
  }

  @Test
  void aKurrentCallGoesToItsUsersDefaultLog() throws Exception {
    String tenant = "Bearer " + tenantToken();
    long head = node.client.admin().status().getHead();
    MethodDescriptor<?, ?> append =
        node.node.methods().stream()
            .filter(
                method ->
                    method.getFullMethodName().equals("event_store.client.streams.Streams/Append"))
            .findAny()
            .orElseThrow();
    ManagedChannel channel = channel();
    try {
      assertThat(call(channel, append, tenant, null).answers()).contains("success");
      assertThat(call(channel, StreamsGrpc.getAppendMethod(), tenant, null).code())
          .isEqualTo(Status.Code.PERMISSION_DENIED);
    } finally {
      channel.shutdownNow();
    }
    assertThat(node.client.log("own").read(Read.stream("secret-1"))).hasSize(1);
    assertThat(node.client.admin().status().getHead()).isEqualTo(head);
  }

  /** Of a user who is the admin of the log "own", which is its default, and has no other role. */
  private static String tenantToken() {
    node.client.admin().createLog("own");
    node.client.admin().createLog("other");
    node.client
        .log("own")
        .admin()
        .putUser(
            User.newBuilder().setName("tenant").setAdmin(true).setDefaultLog("own").build(), "");
    return node.ok("user token tenant tests").strip();
  }

  private static ManagedChannel channel() throws IOException {
    return Grpc.newChannelBuilder(
            Addresses.format(node.node.address()),
            TlsChannelCredentials.newBuilder()
                .trustManager(certificates.resolve("ca.pem").toFile())
                .build())
        .build();
  }

  @Test
  void norDoesAnyRoute() throws Exception {
    HttpClient http =
        HttpClient.newBuilder().sslContext(Tls.load(certificates, "n2").context()).build();
    String base = "https://" + Addresses.format(node.node.httpAddress());
    var routes = new HashMap<>(Map.of("/metrics", ""));
    for (MethodDescriptor<?, ?> method : node.node.methods()) {
      if (method.getFullMethodName().startsWith("tidemark.v1.")
          && method.getType().clientSendsOneMessage()) {
        routes.put(
            "/v1/" + method.getFullMethodName().substring("tidemark.v1.".length()),
            JsonFormat.printer().print(requests(method).get(0)));
      }
    }
    for (var route : routes.entrySet()) {
      var request =
          HttpRequest.newBuilder(URI.create(base + route.getKey()))
              .header("Content-Type", "application/json")
              .POST(HttpRequest.BodyPublishers.ofString(route.getValue()));
      assertThat(http.send(request.build(), HttpResponse.BodyHandlers.ofString()).statusCode())
          .as(route.getKey())
          .isEqualTo(401);
      HttpResponse<String> answer =
          http.send(
              request.header("Authorization", "Bearer " + token).build(),
              HttpResponse.BodyHandlers.ofString());
      if (HARMLESS.contains(route.getKey().substring("/v1/".length()))) {
        assertThat(answer.body()).as(route.getKey()).doesNotContain("secret");
      } else {
        assertThat(answer.statusCode()).as(route.getKey()).isEqualTo(403);
      }
    }
    for (String probe : List.of("/livez", "/readyz")) {
      assertThat(
              http.send(
                      HttpRequest.newBuilder(URI.create(base + probe)).build(),
                      HttpResponse.BodyHandlers.ofString())
                  .statusCode())
          .isEqualTo(200);
    }
  }

  private static Map.Entry<String, List<String>> request(String type, String... texts) {
    return Map.entry(type, List.of(texts));
  }

  /** AppendRecords is declared apart from its service's schema. */
  private static Descriptors.Descriptor typeOf(MethodDescriptor<?, ?> method, boolean request) {
    if (method.getFullMethodName().endsWith("/AppendRecords")) {
      return request ? AppendRecordsRequest.getDescriptor() : AppendRecordsResponse.getDescriptor();
    }
    var schema =
        ((ProtoMethodDescriptorSupplier) method.getSchemaDescriptor()).getMethodDescriptor();
    return request ? schema.getInputType() : schema.getOutputType();
  }

  /** Its schema declares only a record's stream, so the rest is given in the other call's. */
  private static DynamicMessage appendRecords(Descriptors.Descriptor type) throws IOException {
    var record =
        AppendRecordsRequest.Record.newBuilder()
            .setStream("secret-1")
            .mergeFrom(
                TextFormat.parse(
                        "schema {name: 'T' format: SCHEMA_FORMAT_JSON} data: '1'",
                        AppendRecord.class)
                    .toByteString());
    return DynamicMessage.parseFrom(
        type, AppendRecordsRequest.newBuilder().addRecords(record).build().toByteString());
  }

  private static List<DynamicMessage> requests(MethodDescriptor<?, ?> method) throws IOException {
    Descriptors.Descriptor type = typeOf(method, true);
    if (type.equals(AppendRecordsRequest.getDescriptor())) {
      return List.of(appendRecords(type));
    }
    var messages = new ArrayList<DynamicMessage>();
    for (String text :
        REQUESTS.entrySet().stream()
            .filter(known -> type.getFullName().endsWith(known.getKey()))
            .map(Map.Entry::getValue)
            .findAny()
            .orElse(List.of(""))) {
      var message = DynamicMessage.newBuilder(type);
      TextFormat.merge(text, message);
      messages.add(message.build());
    }
    return messages;
  }

  private static Outcome call(
      ManagedChannel channel, MethodDescriptor<?, ?> method, String credentials)
      throws IOException {
    return call(channel, method, credentials, null);
  }

  private static Outcome call(
      ManagedChannel channel, MethodDescriptor<?, ?> method, String credentials, String log)
      throws IOException {
    var headers = new Metadata();
    if (log != null) {
      headers.put(LogHeader.KEY, log);
    }
    if (credentials != null) {
      headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), credentials);
    }
    ClientCall<DynamicMessage, DynamicMessage> call =
        channel.newCall(
            method.toBuilder(
                    ProtoUtils.marshaller(DynamicMessage.getDefaultInstance(typeOf(method, true))),
                    ProtoUtils.marshaller(DynamicMessage.getDefaultInstance(typeOf(method, false))))
                .build(),
            CallOptions.DEFAULT.withDeadlineAfter(20, TimeUnit.SECONDS));
    var outcome = new CompletableFuture<Outcome>();
    var answers = new StringBuilder();
    call.start(
        new ClientCall.Listener<>() {
          @Override
          public void onMessage(DynamicMessage answer) {
            answers.append(answer);
          }

          @Override
          public void onClose(Status status, Metadata trailers) {
            outcome.complete(new Outcome(status.getCode(), answers.toString()));
          }
        },
        headers);
    call.request(100);
    requests(method).forEach(call::sendMessage);
    // A member that leaves at once would be let go before it is judged.
    if (!Set.of("Consume", "Join", "Read").contains(method.getBareMethodName())
        || method.getType().clientSendsOneMessage()) {
      call.halfClose();
    }
    return outcome.join();
  }
}

package dev.tidemark.client;

import static dev.tidemark.client.ScriptedNode.committed;
import static dev.tidemark.client.ScriptedNode.error;
import static dev.tidemark.client.ScriptedNode.take;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tidemark.client.internal.append.AppendSubmitter;
import dev.tidemark.client.internal.append.PolicyWaiter;
import dev.tidemark.client.internal.transport.Credentials;
import dev.tidemark.client.internal.transport.Transport;
import dev.tidemark.client.internal.transport.UnaryOperation;
import dev.tidemark.v1.Error.Reason;
import dev.tidemark.v1.PoliciesGrpc;
import dev.tidemark.v1.ProjectionsGrpc;
import dev.tidemark.v1.QueryResponse;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Status;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Collections;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FailoverTest extends TwoNodes {
  @Test
  void appendsMoveToTheLeaderThatAFollowerNames() {
    first.leader = "b";
    first.leaderAddress = second.address();
    first.onAppend(entry -> committed(1));
    second.onAppend(entry -> committed(2));

    try (var ofFollower = TidemarkClient.connect(first.address())) {
      await().until(() -> ofFollower.append(order()).getPosition() == 2);
    }
  }

  @Test
  void appendsStayWithAFollowerWhoseLeaderCannotBeReached() throws Exception {
    try (var silent = new ServerSocket(0, 8, InetAddress.getLoopbackAddress())) {
      first.leader = "c";
      first.leaderAddress = "127.0.0.1:" + silent.getLocalPort();
      first.onAppend(entry -> committed(1));
      client.append(order());

      try (var probe = silent.accept()) {
        assertThat(probe.isConnected()).isTrue();
        assertThat(client.append(order()).getPosition()).isEqualTo(1);
      }
    }
  }

  @Test
  void aFrozenNodeLosesItsCalls() {
    first.answersProbes = false;
    first.onAppend(entry -> null);
    second.onAppend(entry -> committed(2));

    assertThat(client.append(order()).getPosition()).isEqualTo(2);
  }

  @Test
  void aNodeThatIsCutOffFromItsPeersLosesItsCalls() {
    first.leader = "";
    first.calls(ProjectionsGrpc.getQueryMethod());
    var row = QueryResponse.Row.newBuilder().setState("30");
    second.on(
        ProjectionsGrpc.getQueryMethod(),
        (peer, request) -> peer.answer(QueryResponse.newBuilder().addRows(row).build()));

    assertThat(client.state("totals", "order-1")).hasValue("30");
  }

  @Test
  void aCallOutlivesTheRestartOfTheOnlyNode() throws Exception {
    var calls = first.calls(ProjectionsGrpc.getQueryMethod());
    try (var ofOne = TidemarkClient.connect(first.address())) {
      var result = ofOne.queryAsync(Query.key("totals", "k"));
      take(calls);

      first.restart();

      take(calls).answer(QueryResponse.newBuilder().setPosition(9).build());
      assertThat(result.get().getPosition()).isEqualTo(9);
    }
  }

  @Test
  void aDeleteWhoseAnswerWasLostSucceedsThoughItsRepeatFindsNothing() {
    first.on(PoliciesGrpc.getDeletePolicyMethod(), (peer, request) -> peer.end(Status.UNAVAILABLE));
    second.on(
        PoliciesGrpc.getDeletePolicyMethod(),
        (peer, request) -> peer.fail(Status.Code.NOT_FOUND, error(Reason.UNKNOWN_POLICY).build()));

    assertThatCode(() -> client.admin().deletePolicy("p")).doesNotThrowAnyException();
    assertThatThrownBy(() -> client.admin().deletePolicy("p"))
        .isInstanceOf(RejectedException.class);
  }

  @Test
  void aConnectTimeoutNamesTheAddressesThatRefused() throws Exception {
    try (var notListening = new Socket()) {
      notListening.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      String address = "127.0.0.1:" + notListening.getLocalPort();
      try (var lost =
          TidemarkClient.builder(address).connectTimeout(Duration.ofMillis(50)).build()) {
        assertThatThrownBy(() -> lost.admin().status())
            .isInstanceOf(UnavailableException.class)
            .hasMessageContainingAll("no server is reachable", address);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"[::1]", "my_node", "localhost"})
  void everyFormOfHostWorksWhenGivenAndWhenAdvertised(String host) {
    try (var leader = new ScriptedNode("c", host);
        var direct = TidemarkClient.connect(leader.address())) {
      leader.onAppend(entry -> committed(3));
      assertThat(direct.append(order()).getPosition()).isEqualTo(3);

      first.leader = "c";
      first.leaderAddress = leader.address();
      first.onAppend(entry -> committed(1));
      await().until(() -> client.append(order()).getPosition() == 3);
    }
  }

  @Test
  void aHostThatIsUnknownIsNamed() {
    try (var lost =
        TidemarkClient.builder("no_node:1").connectTimeout(Duration.ofMillis(50)).build()) {
      assertThatThrownBy(() -> lost.admin().status())
          .isInstanceOf(UnavailableException.class)
          .hasMessageContaining("no_node:1: unknown host");
    }
  }

  @Test
  void aCallThatCannotBeStartedFails() {
    // No channel can be built without an address.
    var transport =
        new Transport(
            "default",
            Collections.singletonList(null),
            true,
            Long.MAX_VALUE / 4,
            Long.MAX_VALUE,
            false,
            new Credentials(InsecureChannelCredentials.create(), null),
            new PackageAccess());
    try {
      var call =
          UnaryOperation.call(
              transport, ProjectionsGrpc.getQueryMethod(), Query.key("t", "k").message);
      assertThatThrownBy(call.result::get).hasMessageContaining("could not be started");
      assertThatThrownBy(
              () -> new AppendSubmitter(transport, new PolicyWaiter(transport)).append(order(), ""))
          .hasMessageContaining("could not be started");
    } finally {
      transport.close();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "host", "host:", ":1", "host:0", "host:65536", "a:1,", "http://a:1"})
  void aMalformedAddressIsRefusedAtOnce(String servers) {
    assertThatThrownBy(() -> TidemarkClient.builder(servers)).hasMessageContaining("HOST:PORT");
  }
}

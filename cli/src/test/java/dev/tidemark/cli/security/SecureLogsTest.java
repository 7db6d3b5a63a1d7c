package dev.tidemark.cli.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tidemark.cli.OneNode;
import dev.tidemark.cli.SecureNode;
import dev.tidemark.client.Append;
import dev.tidemark.client.Expect;
import dev.tidemark.client.NewEvent;
import dev.tidemark.client.Read;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.cluster.Addresses;
import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.node.retention.SweepSettings;
import dev.tidemark.node.spool.SpoolSettings;
import dev.tidemark.node.webhook.AllowList;
import dev.tidemark.server.NodeConfig;
import dev.tidemark.server.ServerNode;
import dev.tidemark.server.security.Security;
import dev.tidemark.server.security.Tls;
import dev.tidemark.v1.User;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Two nodes with TLS and authentication, of which one forwards to the other. */
@Timeout(120)
class SecureLogsTest {
  @Test
  void aForwardedCallKeepsItsCallersRoles(@TempDir Path dir) throws IOException {
    Path certificates = dir.resolve("certs");
    assertThat(OneNode.run(Map.of(), new byte[0], "certs " + certificates + " n1 n2").exit())
        .isZero();
    Map<String, InetSocketAddress> peers = Map.of("n1", freeAddress(), "n2", freeAddress());
    try (ServerNode holder = start("n1", peers, dir);
        ServerNode other = start("n2", peers, dir);
        TidemarkClient admin =
            connect(holder, certificates).password("admin", OneNode.ADMIN_PASSWORD).build()) {
      admin.admin().createLog("acme", "n1");
      admin
          .log("acme")
          .admin()
          .putUser(
              User.newBuilder().setName("ada").addRead("mine-").addWrite("mine-").build(),
              SecureNode.PASSWORD);

      try (TidemarkClient ada =
          connect(other, certificates)
              .password("ada", SecureNode.PASSWORD)
              .log("acme")
              .pinned()
              .build()) {
        NewEvent event = NewEvent.json("Noted", "1");
        assertThat(ada.append(Append.to("mine-1", Expect.none(), event)).getPosition())
            .isEqualTo(1);
        assertThat(ada.read(Read.stream("mine-1"))).hasSize(1);
        assertThatThrownBy(() -> ada.append(Append.to("theirs", Expect.any(), event)))
            .hasMessageContaining("may not write stream \"theirs\" in log \"acme\"");
      }
      assertThat(dir.resolve("n2/logs/acme")).doesNotExist();
    }
  }

  private static TidemarkClient.Builder connect(ServerNode node, Path certificates) {
    return TidemarkClient.builder(Addresses.format(node.address()))
        .tls(certificates.resolve("ca.pem"));
  }

  private static InetSocketAddress freeAddress() throws IOException {
    try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return InetSocketAddress.createUnresolved("127.0.0.1", socket.getLocalPort());
    }
  }

  private static ServerNode start(String id, Map<String, InetSocketAddress> peers, Path dir) {
    Tls tls = Tls.load(dir.resolve("certs"), id);
    var cluster =
        new ClusterConfig(
            dir.resolve(id), id, peers.get(id), peers, false, false, 64 << 10, 0, tls.context());
    return ServerNode.start(
        new NodeConfig(
            cluster,
            InetSocketAddress.createUnresolved("127.0.0.1", 0),
            null,
            null,
            new AllowList(List.of()),
            SweepSettings.DEFAULT,
            SpoolSettings.DEFAULT,
            new Security(tls, OneNode.ADMIN_PASSWORD)),
        failure -> {});
  }
}

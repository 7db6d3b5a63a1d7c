package dev.tidemark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.client.TidemarkClient;
import dev.tidemark.cluster.Addresses;
import dev.tidemark.node.retention.SweepSettings;
import dev.tidemark.v1.Group;
import dev.tidemark.v1.OnError;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** A node with TLS and authentication, with a secret stream and a user who may use only its own. */
public abstract class SecureNode {
  public static final String PASSWORD = "the user's own password";

  public static OneNode node;
  public static Path certificates;
  public static String token;
  public static Path data;

  @BeforeAll
  static void start(@TempDir Path dir) {
    certificates = dir.resolve("certs");
    assertThat(
            OneNode.run(
                    Map.of(), new byte[0], "certs " + certificates + " n1 n2=db.example,10.0.0.2")
                .exit())
        .isZero();
    data = dir.resolve("data");
    node = new OneNode(data, SweepSettings.DEFAULT, certificates);
    node.feed(
        (PASSWORD + "\n").getBytes(UTF_8),
        "user put ada --read mine- --write mine- --consume mine --consume wide --password-file -");
    token = node.ok("user token ada tests").strip();
    node.ok("append secret-1 Noted \"secret\" --tag shared");
    node.ok("append mine-1 Noted \"mine\" --tag shared");
    node.ok("append mine-links $> 0@secret-1 --content-type text/plain");
    node.ok("subscription put secret --stream-prefix mine-");
    node.ok("subscription put wide");
    node.ok("policy put replicated --replicas 1");
    for (String category : List.of("secret", "mine")) {
      node.client
          .admin()
          .putProjection(
              category + "-count",
              "fromStream('" + category + "-1').when({$init: () => 0, Noted: n => n + 1})",
              OnError.STOP);
    }
    node.client
        .admin()
        .createGroup(Group.newBuilder().setName("secret-group").setStream("secret-1").build());
  }

  @AfterAll
  static void stop() {
    node.close();
  }

  public static TidemarkClient.Builder connect() {
    return TidemarkClient.builder(Addresses.format(node.node.address()))
        .tls(certificates.resolve("ca.pem"));
  }
}

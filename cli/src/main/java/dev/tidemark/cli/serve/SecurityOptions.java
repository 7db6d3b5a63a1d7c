package dev.tidemark.cli.serve;

import dev.tidemark.cli.command.TextFile;
import dev.tidemark.cluster.Addresses;
import dev.tidemark.node.webhook.SecretKey;
import dev.tidemark.server.NodeConfig;
import dev.tidemark.server.security.Security;
import dev.tidemark.server.security.Tls;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** How {@code serve} protects its ports and its secrets. */
final class SecurityOptions {
  @Option(
      names = "--tls",
      paramLabel = "DIR",
      description =
          "Use TLS on every port, with ca.pem, ID.pem and ID.key from here. See tidemark certs.")
  @Nullable Path certificates;

  @Option(
      names = "--admin-password-file",
      paramLabel = "FILE",
      description = "Turn authentication on, with this password for the user admin.")
  @Nullable String adminPasswordFile;

  @Option(
      names = "--secret-key-file",
      paramLabel = "FILE",
      description =
          "Store the secrets of webhooks encrypted under this key. Give every node the same.")
  @Nullable String secretKeyFile;

  @Option(
      names = "--insecure",
      description = "Listen beyond loopback even without TLS and authentication.")
  boolean insecure;

  Security load(CommandLine command, String node) {
    return new Security(
        certificates == null ? null : Tls.load(certificates, node),
        adminPasswordFile == null ? null : TextFile.password(command, adminPasswordFile),
        secretKeyFile == null
            ? null
            : new SecretKey(TextFile.read(command, secretKeyFile, 1 << 20).strip()));
  }

  /**
   * Throws {@link IllegalArgumentException} if a port that others can reach would be unprotected.
   */
  void check(NodeConfig config) {
    boolean tls = certificates != null;
    boolean both = tls && adminPasswordFile != null;
    check("--listen", config.listen(), both, "--tls and --admin-password-file");
    check("--http", config.http(), both, "--tls and --admin-password-file");
    check("the Raft address", config.cluster().raft(), tls, "--tls");
  }

  /** A name that does not resolve cannot be listened on, and is reported there. */
  private void check(
      String port, @Nullable InetSocketAddress address, boolean isProtected, String needs) {
    InetAddress host = address == null ? null : Addresses.resolve(address).getAddress();
    if (address != null && host != null && !host.isLoopbackAddress() && !isProtected && !insecure) {
      throw new IllegalArgumentException(
          "%s %s is beyond loopback, so it needs %s. On a network where everyone may do anything, give --insecure"
              .formatted(port, Addresses.format(address), needs));
    }
  }
}

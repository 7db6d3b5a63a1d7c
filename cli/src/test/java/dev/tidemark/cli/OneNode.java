package dev.tidemark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.terminal.Terminal;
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
import dev.tidemark.v1.ReadRequest;
import dev.tidemark.v1.ReadResponse;
import dev.tidemark.v1.StreamsGrpc;
import io.grpc.CallOptions;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.stub.ClientCalls;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A real node in this process, and the command line run against it. */
public final class OneNode implements AutoCloseable {
  public record Result(int exit, String out, String err) {
    List<String> lines() {
      return out.lines().toList();
    }
  }

  public static final String ADMIN_PASSWORD = "correct horse battery";

  public final TidemarkClient client;
  public final ServerNode node;
  public final Map<String, String> environment = new HashMap<>();

  public OneNode(Path data) {
    this(data, SweepSettings.DEFAULT);
  }

  public OneNode(Path data, SweepSettings sweep) {
    this(data, sweep, null);
  }

  /**
   * With certificates, it also has authentication, and the client and the commands are the admin's.
   */
  public OneNode(Path data, SweepSettings sweep, Path certificates) {
    this(data, sweep, certificates, List.of());
  }

  public OneNode(Path data, SweepSettings sweep, Path certificates, List<String> webhookTargets) {
    Security security =
        certificates == null
            ? Security.NONE
            : new Security(Tls.load(certificates, "n1"), ADMIN_PASSWORD);
    var cluster = new ClusterConfig(data, "n1", null, Map.of(), false, false, 64 << 10, 0, null);
    var any = InetSocketAddress.createUnresolved("127.0.0.1", 0);
    node =
        ServerNode.start(
            new NodeConfig(
                cluster,
                any,
                null,
                any,
                new AllowList(webhookTargets),
                sweep,
                SpoolSettings.DEFAULT,
                security),
            failure -> {});
    var builder = TidemarkClient.builder(Addresses.format(node.address()));
    environment.put(ClientCommand.SERVER_VARIABLE, Addresses.format(node.address()));
    if (certificates != null) {
      Path authority = certificates.resolve("ca.pem");
      builder.tls(authority).password("admin", ADMIN_PASSWORD);
      environment.putAll(
          Map.of(
              "TIDEMARK_TLS_CA",
              authority.toString(),
              "TIDEMARK_USER",
              "admin",
              "TIDEMARK_PASSWORD",
              ADMIN_PASSWORD));
    }
    client = builder.build();
  }

  /** The words are separated by single spaces. */
  public Result run(String command) {
    return feed(new byte[0], command);
  }

  public Result feed(byte[] stdin, String command) {
    return run(environment, stdin, command);
  }

  public static Result run(Map<String, String> environment, byte[] stdin, String command) {
    return run(environment, stdin, command, false);
  }

  public static Result run(
      Map<String, String> environment, byte[] stdin, String command, boolean interactive) {
    var out = new ByteArrayOutputStream();
    var err = new ByteArrayOutputStream();

    int exit =
        Main.run(
            new Terminal(new ByteArrayInputStream(stdin), out, err, environment, interactive),
            command.split(" ", -1));
    return new Result(exit, out.toString(UTF_8), err.toString(UTF_8));
  }

  /** The first message of a read that the client cannot make. */
  public ReadResponse readRaw(ReadRequest request) {
    ManagedChannel channel =
        Grpc.newChannelBuilder(
                Addresses.format(node.address()), InsecureChannelCredentials.create())
            .build();
    try {
      return StreamsGrpc.newBlockingStub(channel).read(request).next();
    } finally {
      channel.shutdownNow();
    }
  }

  /** One attempt at a call, with nothing of the client's around it. */
  public <Q, A> A callRaw(MethodDescriptor<Q, A> method, Q request) {
    ManagedChannel channel =
        Grpc.newChannelBuilder(
                Addresses.format(node.address()), InsecureChannelCredentials.create())
            .build();
    try {
      return ClientCalls.blockingUnaryCall(channel, method, CallOptions.DEFAULT, request);
    } finally {
      channel.shutdownNow();
    }
  }

  /** Asserts that it succeeds, and gives its output. */
  public String ok(String command) {
    Result result = run(command);
    assertThat(result.exit()).as(result::toString).isZero();
    return result.out();
  }

  /** Asserts the exit code, and gives all that it printed. */
  public String fails(int exit, String command) {
    Result result = run(command);
    assertThat(result.exit()).as(result::toString).isEqualTo(exit);
    return result.out() + result.err();
  }

  @Override
  public void close() {
    client.close();
    node.close();
  }
}

package dev.tidemark.cli.security;

import dev.tidemark.cli.terminal.ExitCode;
import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.cli.terminal.Terminal;
import dev.tidemark.cluster.ClusterConfig;
import dev.tidemark.runtime.Clock;
import dev.tidemark.runtime.IdSource;
import dev.tidemark.server.security.CertificateAuthority;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

@Command(
    name = "certs",
    description =
        "Make an authority, unless the directory has one, and a certificate for each node.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class CertsCommand implements Callable<Integer> {
  private static final List<String> LOOPBACK = List.of("localhost", "127.0.0.1", "::1");

  @ParentCommand private Terminal.Owner main;
  @Spec private CommandSpec spec;

  @Parameters(index = "0", paramLabel = "DIR", description = "Where the files go.")
  private Path directory;

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "ID[=HOST,...]",
      description =
          "A node, and the names and addresses that clients reach it by. Loopback is always one.")
  private List<String> nodes;

  @Option(
      names = "--valid",
      converter = Formats.ExactDuration.class,
      paramLabel = "DURATION",
      description = "How long a node's certificate lasts. Default: 825d.")
  private Duration life = Duration.ofDays(825);

  @Override
  public Integer call() {
    Map<String, List<String>> hosts = hostsByNode();
    try {
      CertificateAuthority authority =
          CertificateAuthority.open(directory, Clock.SYSTEM, IdSource.RANDOM);
      for (var node : hosts.entrySet()) {
        authority.issue(node.getKey(), node.getValue(), life);
        main.terminal().print("%s gets ca.pem, %1$s.pem and %1$s.key".formatted(node.getKey()));
      }
    } catch (IOException | GeneralSecurityException e) {
      main.terminal().printError("cannot make the certificates in " + directory + ": " + e);
      return ExitCode.REJECTED;
    }
    main.terminal()
        .print("Clients get ca.pem. Keep ca.key to yourself: whoever has it can make a node.");
    main.terminal().flush();
    return ExitCode.OK;
  }

  private Map<String, List<String>> hostsByNode() {
    var hosts = new LinkedHashMap<String, List<String>>();
    try {
      for (String node : nodes) {
        String[] parts = node.split("=", 2);
        ClusterConfig.checkNodeId(parts[0]);
        var names =
            new ArrayList<>(
                parts.length == 1 ? List.<String>of() : List.of(parts[1].split(",", -1)));
        if (!names.stream().allMatch(name -> name.matches("[A-Za-z0-9.:*_-]+"))) {
          throw new IllegalArgumentException("\"" + node + "\" is not ID=HOST,HOST");
        }
        names.addAll(LOOPBACK);
        if (parts[0].equals("ca")
            || hosts.put(parts[0], names) != null
            || Files.exists(directory.resolve(parts[0] + ".key"))) {
          throw new IllegalArgumentException(
              "there is a "
                  + parts[0]
                  + ".key already; to renew a certificate, remove its two files first");
        }
      }
    } catch (IllegalArgumentException e) {
      throw new ParameterException(spec.commandLine(), e.getMessage(), e);
    }
    return hosts;
  }
}

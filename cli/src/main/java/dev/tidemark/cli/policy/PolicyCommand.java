package dev.tidemark.cli.policy;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.v1.Policy;
import dev.tidemark.v1.PolicyStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "policy",
    description = "Define what appends wait for.",
    subcommands = {
      PolicyCommand.Put.class,
      PolicyCommand.Listing.class,
      PolicyCommand.Delete.class
    })
public final class PolicyCommand {
  private PolicyCommand() {}

  @Command(name = "put", description = "Create or replace a policy.")
  static final class Put extends ClientCommand {
    @Parameters(paramLabel = "NAME", description = "The policy's name.")
    String name = "";

    @Option(names = "--all", split = ",", paramLabel = "A", description = "Each must pass.")
    List<String> all = new ArrayList<>();

    @Option(names = "--any", paramLabel = "N", description = "This many of --of must pass.")
    @Nullable Integer any;

    @Option(names = "--of", split = ",", paramLabel = "A", description = "The choices for --any.")
    List<String> anyOf = new ArrayList<>();

    @Option(
        names = "--replicas",
        paramLabel = "N|all",
        description = "This many nodes, or all voters, must have applied the append.")
    @Nullable String replicas;

    @Option(
        names = "--timeout",
        paramLabel = "DURATION",
        description = "How long to wait, from commit. Default: 5s.")
    @Nullable Duration timeout;

    @Option(
        names = "--streams",
        split = ",",
        paramLabel = "PREFIX",
        description = "Appends to these streams that name no policy get this one.")
    List<String> streams = new ArrayList<>();

    @Option(
        names = "--when-down",
        paramLabel = "commit|reject",
        description = "Whether to write while a propagator is down. Default: commit.")
    String whenDown = "commit";

    @Option(
        names = "--scope",
        paramLabel = "log|stream",
        description =
            "Wait for all earlier events, or only those of the append's streams. Default: log.")
    String scope = "log";

    @Option(names = "--create-only", description = "Fail if the name is in use.")
    boolean createOnly;

    @Override
    public void run(TidemarkClient client) {
      Policy stored = client.admin().putPolicy(policy());
      String needs = PolicyOutput.needs(stored) + " within " + Formats.of(stored.getTimeout());
      print(
          PolicyOutput.json(stored).put("outcome", "done"),
          "policy \"" + name + "\" needs " + needs);
    }

    /** Drops the space that people put after a comma. */
    private static List<String> items(List<String> split) {
      return IntStream.range(0, split.size())
          .mapToObj(i -> i == 0 ? split.get(i) : split.get(i).stripLeading())
          .toList();
    }

    private Policy policy() {
      if ((any == null) != anyOf.isEmpty()) {
        throw usage("--any and --of go together");
      }
      if (streams.size() > 1 && streams.stream().anyMatch(String::isBlank)) {
        throw usage("--streams has an empty prefix among others, which would match every stream");
      }
      var policy =
          Policy.newBuilder()
              .setName(name)
              .setCreateOnly(createOnly)
              .addAllAll(items(all))
              .addAllStreamPrefixes(items(streams));
      if (any != null) {
        policy.setAny(any).addAllAnyOf(items(anyOf));
      }
      if ("all".equals(replicas)) {
        policy.setAllReplicas(true);
      } else if (replicas != null && replicas.matches("[0-9]{1,9}")) {
        policy.setReplicas(Integer.parseInt(replicas));
      } else if (replicas != null) {
        throw usage("--replicas takes a number or all, not '" + replicas + "'");
      }
      if (timeout != null) {
        policy.setTimeout(Formats.message(timeout));
      }
      return policy
          .setScope(
              switch (scope) {
                case "log" -> Policy.Scope.LOG;
                case "stream" -> Policy.Scope.STREAM;
                default -> throw usage("--scope takes log or stream, not '" + scope + "'");
              })
          .setWhenDown(
              switch (whenDown) {
                case "commit" -> Policy.WhenDown.COMMIT;
                case "reject" -> Policy.WhenDown.REJECT;
                default ->
                    throw usage("--when-down takes commit or reject, not '" + whenDown + "'");
              })
          .build();
    }
  }

  @Command(name = "list", description = "List the policies.")
  static final class Listing extends ClientCommand {
    @Override
    public void run(TidemarkClient client) {
      List<PolicyStatus> policies = client.admin().status().getPoliciesList();
      if (json) {
        policies.forEach(policy -> terminal().print(PolicyOutput.json(policy).toString()));
      } else {
        PolicyOutput.table(policies).print(terminal(), "no policies");
      }
    }
  }

  @Command(name = "delete", description = "Delete a policy.")
  static final class Delete extends ClientCommand {
    @Parameters(paramLabel = "NAME", description = "The policy's name.")
    String name = "";

    @Override
    public void run(TidemarkClient client) {
      client.admin().deletePolicy(name);
      done(name, "policy \"" + name + "\" deleted");
    }
  }
}

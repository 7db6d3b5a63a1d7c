package dev.tidemark.cli.cluster;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.TidemarkException;
import dev.tidemark.node.json.JsonObject;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "cluster",
    description = "Add and remove nodes, and move the lead. With --log, do so for that log alone.",
    subcommands = {
      ClusterCommand.Add.class,
      ClusterCommand.Remove.class,
      ClusterCommand.Transfer.class
    })
public final class ClusterCommand {
  private ClusterCommand() {}

  abstract static class OfNode extends ClientCommand {
    @Parameters(index = "0", paramLabel = "ID", description = "The node's id.")
    String id = "";

    String ofLog() {
      return isForDefaultLog() ? "" : " log \"" + log() + '"';
    }
  }

  @Command(
      name = "add",
      description =
          "Add a node that was started with --join, or make a replica a voter. With --log, give a node a copy of that log.")
  static final class Add extends OfNode {
    @Parameters(
        index = "1",
        arity = "0..1",
        paramLabel = "HOST:PORT",
        description = "Its Raft address. Leave it out with --log.")
    String address = "";

    @Option(names = "--replica", description = "It serves clients, and never votes.")
    boolean replica;

    @Override
    public void run(TidemarkClient client) {
      if (isForDefaultLog() && address.isEmpty()) {
        throw usage("give the node's Raft address, HOST:PORT, or name a log to copy with --log");
      } else if (!isForDefaultLog() && (replica || !address.isEmpty())) {
        throw usage(
            "a copy of"
                + ofLog()
                + " takes no address and no --replica. To add the node to the cluster, use --log default");
      }
      if (replica) {
        client.admin().addReplica(id, address);
      } else {
        client.admin().addVoter(id, address);
      }
      List<String> warnings = warnings(client);
      print(
          new JsonObject().put("outcome", "done").put("name", id).put("warnings", warnings),
          "node "
              + id
              + (isForDefaultLog()
                  ? " is a " + (replica ? "replica" : "voter")
                  : " holds" + ofLog()));
      if (!json) {
        terminal().flush();
        warnings.forEach(warning -> terminal().printNote("warning: " + warning));
      }
    }

    /** The warnings that {@code status} shows, such as that the first node needs --peers. */
    private List<String> warnings(TidemarkClient client) {
      try {
        return client.admin().status().getWarningsList();
      } catch (TidemarkException unanswered) {
        return List.of(
            "check `tidemark status" + logOption() + "`, which failed: " + unanswered.getMessage());
      }
    }
  }

  @Command(
      name = "remove",
      description =
          "Remove a node, whether it is running or not. With --log, delete only its copy of that log.")
  static final class Remove extends OfNode {
    @Override
    public void run(TidemarkClient client) {
      client.admin().removeNode(id);
      done(id, "node " + id + (isForDefaultLog() ? " removed" : " no longer holds" + ofLog()));
    }
  }

  @Command(name = "transfer", description = "Make a voter the leader.")
  static final class Transfer extends OfNode {
    @Override
    public void run(TidemarkClient client) {
      client.admin().transferLeadership(id);
      done(id, "node " + id + " leads" + ofLog());
    }
  }
}

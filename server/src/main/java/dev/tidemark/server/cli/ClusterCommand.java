package dev.tidemark.server.cli;

import dev.tidemark.client.TidemarkClient;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "cluster",
    description = "Add and remove nodes, and move the lead.",
    subcommands = {
      ClusterCommand.Add.class,
      ClusterCommand.Remove.class,
      ClusterCommand.Transfer.class
    })
final class ClusterCommand {
  private ClusterCommand() {}

  abstract static class OfNode extends ClientCommand {
    @Parameters(index = "0", paramLabel = "ID", description = "The node's id.")
    String id = "";
  }

  @Command(
      name = "add",
      description = "Add a node that was started with --join, or make a replica a voter.")
  static final class Add extends OfNode {
    @Parameters(index = "1", paramLabel = "HOST:PORT", description = "Its Raft address.")
    String address = "";

    @Option(names = "--replica", description = "It serves clients, and never votes.")
    boolean replica;

    @Override
    void run(TidemarkClient client) {
      if (replica) {
        client.admin().addReplica(id, address);
      } else {
        client.admin().addVoter(id, address);
      }
      done(id, "node " + id + " is a " + (replica ? "replica" : "voter"));
    }
  }

  @Command(name = "remove", description = "Remove a node, whether it is running or not.")
  static final class Remove extends OfNode {
    @Override
    void run(TidemarkClient client) {
      client.admin().removeNode(id);
      done(id, "node " + id + " removed");
    }
  }

  @Command(name = "transfer", description = "Make a voter the leader.")
  static final class Transfer extends OfNode {
    @Override
    void run(TidemarkClient client) {
      client.admin().transferLeadership(id);
      done(id, "node " + id + " leads");
    }
  }
}

package dev.tidemark.cli.cluster;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.policy.PolicyOutput;
import dev.tidemark.cli.propagator.PropagatorOutput;
import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.cli.terminal.Table;
import dev.tidemark.cli.terminal.Terminal;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.cluster.FeatureLevel;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.v1.Node;
import dev.tidemark.v1.StatusResponse;
import picocli.CommandLine.Command;

@Command(name = "status", description = "Show nodes, propagators, policies and what blocks them.")
public final class StatusCommand extends ClientCommand {
  @Override
  public void run(TidemarkClient client) {
    StatusResponse status = client.admin().status();
    Terminal terminal = terminal();
    if (json) {
      terminal.print(json(status).toString());
      return;
    }
    String leader = status.getLeader().isEmpty() ? "NO LEADER" : "leader " + status.getLeader();
    terminal.print(
        (isForDefaultLog() ? "" : log() + ": ")
            + leader
            + ", head "
            + status.getHead()
            + ", log "
            + status.getLogId()
            + ", feature level "
            + levelOf(status));
    terminal.print("");
    var nodes = new Table("NODE", "ROLE", "ADDRESS", "RAFT", "HEAD", "LEVEL", "SKEW");
    for (Node node : status.getNodesList()) {
      Object head = node.getRole() == Node.Role.UNREACHABLE ? "" : node.getHead();
      nodes.row(
          node.getId(),
          Formats.of(node.getRole()),
          node.getAddress(),
          node.getRaftAddress(),
          head,
          node.getSupportedLevel() == 0 ? "" : node.getSupportedLevel(),
          skewOf(node));
    }
    nodes.print(terminal, "no nodes");
    status.getWarningsList().forEach(text -> terminal.print("warning: " + Terminal.escape(text)));
    terminal.print("");
    PropagatorOutput.table(status.getPropagatorsList()).print(terminal, "no propagators");
    terminal.print("");
    PolicyOutput.table(status.getPoliciesList()).print(terminal, "no policies");
    PropagatorOutput.printNotes(this, status.getPropagatorsList());
  }

  private static int levelOf(StatusResponse status) {
    return Math.max(FeatureLevel.FIRST, status.getFeatureLevel());
  }

  /** In whole seconds, since less than that is mostly the network's delay. */
  private static String skewOf(Node node) {
    long seconds = node.getClockSkew().getSeconds();
    return node.hasClockSkew() ? (seconds > 0 ? "+" : "") + seconds + "s" : "";
  }

  private JsonObject json(StatusResponse status) {
    return new JsonObject()
        .putOrNull("leader", status.getLeader())
        .put("head", status.getHead())
        .put("log", log())
        .put("log_id", status.getLogId())
        .put("feature_level", levelOf(status))
        .put("warnings", status.getWarningsList())
        .put("nodes", status.getNodesList().stream().map(StatusCommand::json).toList())
        .put(
            "propagators",
            status.getPropagatorsList().stream().map(PropagatorOutput::json).toList())
        .put("policies", status.getPoliciesList().stream().map(PolicyOutput::json).toList());
  }

  private static JsonObject json(Node node) {
    return new JsonObject()
        .put("id", node.getId())
        .put("role", Formats.of(node.getRole()))
        .putOrNull("address", node.getAddress())
        .put("raft_address", node.getRaftAddress())
        .put("head", node.getHead())
        .putNullable(
            "supported_level",
            node.getSupportedLevel() == 0 ? null : (long) node.getSupportedLevel())
        .putNullable(
            "clock_skew_ms", node.hasClockSkew() ? Formats.millis(node.getClockSkew()) : null);
  }
}

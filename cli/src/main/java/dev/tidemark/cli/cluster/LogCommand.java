package dev.tidemark.cli.cluster;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.CommandFailedException;
import dev.tidemark.cli.terminal.Table;
import dev.tidemark.cli.terminal.Terminal;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.TidemarkException;
import dev.tidemark.client.UnavailableException;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.v1.Log;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "log",
    description = "Create, list, move and delete the cluster's logs.",
    subcommands = {
      LogCommand.Create.class,
      LogCommand.Listing.class,
      LogCommand.Move.class,
      LogCommand.Delete.class
    })
public final class LogCommand {
  private LogCommand() {}

  abstract static class OfLog extends ClientCommand {
    @Parameters(index = "0", paramLabel = "NAME", description = "The log's name.")
    String name = "";

    /** What to do when the change has got no answer. */
    abstract String advice();

    @Override
    public void report(TidemarkException failure) {
      if (failure instanceof UnavailableException) {
        fail(new JsonObject().put("outcome", "unknown"), failure.getMessage() + ". " + advice());
      } else {
        super.report(failure);
      }
    }

    void printPlace(Log log) {
      print(
          describe(new JsonObject().put("outcome", "done"), log),
          "log \"" + name + "\" is on " + String.join(", ", log.getNodesList()));
    }
  }

  @Command(name = "create", description = "Create a log, unless it exists.")
  static final class Create extends OfLog {
    @Option(
        names = "--nodes",
        split = ",",
        paramLabel = "ID",
        description =
            "The nodes that hold it. Default: the three running nodes with the fewest logs.")
    List<String> nodes = new ArrayList<>();

    @Override
    public void run(TidemarkClient client) {
      printPlace(client.admin().createLog(name, nodes.toArray(String[]::new)));
    }

    @Override
    String advice() {
      return "The log may yet be created: repeat the command to wait for it, or see `tidemark log list`";
    }
  }

  @Command(name = "list", description = "List them, with their nodes, leaders and troubles.")
  static final class Listing extends ClientCommand {
    @Override
    public void run(TidemarkClient client) {
      List<Log> logs = client.admin().listLogs();
      if (json) {
        logs.forEach(log -> terminal().print(describe(new JsonObject(), log).toString()));
        return;
      }
      var table = new Table("LOG", "NODES", "LEAVING", "LEADER", "HEAD");
      for (Log log : logs) {
        table.row(
            log.getName(),
            String.join(",", log.getNodesList()),
            String.join(",", log.getLeavingList()),
            log.getLeader().isEmpty() ? "NO LEADER" : log.getLeader(),
            log.getHead());
      }
      table.print(terminal(), "no logs");
      logs.stream()
          .flatMap(log -> log.getWarningsList().stream())
          .forEach(warning -> terminal().print("warning: " + Terminal.escape(warning)));
    }
  }

  @Command(name = "move", description = "Move one node's copy to another, while appends go on.")
  static final class Move extends OfLog {
    @Parameters(index = "1", paramLabel = "FROM", description = "The node that gives its copy up.")
    String from = "";

    @Parameters(index = "2", paramLabel = "TO", description = "The node that gets one.")
    String to = "";

    @Override
    public void run(TidemarkClient client) {
      printPlace(client.admin().moveLog(name, from, to));
    }

    @Override
    String advice() {
      return "A move that has begun goes on: repeat the command to wait for it, or call it off with `tidemark log move %s %s %s`"
          .formatted(name, to, from);
    }
  }

  @Command(
      name = "delete",
      description = "Delete its events, its definitions and everybody's roles in it.")
  static final class Delete extends OfLog {
    @Option(names = "--yes", description = "Do not ask.")
    boolean yes;

    @Override
    public void run(TidemarkClient client) {
      if (terminal().interactive && !yes) {
        terminal().printWarning("this deletes every event of log \"" + name + "\", on all nodes");
        if (!terminal().confirm("Go on?")) {
          throw new CommandFailedException("nothing was deleted");
        }
      }
      client.admin().deleteLog(name);
      done(name, "log \"" + name + "\" deleted");
    }

    @Override
    String advice() {
      return "The log may be deleted: see `tidemark log list`";
    }
  }

  private static JsonObject describe(JsonObject into, Log log) {
    return into.put("name", log.getName())
        .put("nodes", log.getNodesList())
        .put("leaving", log.getLeavingList())
        .putOrNull("leader", log.getLeader())
        .put("head", log.getHead())
        .putOrNull("log_id", log.getLogId())
        .put("warnings", log.getWarningsList());
  }
}

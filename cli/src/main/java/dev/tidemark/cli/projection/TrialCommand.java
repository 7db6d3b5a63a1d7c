package dev.tidemark.cli.projection;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.CommandFailedException;
import dev.tidemark.cli.command.TextFile;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.log.append.StreamWrite;
import dev.tidemark.log.event.Event;
import dev.tidemark.log.event.NewEvent;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.node.json.JsonText;
import dev.tidemark.projections.ProjectionTrial;
import dev.tidemark.projections.js.BadScriptException;
import dev.tidemark.projections.store.RowPage;
import dev.tidemark.runtime.Environment;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "test",
    description =
        "Run a source here, on a file or on the live log, and print what it gives. Nothing is stored.")
final class TrialCommand extends ClientCommand {
  @Parameters(paramLabel = "FILE.js", description = "The source, or - for stdin.")
  String file = "";

  @Option(
      names = "--events",
      paramLabel = "FILE",
      description = "One JSON event a line, as 'read --json' prints them. Default: the live log.")
  @Nullable String events;

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "The name to run under. Default: test.")
  String name = "test";

  @Mixin DialectOption dialect = new DialectOption();

  private long read;
  private long emitted;
  private long failed;

  @Override
  public void run(TidemarkClient client) {
    if (file.equals("-") && "-".equals(events)) {
      throw usage("only one of the source and the events can come from stdin");
    }
    String source = TextFile.source(this, file);
    EventFile given = events == null ? null : new EventFile(this, events);
    var live = new ServerHistory(client);
    try (var trial =
        new ProjectionTrial(
            name,
            dialect.forTrial(source),
            given != null ? given : live,
            Environment.system().scheduler())) {
      if (given != null) {
        given.events().forEach(event -> apply(trial, event));
      } else {
        live.forEach(trial.filter(), event -> apply(trial, event));
      }
      report(trial);
    } catch (BadScriptException e) {
      throw new CommandFailedException(String.valueOf(e.getMessage()));
    }
  }

  /** It goes on past a failure, as a projection that parks does, so that one run shows them all. */
  private void apply(ProjectionTrial trial, Event event) {
    read++;
    ProjectionTrial.Outcome outcome = trial.apply(event);
    if (outcome.error() != null) {
      failed++;
      print(
          new JsonObject()
              .put("kind", "failure")
              .put("position", event.position())
              .put("stream", event.stream())
              .put("type", event.body().type())
              .put("error", outcome.error()),
          "failed on event "
              + event.position()
              + " ("
              + event.body().type()
              + " in "
              + event.stream()
              + "): "
              + outcome.error());
    }
    for (StreamWrite write : outcome.emitted()) {
      emitted++;
      NewEvent derived = write.events().get(0);
      String text = new String(derived.data(), UTF_8);
      String data = derived.isJson() ? text : JsonText.quoted(text);
      print(
          new JsonObject()
              .put("kind", "emit")
              .put("position", event.position())
              .put("stream", write.stream())
              .put("type", derived.type())
              .putCompacted("data", data),
          "event "
              + event.position()
              + " emits to "
              + write.stream()
              + "  "
              + derived.type()
              + "  "
              + data);
    }
  }

  private void report(ProjectionTrial trial) {
    List<RowPage.Row> rows = trial.rows();
    for (RowPage.Row row : rows) {
      print(
          new JsonObject()
              .put("kind", "row")
              .put("key", row.key())
              .putCompacted("state", row.state()),
          (row.key().isEmpty() ? "" : row.key() + "  ") + row.state());
    }
    terminal().flush();
    terminal()
        .printNote(
            "events: "
                + read
                + ", rows: "
                + rows.size()
                + ", emitted: "
                + emitted
                + ", late: "
                + trial.lateEvents()
                + ", failed: "
                + failed
                + "; nothing was stored");
    if (failed > 0) {
      throw new CommandFailedException(
          "the source failed on " + failed + (failed == 1 ? " event" : " events"));
    }
  }
}

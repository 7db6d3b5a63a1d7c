package dev.tidemark.cli.projection;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.LossOptions;
import dev.tidemark.cli.command.TextFile;
import dev.tidemark.cli.propagator.PropagatorCommand;
import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.client.Admin;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.v1.Dialect;
import dev.tidemark.v1.PreviewRebuildRequest;
import dev.tidemark.v1.Projection;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "projection",
    description = "Define and operate JavaScript projections.",
    subcommands = {
      ProjectionCommand.Put.class,
      TrialCommand.class,
      PropagatorCommand.Listing.class,
      ProjectionCommand.Show.class,
      PropagatorCommand.Pause.class,
      PropagatorCommand.Resume.class,
      ProjectionCommand.Rebuild.class,
      PropagatorCommand.Reset.class,
      PropagatorCommand.Delete.class
    })
public final class ProjectionCommand {
  private ProjectionCommand() {}

  @Command(
      name = "put",
      description =
          "Create a projection. Another source builds beside the old one, and then replaces it.")
  static final class Put extends PropagatorCommand.Put {

    @Parameters(index = "1", paramLabel = "FILE.js", description = "Its source, or - for stdin.")
    String file = "";

    @Option(
        names = "--wait",
        description = "Show the build's progress, and end once this source serves.")
    boolean waits;

    @Option(
        names = "--personal-data",
        paramLabel = "yes|no",
        description =
            "With no, erasures leave its rows and emitted events alone. Default: as it is, or yes.")
    @Nullable String personalData;

    @Option(names = "--create-only", description = "Fail if the name is in use.")
    boolean createOnly;

    @Mixin DialectOption dialect = new DialectOption();

    @Mixin LossOptions losses = new LossOptions();

    @Override
    public void run(TidemarkClient client) {
      var projection =
          Projection.newBuilder()
              .setName(name)
              .setOnError(onError())
              .setCreateOnly(createOnly)
              .setDialect(dialect.forPut())
              .setSource(TextFile.source(this, file));
      if (personalData != null && !personalData.matches("yes|no")) {
        throw usage("--personal-data takes yes or no, not '" + personalData + "'");
      } else if (personalData != null) {
        projection.setNoPersonalData(personalData.equals("no"));
      }
      var about =
          PreviewRebuildRequest.newBuilder()
              .setName(name)
              .setSource(projection.getSource())
              .setDialect(projection.getDialect());
      Admin admin = createOnly ? client.admin() : losses.confirm(client, terminal(), about);
      admin.putProjection(projection.build());
      if (waits) {
        new BuildWait(client.admin(), name, "the source is stored").await(terminal());
      }
      stored();
    }
  }

  @Command(
      name = "rebuild",
      description =
          "Build it again beside the copy that serves. Events that have been removed from the log no longer count.")
  static final class Rebuild extends ClientCommand {
    @Parameters(paramLabel = "NAME", description = "Its name.")
    String name = "";

    @Option(
        names = "--wait",
        description = "Show the build's progress, and end once the new copy serves.")
    boolean waits;

    @Mixin LossOptions losses = new LossOptions();

    @Override
    public void run(TidemarkClient client) {
      losses
          .confirm(client, terminal(), PreviewRebuildRequest.newBuilder().setName(name))
          .rebuildProjection(name);
      if (waits) {
        new BuildWait(client.admin(), name, "the rebuild is requested").await(terminal());
      }
      done(name, "projection \"" + name + (waits ? "\" rebuilt" : "\" is being rebuilt"));
    }
  }

  @Command(name = "show", description = "Print a projection's source.")
  static final class Show extends ClientCommand {
    @Parameters(paramLabel = "NAME", description = "Its name.")
    String name = "";

    @Override
    public void run(TidemarkClient client) {
      Projection projection = client.admin().getProjection(name);
      // A node that knows no dialects runs the first.
      Dialect dialect = projection.getDialectValue() == 0 ? Dialect.FIRST : projection.getDialect();
      if (json) {
        var object =
            new JsonObject()
                .put("name", name)
                .put("source", projection.getSource())
                .put("dialect", Formats.of(dialect))
                .put("personal_data", !projection.getNoPersonalData());
        terminal().print(object.put("on_error", Formats.of(projection.getOnError())).toString());
      } else {
        projection.getSource().lines().forEach(terminal()::printKeepingTabs);
        terminal().flush();
        if (projection.getNoPersonalData()) {
          terminal()
              .printNote("it is declared to hold no personal data, so erasures leave it alone");
        }
        if (dialect != Dialect.TIDEMARK) {
          terminal().printNote("its dialect is " + Formats.of(dialect));
        }
      }
    }
  }
}

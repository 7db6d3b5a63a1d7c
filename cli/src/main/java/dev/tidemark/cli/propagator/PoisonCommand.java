package dev.tidemark.cli.propagator;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.LossOptions;
import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.cli.terminal.Table;
import dev.tidemark.client.Admin;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.v1.PoisonEvent;
import dev.tidemark.v1.PreviewRebuildRequest;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "poison",
    description = "Deal with events that a propagator has failed on.",
    subcommands = {
      PoisonCommand.Listing.class,
      PoisonCommand.Retry.class,
      PoisonCommand.Skip.class
    })
public final class PoisonCommand {
  private PoisonCommand() {}

  abstract static class Selecting extends ClientCommand {
    @Parameters(
        index = "0",
        paramLabel = "NAME",
        description = "A projection, subscription or webhook.")
    String name = "";

    @Parameters(
        index = "1",
        arity = "0..1",
        paramLabel = "POSITION",
        description = "One event. Default: the faulting event and every parked one.")
    @Nullable Long position;

    final String selection() {
      return position == null ? "its poison events" : "the event at position " + position;
    }
  }

  @Command(name = "list", description = "List the faulting, parked and skipped events.")
  static final class Listing extends Selecting {
    @Override
    public void run(TidemarkClient client) {
      List<PoisonEvent> events =
          client.admin().listPoison(name).stream()
              .filter(event -> position == null || position == event.getPosition())
              .toList();
      if (json) {
        events.forEach(event -> terminal().print(PropagatorOutput.json(event).toString()));
        return;
      }
      var table = new Table("POSITION", "STATE", "STREAM", "TYPE", "ERROR");
      for (PoisonEvent event : events) {
        String state =
            Formats.of(event.getState()) + (event.getNewVersion() ? " (new version)" : "");
        table.row(event.getPosition(), state, event.getStream(), event.getType(), event.getError());
      }
      table.print(terminal(), "no poison events");
    }
  }

  @Command(
      name = "retry",
      description = "Try again. A projection folds the keys of a parked event again.")
  static final class Retry extends Selecting {
    @Mixin LossOptions losses = new LossOptions();

    @Override
    public void run(TidemarkClient client) {
      Admin admin =
          losses.confirm(
              client,
              terminal(),
              PreviewRebuildRequest.newBuilder()
                  .setName(name)
                  .setRetry(position == null ? 0 : position));
      if (position == null) {
        admin.retry(name);
      } else {
        admin.retry(name, position);
      }
      done(name, "\"" + name + "\" retries " + selection());
      for (PoisonEvent event : client.admin().listPoison(name)) {
        if (event.getState() == PoisonEvent.State.PARKED
            && (position == null || position == event.getPosition())) {
          terminal()
              .printWarning(
                  "the event at position "
                      + event.getPosition()
                      + " has failed again: "
                      + event.getError());
        }
      }
    }
  }

  @Command(name = "skip", description = "Give up. The event's append stays unsatisfied.")
  static final class Skip extends Selecting {
    @Override
    public void run(TidemarkClient client) {
      if (position == null) {
        client.admin().skip(name);
      } else {
        client.admin().skip(name, position);
      }
      done(name, "\"" + name + "\" skips " + selection());
    }
  }
}

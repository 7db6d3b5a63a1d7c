package dev.tidemark.cli.propagator;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.CommandFailedException;
import dev.tidemark.cli.command.LossOptions;
import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.client.Admin;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.PreviewRebuildRequest;
import dev.tidemark.v1.Propagator;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands that {@code projection}, {@code subscription} and {@code webhook} share. */
public abstract class PropagatorCommand extends ClientCommand {
  /** The kind that the parent command is named for. */
  final Propagator.Kind kind() {
    return Propagator.Kind.valueOf(spec.parent().name().toUpperCase(Locale.ROOT));
  }

  /** What the {@code put} commands share. */
  public abstract static class Put extends PropagatorCommand {
    @Parameters(index = "0", paramLabel = "NAME", description = "The name that policies use.")
    public String name = "";

    @Option(
        names = "--on-error",
        paramLabel = "stop|park",
        description = "Whether a poison event faults it, or is set aside. Default: stop.")
    String onError = "stop";

    public final OnError onError() {
      return switch (onError) {
        case "stop" -> OnError.STOP;
        case "park" -> OnError.PARK;
        default -> throw usage("--on-error takes stop or park, not '" + onError + "'");
      };
    }

    public final void stored() {
      done(name, Formats.of(kind()) + " \"" + name + "\" stored");
    }
  }

  @Command(name = "list", description = "List them, with their state and progress.")
  public static final class Listing extends PropagatorCommand {
    @Override
    public void run(TidemarkClient client) {
      List<Propagator> found =
          client.admin().listPropagators().stream().filter(p -> p.getKind() == kind()).toList();
      if (json) {
        found.forEach(propagator -> terminal().print(PropagatorOutput.json(propagator).toString()));
      } else {
        PropagatorOutput.table(found).print(terminal(), "no " + Formats.of(kind()) + "s");
        PropagatorOutput.printNotes(this, found);
      }
    }
  }

  abstract static class Change extends PropagatorCommand {
    @Parameters(paramLabel = "NAME", description = "Its name.")
    String name = "";

    /**
     * All kinds share one namespace, and a mistyped name must not reset or delete a propagator of
     * another kind.
     */
    final void change(TidemarkClient client, BiConsumer<Admin, String> change, String pastTense) {
      for (Propagator other : client.admin().listPropagators()) {
        if (other.getName().equals(name) && other.getKind() != kind()) {
          throw new CommandFailedException(
              "\""
                  + name
                  + "\" is a "
                  + Formats.of(other.getKind())
                  + ", not a "
                  + Formats.of(kind()));
        }
      }
      change.accept(client.admin(), name);
      done(name, Formats.of(kind()) + " \"" + name + "\" " + pastTense);
    }
  }

  @Command(name = "pause", description = "Stop it where it is.")
  public static final class Pause extends Change {
    @Override
    public void run(TidemarkClient client) {
      change(client, Admin::pause, "paused");
    }
  }

  @Command(name = "resume", description = "End a pause, or try again after a fault.")
  public static final class Resume extends Change {
    @Override
    public void run(TidemarkClient client) {
      change(client, Admin::resume, "resumed");
    }
  }

  @Command(name = "reset", description = "Forget its progress, and start from the beginning.")
  public static final class Reset extends Change {
    @Mixin LossOptions losses = new LossOptions();

    @Override
    public void run(TidemarkClient client) {
      change(
          client,
          (admin, named) ->
              losses
                  .confirm(client, terminal(), PreviewRebuildRequest.newBuilder().setName(named))
                  .reset(named),
          "reset");
    }
  }

  @Command(name = "delete", description = "Delete it. Refused while a policy names it.")
  public static final class Delete extends Change {
    @Override
    public void run(TidemarkClient client) {
      change(client, Admin::deletePropagator, "deleted");
    }
  }
}

package dev.tidemark.server.cli;

import dev.tidemark.client.Admin;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.Propagator;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands that {@code projection}, {@code subscription} and {@code webhook} share. */
abstract class PropagatorCommand extends ClientCommand {
  /** The kind that the parent command is named for. */
  final Propagator.Kind kind() {
    return Propagator.Kind.valueOf(spec.parent().name().toUpperCase(Locale.ROOT));
  }

  /** What the {@code put} commands share. */
  abstract static class Put extends PropagatorCommand {
    @Parameters(index = "0", paramLabel = "NAME", description = "The name that policies use.")
    String name = "";

    @Option(
        names = "--on-error",
        paramLabel = "stop|park",
        description = "Whether a poison event faults it, or is set aside. Default: stop.")
    String onError = "stop";

    final OnError onError() {
      return switch (onError) {
        case "stop" -> OnError.STOP;
        case "park" -> OnError.PARK;
        default -> throw usage("--on-error takes stop or park, not '" + onError + "'");
      };
    }

    final void stored() {
      done(name, Words.of(kind()) + " \"" + name + "\" stored");
    }
  }

  @Command(name = "list", description = "List them, with their state and progress.")
  static final class Listing extends PropagatorCommand {
    @Override
    void run(TidemarkClient client) {
      List<Propagator> found =
          client.admin().listPropagators().stream().filter(p -> p.getKind() == kind()).toList();
      if (json) {
        found.forEach(propagator -> terminal().print(Propagators.json(propagator).toString()));
      } else {
        Propagators.table(found).print(terminal(), "no " + Words.of(kind()) + "s");
        Propagators.printNotes(terminal(), found);
      }
    }
  }

  abstract static class Change extends PropagatorCommand {
    @Parameters(paramLabel = "NAME", description = "Its name.")
    String name = "";

    /** All kinds share one namespace, and a slip must not reset or delete another kind. */
    final void change(TidemarkClient client, BiConsumer<Admin, String> change, String pastTense) {
      for (Propagator other : client.admin().listPropagators()) {
        if (other.getName().equals(name) && other.getKind() != kind()) {
          throw new CommandFailedException(
              "\"" + name + "\" is a " + Words.of(other.getKind()) + ", not a " + Words.of(kind()));
        }
      }
      change.accept(client.admin(), name);
      done(name, Words.of(kind()) + " \"" + name + "\" " + pastTense);
    }
  }

  @Command(name = "pause", description = "Stop it where it is.")
  static final class Pause extends Change {
    @Override
    void run(TidemarkClient client) {
      change(client, Admin::pause, "paused");
    }
  }

  @Command(name = "resume", description = "End a pause, or try again after a fault.")
  static final class Resume extends Change {
    @Override
    void run(TidemarkClient client) {
      change(client, Admin::resume, "resumed");
    }
  }

  @Command(name = "reset", description = "Forget its progress, and start from the beginning.")
  static final class Reset extends Change {
    @Override
    void run(TidemarkClient client) {
      change(client, Admin::reset, "reset");
    }
  }

  @Command(name = "delete", description = "Delete it. Refused while a policy names it.")
  static final class Delete extends Change {
    @Override
    void run(TidemarkClient client) {
      change(client, Admin::deletePropagator, "deleted");
    }
  }
}

package dev.tidemark.cli;

import dev.tidemark.cli.backup.BackupCommand;
import dev.tidemark.cli.backup.RestoreCommand;
import dev.tidemark.cli.backup.VerifyCommand;
import dev.tidemark.cli.bench.BenchCommand;
import dev.tidemark.cli.cluster.ClockCommand;
import dev.tidemark.cli.cluster.ClusterCommand;
import dev.tidemark.cli.cluster.LogCommand;
import dev.tidemark.cli.cluster.StatusCommand;
import dev.tidemark.cli.demo.DemoCommand;
import dev.tidemark.cli.policy.PolicyCommand;
import dev.tidemark.cli.projection.ProjectionCommand;
import dev.tidemark.cli.propagator.GroupCommand;
import dev.tidemark.cli.propagator.PoisonCommand;
import dev.tidemark.cli.propagator.SubscriptionCommand;
import dev.tidemark.cli.propagator.WebhookCommand;
import dev.tidemark.cli.query.QueryCommand;
import dev.tidemark.cli.query.WatchCommand;
import dev.tidemark.cli.security.CertsCommand;
import dev.tidemark.cli.security.UserCommand;
import dev.tidemark.cli.serve.ServeCommand;
import dev.tidemark.cli.serve.ServeSettings;
import dev.tidemark.cli.sql.SinkCommand;
import dev.tidemark.cli.storage.CompactionCommand;
import dev.tidemark.cli.storage.EraseCommand;
import dev.tidemark.cli.storage.ErasuresCommand;
import dev.tidemark.cli.storage.ReclaimCommand;
import dev.tidemark.cli.storage.StorageCommand;
import dev.tidemark.cli.stream.AppendCommand;
import dev.tidemark.cli.stream.AwaitCommand;
import dev.tidemark.cli.stream.ReadCommand;
import dev.tidemark.cli.stream.ScheduleCommand;
import dev.tidemark.cli.stream.StreamCommand;
import dev.tidemark.cli.stream.SubscribeCommand;
import dev.tidemark.cli.terminal.ExitCode;
import dev.tidemark.cli.terminal.Formats;
import dev.tidemark.cli.terminal.Terminal;
import dev.tidemark.cli.transfer.ExportCommand;
import dev.tidemark.cli.transfer.ImportCommand;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The root of the command line. */
@Command(
    name = "tidemark",
    description = "An event store whose acknowledgements can wait for read models.",
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    scope = ScopeType.INHERIT,
    sortOptions = false,
    sortSynopsis = false)
public final class Main implements Terminal.Owner {
  private static final List<Class<?>> COMMANDS =
      List.of(
          DemoCommand.class,
          ServeCommand.class,
          AppendCommand.class,
          ReadCommand.class,
          SubscribeCommand.class,
          QueryCommand.class,
          WatchCommand.class,
          AwaitCommand.class,
          ScheduleCommand.class,
          StatusCommand.class,
          PolicyCommand.class,
          ProjectionCommand.class,
          SubscriptionCommand.class,
          GroupCommand.class,
          WebhookCommand.class,
          SinkCommand.class,
          PoisonCommand.class,
          StreamCommand.class,
          CompactionCommand.class,
          ReclaimCommand.class,
          EraseCommand.class,
          ErasuresCommand.class,
          StorageCommand.class,
          ExportCommand.class,
          ImportCommand.class,
          LogCommand.class,
          ClusterCommand.class,
          ClockCommand.class,
          UserCommand.class,
          CertsCommand.class,
          BackupCommand.class,
          RestoreCommand.class,
          VerifyCommand.class,
          BenchCommand.class,
          CompletionCommand.class);

  private final Terminal terminal;

  private Main(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Terminal terminal() {
    return terminal;
  }

  /** Runs one command, and exits with its code. */
  public static void main(String[] args) {
    var out = new FileOutputStream(FileDescriptor.out);
    var err = new FileOutputStream(FileDescriptor.err);
    System.exit(run(new Terminal(System.in, out, err, System.getenv(), hasTerminal()), args));
  }

  @SuppressWarnings(
      "SystemConsoleNull") // With this property, JDK 22 to 24 give null without a terminal too.
  private static boolean hasTerminal() {
    System.setProperty("jdk.console", "java.base");
    return System.console() != null;
  }

  static int run(Terminal terminal, String... args) {
    var root = new CommandLine(new Main(terminal));
    commandsFor(args).forEach(root::addSubcommand);
    root.getCommandSpec().usageMessage().footer(ExitCode.HELP);
    var settings = new ServeSettings(terminal.environment, List.of(args));
    return root.registerConverter(Duration.class, Formats::parseWait)
        .registerConverter(Path.class, Formats::parsePath)
        .registerConverter(Instant.class, Formats::parseTime)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setDefaultValueProvider(settings)
        .setExpandAtFiles(false) // Data may begin with @.
        .setOut(terminal.outWriter())
        .setErr(terminal.errWriter())
        .setParameterExceptionHandler(
            (error, given) -> usageError(terminal, error, settings.explain(error)))
        .execute(args);
  }

  /**
   * Returns only the named command where it can, since picocli takes time to reflect on each one.
   */
  private static List<Class<?>> commandsFor(String[] args) {
    for (Class<?> command : COMMANDS) {
      if (args.length > 0 && command.getAnnotation(Command.class).name().equals(args[0])) {
        return command == CompletionCommand.class ? COMMANDS : List.of(command);
      }
    }
    return COMMANDS;
  }

  private static int usageError(Terminal terminal, ParameterException error, String message) {
    CommandLine command = error.getCommandLine();
    terminal.printError(message);
    UnmatchedArgumentException.printSuggestions(error, command.getErr());
    if (command.getSubcommands().isEmpty()) {
      terminal.printNote("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
    } else {
      command.usage(command.getErr());
    }
    return ExitCode.USAGE;
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      String version = Main.class.getPackage().getImplementationVersion();
      return new String[] {"tidemark " + Objects.requireNonNullElse(version, "(unpackaged)")};
    }
  }
}

package dev.tidemark.server.cli;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.time.Duration;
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
public final class Main {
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
          StorageCommand.class,
          ExportCommand.class,
          ImportCommand.class,
          ClusterCommand.class,
          ClockCommand.class,
          UserCommand.class,
          CertsCommand.class,
          BackupCommand.class,
          RestoreCommand.class,
          VerifyCommand.class,
          BenchCommand.class,
          CompletionCommand.class);

  final Terminal terminal;

  private Main(Terminal terminal) {
    this.terminal = terminal;
  }

  /** Runs one command, and exits with its code. */
  public static void main(String[] args) {
    var out = new FileOutputStream(FileDescriptor.out);
    var err = new FileOutputStream(FileDescriptor.err);
    System.exit(run(new Terminal(System.in, out, err, System.getenv()), args));
  }

  static int run(Terminal terminal, String... args) {
    var root = new CommandLine(new Main(terminal));
    commandsFor(args).forEach(root::addSubcommand);
    root.getCommandSpec().usageMessage().footer(Exit.HELP);
    return root.registerConverter(Duration.class, Words::parseDuration)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setDefaultValueProvider(new Settings(terminal.environment, List.of(args)))
        .setExpandAtFiles(false) // Data may begin with @.
        .setOut(terminal.outWriter())
        .setErr(terminal.errWriter())
        .setParameterExceptionHandler((error, given) -> usageError(terminal, error))
        .execute(args);
  }

  /** Reflecting on every command would slow the start of each. */
  private static List<Class<?>> commandsFor(String[] args) {
    for (Class<?> command : COMMANDS) {
      if (args.length > 0 && command.getAnnotation(Command.class).name().equals(args[0])) {
        return command == CompletionCommand.class ? COMMANDS : List.of(command);
      }
    }
    return COMMANDS;
  }

  private static int usageError(Terminal terminal, ParameterException error) {
    CommandLine command = error.getCommandLine();
    terminal.complain(String.valueOf(error.getMessage()));
    UnmatchedArgumentException.printSuggestions(error, command.getErr());
    if (command.getSubcommands().isEmpty()) {
      terminal.note("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
    } else {
      command.usage(command.getErr());
    }
    return Exit.USAGE;
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      String version = Main.class.getPackage().getImplementationVersion();
      return new String[] {"tidemark " + Objects.requireNonNullElse(version, "(unpackaged)")};
    }
  }
}

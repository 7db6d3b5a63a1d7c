package dev.tidemark.cli.command;

import dev.tidemark.cli.terminal.ExitCode;
import dev.tidemark.cli.terminal.Terminal;
import dev.tidemark.cli.terminal.Terminal.OutputClosedException;
import dev.tidemark.client.Expect;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.client.TidemarkException;
import dev.tidemark.client.UnsatisfiedException;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.node.json.OutcomeJson;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** What the commands that talk to a server share: options, a client, and how failures look. */
public abstract class ClientCommand implements Callable<Integer> {
  public static final String SERVER_VARIABLE = "TIDEMARK_SERVER";
  public static final String LOG_VARIABLE = "TIDEMARK_LOG";
  public static final String DEFAULT_LOG = "default";
  private static final String DEFAULT_SERVER = "127.0.0.1:2113";
  private static final Duration DEFAULT_DEADLINE = Duration.ofSeconds(30);

  /** Kept here because java.util.logging forgets the level of a logger that nothing holds. */
  private static final Logger GRPC_LOGGER = Logger.getLogger("io.grpc");

  @Spec public CommandSpec spec = CommandSpec.create();

  @Option(
      names = "--server",
      paramLabel = "HOST:PORT[,...]",
      order = 100,
      description = "The nodes to try. Default: $TIDEMARK_SERVER, or " + DEFAULT_SERVER + ".")
  @Nullable String server;

  @Option(
      names = "--log",
      paramLabel = "NAME",
      order = 100,
      description = "The log to act on. Default: $TIDEMARK_LOG, or " + DEFAULT_LOG + ".")
  @Nullable String log;

  @Option(names = "--json", order = 101, description = "Print one JSON object a line.")
  public boolean json;

  @Option(
      names = "--deadline",
      paramLabel = "DURATION",
      order = 102,
      description =
          "How long to keep trying, also to connect. Default: 30s, or more for a longer policy timeout, but a refused connection fails at once.")
  @Nullable Duration deadline;

  @Option(
      names = "--tls-ca",
      paramLabel = "FILE",
      order = 103,
      description = "Use TLS, and trust this authority. Default: $TIDEMARK_TLS_CA.")
  @Nullable String authority;

  @Option(
      names = "--user",
      paramLabel = "NAME",
      order = 104,
      description =
          "Call with $TIDEMARK_PASSWORD. Default: $TIDEMARK_USER, or else $TIDEMARK_TOKEN is used.")
  @Nullable String user;

  /** A command that ends without a failure may still set another code. */
  public int exit = ExitCode.OK;

  /** Does the command's work. Failures are thrown, and reported here. */
  public abstract void run(TidemarkClient client);

  /** Whether the answer has to come from the nodes given, and not from their leader. */
  public boolean staysOnGivenNodes() {
    return false;
  }

  @Override
  public final Integer call() {
    GRPC_LOGGER.setLevel(Level.OFF); // It logs a stack trace for a host name that is unknown.
    LiteralNames.warn(spec, terminal());
    try {
      try (TidemarkClient client = connect()) {
        run(client);
      } catch (TidemarkException failure) {
        exit = exitCode(failure);
        report(failure);
      } catch (CommandFailedException failure) {
        exit = ExitCode.REJECTED;
        fail(new JsonObject().put("outcome", "failed"), String.valueOf(failure.getMessage()));
      }
      terminal().flush();
    } catch (OutputClosedException closed) {
      if (!closed.isBrokenPipe()) {
        terminal().printError("cannot write the output: " + closed.getMessage());
        // Not "rejected": the command may have changed something.
        return exit == ExitCode.OK ? ExitCode.UNKNOWN : exit;
      }
    }
    return exit;
  }

  private TidemarkClient connect() {
    try {
      var builder = TidemarkClient.builder(servers()).log(log());
      if (deadline != null) {
        builder.deadline(deadline).connectTimeout(deadline);
      } else {
        builder.connectTimeout(DEFAULT_DEADLINE).failWhenRefused();
      }
      secure(builder);
      return (staysOnGivenNodes() ? builder.pinned() : builder).build();
    } catch (IllegalArgumentException invalid) {
      throw usage(String.valueOf(invalid.getMessage()));
    }
  }

  /**
   * Secrets come from variables and not from options, since any user of a machine can read a
   * command line.
   */
  private void secure(TidemarkClient.Builder builder) {
    String file = Objects.requireNonNullElse(authority, terminal().variable("TIDEMARK_TLS_CA"));
    String name = Objects.requireNonNullElse(user, terminal().variable("TIDEMARK_USER"));
    String password = terminal().variable("TIDEMARK_PASSWORD");
    String token = terminal().variable("TIDEMARK_TOKEN");
    if (!file.isEmpty()) {
      builder.tls(Path.of(file));
    }
    if (!name.isEmpty() && password.isEmpty()) {
      throw usage("set TIDEMARK_PASSWORD to the password of user " + name);
    } else if (!name.isEmpty()) {
      builder.password(name, password);
    } else if (!token.isEmpty()) {
      builder.token(token);
    }
  }

  private static int exitCode(TidemarkException failure) {
    if (failure instanceof UnsatisfiedException) {
      return ExitCode.UNSATISFIED;
    }
    return failure instanceof RejectedException ? ExitCode.REJECTED : ExitCode.UNKNOWN;
  }

  public void report(TidemarkException failure) {
    String message = String.valueOf(failure.getMessage());
    if (failure instanceof UnsatisfiedException unsatisfied) {
      fail(OutcomeJson.of(unsatisfied.receipt()), message);
    } else if (failure instanceof RejectedException rejected) {
      fail(OutcomeOutput.json(rejected.error()), message);
    } else {
      fail(new JsonObject().put("outcome", "unknown"), message);
    }
  }

  public final void fail(JsonObject outcome, String message) {
    if (json) {
      terminal().print(outcome.put("message", message).toString());
    } else {
      terminal().flush();
      terminal().printError(message);
    }
  }

  /** Prints whichever form was asked for. */
  public final void print(JsonObject asJson, String asText) {
    terminal().print(json ? asJson.toString() : asText);
  }

  /** Reports that a change to the named thing was made. */
  public final void done(String name, String text) {
    print(new JsonObject().put("outcome", "done").put("name", name), text);
  }

  public final String servers() {
    String inherited = terminal().variable(SERVER_VARIABLE);
    return server != null ? server : inherited.isEmpty() ? DEFAULT_SERVER : inherited;
  }

  public final String log() {
    return log != null ? log : inheritedLog();
  }

  /** In the command of a handler, that is the handler's log. */
  public final String inheritedLog() {
    String inherited = terminal().variable(LOG_VARIABLE);
    return inherited.isEmpty() ? DEFAULT_LOG : inherited;
  }

  public final boolean isForDefaultLog() {
    return log().equals(DEFAULT_LOG);
  }

  /** What a suggested command needs, to act on the same log as this one. */
  public final String logOption() {
    return isForDefaultLog() && inheritedLog().equals(DEFAULT_LOG) ? "" : " --log " + log();
  }

  public final Terminal terminal() {
    return Terminal.of(spec);
  }

  public final ParameterException usage(String problem) {
    return new ParameterException(spec.commandLine(), problem);
  }

  public final Expect expectation(String text) {
    return switch (text) {
      case "any" -> Expect.any();
      case "none" -> Expect.none();
      case "exists" -> Expect.exists();
      default -> {
        if (!text.matches("[0-9]{1,18}")) {
          throw usage("--expect takes any, none, exists or a revision, not '" + text + "'");
        }
        yield Expect.revision(Long.parseLong(text));
      }
    };
  }

  public final long atLeast(long least, String what, long value) {
    if (value < least) {
      throw usage(what + " must be " + least + " or more, not " + value);
    }
    return value;
  }
}

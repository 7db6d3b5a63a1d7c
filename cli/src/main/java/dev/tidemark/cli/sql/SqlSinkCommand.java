package dev.tidemark.cli.sql;

import dev.tidemark.cli.command.ClientCommand;
import dev.tidemark.cli.command.CommandFailedException;
import dev.tidemark.cli.command.EventFilterOptions;
import dev.tidemark.cli.command.TextFile;
import dev.tidemark.client.Admin;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.Subscribe;
import dev.tidemark.client.Subscription;
import dev.tidemark.client.TidemarkClient;
import dev.tidemark.node.json.JsonObject;
import dev.tidemark.v1.Filter;
import dev.tidemark.v1.OnError;
import dev.tidemark.v1.Propagator;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Unmatched;

@Command(name = "sql", description = "Keep tables in PostgreSQL or SQLite up to date with the log.")
final class SqlSinkCommand extends ClientCommand {
  private static final String URL_VARIABLE = "TIDEMARK_SQL_URL";
  private static final String PASSWORD_VARIABLE = "TIDEMARK_SQL_PASSWORD";
  private static final int MAX_FILE_BYTES = 1 << 20;

  @Parameters(
      index = "0",
      paramLabel = "NAME",
      description = "The subscription to consume. It is created if it is missing.")
  String name = "";

  @Parameters(index = "1", paramLabel = "FILE.sql", description = "Statements for each event type.")
  String file = "";

  @Option(
      names = "--url",
      paramLabel = "URL",
      description = {
        "jdbc:postgresql://HOST:PORT/DATABASE?user=NAME or jdbc:sqlite:FILE.",
        "Default: $" + URL_VARIABLE + ". Give a password in $" + PASSWORD_VARIABLE + "."
      })
  @Nullable String url;

  @Mixin EventFilterOptions filter = new EventFilterOptions();

  @Option(names = "--until-caught-up", description = "End at the head, instead of waiting there.")
  boolean untilCaughtUp;

  /** Collected here because picocli's error would show them, and one may be a password. */
  @Unmatched List<String> unmatched = new ArrayList<>();

  private final CompletableFuture<Subscription> subscription = new CompletableFuture<>();

  /** Why {@code --until-caught-up} gave up. */
  private volatile @Nullable String blocker;

  @Override
  public void run(TidemarkClient client) {
    checkArguments();
    SinkDatabase database = database();
    Mapping mapping = mapping();
    mapping.warnings.forEach(terminal()::printWarning);
    var sink = new SqlSink(mapping, database);
    Optional<Propagator> existing = find(client.admin());
    Filter selection = selection(existing, mapping);
    setUp(sink, database);
    client
        .admin()
        .putSubscription(
            name, selection, existing.map(Propagator::getOnError).orElse(OnError.STOP));
    Runtime.getRuntime().addShutdownHook(new Thread(client::close));
    subscription.complete(client.subscribeSql(options(client.admin()), database::connect, sink));
    try {
      subscription.join().ended().join();
    } catch (CompletionException ended) {
      throw ended.getCause() instanceof RuntimeException cause ? cause : ended;
    }
    String blocked = blocker;
    if (blocked != null) {
      throw new CommandFailedException("\"" + name + "\" cannot catch up: " + blocked);
    }
  }

  private void checkArguments() {
    Optional<String> option =
        unmatched.stream().filter(word -> word.matches("--[a-z-]+(=.*)?")).findFirst();
    if (option.isPresent()) {
      throw usage("Unknown option: '" + option.get().replaceFirst("=.*", "") + "'");
    } else if (!unmatched.isEmpty()
        || Stream.of(name, file).anyMatch(word -> word.matches("jdbc:.*|.*://.*"))) {
      throw usage("the arguments are NAME FILE.sql, and the database's URL goes after --url");
    } else if (name.isEmpty()) {
      throw usage("NAME is empty");
    }
  }

  private SinkDatabase database() {
    String given = url == null ? terminal().variable(URL_VARIABLE) : url;
    if (given.isEmpty()) {
      throw usage("name the database with --url or $" + URL_VARIABLE);
    }
    try {
      return SinkDatabase.at(given, terminal().variable(PASSWORD_VARIABLE));
    } catch (IllegalArgumentException unusable) {
      throw usage(String.valueOf(unusable.getMessage()));
    }
  }

  private Mapping mapping() {
    try {
      return Mapping.parse(file, TextFile.read(this, file, MAX_FILE_BYTES));
    } catch (IllegalArgumentException invalid) {
      throw usage(String.valueOf(invalid.getMessage()));
    }
  }

  private Optional<Propagator> find(Admin admin) {
    return admin.listPropagators().stream().filter(one -> one.getName().equals(name)).findAny();
  }

  /**
   * Returns the filter from the options or, without one, the existing subscription's. The server
   * refuses a changed filter.
   */
  private Filter selection(Optional<Propagator> existing, Mapping mapping) {
    Filter selection = filter.filter();
    if (selection.equals(Filter.getDefaultInstance()) && existing.isPresent()) {
      selection = existing.get().getFilter();
    }
    Set<String> unselected = mapping.typesBeyond(selection.getTypesList());
    if (selection.getTypesCount() > 0 && !unselected.isEmpty()) {
      throw new CommandFailedException(
          "%s maps %s, which the filter of \"%s\" leaves out"
              .formatted(file, String.join(", ", unselected), name));
    }
    return selection.toBuilder().setErasures(mapping.handlesErasures()).build();
  }

  private static void setUp(SqlSink sink, SinkDatabase database) {
    Connection connection;
    try {
      connection = database.connect();
    } catch (SQLException failure) {
      throw new CommandFailedException("cannot connect to the database: " + failure.getMessage());
    }
    try (connection) {
      sink.setUp(connection);
    } catch (SQLException failure) {
      throw new CommandFailedException(String.valueOf(failure.getMessage()));
    }
  }

  private Subscribe options(Admin admin) {
    return Subscribe.named(name)
        .onStandby(reason -> standBy(admin, reason))
        .onCaughtUp(this::caughtUp)
        .onError(
            error -> {
              // An error that ends the subscription is reported once, as the command's outcome.
              if (!(error instanceof RejectedException)) {
                terminal().printError(String.valueOf(error.getMessage()));
              }
            });
  }

  private void standBy(Admin admin, String reason) {
    if (untilCaughtUp && find(admin).filter(Propagator::hasFault).isPresent()) {
      blocker = reason;
      subscription.join().close();
    } else {
      terminal().printNote("standing by: " + reason);
    }
  }

  private void caughtUp() {
    long position = subscription.join().position();
    if (untilCaughtUp) {
      subscription.join().close();
      print(
          new JsonObject().put("outcome", "done").put("name", name).put("position", position),
          "caught up at position " + position);
    } else {
      terminal().printNote("caught up at position " + position);
    }
  }
}

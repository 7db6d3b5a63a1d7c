package dev.tidemark.it.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A private PostgreSQL on loopback, with its data in a temporary directory. It cannot outlive this
 * JVM.
 *
 * <pre>{@code
 * assumeTrue(PostgresServer.isAvailable());
 * try (var postgres = PostgresServer.start()) {
 *   String url = postgres.newSchema();
 * }
 * }</pre>
 */
public final class PostgresServer implements AutoCloseable {
  /** Its input ends without a line only if this JVM has died, which no shutdown hook would see. */
  private static final String WATCHDOG = "trap '' HUP INT TERM; read -r line || kill -QUIT \"$0\"";

  private static final String USER = "tidemark";

  private final Path programs;
  private final List<String> settings;
  private final Path directory;
  private final Port port = Port.reserve();
  private final String password = UUID.randomUUID().toString();
  private final Thread hook = new Thread(this::release, "postgres-shutdown");
  private @Nullable Process process;
  private int schemas;
  private boolean closed;

  private PostgresServer(Path programs, List<String> settings) throws IOException {
    this.programs = programs;
    this.settings = settings;
    directory = Files.createTempDirectory("tidemark-postgres-");
    Runtime.getRuntime().addShutdownHook(hook);
  }

  /**
   * Whether to run what needs PostgreSQL: if it is installed, and always under {@code
   * -Dpostgres.required=true}, so that its absence fails a test instead of skipping it.
   */
  public static boolean isAvailable() {
    return Boolean.getBoolean("postgres.required") || programs().isPresent();
  }

  private static Optional<Path> programs() {
    return Programs.find("initdb").map(Path::getParent);
  }

  /** A running server, with settings such as {@code shared_buffers=2GB} beside the defaults. */
  public static PostgresServer start(String... settings) {
    Path programs =
        programs()
            .orElseThrow(
                () -> new IllegalStateException("there is no initdb: apt-get install postgresql"));
    try {
      var server = new PostgresServer(programs, List.of(settings));
      server.initialize();
      server.restart();
      return server;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void initialize() throws IOException {
    Files.writeString(directory.resolve("password"), password);
    if (isRoot()) {
      finish(spawn(List.of("chown", "-R", "postgres", ".")));
    }
    finish(
        spawnAsOwner(
            "initdb",
            List.of(
                "--pgdata=data",
                "--username=" + USER,
                "--pwfile=password",
                "--auth=password", // SCRAM costs a cold JVM far more for each connection.
                "--locale=C",
                "--encoding=UTF8",
                "--no-sync")));
  }

  /** Starts it if it is down, on the same port and data, and waits until it takes connections. */
  public synchronized void restart() {
    if (closed) {
      throw new IllegalStateException("PostgreSQL is closed");
    } else if (process != null) {
      return;
    }
    var arguments = new ArrayList<>(List.of("-D", "data", "--unix_socket_directories="));
    arguments.add("--listen_addresses=" + port.socketAddress().getAddress().getHostAddress());
    arguments.add("--port=" + port.socketAddress().getPort());
    settings.forEach(setting -> arguments.add("--" + setting));
    Process started = spawnAsOwner("postgres", arguments);
    process = started;
    Process watchdog = spawn(List.of("sh", "-c", WATCHDOG, Long.toString(started.pid())));
    var unused = started.onExit().thenRun(watchdog::destroyForcibly);
    Poll.until(
        "PostgreSQL to take connections",
        () -> {
          try (Connection connection = connect()) {
            return Optional.of(connection.getCatalog());
          } catch (SQLException notYet) {
            if (!started.isAlive()) {
              throw failure();
            }
            return Optional.empty();
          }
        });
  }

  /** Stops it with no checkpoint, so that its next start recovers as after a crash. */
  public synchronized void crash() {
    Process running = process;
    process = null;
    if (running != null && running.isAlive()) {
      spawn(List.of("sh", "-c", "kill -QUIT \"$0\"", Long.toString(running.pid()))).onExit().join();
      running.onExit().join();
    }
  }

  /** Its JDBC URL, which ends with {@code &password=} and the password. */
  public String url() {
    return url("public");
  }

  /** Makes an empty schema, and gives a URL whose connections use only that one. */
  public synchronized String newSchema() {
    String name = "s" + ++schemas;
    try (Connection connection = connect();
        Statement statement = connection.createStatement()) {
      statement.execute("CREATE SCHEMA " + name);
    } catch (SQLException e) {
      throw new IllegalStateException("cannot create a schema", e);
    }
    return url(name);
  }

  private String url(String schema) {
    return "jdbc:postgresql://%s/postgres?currentSchema=%s&user=%s&sslmode=disable&password=%s"
        .formatted(port.address(), schema, USER, password);
  }

  public Connection connect() throws SQLException {
    return DriverManager.getConnection(url());
  }

  private static boolean isRoot() {
    return System.getProperty("user.name").equals("root");
  }

  /** PostgreSQL refuses to run as root. */
  private Process spawnAsOwner(String program, List<String> arguments) {
    var command = new ArrayList<String>();
    if (isRoot()) {
      command.addAll(List.of("setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"));
    }
    command.add(programs.resolve(program).toString());
    command.addAll(arguments);
    return spawn(command);
  }

  private Process spawn(List<String> command) {
    try {
      return new ProcessBuilder(command)
          .directory(directory.toFile())
          .redirectErrorStream(true)
          .redirectOutput(Redirect.appendTo(directory.resolve("output").toFile()))
          .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void finish(Process step) {
    if (step.onExit().join().exitValue() != 0) {
      throw failure();
    }
  }

  private RuntimeException failure() {
    try {
      return new IllegalStateException(
          "PostgreSQL did not start:\n" + Files.readString(directory.resolve("output")));
    } catch (IOException e) {
      return new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    release();
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException shuttingDown) {
      // The hook finds nothing left to do.
    }
  }

  private synchronized void release() {
    closed = true;
    crash();
    port.close();
    Rig.deleteTree(directory);
  }
}

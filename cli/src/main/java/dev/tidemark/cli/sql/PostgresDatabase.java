package dev.tidemark.cli.sql;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.Locale;
import java.util.Properties;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;
import org.postgresql.PGProperty;
import org.postgresql.util.PGPropertyUtil;

final class PostgresDatabase extends SinkDatabase {
  static final String SCHEME = "jdbc:postgresql:";
  static final String FORM = SCHEME + "//HOST:PORT/DATABASE?user=NAME";

  /** Kept here because java.util.logging forgets the level of a logger that nothing holds. */
  private static final Logger DRIVER_LOGGER = Logger.getLogger("org.postgresql");

  /** A server on an operating system that cannot check for lost clients answers with this. */
  private static final String INVALID_PARAMETER_VALUE = "22023";

  private static final Pattern ZONE_OPTION = Pattern.compile("(?i)(?:-c\\s*|--)timezone=(\\S+)");

  private final String url;
  private final String zone;

  /** The URL's own settings win over these. */
  private final Properties defaults = new Properties();

  PostgresDatabase(String url, String password) {
    DRIVER_LOGGER.setLevel(Level.OFF); // It logs a URL that it cannot parse.
    Properties parsed = Driver.parseURL(url, null);
    if (parsed == null || misplacesPassword(parsed)) {
      throw new IllegalArgumentException(
          "the URL must be like " + FORM + ", with any other setting after an &");
    }
    checkSettingNames(url);
    this.url = url;
    zone =
        ZONE_OPTION
            .matcher(parsed.getProperty("options", ""))
            .results()
            .map(option -> option.group(1))
            .reduce("UTC", (earlier, later) -> later);
    defaults.setProperty("ApplicationName", "tidemark");
    defaults.setProperty("socketTimeout", "60");
    if (!password.isEmpty()) {
      defaults.setProperty("password", password);
    }
  }

  /**
   * The driver ignores a name that it does not know. None is shown: it may be part of a password.
   */
  private static void checkSettingNames(String url) {
    String[] settings = url.replaceFirst("^[^?]*\\??", "").split("&", -1);
    for (int i = 0; i < settings.length; i++) {
      String name = PGPropertyUtil.translatePGServiceToPGProperty(settings[i].split("=", 2)[0]);
      if (!settings[i].isEmpty() && PGProperty.forName(name) == null) {
        throw new IllegalArgumentException(
            "PostgreSQL's driver does not know setting number %d of the URL. Case matters, as in sslmode and currentSchema"
                .formatted(i + 1));
      }
    }
  }

  /**
   * Whether the driver has parsed a password as part of a host, database or user, which its errors
   * would then show.
   */
  private static boolean misplacesPassword(Properties parsed) {
    return parsed.getProperty("PGHOST", "").contains("@")
        || parsed.getProperty("PGDBNAME", "").matches("(?s).*:.*@.*")
        || parsed.stringPropertyNames().stream()
            .filter(name -> !name.endsWith("password"))
            .anyMatch(
                name -> parsed.getProperty(name).toLowerCase(Locale.ROOT).contains("password="));
  }

  @Override
  Connection connect() throws SQLException {
    Connection connection = DriverManager.getConnection(url, defaults);
    try {
      // The driver gives a session this host's zone, over the database's and the URL's.
      try (PreparedStatement set =
          connection.prepareStatement("SELECT set_config('TimeZone', ?, false)")) {
        set.setString(1, zone);
        set.execute();
      }
      // A sink that freezes in a transaction would keep its locks from the one that takes over.
      execute(connection, "SET idle_in_transaction_session_timeout = '5s'");
      if (connection.getMetaData().getDatabaseMajorVersion() >= 14) {
        stopStatementsOfLostClients(connection);
      }
      return connection;
    } catch (SQLException failure) {
      connection.close();
      throw failure;
    }
  }

  /** So would a statement that hangs, after a handler timeout has cut its connection. */
  private static void stopStatementsOfLostClients(Connection connection) throws SQLException {
    try {
      execute(connection, "SET client_connection_check_interval = '500ms'");
    } catch (SQLException failure) {
      if (!INVALID_PARAMETER_VALUE.equals(failure.getSQLState())) {
        throw failure;
      }
    }
  }

  /** Two CREATE TABLE IF NOT EXISTS at once can collide. */
  @Override
  void beginSetup(Connection connection) throws SQLException {
    connection.setAutoCommit(false);
    execute(connection, "SELECT pg_advisory_xact_lock(hashtext('tidemark sink setup'))");
  }

  private static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  @Override
  boolean takesOnlyIntegers(Connection connection, ParameterMetaData parameters, int index)
      throws SQLException {
    int type = parameters.getParameterType(index);
    if (type != Types.DISTINCT) {
      return type == Types.SMALLINT || type == Types.INTEGER || type == Types.BIGINT;
    }
    try (PreparedStatement domain =
        connection.prepareStatement(
            "SELECT 1 FROM pg_type WHERE ? IN (typname, format('\"%s\".\"%s\"', typnamespace::regnamespace, typname))"
                + " AND typbasetype::regtype::text IN ('smallint', 'integer', 'bigint')")) {
      domain.setString(1, parameters.getParameterTypeName(index));
      try (ResultSet found = domain.executeQuery()) {
        return found.next();
      }
    }
  }

  /**
   * Binds without a type, so that PostgreSQL infers one from the statement, as it does for a quoted
   * literal.
   */
  @Override
  void bind(PreparedStatement statement, int index, @Nullable Object value) throws SQLException {
    statement.setObject(index, value == null ? null : value.toString(), Types.OTHER);
  }
}

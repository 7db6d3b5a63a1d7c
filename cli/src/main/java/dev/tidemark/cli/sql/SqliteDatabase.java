package dev.tidemark.cli.sql;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.DriverPropertyInfo;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

final class SqliteDatabase extends SinkDatabase {
  static final String SCHEME = "jdbc:sqlite:";
  static final String FORM = SCHEME + "FILE";

  private static final Pattern NO_FILE =
      Pattern.compile("(file:)?(:memory:|:resource:.*)?(\\?.*)?|.*[?&]mode=memory.*");

  private static final long EXACT_IN_A_DOUBLE = 1L << 53;

  private final String url;
  private final Properties settings = new Properties();

  SqliteDatabase(String url) {
    if (NO_FILE.matcher(url.substring(SCHEME.length()).strip()).matches()) {
      throw new IllegalArgumentException("the URL must name a file, as in " + FORM);
    }
    this.url = url;
    // In any other mode, the sink and those who read its tables lock each other out.
    if (!url.contains("journal_mode=")) {
      settings.setProperty("journal_mode", "WAL");
    }
  }

  @Override
  Connection connect() throws SQLException {
    checkSettingNames();
    try {
      return DriverManager.getConnection(url, settings);
    } catch (IllegalArgumentException unusable) {
      throw new SQLException("a setting in the URL is unusable: " + unusable.getMessage());
    }
  }

  /**
   * Outside a file: URI, the driver makes a setting that it does not know part of the file's name.
   */
  private void checkSettingNames() throws SQLException {
    if (url.startsWith(SCHEME + "file:")) {
      return;
    }
    DriverPropertyInfo[] known = DriverManager.getDriver(url).getPropertyInfo(url, settings);
    for (String setting : url.replaceFirst("^[^?]*\\??", "").split("&", -1)) {
      String name = setting.split("=", 2)[0].strip();
      if (!name.isEmpty() && Stream.of(known).noneMatch(each -> each.name.equalsIgnoreCase(name))) {
        throw new SQLException("SQLite's driver has no setting \"" + name + '"');
      }
    }
  }

  /**
   * Takes the write lock at once. A transaction that has read first fails instead of waiting for
   * it.
   */
  @Override
  void beginSetup(Connection connection) throws SQLException {
    connection.setAutoCommit(false);
    try (Statement statement = connection.createStatement()) {
      statement.execute("ROLLBACK");
      statement.execute("BEGIN IMMEDIATE");
    }
  }

  @Override
  boolean takesOnlyIntegers(Connection connection, ParameterMetaData parameters, int index) {
    return false;
  }

  @Override
  void bind(PreparedStatement statement, int index, @Nullable Object value) throws SQLException {
    if (EventValues.asLongIfWhole(value) instanceof Long whole
        && (whole > EXACT_IN_A_DOUBLE || whole < -EXACT_IN_A_DOUBLE)) {
      statement.setLong(index, whole);
    } else if (value instanceof BigDecimal decimal) {
      double real = decimal.doubleValue();
      if (Double.isInfinite(real)) {
        throw new SQLDataException(decimal + " is too large for SQLite");
      }
      statement.setDouble(index, real);
    } else {
      // Text keeps every digit of an integer beyond 64 bits.
      statement.setObject(index, value instanceof BigInteger ? value.toString() : value);
    }
  }
}

package dev.tidemark.cli.sql;

import java.sql.Connection;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A database that the sink can write to. No message from here holds its URL or its password. */
abstract sealed class SinkDatabase permits PostgresDatabase, SqliteDatabase {
  SinkDatabase() {}

  /**
   * The database at a JDBC URL. It is not yet connected to.
   *
   * @param password used unless it is empty, or the URL has one
   * @throws IllegalArgumentException if the URL is malformed, or names another kind of database
   */
  static SinkDatabase at(String url, String password) {
    if (url.startsWith(PostgresDatabase.SCHEME)) {
      return new PostgresDatabase(url, password);
    } else if (url.startsWith(SqliteDatabase.SCHEME)) {
      return new SqliteDatabase(url);
    }
    throw new IllegalArgumentException(
        "the URL must be " + PostgresDatabase.FORM + " or " + SqliteDatabase.FORM);
  }

  /** Opens a new connection. */
  abstract Connection connect() throws SQLException;

  /** Begins a transaction that excludes every other sink's setup. */
  abstract void beginSetup(Connection connection) throws SQLException;

  /** Whether the parameter would refuse a whole number that is written as 12.0. */
  abstract boolean takesOnlyIntegers(Connection connection, ParameterMetaData parameters, int index)
      throws SQLException;

  /** Binds a value that {@link EventValues} has given. */
  abstract void bind(PreparedStatement statement, int index, @Nullable Object value)
      throws SQLException;
}

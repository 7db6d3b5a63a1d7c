package dev.tidemark.it.faults.load;

import dev.tidemark.it.faults.history.Entry;
import dev.tidemark.it.faults.history.Schema;
import dev.tidemark.it.faults.stage.StagedLog;
import dev.tidemark.it.rig.PostgresServer;
import dev.tidemark.it.rig.Rig;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The database that the SQL sink fills, as an application would read it. */
public final class SqlModel implements AutoCloseable {
  public final String url;

  /** Null for SQLite. */
  public final @Nullable PostgresServer postgres;

  private final String rowName;
  private @Nullable Connection connection;

  public SqlModel(StagedLog log, boolean sqlite) {
    Rig rig = log.rig();
    rowName = (log.isDefault() ? "" : log.name() + "/") + Schema.BOOKS;
    postgres = sqlite ? null : rig.own(PostgresServer.start());
    url =
        postgres == null
            ? "jdbc:sqlite:" + rig.directory().resolve("books-" + log + ".db")
            : postgres.url();
  }

  /** The table's only key counts its inserts, so an event that is applied twice has two rows. */
  public String mapping() {
    return """
        CREATE TABLE IF NOT EXISTS payments (number %s PRIMARY KEY, position bigint, stream text,
          revision bigint, id text, amount integer, reference text);
        CREATE INDEX IF NOT EXISTS payments_by_id ON payments (id);

        [%s]
        INSERT INTO payments (position, stream, revision, id, amount, reference)
          VALUES (:position, :stream, :revision, :id, :data.amount, :data.reference);
        """
        .formatted(postgres == null ? "integer" : "bigserial", Schema.TYPE);
  }

  /** Throws while the database is down. */
  public boolean has(UUID id) throws SQLException {
    return number("SELECT count(*) FROM payments WHERE id = ?", id.toString()) > 0;
  }

  /** The latest epoch that has fenced off the others. */
  public long epoch() {
    try {
      return number("SELECT epoch FROM tidemark_positions WHERE name = ?", rowName);
    } catch (SQLException e) {
      throw new IllegalStateException("cannot read the sink's epoch", e);
    }
  }

  private synchronized long number(String query, String value) throws SQLException {
    if (connection == null || !connection.isValid(0)) {
      connection = DriverManager.getConnection(url);
    }
    try (PreparedStatement select = connection.prepareStatement(query)) {
      select.setString(1, value);
      try (ResultSet row = select.executeQuery()) {
        return row.next() ? row.getLong(1) : 0;
      }
    }
  }

  /** In the order of their inserts. */
  public List<Entry> rows() {
    try (Connection fresh = DriverManager.getConnection(url);
        PreparedStatement select =
            fresh.prepareStatement("SELECT * FROM payments ORDER BY number");
        ResultSet row = select.executeQuery()) {
      var rows = new ArrayList<Entry>();
      while (row.next()) {
        UUID id = UUID.fromString(row.getString("id"));
        boolean intact =
            row.getInt("amount") == Schema.amount(id)
                && id.toString().equals(row.getString("reference"));
        rows.add(
            new Entry(
                row.getLong("position"),
                row.getString("stream").intern(),
                row.getLong("revision"),
                id,
                intact));
      }
      return rows;
    } catch (SQLException e) {
      throw new IllegalStateException("cannot read the sink's table", e);
    }
  }

  @Override
  public synchronized void close() {
    try {
      if (connection != null) {
        connection.close();
      }
    } catch (SQLException e) {
      throw new IllegalStateException("cannot close the sink's database", e);
    }
  }
}

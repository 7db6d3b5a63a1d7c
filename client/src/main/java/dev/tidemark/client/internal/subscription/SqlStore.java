package dev.tidemark.client.internal.subscription;

import dev.tidemark.client.Attachment;
import dev.tidemark.client.RejectedException;
import dev.tidemark.client.SqlHandler;
import dev.tidemark.client.internal.ApiAccess;
import dev.tidemark.v1.Error;
import dev.tidemark.v1.Event;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ForkJoinPool;
import org.jspecify.annotations.Nullable;

/**
 * Records which events a database has: every selected one through the position in {@code
 * tidemark_positions}, except for those in {@code tidemark_unapplied}. The server's list of parked
 * events cannot stand in for the second table, since an event can be parked after it has committed
 * here, by a consumer that died before it could say so.
 *
 * <p>Every transaction begins by updating the subscription's row, so they run one after another,
 * and one from an older epoch stops there. A {@link SQLException} thrown from here is no event's
 * fault, and calls for {@link #close} and a new {@link #claim}.
 */
final class SqlStore {
  private static final int FORMAT = 1;

  /**
   * While no event is selected, the stored position advances only in steps this large, to save
   * writes.
   */
  private static final long IDLE_STEP = 10_000;

  private static final String WHERE_ROW_UNCHANGED =
      " WHERE name = ? AND log_id = ? AND epoch = ? AND position = ?";

  /** A subscription's row. */
  record PositionRow(String logId, long epoch, long position) {
    static final PositionRow NONE = new PositionRow("", 0, 0);
  }

  private final ApiAccess api;
  private final String subscription;

  /** Of its rows. */
  final String name;

  private final Callable<Connection> database;
  private final SqlHandler handler;
  private final Set<Long> unapplied = new HashSet<>();
  private PositionRow row = PositionRow.NONE;
  private volatile @Nullable Connection connection;

  SqlStore(
      ApiAccess api,
      String log,
      String subscription,
      Callable<Connection> database,
      SqlHandler handler) {
    this.api = api;
    this.subscription = subscription;
    this.name = RowNames.of(log, subscription);
    this.database = database;
    this.handler = handler;
  }

  /**
   * Connects and reads the row. It makes the tables only if that fails, so a role that may not
   * create tables can use existing ones.
   *
   * @throws RejectedException if the row is of another format
   */
  PositionRow open() throws SQLException {
    Connection unused = connection();
    try {
      return read();
    } catch (SQLException failure) {
      if (SqlErrors.isOutage(failure)) {
        throw failure;
      }
      update(
          "CREATE TABLE IF NOT EXISTS tidemark_unapplied (name VARCHAR(64) NOT NULL,"
              + " position BIGINT NOT NULL, PRIMARY KEY (name, position))");
      update(
          "CREATE TABLE IF NOT EXISTS tidemark_positions (name VARCHAR(64) NOT NULL PRIMARY KEY,"
              + " format INTEGER NOT NULL, log_id VARCHAR(64) NOT NULL, epoch BIGINT NOT NULL,"
              + " position BIGINT NOT NULL)");
      return read();
    }
  }

  private PositionRow read() throws SQLException {
    try (var select = prepare("SELECT * FROM tidemark_positions WHERE name = ?", name);
        ResultSet result = select.executeQuery()) {
      if (!result.next()) {
        return PositionRow.NONE;
      }
      int format = result.getInt("format");
      if (format != FORMAT) {
        String message =
            "the row \"%s\" of tidemark_positions has format %d, but this version knows only %d"
                .formatted(name, format, FORMAT);
        throw api.rejected(
            Error.newBuilder()
                .setReason(Error.Reason.WRONG_STATE)
                .setName(name)
                .setMessage(message)
                .build());
      }
      return new PositionRow(
          result.getString("log_id"), result.getLong("epoch"), result.getLong("position"));
    }
  }

  /**
   * A log that is restored under another name finds no row of its own, though the tables have its
   * events.
   *
   * @throws RejectedException if the subscription has a row for one of these logs
   */
  void requireNoRowOf(List<String> ancestorLogIds) throws SQLException {
    for (String logId : ancestorLogIds) {
      try (var select =
              prepare(
                  "SELECT name FROM tidemark_positions WHERE log_id = ? AND position > 0", logId);
          ResultSet rows = select.executeQuery()) {
        while (rows.next()) {
          String other = rows.getString(1);
          if (RowNames.isOf(subscription, other)) {
            String message =
                """
                this log was restored from one whose events the database has applied as "%s". To go on \
                from there, change that name to "%s" in tidemark_positions and tidemark_unapplied"""
                    .formatted(other, name);
            throw api.rejected(
                Error.newBuilder().setReason(Error.Reason.WRONG_LOG).setMessage(message).build());
          }
        }
      }
    }
  }

  /**
   * Fences off older epochs, and notes which of the events that the server leaves out are missing
   * here. Returns the position after which deliveries must begin, at the latest.
   *
   * @param found the row, whose position is known to hold in the attachment's log
   */
  long claim(PositionRow found, Attachment attachment, Set<Long> leftOut) throws SQLException {
    connection().setAutoCommit(false);
    requireRow(take(found, attachment.logId(), attachment.epoch()));
    row = read();
    update("DELETE FROM tidemark_unapplied WHERE name = ? AND position > ?", name, row.position);
    for (long position : leftOut) {
      if (position > row.position) {
        update("INSERT INTO tidemark_unapplied (name, position) VALUES (?, ?)", name, position);
      }
    }
    unapplied.clear();
    try (var select = prepare("SELECT position FROM tidemark_unapplied WHERE name = ?", name);
        ResultSet rows = select.executeQuery()) {
      while (rows.next()) {
        unapplied.add(rows.getLong(1));
      }
    }
    commit();
    // The server forgets parked events in a reset or a restore, and then they are due again.
    return unapplied.stream()
        .filter(position -> !leftOut.contains(position))
        .map(position -> position - 1)
        .reduce(row.position, Math::min);
  }

  /** Writes the new epoch into the row. Epochs of different logs cannot be compared. */
  private int take(PositionRow found, String logId, long epoch) throws SQLException {
    if (found.equals(PositionRow.NONE)) {
      return update(
          "INSERT INTO tidemark_positions (name, format, log_id, epoch, position)"
              + " VALUES (?, ?, ?, ?, 0)",
          name,
          FORMAT,
          logId,
          epoch);
    } else if (found.logId.equals(logId)) {
      return update(
          "UPDATE tidemark_positions SET epoch = ? WHERE name = ? AND log_id = ? AND epoch < ?",
          epoch,
          name,
          logId,
          epoch);
    }
    return update(
        "UPDATE tidemark_positions SET log_id = ?, epoch = ?" + WHERE_ROW_UNCHANGED,
        logId,
        epoch,
        name,
        found.logId,
        found.epoch,
        found.position);
  }

  boolean has(Event event) {
    return event.getPosition() <= row.position && !unapplied.contains(event.getPosition());
  }

  /**
   * Commits the events with their position, or rolls back and returns what they failed with. A
   * retried event may move the position too, since it is sent only when all before it are finished.
   */
  @Nullable Throwable apply(List<Event> events) throws SQLException {
    Connection transaction = connection();
    transaction.setAutoCommit(false);
    PositionRow next = moveTo(Math.max(row.position, events.get(events.size() - 1).getPosition()));
    List<Long> late =
        unapplied.isEmpty()
            ? List.of()
            : events.stream().map(Event::getPosition).filter(unapplied::contains).toList();
    for (long position : late) {
      requireRow(
          update("DELETE FROM tidemark_unapplied WHERE name = ? AND position = ?", name, position));
    }
    try {
      handler.handle(List.copyOf(events), transaction);
      // After an error that the handler has swallowed, a commit may roll back and not say so.
      if (!read().equals(next)) {
        throw new SQLException("the handler rolled its transaction back");
      }
      commit();
    } catch (Throwable failure) {
      Thread.interrupted(); // A pool would refuse the next connection.
      boolean outage = SqlErrors.isOutage(failure) || !rollBack(transaction);
      close();
      if (outage) {
        throw new SQLException(SqlErrors.describe(failure), failure);
      }
      return failure;
    }
    row = next;
    late.forEach(unapplied::remove);
    return null;
  }

  /**
   * Runs when there is nothing to apply, so that an outage, a newer epoch or a deleted row is still
   * noticed.
   */
  void idle(long through) throws SQLException {
    if (through - row.position >= IDLE_STEP) {
      row = moveTo(through);
    } else {
      requireRow(read().equals(row) ? 1 : 0);
    }
  }

  private PositionRow moveTo(long position) throws SQLException {
    requireRow(
        update(
            "UPDATE tidemark_positions SET position = ?" + WHERE_ROW_UNCHANGED,
            position,
            name,
            row.logId,
            row.epoch,
            row.position));
    return new PositionRow(row.logId, row.epoch, position);
  }

  private void requireRow(int count) throws SQLException {
    if (count != 1) {
      throw new SQLException(
          "the row \"" + name + "\" of tidemark_positions has a newer epoch, or has been changed");
    }
  }

  /** Between transactions the connection holds no lock and no snapshot. */
  private void commit() throws SQLException {
    connection().commit();
    connection().setAutoCommit(true);
  }

  /** Returns whether the database is still there. */
  private static boolean rollBack(Connection transaction) {
    try {
      transaction.rollback();
      return true;
    } catch (SQLException failure) {
      // SQLite refuses if the failing statement has rolled back by itself.
      return !SqlErrors.isOutage(failure);
    }
  }

  private int update(String sql, Object... values) throws SQLException {
    try (PreparedStatement statement = prepare(sql, values)) {
      return statement.executeUpdate();
    }
  }

  private PreparedStatement prepare(String sql, Object... values) throws SQLException {
    PreparedStatement statement = connection().prepareStatement(sql);
    for (int i = 0; i < values.length; i++) {
      statement.setObject(i + 1, values[i]);
    }
    return statement;
  }

  private Connection connection() throws SQLException {
    Connection open = connection;
    if (open == null) {
      try {
        open = database.call();
      } catch (Exception failure) {
        throw new SQLException(SqlErrors.describe(failure), failure);
      }
      connection = open;
      open.setAutoCommit(true);
    }
    return open;
  }

  /** Any thread. Cuts the connection, so that the database rolls back and its user fails. */
  void abort() {
    Connection open = connection;
    try {
      if (open != null) {
        open.abort(ForkJoinPool.commonPool());
      }
    } catch (SQLException unsupported) {
      // The transaction then ends when its handler does.
    }
  }

  /** Drops the connection, and any open transaction. The next use makes another. */
  void close() {
    try (Connection old = connection) {
      connection = null;
      if (old != null && !old.getAutoCommit()) {
        old.rollback(); // Some drivers commit when they close.
      }
    } catch (SQLException broken) {
      // The database rolls back for a connection that is gone.
    }
  }
}

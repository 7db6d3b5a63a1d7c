package dev.tidemark.cli.sql;

import dev.tidemark.cli.sql.Mapping.Statement;
import dev.tidemark.client.SqlHandler;
import dev.tidemark.v1.Event;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Runs a mapping's statements, in the order of the events and then of the file. */
final class SqlSink implements SqlHandler {
  /** One statement, for several events in a row. They share a round trip. */
  private record Run(Statement statement, List<EventValues> events) {}

  private final Mapping mapping;
  private final SinkDatabase database;

  SqlSink(Mapping mapping, SinkDatabase database) {
    this.mapping = mapping;
    this.database = database;
  }

  /**
   * Runs the setup statements, and has the database check the others, so that a mistake in the file
   * is found before it makes an event poison. If anything fails, closing the connection undoes it
   * all.
   */
  void setUp(Connection connection) throws SQLException {
    database.beginSetup(connection);
    for (Statement statement : mapping.setup) {
      try (PreparedStatement prepared = connection.prepareStatement(statement.sql())) {
        prepared.execute();
      } catch (SQLException failure) {
        throw withLocation(statement, failure);
      }
    }
    for (List<Statement> statements : mapping.byType.values()) {
      for (Statement statement : statements) {
        check(statement, connection);
      }
    }
    connection.commit();
  }

  private void check(Statement statement, Connection connection) throws SQLException {
    try (PreparedStatement prepared = connection.prepareStatement(statement.sql())) {
      if (prepared.getParameterMetaData().getParameterCount() != statement.parameters().size()) {
        throw new SQLException(
            "parameters are named, as in :data.total. For PostgreSQL's ? operator, write ??");
      }
    } catch (SQLException failure) {
      throw withLocation(statement, failure);
    }
  }

  @Override
  public void handle(List<Event> events, Connection connection) throws SQLException {
    Run run = null;
    for (Event event : events) {
      var values = new EventValues(event);
      for (Statement statement : mapping.statementsFor(event)) {
        if (run == null || !run.statement().equals(statement)) {
          if (run != null) {
            execute(run, connection);
          }
          run = new Run(statement, new ArrayList<>());
        }
        run.events().add(values);
      }
    }
    if (run != null) {
      execute(run, connection);
    }
  }

  private void execute(Run run, Connection connection) throws SQLException {
    Statement statement = run.statement();
    boolean batched = statement.batchable() && run.events().size() > 1;
    try (PreparedStatement prepared = connection.prepareStatement(statement.sql())) {
      for (EventValues values : run.events()) {
        int index = 0;
        for (StatementParameter parameter : statement.parameters()) {
          database.bind(prepared, ++index, values.of(parameter));
        }
        if (batched) {
          prepared.addBatch();
        } else {
          prepared.execute();
        }
      }
      if (batched) {
        prepared.executeBatch();
      }
    } catch (SQLException failure) {
      throw withLocation(statement, failure);
    }
  }

  /**
   * Adds the statement's file and line. The cause stays attached, since the client uses it to tell
   * an outage from a failing statement.
   */
  private SQLException withLocation(Statement statement, SQLException failure) {
    SQLException cause =
        failure instanceof BatchUpdateException && failure.getNextException() != null
            ? failure.getNextException()
            : failure;
    String message = String.valueOf(cause.getMessage()).replaceAll("\\R\\s*", " ");
    return new SQLException(mapping.placeOf(statement) + ": " + message, cause);
  }
}

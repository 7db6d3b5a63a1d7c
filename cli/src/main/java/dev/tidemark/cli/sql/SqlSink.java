package dev.tidemark.cli.sql;

import dev.tidemark.cli.sql.Mapping.Statement;
import dev.tidemark.client.SqlHandler;
import dev.tidemark.v1.Event;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/** Runs a mapping's statements, in the order of the events and then of the file. */
final class SqlSink implements SqlHandler {
  /** One statement, for several events in a row. They share a round trip. */
  private record Run(Statement statement, List<EventValues> events) {}

  private final Mapping mapping;
  private final SinkDatabase database;

  /** The parameters of each statement that take only integers. Filled before any event comes. */
  private final Map<Statement, BitSet> integerParameters = new ConcurrentHashMap<>();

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
      ParameterMetaData parameters = prepared.getParameterMetaData();
      if (parameters.getParameterCount() != statement.parameters().size()) {
        throw new SQLException(
            "parameters are named, as in :data.total. For PostgreSQL's ? operator, write ??");
      }
      var integers = new BitSet();
      for (int index = 1; index <= parameters.getParameterCount(); index++) {
        integers.set(index, database.takesOnlyIntegers(connection, parameters, index));
      }
      integerParameters.put(statement, integers);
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
    BitSet integers = Objects.requireNonNull(integerParameters.get(statement));
    boolean batched = statement.batchable() && run.events().size() > 1;
    try (PreparedStatement prepared = connection.prepareStatement(statement.sql())) {
      for (EventValues values : run.events()) {
        int index = 0;
        for (StatementParameter parameter : statement.parameters()) {
          Object value = values.of(parameter);
          index++;
          database.bind(
              prepared, index, integers.get(index) ? EventValues.asLongIfWhole(value) : value);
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

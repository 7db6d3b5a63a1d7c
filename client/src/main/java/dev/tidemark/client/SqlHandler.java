package dev.tidemark.client;

import dev.tidemark.v1.Event;
import java.sql.Connection;
import java.util.List;

/** Applies events to a read model in a SQL database, on the subscription's own thread. */
@FunctionalInterface
public interface SqlHandler {
  /**
   * Writes the events, in order, in a transaction that the subscription commits. It must not
   * commit, roll back or close the connection. A transaction can be rolled back and its events
   * given again, so an effect outside it may happen more than once.
   *
   * @param events one or more, none of which the database has yet
   * @throws Exception to roll back. The batch is split until the failing event stands alone, and
   *     that one is blamed, unless the cause is an outage of the database.
   */
  void handle(List<Event> events, Connection connection) throws Exception;
}

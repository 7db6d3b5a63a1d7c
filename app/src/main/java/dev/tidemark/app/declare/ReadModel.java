package dev.tidemark.app.declare;

import dev.tidemark.app.Tidemark;
import dev.tidemark.app.event.Erased;
import dev.tidemark.app.event.Recorded;
import dev.tidemark.app.event.Redacted;
import dev.tidemark.app.internal.EventCodec;
import dev.tidemark.app.internal.EventMetadata;
import dev.tidemark.client.Subscribe;
import dev.tidemark.client.Subscription;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.PutSubscriptionRequest;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

/**
 * Tables in a SQL database that follow the log. Each event is applied exactly once, in one
 * transaction with the read model's position. A failed event is tried again until it works.
 *
 * <p>Each version is a subscription of its own, {@code NAME-vVERSION}, which begins at the start of
 * the log. So give each version its own tables.
 */
public final class ReadModel implements Declaration {
  /** It must not commit, roll back or close the connection. */
  @FunctionalInterface
  public interface Action<E> {
    /** Only what it does in the transaction happens exactly once. */
    void apply(Recorded<E> event, Connection transaction) throws Exception;
  }

  private final String name;
  private final Callable<Connection> database;
  private final ConsumerSettings settings;
  private final Routes<Connection> routes;

  private ReadModel(
      String name,
      Callable<Connection> database,
      ConsumerSettings settings,
      Routes<Connection> routes) {
    this.name = name;
    this.database = database;
    this.settings = settings;
    this.routes = routes;
  }

  /**
   * {@code database} opens a connection, as {@code dataSource::getConnection} does. The read model
   * keeps one.
   */
  public static ReadModel named(String name, Callable<Connection> database) {
    return new ReadModel(name, database, ConsumerSettings.DEFAULT, new Routes<>(List.of()));
  }

  @Override
  public String name() {
    return name;
  }

  /**
   * Applies a record type, or all those of a sealed interface. Events of other types are not
   * delivered. The type may also be {@link Erased} or {@link Redacted}.
   */
  @SuppressWarnings("unchecked") // A route gets only events of its type.
  public <E> ReadModel on(Class<E> type, Action<E> action) {
    return new ReadModel(
        name,
        database,
        settings,
        routes.with(type, (event, transaction) -> action.apply((Recorded<E>) event, transaction)));
  }

  /** A higher version is built beside the old one, and then takes its place in every policy. */
  public ReadModel version(int version) {
    return new ReadModel(name, database, settings.withVersion(version), routes);
  }

  /** Only the streams with these prefixes. */
  public ReadModel streams(String... prefixes) {
    return new ReadModel(name, database, settings.withStreams(prefixes), routes);
  }

  /**
   * After this long a transaction is cut off, and another instance may take over. The default is 30
   * seconds.
   */
  public ReadModel timeout(Duration timeout) {
    return new ReadModel(name, database, settings.withTimeout(timeout), routes);
  }

  ReadModelVersions versions() {
    return new ReadModelVersions(name, settings.version());
  }

  PutSubscriptionRequest request() {
    return settings.request(versions().own(), routes.codec().typeNames(), routes.takesErasures());
  }

  StatusWatch.Running start(Tidemark tidemark) {
    return new StatusWatch.Running(
        name, versions(), subscribe(tidemark), new CompletableFuture<>());
  }

  private Subscription subscribe(Tidemark tidemark) {
    EventCodec codec = routes.codec();
    return tidemark
        .client()
        .subscribeSql(
            Subscribe.named(versions().own()),
            () -> {
              // The subscription's thread stays in its log, so a data source can route by it too.
              Tidemark.Scope unused = tidemark.enter(tidemark.logName());
              return database.call();
            },
            (events, transaction) -> {
              limitIdleTime(transaction);
              for (Event event : events) {
                var metadata = EventMetadata.of(event);
                routes.dispatch(
                    tidemark, name, Routes.decode(codec, event, metadata), metadata, transaction);
              }
            });
  }

  /**
   * An instance that freezes in a transaction would otherwise keep its successor waiting for the
   * lock.
   */
  private void limitIdleTime(Connection transaction) throws SQLException {
    if (transaction.getMetaData().getDatabaseProductName().equals("PostgreSQL")) {
      try (Statement statement = transaction.createStatement()) {
        statement.execute(
            "SET LOCAL idle_in_transaction_session_timeout = " + settings.timeout().toMillis());
      }
    }
  }
}

package dev.tidemark.spring;

import dev.tidemark.app.DeclarationException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * A read model's connection, whose transactions are those of the application's transaction manager.
 * The client moves its position on this connection, and JdbcTemplate and JPA find the same
 * transaction on the thread, so all of it commits together.
 *
 * <p>Only the subscription's thread uses it, apart from {@code abort}.
 */
final class SpringTransactions implements InvocationHandler {
  private final DataSource dataSource;
  private final PlatformTransactionManager manager;
  private @Nullable TransactionStatus transaction;

  /** The transaction's or, between transactions, one statement's. Null until one is needed. */
  private volatile @Nullable Connection current;

  private SpringTransactions(DataSource dataSource, PlatformTransactionManager manager) {
    this.dataSource = dataSource;
    this.manager = manager;
  }

  /**
   * Throws {@link DeclarationException} unless the application's transactions cover its data
   * source.
   */
  static Callable<Connection> of(ApplicationContext context) {
    DataSource dataSource = context.getBeanProvider(DataSource.class).getIfUnique();
    PlatformTransactionManager manager =
        context.getBeanProvider(PlatformTransactionManager.class).getIfUnique();
    if (dataSource == null || manager == null) {
      throw new DeclarationException(
          "a read model needs one DataSource and one PlatformTransactionManager, or a primary one of each");
    }
    if (!Boolean.TRUE.equals(
        new TransactionTemplate(manager)
            .execute(trial -> TransactionSynchronizationManager.hasResource(dataSource)))) {
      throw new DeclarationException(
          "the transaction manager does not cover the DataSource, so events could be applied twice");
    }
    return () ->
        (Connection)
            Proxy.newProxyInstance(
                SpringTransactions.class.getClassLoader(),
                new Class<?>[] {Connection.class},
                new SpringTransactions(dataSource, manager));
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    try {
      switch (method.getName()) {
        case "getAutoCommit" -> {
          return transaction == null;
        }
        case "setAutoCommit" -> {
          if (Boolean.FALSE.equals(arguments[0]) && transaction == null) {
            begin();
          }
        }
        case "commit" -> end(manager::commit);
        case "rollback", "close" -> end(manager::rollback);
        case "abort" -> {
          Connection open = current;
          if (open != null) {
            open.abort((Executor) arguments[0]);
          }
        }
        case "prepareStatement" -> {
          var statement = (PreparedStatement) method.invoke(connection(), arguments);
          return transaction == null ? givingBackOnClose(statement) : statement;
        }
        default -> {
          return method.invoke(connection(), arguments);
        }
      }
      return null;
    } catch (InvocationTargetException thrown) {
      throw thrown.getTargetException();
    } catch (RuntimeException failure) {
      throw new SQLException(failure.getMessage(), failure); // The client looks at its causes.
    }
  }

  /** Otherwise the idle read models of a few tenants would hold the whole pool. */
  private Object givingBackOnClose(PreparedStatement statement) {
    return Proxy.newProxyInstance(
        SpringTransactions.class.getClassLoader(),
        new Class<?>[] {PreparedStatement.class},
        (proxy, method, arguments) -> {
          try {
            return method.invoke(statement, arguments);
          } catch (InvocationTargetException thrown) {
            throw thrown.getTargetException();
          } finally {
            if (method.getName().equals("close") && transaction == null) {
              end(manager::rollback);
            }
          }
        });
  }

  private void begin() throws SQLException {
    end(manager::rollback);
    transaction = manager.getTransaction(null);
    current = DataSourceUtils.getConnection(dataSource);
  }

  /** Ends the transaction or, if there is none, gives its own connection back to the pool. */
  private void end(Consumer<TransactionStatus> how) throws SQLException {
    TransactionStatus ending = transaction;
    Connection used = current;
    transaction = null;
    try {
      if (ending != null) {
        how.accept(ending);
      } else if (used != null) {
        used.close();
      }
    } finally {
      current = null;
    }
  }

  private Connection connection() throws SQLException {
    Connection open = current;
    if (open == null) {
      open = dataSource.getConnection();
      current = open;
      open.setAutoCommit(true);
    }
    return open;
  }
}

package dev.tidemark.spring;

import dev.tidemark.app.DeclarationException;
import dev.tidemark.app.declare.Status;
import java.util.List;

/** An application's declarations at work, in its one log or in those of its tenants. */
interface Deployments extends AutoCloseable {
  /**
   * Returns once the application can serve.
   *
   * @throws DeclarationException if it never could
   */
  void start();

  /** One for each log. */
  List<Status> statuses();

  HealthReport health();

  @Override
  void close();
}

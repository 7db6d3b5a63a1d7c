package dev.tidemark.app;

import dev.tidemark.client.TidemarkClient;
import io.opentelemetry.api.OpenTelemetry;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An application's connection to a cluster. It is thread-safe, and one is enough. Hand it to {@code
 * Commands.of}, {@code Rows.of}, {@code History.of} and {@code Deployment.of}.
 */
public final class Tidemark implements AutoCloseable {
  private record Tenants(Supplier<@Nullable String> currentLog, Consumer<String> admit) {}

  private final TidemarkClient client;
  private final OpenTelemetry openTelemetry;
  private final Listener listener;
  private final @Nullable Tenants tenants;

  /** Each thread's log, which this shares with those that come from {@link #log}. */
  private final ThreadLocal<@Nullable String> entered;

  /** Null in the one that was built. */
  private final @Nullable String fixedLog;

  private Tidemark(Builder builder) {
    client = builder.client.build();
    openTelemetry = builder.openTelemetry;
    listener = builder.listener;
    tenants = builder.tenants;
    entered = new ThreadLocal<>();
    fixedLog = null;
  }

  private Tidemark(Tidemark origin, String log) {
    client = origin.client;
    openTelemetry = origin.openTelemetry;
    listener = origin.listener;
    tenants = null;
    entered = origin.entered;
    fixedLog = log;
  }

  /** With the default settings. See {@link #builder}. */
  public static Tidemark connect(String connection) {
    return builder(connection).build();
  }

  /**
   * Takes a connection string: {@code
   * tidemark://[USER:PASSWORD@]HOST[:PORT],...[?OPTION=VALUE&...]}. The options are {@code tls},
   * {@code tlsCaFile}, {@code token}, {@code log} and {@code deadline}.
   *
   * @throws IllegalArgumentException if it is malformed. The message shows no secret
   */
  public static Builder builder(String connection) {
    return new Builder(ConnectionString.parse(connection));
  }

  /**
   * One that always acts on this log, whatever the thread or the tenant. It is cheap, shares this
   * one's connections, and needs no closing.
   *
   * @throws IllegalArgumentException if no log can have this name
   */
  public Tidemark log(String name) {
    return new Tidemark(this, client.log(name).logName());
  }

  /**
   * The log that a call on this thread acts on. Unless this came from {@link #log}, that is the log
   * that the thread has {@linkplain #enter entered}, or else the tenant's, or else the
   * connection's.
   *
   * @throws NoTenantException if it follows tenants, and the thread has none
   */
  public String logName() {
    String log = fixedLog != null ? fixedLog : entered.get();
    if (log != null || tenants == null) {
      return log != null ? log : client.logName();
    }
    log = tenants.currentLog().get();
    if (log == null || log.isEmpty()) {
      throw new NoTenantException(
          "thread \""
              + Thread.currentThread().getName()
              + "\" has no tenant, so no log is chosen. Outside a request, use Tidemark.enter or Tidemark.log");
    }
    return log;
  }

  /**
   * Makes this thread act on a log until the scope is closed. That holds for the Tidemark that was
   * built and all that is made of it, such as {@code Commands}, and for none from {@link #log}. The
   * threads of handlers and read models have entered their logs.
   *
   * @throws IllegalArgumentException if no log can have this name
   */
  public Scope enter(String log) {
    String outer = entered.get();
    if (tenants != null && !log.equals(outer)) {
      tenants.admit().accept(log);
    }
    entered.set(client.log(log).logName());
    return outer == null ? entered::remove : () -> entered.set(outer);
  }

  /**
   * For all that has no typed form, such as erasure. It is the client of the {@linkplain #logName
   * present log}, so do not keep it if that changes. It is closed with this.
   */
  public TidemarkClient client() {
    String log = logName();
    if (tenants != null && entered.get() == null) {
      tenants.admit().accept(log);
    }
    return client.log(log);
  }

  /** Where spans go. It records nothing unless one was given. */
  public OpenTelemetry openTelemetry() {
    return openTelemetry;
  }

  /** Who is told of commands and handled events. */
  public Listener listener() {
    return listener;
  }

  /** Closes the connections of all logs. On one that came from {@link #log}, it does nothing. */
  @Override
  public void close() {
    if (fixedLog == null) {
      client.close();
    }
  }

  /** A thread's stay in a log. */
  public interface Scope extends AutoCloseable {
    /** The thread that entered must call it. */
    @Override
    void close();
  }

  /** The settings of a connection. */
  public static final class Builder {
    private final TidemarkClient.Builder client;
    private OpenTelemetry openTelemetry = OpenTelemetry.noop();
    private Listener listener = new Listener() {};
    private @Nullable Tenants tenants;

    private Builder(TidemarkClient.Builder client) {
      this.client = client;
    }

    /**
     * Records spans for commands, for their appends and waits, and for the handlers that they
     * cause.
     */
    public Builder tracing(OpenTelemetry openTelemetry) {
      this.openTelemetry = openTelemetry;
      return this;
    }

    /** For metrics. */
    public Builder listener(Listener listener) {
      this.listener = listener;
      return this;
    }

    /** The log to act on, in place of the connection string's. */
    public Builder log(String name) {
      client.log(name);
      return this;
    }

    /**
     * Makes every call act on the log of the current tenant, and never on the connection's.
     *
     * @param currentLog is asked on the calling thread, and gives null if that has no tenant
     * @param admit runs before each use of a tenant's log. It may wait until the log is ready, or
     *     throw to refuse it
     */
    public Builder tenants(Supplier<@Nullable String> currentLog, Consumer<String> admit) {
      tenants = new Tenants(currentLog, admit);
      return this;
    }

    /** It connects on first use. */
    public Tidemark build() {
      return new Tidemark(this);
    }
  }
}

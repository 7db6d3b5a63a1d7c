package dev.tidemark.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tidemark.client.internal.Durations;
import dev.tidemark.client.internal.LogNames;
import dev.tidemark.client.internal.append.AppendSubmitter;
import dev.tidemark.client.internal.append.MultiNodeAppend;
import dev.tidemark.client.internal.append.PolicyWaiter;
import dev.tidemark.client.internal.read.ReadPipeline;
import dev.tidemark.client.internal.subscription.GroupMember;
import dev.tidemark.client.internal.subscription.HandlerThread;
import dev.tidemark.client.internal.subscription.NamedSubscriber;
import dev.tidemark.client.internal.subscription.OnceOnlyAppends;
import dev.tidemark.client.internal.subscription.SqlSubscriber;
import dev.tidemark.client.internal.subscription.Subscriber;
import dev.tidemark.client.internal.subscription.UnnamedSubscriber;
import dev.tidemark.client.internal.subscription.WatchSubscriber;
import dev.tidemark.client.internal.transport.Credentials;
import dev.tidemark.client.internal.transport.NodeSelector;
import dev.tidemark.client.internal.transport.Transport;
import dev.tidemark.client.internal.transport.UnaryOperation;
import dev.tidemark.v1.AwaitRequest;
import dev.tidemark.v1.Event;
import dev.tidemark.v1.ImportRequest;
import dev.tidemark.v1.ImportResponse;
import dev.tidemark.v1.ListStreamsRequest;
import dev.tidemark.v1.ListStreamsResponse;
import dev.tidemark.v1.QueryResponse;
import dev.tidemark.v1.Receipt;
import dev.tidemark.v1.StreamsGrpc;
import dev.tidemark.v1.WatchResponse;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.TlsChannelCredentials;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.sql.Connection;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A connection to a Tidemark cluster. It is thread-safe, and an application needs only one.
 *
 * <pre>{@code
 * try (var client = TidemarkClient.connect("127.0.0.1:2113")) {
 *   var placed = NewEvent.json("OrderPlaced", "{\"total\": 30}");
 *   client.append(Append.to("order-1", Expect.none(), placed).withPolicy("checkout"));
 *   Optional<String> totals = client.state("totals", "order-1");
 * }
 * }</pre>
 *
 * <p>Every call is repeated, on other nodes too, until it is answered or its deadline passes. A
 * future fails with what the blocking form throws. Its callbacks may block, and cancelling it does
 * not take the call back.
 */
public final class TidemarkClient implements AutoCloseable {
  private final Transport transport;
  private final PolicyWaiter policyWaits;
  private final AppendSubmitter appender;
  private final ReadPipeline reads;
  private final Admin admin;
  private final Set<Subscription> subscriptions = ConcurrentHashMap.newKeySet();

  /** The client that was built, which this one is closed with. Null in that client itself. */
  private final @Nullable TidemarkClient parent;

  /** The parent's clients of other logs. Entries are added under its lock. */
  private final Map<String, TidemarkClient> otherLogs = new ConcurrentHashMap<>();

  /** Guarded by {@link #otherLogs}. */
  private boolean closing;

  private TidemarkClient(Transport transport, @Nullable TidemarkClient parent) {
    this.parent = parent;
    this.transport = transport;
    this.policyWaits = new PolicyWaiter(transport);
    this.appender = new AppendSubmitter(transport, policyWaits);
    this.reads = new ReadPipeline(transport);
    this.admin = new Admin(transport);
  }

  /** A client with the default settings, for {@code HOST:PORT[,HOST:PORT...]}. */
  public static TidemarkClient connect(String servers) {
    return builder(servers).build();
  }

  /**
   * Settings for a client of {@code HOST:PORT[,HOST:PORT...]}. Name every node, so that the client
   * can go on while any one is down.
   */
  public static Builder builder(String servers) {
    return new Builder(servers);
  }

  /**
   * The client of a log of the same cluster, with the same settings. It is made on first use,
   * shares this client's threads and connections, and is closed with the client that was built.
   * Calls fail with UNKNOWN_LOG for as long as the log does not exist.
   *
   * @throws IllegalArgumentException if no log can have this name
   */
  public TidemarkClient log(String name) {
    if (parent != null) {
      return parent.log(name);
    }
    TidemarkClient known = name.equals(transport.log) ? this : otherLogs.get(name);
    if (known != null) {
      return known;
    }
    LogNames.checked(name);
    synchronized (otherLogs) {
      if (closing) {
        throw new UnavailableException(Transport.CLOSED);
      }
      return otherLogs.computeIfAbsent(
          name, first -> new TidemarkClient(transport.forLog(name), this));
    }
  }

  /**
   * Spreads streams over these logs, whose order does not matter.
   *
   * @throws IllegalArgumentException if there are none, or one is named twice
   */
  public Spread spread(List<String> logs) {
    return new Spread(this, logs);
  }

  /** The name of the log that this client's calls are for. */
  public String logName() {
    return transport.log;
  }

  /**
   * Writes atomically, and waits for the append's policy.
   *
   * @throws UnsatisfiedException if it is written, but the policy was not met
   * @throws RejectedException if it is not written; {@link ConflictException} if an expectation
   *     failed
   * @throws UnknownOutcomeException if it may be written
   */
  public Receipt append(Append append) {
    return OnceOnlyAppends.send(
        transport.log,
        append,
        sent -> appender.append(sent, HandlerThread.currentSubscription(transport.log)));
  }

  /**
   * As {@link #append}. It blocks only while the server takes appends more slowly than they are
   * made. Appends that are unanswered at the same time may be written in any order.
   */
  public CompletableFuture<Receipt> appendAsync(Append append) {
    return OnceOnlyAppends.sendAsync(
        transport.log,
        append,
        sent -> appender.appendAsync(sent, HandlerThread.currentSubscription(transport.log)));
  }

  /**
   * Sends an append, {@link Append#withLocalAck with a local acknowledgement}, to all the servers
   * that the client was made with. It returns once it is committed, or so many nodes have accepted
   * it; {@code accepted_by} then lists them, with commas.
   *
   * @throws UnknownOutcomeException if fewer did. Those will still merge it.
   */
  public Receipt appendToNodes(Append append, int copies) {
    return OnceOnlyAppends.send(
        transport.log, append, sent -> MultiNodeAppend.append(transport, sent, copies));
  }

  /**
   * Adds events in order, leaving out those whose streams have their ids. It waits for no policy.
   */
  public ImportResponse importEvents(ImportRequest request) {
    return UnaryOperation.call(transport, StreamsGrpc.getImportMethod(), request).join();
  }

  /**
   * Waits for a policy to hold at a position.
   *
   * @throws UnsatisfiedException if it does not within its timeout
   */
  public Receipt await(Await await) {
    return transport.join(policyWaits.await(withCause(await.message)));
  }

  /** As {@link #await}. */
  public CompletableFuture<Receipt> awaitAsync(Await await) {
    return transport.publish(policyWaits.await(withCause(await.message)));
  }

  private AwaitRequest withCause(AwaitRequest request) {
    return request.getCausedBy().isEmpty()
        ? request.toBuilder().setCausedBy(HandlerThread.currentSubscription(transport.log)).build()
        : request;
  }

  /** Reads events into a list. For more than should be in memory at once, use {@link #scan}. */
  public List<Event> read(Read read) {
    return transport.join(reads.read(read.message));
  }

  /** As {@link #read}. */
  public CompletableFuture<List<Event>> readAsync(Read read) {
    return transport.publish(reads.read(read.message));
  }

  /** Begins a read of any length, and returns once the server has accepted it. */
  public EventReader scan(Read read) {
    return new EventReader(transport, read);
  }

  /**
   * The streams that exist and whose names have this prefix, in the order of their UTF-8 bytes.
   * They are fetched as they are consumed. The system's are listed only if the prefix starts with
   * $.
   */
  public Stream<ListStreamsResponse.Stream> listStreams(String prefix) {
    return Stream.iterate(
            pageOfStreams(prefix, ""),
            Objects::nonNull,
            last ->
                last.getNextPageToken().isEmpty()
                    ? null
                    : pageOfStreams(prefix, last.getNextPageToken()))
        .flatMap(page -> page.getStreamsList().stream());
  }

  private ListStreamsResponse pageOfStreams(String prefix, String token) {
    var request =
        ListStreamsRequest.newBuilder().setPrefix(prefix).setPageSize(1000).setPageToken(token);
    return UnaryOperation.call(transport, StreamsGrpc.getListStreamsMethod(), request.build())
        .join();
  }

  /** A projection's state for one key, as JSON. It is short for {@link Query#key}. */
  public Optional<String> state(String projection, String key) {
    return query(Query.key(projection, key)).getRowsList().stream()
        .findFirst()
        .map(QueryResponse.Row::getState);
  }

  /** One page of a projection's rows, and the position that they reflect. */
  public QueryResponse query(Query query) {
    return transport.join(reads.query(query.message));
  }

  /** As {@link #query}. */
  public CompletableFuture<QueryResponse> queryAsync(Query query) {
    return transport.publish(reads.query(query.message));
  }

  /**
   * Watches the rows of a {@link Query#key} or {@link Query#prefix}, and returns at once. The
   * handler gets the rows as they are, and then each change. After a lost connection, a rebuild or
   * a new version it gets all the rows again, beginning with a message that is {@code first}. What
   * it throws ends the watch. Errors are logged.
   */
  public Subscription watch(Query rows, Consumer<WatchResponse> handler) {
    return start(new WatchSubscriber(transport, Subscribe.all().options(), rows.message, handler));
  }

  /** As {@link #watch(Query, Consumer)}, telling {@code onError} of the error that ends it. */
  public Subscription watch(
      Query rows, Consumer<WatchResponse> handler, Consumer<Throwable> onError) {
    return start(
        new WatchSubscriber(
            transport, Subscribe.all().onError(onError).options(), rows.message, handler));
  }

  /** Starts a subscription, and returns at once. {@link Subscription#ended} reports a refusal. */
  public Subscription subscribe(Subscribe subscribe, EventHandler handler) {
    return start(
        subscribe.name.isEmpty()
            ? new UnnamedSubscriber(transport, subscribe.options(), handler)
            : new NamedSubscriber(transport, subscribe.options(), handler));
  }

  /**
   * Consumes a named subscription into a SQL database, and returns at once. Each batch of events is
   * applied in one transaction with its position, and reported after the commit. So every event is
   * applied exactly once, and a satisfied append is visible to the next SELECT.
   *
   * @param subscribe from {@link Subscribe#named}, with no start: the database holds the position
   * @param database opens a connection, such as {@code dataSource::getConnection}. The subscription
   *     keeps it, and closes it and asks for another after a failure.
   */
  public Subscription subscribeSql(
      Subscribe subscribe, Callable<Connection> database, SqlHandler handler) {
    if (subscribe.name.isEmpty()) {
      throw new IllegalArgumentException("a SQL subscription needs a name: use Subscribe.named");
    }
    if (subscribe.start != null || subscribe.storedStart != null) {
      throw new IllegalArgumentException(
          "a SQL subscription starts from its database's position: leave out after and afterStored");
    }
    if (subscribe.appendsOnce) {
      throw new IllegalArgumentException(
          "a SQL handler gets many events at once, so it cannot append once for each: give its events ids");
    }
    return start(new SqlSubscriber(transport, admin, subscribe.options(), database, handler));
  }

  /**
   * Joins a consumer group, and returns at once. It joins again by itself after a lost connection
   * or an election.
   *
   * @param group from {@link Subscribe#named}, with no start. Its {@code onCaughtUp} runs on each
   *     joining.
   * @param maxInFlight how many events it may have unsettled
   */
  public Subscription join(Subscribe group, int maxInFlight, GroupHandler handler) {
    if (group.name.isEmpty() || group.start != null || group.storedStart != null) {
      throw new IllegalArgumentException(
          "a group is joined by name, and keeps its own place: use Subscribe.named alone");
    }
    return start(new GroupMember(transport, group.options(), maxInFlight, handler));
  }

  private Subscription start(Subscriber<?, ?> subscriber) {
    var subscription = new Subscription(subscriber, subscriptions::remove);
    subscriptions.add(subscription);
    subscription.start();
    return subscription;
  }

  /** The calls that define and operate policies and propagators. */
  public Admin admin() {
    return admin;
  }

  /** The calls for events that are appended later. */
  public Schedules schedules() {
    return new Schedules(this, transport);
  }

  /** The calls that remove events. */
  public Retention retention() {
    return new Retention(transport);
  }

  /**
   * Closes the subscriptions. Then every unanswered call, and every later one, fails. The client
   * that was built closes those of all logs. Another closes only itself, and {@link #log} then
   * makes a new one.
   */
  @Override
  public void close() {
    // A handler that is finishing may still use any log.
    closeSubscriptions();
    synchronized (otherLogs) {
      closing = true;
    }
    otherLogs.values().forEach(TidemarkClient::close);
    transport.close();
    if (parent != null) {
      parent.otherLogs.remove(transport.log, this);
    }
  }

  private void closeSubscriptions() {
    List<Subscription> all =
        Stream.concat(Stream.of(this), otherLogs.values().stream())
            .flatMap(client -> client.subscriptions.stream())
            .toList();
    all.forEach(Subscription::stop);
    all.forEach(Subscription::close);
  }

  /** The settings of a client. */
  public static final class Builder {
    private final List<String> addresses;
    private long deadlineNanos = Duration.ofSeconds(30).toNanos();
    private long connectTimeoutNanos = Long.MAX_VALUE;
    private String log = LogNames.DEFAULT;
    private boolean failsWhenRefused;
    private boolean followsLeader = true;
    private ChannelCredentials channel = InsecureChannelCredentials.create();
    private @Nullable String authorization;

    private Builder(String servers) {
      addresses = Arrays.stream(servers.split(",", -1)).map(String::strip).distinct().toList();
      for (String address : addresses) {
        if (NodeSelector.hostOf(address) == null) {
          throw new IllegalArgumentException("\"" + address + "\" is not a HOST:PORT address");
        }
      }
    }

    /**
     * The log that calls are for, in place of "default".
     *
     * @throws IllegalArgumentException if no log can have this name
     */
    public Builder log(String name) {
      log = LogNames.checked(name);
      return this;
    }

    /**
     * How long to keep trying a call: 30 seconds by default. A policy with a longer timeout
     * stretches it. For a read it bounds each wait for more events.
     */
    public Builder deadline(Duration deadline) {
      deadlineNanos = positiveNanos(deadline);
      return this;
    }

    /**
     * Fails calls and subscriptions after this long if every address has been tried and none has
     * ever answered. By default calls wait out their deadlines, and subscriptions wait for ever.
     */
    public Builder connectTimeout(Duration timeout) {
      connectTimeoutNanos = positiveNanos(timeout);
      return this;
    }

    /**
     * Fails calls and subscriptions after a second if no node has ever answered and every address
     * refuses the connection or does not exist, or if the addresses belong to different clusters.
     * An address that is only silent is still waited for.
     */
    public Builder failWhenRefused() {
      failsWhenRefused = true;
      return this;
    }

    /** Uses only the given addresses, in order, instead of going to the leader to save a hop. */
    public Builder pinned() {
      followsLeader = false;
      return this;
    }

    /** Connects over TLS, trusting the authorities that the JVM does. */
    public Builder tls() {
      channel = TlsChannelCredentials.create();
      return this;
    }

    /**
     * Connects over TLS, trusting only the authorities in this PEM file, such as a cluster's
     * ca.pem.
     */
    public Builder tls(Path authority) {
      try {
        byte[] pem = Files.readString(authority).replace("\ufeff", "").getBytes(UTF_8);
        if (CertificateFactory.getInstance("X.509")
            .generateCertificates(new ByteArrayInputStream(pem))
            .isEmpty()) {
          throw new CertificateException("it is empty");
        }
        channel =
            TlsChannelCredentials.newBuilder().trustManager(new ByteArrayInputStream(pem)).build();
        return this;
      } catch (IOException | CertificateException e) {
        throw new IllegalArgumentException(
            "cannot read a certificate from " + authority + ": " + e, e);
      }
    }

    /** Calls as this user. Without TLS, the password crosses the network in the clear. */
    public Builder password(String user, String password) {
      authorization =
          "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
      return this;
    }

    /** Calls as this token's user. */
    public Builder token(String token) {
      if (!token.strip().matches("[!-~]+")) {
        throw new IllegalArgumentException("a token is one word of ASCII");
      }
      authorization = "Bearer " + token.strip();
      return this;
    }

    /** Makes the client. It connects on first use. */
    public TidemarkClient build() {
      return new TidemarkClient(
          new Transport(
              log,
              addresses,
              followsLeader,
              deadlineNanos,
              connectTimeoutNanos,
              failsWhenRefused,
              new Credentials(channel, authorization),
              new PackageAccess()),
          null);
    }

    private static long positiveNanos(Duration duration) {
      if (duration.isNegative() || duration.isZero()) {
        throw new IllegalArgumentException("the duration must be positive, not " + duration);
      }
      return Durations.toNanos(duration);
    }
  }
}

package dev.tidemark.client.internal.transport;

import dev.tidemark.client.TidemarkException;
import dev.tidemark.client.internal.ApiAccess;
import dev.tidemark.client.internal.Durations;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/**
 * What a client's calls to one log share: the I/O thread, the nodes, and one coarse timer in place
 * of one for each call. Unless a method says otherwise, it is called on the I/O thread.
 */
public final class Transport {
  public static final String CLOSED = "the client was closed";
  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
  private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(5);
  private static final long REFUSED_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** Work that outlives single attempts. It ends by itself, or by {@link #giveUp}. */
  public interface Operation {
    void start();

    void tick(long nowNanos);

    void giveUp(String why);
  }

  public final String log;
  public final ApiAccess api;
  public final IoThread ioThread;
  public final CallbackExecutor callbacks;
  public final NodeSelector nodes;
  public final long deadlineNanos;

  private final Connections connections;

  /** The transport whose threads and connections this one uses, or null if they are its own. */
  private final @Nullable Transport owner;

  private final Set<Transport> others = ConcurrentHashMap.newKeySet();
  private final long connectTimeoutNanos;
  private final boolean failsWhenRefused;
  private final Set<Operation> operations = new HashSet<>();

  /** Orders {@link #start} with {@link #close}, so that every operation is ended. */
  private final ReentrantReadWriteLock closing = new ReentrantReadWriteLock();

  private volatile boolean closed;
  private long connectingSinceNanos = System.nanoTime();
  private boolean connected;

  public Transport(
      String log,
      List<String> addresses,
      boolean followsLeader,
      long deadlineNanos,
      long connectTimeoutNanos,
      boolean failsWhenRefused,
      Credentials credentials,
      ApiAccess api) {
    this.log = log;
    this.api = api;
    this.ioThread = new IoThread(credentials);
    this.callbacks = new CallbackExecutor(ioThread);
    this.connections = new Connections(ioThread);
    this.nodes = new NodeSelector(connections, log, addresses, followsLeader, deadlineNanos);
    this.deadlineNanos = deadlineNanos;
    this.connectTimeoutNanos = connectTimeoutNanos;
    this.failsWhenRefused = failsWhenRefused;
    this.owner = null;
    ioThread.schedule(TICK_NANOS, this::tickAll);
  }

  private Transport(String log, Transport owner) {
    this.log = log;
    this.api = owner.api;
    this.ioThread = owner.ioThread;
    this.callbacks = owner.callbacks;
    this.connections = owner.connections;
    this.nodes = owner.nodes.forLog(log, owner.deadlineNanos);
    this.deadlineNanos = owner.deadlineNanos;
    this.connectTimeoutNanos = owner.connectTimeoutNanos;
    this.failsWhenRefused = owner.failsWhenRefused;
    this.owner = owner;
  }

  /**
   * Any thread. A transport for another log, on this one's threads and connections. Close it before
   * this one.
   */
  public Transport forLog(String name) {
    var other = new Transport(name, this);
    others.add(other);
    return other;
  }

  /**
   * Whether a pipeline that was last used then should end. An open call has its node probed, which
   * is too much for each of hundreds of idle logs.
   */
  public boolean isIdleSince(long usedNanos, long nowNanos) {
    return owner != null && nowNanos - usedNanos > IDLE_NANOS;
  }

  /** The deadline of a call that waits for a policy: its timeout, with time to commit besides. */
  public long deadlineNanosFor(com.google.protobuf.Duration timeout) {
    return Math.max(deadlineNanos, Durations.toNanos(timeout) + deadlineNanos / 3);
  }

  /** Any thread. */
  public void start(Operation operation) {
    closing.readLock().lock();
    try {
      if (!closed) {
        ioThread.execute(
            () -> {
              operations.add(operation);
              attempt(operation);
            });
        return;
      }
    } finally {
      closing.readLock().unlock();
    }
    operation.giveUp(CLOSED);
  }

  /** Starts the operation's next attempt after a delay. */
  public void repeat(Operation operation, long delayNanos) {
    ioThread.schedule(delayNanos, () -> attempt(operation));
  }

  private static void attempt(Operation operation) {
    try {
      operation.start();
    } catch (RuntimeException | LinkageError thrown) {
      operation.giveUp(notStarted(thrown));
    }
  }

  public static String notStarted(Throwable thrown) {
    return "the call could not be started: " + thrown;
  }

  public void finished(Operation operation) {
    if (!closed) {
      operations.remove(operation);
    }
  }

  /** Any thread. */
  public boolean isClosed() {
    return closed;
  }

  private void tickAll() {
    if (!closed) {
      ioThread.schedule(TICK_NANOS, this::tickAll);
      tick();
      others.forEach(Transport::tick);
    }
  }

  private void tick() {
    long now = System.nanoTime();
    nodes.tick(now);
    connected = connected || nodes.hasAnswered();
    boolean late = !connected && now - connectingSinceNanos > connectTimeoutNanos;
    String unreachable = late ? nodes.unreachable() : null;
    if (unreachable == null && failsWhenRefused && now - connectingSinceNanos > REFUSED_NANOS) {
      unreachable = nodes.refusal();
    }
    if (unreachable != null) {
      connectingSinceNanos = now;
    }
    for (Operation operation : List.copyOf(operations)) {
      if (unreachable != null) {
        operation.giveUp(unreachable);
      } else {
        operation.tick(now);
      }
    }
  }

  /**
   * Any thread. Hands a result that the I/O thread completes to a user, whose callbacks may block.
   */
  public <T> CompletableFuture<T> publish(CompletableFuture<T> result) {
    var published = new CompletableFuture<T>();
    var unused =
        result.whenCompleteAsync(
            (value, error) -> {
              if (error == null) {
                published.complete(value);
              } else {
                published.completeExceptionally(
                    error instanceof CompletionException ? error.getCause() : error);
              }
            },
            callbacks);
    return published;
  }

  /** Blocks a user's thread until the result is there, or the thread is interrupted. */
  public <T> T join(CompletableFuture<T> result) {
    try {
      return get(result);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw api.unavailable("interrupted while waiting for an answer");
    }
  }

  public static <T> T get(CompletableFuture<T> result) throws InterruptedException {
    try {
      return result.get();
    } catch (ExecutionException failed) {
      if (failed.getCause() instanceof TidemarkException outcome) {
        outcome.fillInStackTrace(); // The I/O thread's stack would tell the caller nothing.
        throw outcome;
      }
      throw new CompletionException(failed.getCause());
    }
  }

  /** A user's thread. On return every operation has ended. */
  public void close() {
    closing.writeLock().lock();
    try {
      if (closed) {
        return;
      }
      closed = true;
    } finally {
      closing.writeLock().unlock();
    }
    CompletableFuture.runAsync(
            () -> {
              operations.forEach(operation -> operation.giveUp(CLOSED));
              operations.clear();
              nodes.close(CLOSED);
              if (owner == null) {
                connections.close();
              } else {
                owner.others.remove(this);
              }
            },
            ioThread)
        .join();
    if (owner == null) {
      callbacks.close();
      ioThread.close();
    }
  }
}

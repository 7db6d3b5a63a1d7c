package dev.tidemark.client;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * What a client's calls share: the loop, the nodes, and one coarse timer in place of one for each
 * call. Unless a method says otherwise, it is called on the loop.
 */
final class Transport {
  static final String CLOSED = "the client was closed";
  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
  private static final long REFUSED_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** Work that outlives single attempts. It ends by itself, or by {@link #giveUp}. */
  interface Operation {
    void start();

    void tick(long nowNanos);

    void giveUp(String why);
  }

  final Loop loop;
  final Callbacks callbacks;
  final Nodes nodes;
  final long deadlineNanos;

  private final long connectTimeoutNanos;
  private final boolean failsWhenRefused;
  private final Set<Operation> operations = new HashSet<>();

  /** Orders {@link #start} with {@link #close}, so that no operation is left without an ending. */
  private final ReentrantReadWriteLock closing = new ReentrantReadWriteLock();

  private volatile boolean closed;
  private long connectingSinceNanos = System.nanoTime();
  private boolean connected;

  Transport(
      List<String> addresses,
      boolean followsLeader,
      long deadlineNanos,
      long connectTimeoutNanos,
      boolean failsWhenRefused,
      Credentials credentials) {
    this.loop = new Loop(credentials);
    this.callbacks = new Callbacks(loop);
    this.nodes = new Nodes(loop, addresses, followsLeader, deadlineNanos);
    this.deadlineNanos = deadlineNanos;
    this.connectTimeoutNanos = connectTimeoutNanos;
    this.failsWhenRefused = failsWhenRefused;
    loop.schedule(TICK_NANOS, this::tick);
  }

  /** The deadline of a call that waits for a policy: its timeout, with time to commit besides. */
  long deadlineNanosFor(com.google.protobuf.Duration timeout) {
    return Math.max(deadlineNanos, Durations.toNanos(timeout) + deadlineNanos / 3);
  }

  /** Any thread. */
  void start(Operation operation) {
    closing.readLock().lock();
    try {
      if (!closed) {
        loop.execute(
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
  void repeat(Operation operation, long delayNanos) {
    loop.schedule(delayNanos, () -> attempt(operation));
  }

  private static void attempt(Operation operation) {
    try {
      operation.start();
    } catch (RuntimeException | LinkageError thrown) {
      operation.giveUp(notStarted(thrown));
    }
  }

  static String notStarted(Throwable thrown) {
    return "the call could not be started: " + thrown;
  }

  void finished(Operation operation) {
    if (!closed) {
      operations.remove(operation);
    }
  }

  /** Any thread. */
  boolean isClosed() {
    return closed;
  }

  private void tick() {
    if (closed) {
      return;
    }
    loop.schedule(TICK_NANOS, this::tick);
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

  /** Any thread. Hands a result that the loop completes to a user, whose callbacks may block. */
  <T> CompletableFuture<T> publish(CompletableFuture<T> result) {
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
  static <T> T join(CompletableFuture<T> result) {
    try {
      return get(result);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new UnavailableException("interrupted while waiting for an answer");
    }
  }

  static <T> T get(CompletableFuture<T> result) throws InterruptedException {
    try {
      return result.get();
    } catch (ExecutionException failed) {
      if (failed.getCause() instanceof TidemarkException outcome) {
        outcome.fillInStackTrace(); // The loop's stack would tell the caller nothing.
        throw outcome;
      }
      throw new CompletionException(failed.getCause());
    }
  }

  /** A user's thread. On return every operation has ended. */
  void close() {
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
            },
            loop)
        .join();
    callbacks.close();
    loop.close();
  }
}

package dev.tidemark.cluster.peer;

import dev.tidemark.cluster.peer.Connection.Frame;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Concurrent calls to one node over one connection, which is made when needed. Callers never block:
 * one thread dials and writes, and another reads and completes the futures.
 */
final class Link {
  private static final int MAX_QUEUED_CALLS = 65_536;
  private static final long MAX_QUEUED_BYTES = 32 << 20;
  private static final long REDIAL_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  /** A call that hears nothing for this long gives up on the connection. */
  private static final long SILENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(2500);

  /** Their replies are large, and a node that gave up on a slow one could never catch up. */
  private static final Set<Call> COPIES = Set.of(Call.MANIFEST, Call.SEGMENT_CHUNK, Call.LEND);

  private final Peers peers;
  private final String nodeId;
  private final ExecutorService writer;
  private final Map<Long, CompletableFuture<byte[]>> outstanding = new ConcurrentHashMap<>();
  private final AtomicLong lastId = new AtomicLong();
  private final AtomicLong queuedBytes = new AtomicLong();
  private final AtomicReference<@Nullable Connection> current = new AtomicReference<>();

  // Owned by the writer thread.
  private long dialFailedNanos = System.nanoTime() - REDIAL_NANOS;
  private String dialFailure = "";

  Link(Peers peers, String nodeId) {
    this.peers = peers;
    this.nodeId = nodeId;
    writer = Threads.pool("link-" + nodeId, 1, MAX_QUEUED_CALLS);
  }

  /** Fails with {@link UnavailableException} only. */
  CompletableFuture<byte[]> call(Call call, byte[] request, Duration timeout) {
    if (queuedBytes.addAndGet(request.length) > MAX_QUEUED_BYTES) {
      return refuse(request);
    }
    var frame = new Frame(lastId.incrementAndGet(), call.code, request);
    var reply = new CompletableFuture<byte[]>();
    long id = frame.id();
    outstanding.put(id, reply);
    try {
      writer.execute(() -> send(frame, reply));
    } catch (RejectedExecutionException e) {
      outstanding.remove(id);
      return refuse(request);
    }
    return (COPIES.contains(call)
            ? limitUnlessArriving(reply, timeout)
            : reply.orTimeout(timeout.toNanos(), TimeUnit.NANOSECONDS))
        .handle(
            (body, failure) -> {
              outstanding.remove(id);
              if (failure == null) {
                return body;
              }
              Throwable cause =
                  failure instanceof CompletionException ? failure.getCause() : failure;
              if (cause instanceof UnavailableException unavailable) {
                throw unavailable;
              }
              Connection connection = current.get();
              if (connection != null
                  && System.nanoTime() - connection.heardNanos() > SILENCE_NANOS) {
                drop(connection, "it has gone silent");
              }
              throw unavailable("no answer in " + timeout.toMillis() + " ms");
            });
  }

  /** Times the reply out, but starts over if a frame is on its way in by then. */
  private CompletableFuture<byte[]> limitUnlessArriving(
      CompletableFuture<byte[]> reply, Duration timeout) {
    return reply
        .copy()
        .orTimeout(timeout.toNanos(), TimeUnit.NANOSECONDS)
        .exceptionallyCompose(
            failure -> {
              Connection connection = current.get();
              if (!reply.isDone() && connection != null && connection.isReceiving()) {
                return limitUnlessArriving(reply, timeout);
              }
              reply.completeExceptionally(failure);
              return reply;
            });
  }

  private CompletableFuture<byte[]> refuse(byte[] request) {
    queuedBytes.addAndGet(-request.length);
    return CompletableFuture.failedFuture(unavailable("too many calls are waiting for it"));
  }

  private void send(Frame frame, CompletableFuture<byte[]> reply) {
    queuedBytes.addAndGet(-frame.body().length);
    if (reply.isDone()) {
      return;
    }
    Connection connection = current.get();
    try {
      if (connection == null) {
        connection = dial();
      }
      connection.write(frame);
    } catch (IOException e) {
      reply.completeExceptionally(unavailable(e.getMessage()));
      drop(connection, e.getMessage());
    }
  }

  private Connection dial() throws IOException {
    if (System.nanoTime() - dialFailedNanos < REDIAL_NANOS) {
      throw new IOException(dialFailure);
    }
    try {
      Connection connection = peers.dial(nodeId, new Socket());
      current.set(connection);
      Threads.start("link-reader-" + nodeId, () -> receive(connection));
      return connection;
    } catch (IOException e) {
      dialFailedNanos = System.nanoTime();
      dialFailure = String.valueOf(e.getMessage());
      throw e;
    }
  }

  private void receive(Connection connection) {
    try {
      while (true) {
        Frame frame = connection.read();
        CompletableFuture<byte[]> reply = outstanding.remove(frame.id());
        if (reply != null && frame.kind() == Connection.RESULT) {
          reply.complete(frame.body());
        } else if (reply != null) {
          reply.completeExceptionally(unavailable(frame.text()));
        }
      }
    } catch (IOException e) {
      drop(connection, "the connection broke");
    }
  }

  private void drop(@Nullable Connection connection, @Nullable String reason) {
    if (connection != null && current.compareAndSet(connection, null)) {
      connection.close();
      abandonCalls(reason);
    }
  }

  void abandonCalls(@Nullable String reason) {
    UnavailableException failure = unavailable(reason);
    List.copyOf(outstanding.values()).forEach(reply -> reply.completeExceptionally(failure));
  }

  private UnavailableException unavailable(@Nullable String reason) {
    return new UnavailableException("node " + nodeId + ": " + reason);
  }

  void close() {
    writer.shutdownNow();
    drop(current.get(), "this node is stopping");
    abandonCalls("this node is stopping");
  }
}
